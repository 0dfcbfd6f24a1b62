package org.ae4j.posix;

import org.jspecify.annotations.Nullable;

/**
 * The one table of constants. Each row gives Linux, macOS, FreeBSD, OpenBSD and illumos, on x86-64 and aarch64, and
 * takes the current system's value; a lone number holds wherever it is used. Any thread may use it.
 */
public final class Abi {
    /** The value of a constant that this system lacks. */
    public static final int ABSENT = -1;

    static final @Nullable Os OS = Os.current().orElse(null);

    // Addresses
    static final int AF_UNIX = 1;
    static final int AF_INET = 2;
    static final int AF_INET6 = row(10, 30, 28, 24, 26);
    static final int SOCKADDR_HAS_LENGTH = row(0, 1, 1, 1, 0);
    static final int SOCKADDR_IN6_SIZE = row(28, 28, 28, 28, 32);
    static final int UNIX_PATH_SIZE = row(108, 104, 104, 104, 108);

    // Sockets
    static final int SOCK_STREAM = row(0x1, 0x1, 0x1, 0x1, 0x2);
    static final int SOCK_DGRAM = row(0x2, 0x2, 0x2, 0x2, 0x1);
    static final int SOCK_NONBLOCK = row(0x800, ABSENT, 0x20000000, 0x4000, 0x100000);
    static final int SOCK_CLOEXEC = row(0x80000, ABSENT, 0x10000000, 0x8000, 0x80000);
    static final int SOMAXCONN = row(4096, 128, 128, 128, 128);
    static final int SHUT_WR = 1;
    static final int MSG_NOSIGNAL = row(0x4000, 0x80000, 0x20000, 0x400, 0x200);
    static final int MSG_DONTWAIT = row(0x40, 0x80, 0x80, 0x80, 0x80);

    // The send queue, which each system is asked about in its own way
    static final int SIOCOUTQ = 0x5411; // Linux
    static final int SO_NWRITE = 0x1024, TCP_CONNECTION_INFO = 0x106; // macOS
    static final int FIONWRITE = 0x40046677, TCP_INFO = 32; // FreeBSD
    static final int TCPS_CLOSED = 0, TCPS_FIN_WAIT_1 = 6, TCPS_LAST_ACK = 8; // Both of those; CLOSING is 7.

    // Socket options
    static final int SOL_SOCKET = row(0x1, 0xffff, 0xffff, 0xffff, 0xffff);
    static final int SO_REUSEADDR = row(0x2, 0x4, 0x4, 0x4, 0x4);
    static final int SO_REUSEPORT = row(0xf, 0x200, 0x200, 0x200, ABSENT);
    static final int SO_KEEPALIVE = row(0x9, 0x8, 0x8, 0x8, 0x8);
    static final int SO_BROADCAST = row(0x6, 0x20, 0x20, 0x20, 0x20);
    static final int SO_ERROR = row(0x4, 0x1007, 0x1007, 0x1007, 0x1007);
    static final int SO_TYPE = row(0x3, 0x1008, 0x1008, 0x1008, 0x1008);
    static final int SO_ACCEPTCONN = row(0x1e, ABSENT, 0x2, 0x2, 0x2); // macOS defines it, but cannot read it.
    static final int SO_SNDBUF = row(0x7, 0x1001, 0x1001, 0x1001, 0x1001);
    static final int SO_RCVBUF = row(0x8, 0x1002, 0x1002, 0x1002, 0x1002);
    static final int SO_LINGER = row(0xd, 0x80, 0x80, 0x80, 0x80);
    static final int SO_NOSIGPIPE = row(ABSENT, 0x1022, 0x800, ABSENT, ABSENT);
    static final int IPPROTO_TCP = 6;
    static final int TCP_NODELAY = 0x1;
    static final int TCP_KEEPIDLE = row(0x4, 0x10, 0x100, ABSENT, 0x22); // macOS calls it TCP_KEEPALIVE.
    static final int TCP_KEEPINTVL = row(0x5, 0x101, 0x200, ABSENT, 0x24);
    static final int TCP_KEEPCNT = row(0x6, 0x102, 0x400, ABSENT, 0x23);
    static final int IPPROTO_IPV6 = 41;
    static final int IPV6_V6ONLY = row(26, 27, 27, 27, 39);
    static final int IP_TOS = row(1, 3, 3, 3, 3);
    static final int IPV6_TCLASS = row(67, 36, 61, 61, 38);
    static final int SO_PEERCRED = 17; // Linux
    static final int ERANGE = 34;

    // Multicast
    static final int IPPROTO_IP = 0;
    static final int IP_MULTICAST_IF = row(32, 9, 9, 9, 16);
    static final int IP_MULTICAST_TTL = row(33, 10, 10, 10, 17);
    static final int IP_MULTICAST_LOOP = row(34, 11, 11, 11, 18);
    static final int IP_ADD_MEMBERSHIP = row(35, 12, 12, 12, 19);
    static final int IP_DROP_MEMBERSHIP = row(36, 13, 13, 13, 20);
    static final int IP_MULTICAST_ALL = row(49, ABSENT, ABSENT, ABSENT, ABSENT);
    static final int IPV6_MULTICAST_IF = row(17, 9, 9, 9, 6);
    static final int IPV6_MULTICAST_HOPS = row(18, 10, 10, 10, 7);
    static final int IPV6_MULTICAST_LOOP = row(19, 11, 11, 11, 8);
    static final int IPV6_JOIN_GROUP = row(20, 12, 12, 12, 9);
    static final int IPV6_LEAVE_GROUP = row(21, 13, 13, 13, 10);
    static final int IPV6_MULTICAST_ALL = row(29, ABSENT, ABSENT, ABSENT, ABSENT);

    // Descriptors
    static final int O_NONBLOCK = row(0x800, 0x4, 0x4, 0x4, 0x80);
    static final int O_CLOEXEC = row(0x80000, 0x1000000, 0x100000, 0x10000, 0x800000);
    static final int F_GETFD = 1;
    static final int F_SETFD = 2;
    static final int F_GETFL = 3;
    static final int F_SETFL = 4;
    static final int FD_CLOEXEC = 0x1;

    // Sending without a copy, which only Linux is asked to do
    static final int MSG_MORE = 0x8000;
    static final int TCP_CORK = 3;
    static final int O_NOCTTY = 0x100;
    static final int MFD_CLOEXEC = 0x1;
    static final int F_SETPIPE_SZ = 1031;
    static final int SPLICE_F_NONBLOCK = 0x2;
    static final int EACCES = 13;
    static final int ENOSYS = 38;
    static final int EOVERFLOW = 75;

    // Sending a run of datagrams as one, on Linux
    static final int SOL_UDP = 17;
    static final int UDP_SEGMENT = 103;
    static final int UDP_GRO = 104;

    // poll
    static final int POLLIN = 0x1;
    static final int POLLOUT = 0x4;
    static final int POLLERR = 0x8;
    static final int POLLHUP = 0x10;
    static final int POLLNVAL = 0x20;

    // errno, of sockets
    static final int EINPROGRESS = row(115, 36, 36, 36, 150);
    static final int ENOTSOCK = row(88, 38, 38, 38, 95);
    static final int ENOPROTOOPT = row(92, 42, 42, 42, 99);
    static final int EADDRINUSE = row(98, 48, 48, 48, 125);
    static final int EADDRNOTAVAIL = row(99, 49, 49, 49, 126);
    static final int ENETDOWN = row(100, 50, 50, 50, 127);
    static final int ENETUNREACH = row(101, 51, 51, 51, 128);
    public static final int ECONNABORTED = row(103, 53, 53, 53, 130);
    static final int ECONNRESET = row(104, 54, 54, 54, 131);
    static final int ENOBUFS = row(105, 55, 55, 55, 132);
    static final int EISCONN = row(106, 56, 56, 56, 133);
    static final int ENOTCONN = row(107, 57, 57, 57, 134);
    static final int ETIMEDOUT = row(110, 60, 60, 60, 145);
    static final int ECONNREFUSED = row(111, 61, 61, 61, 146);
    static final int EHOSTDOWN = row(112, 64, 64, 64, 147);
    static final int EHOSTUNREACH = row(113, 65, 65, 65, 148);
    static final int EPROTO = row(71, 100, 92, 95, 71);

    // errno, for pollers
    public static final int EPERM = 1;
    public static final int ENOENT = 2;
    public static final int EINTR = 4;
    public static final int EBADF = 9;
    public static final int ENOMEM = 12;
    public static final int EEXIST = 17;
    public static final int EINVAL = 22;
    public static final int EMFILE = 24;
    public static final int EPIPE = 32;
    public static final int EAGAIN = row(11, 35, 35, 35, 11);
    public static final int ETIME = row(62, 101, ABSENT, ABSENT, 62);
    public static final int EBADFD = row(77, ABSENT, ABSENT, ABSENT, 81);

    private Abi() {}

    private static int row(int linux, int macos, int freebsd, int openbsd, int illumos) {
        return OS == null
                ? ABSENT
                : switch (OS) {
                    case LINUX -> linux;
                    case MACOS -> macos;
                    case FREEBSD -> freebsd;
                    case OPENBSD -> openbsd;
                    case ILLUMOS -> illumos;
                };
    }
}
