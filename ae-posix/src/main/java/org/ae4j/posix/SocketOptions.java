package org.ae4j.posix;

import static org.ae4j.posix.Abi.ABSENT;
import static org.ae4j.posix.Abi.IPPROTO_IP;
import static org.ae4j.posix.Abi.IPPROTO_IPV6;
import static org.ae4j.posix.Abi.IPPROTO_TCP;
import static org.ae4j.posix.Abi.IPV6_TCLASS;
import static org.ae4j.posix.Abi.IP_TOS;
import static org.ae4j.posix.Abi.OS;
import static org.ae4j.posix.Abi.SOL_SOCKET;
import static org.ae4j.posix.Abi.SO_BROADCAST;
import static org.ae4j.posix.Abi.SO_ERROR;
import static org.ae4j.posix.Abi.SO_KEEPALIVE;
import static org.ae4j.posix.Abi.SO_LINGER;
import static org.ae4j.posix.Abi.SO_RCVBUF;
import static org.ae4j.posix.Abi.SO_REUSEADDR;
import static org.ae4j.posix.Abi.SO_REUSEPORT;
import static org.ae4j.posix.Abi.SO_SNDBUF;
import static org.ae4j.posix.Abi.TCP_KEEPCNT;
import static org.ae4j.posix.Abi.TCP_KEEPIDLE;
import static org.ae4j.posix.Abi.TCP_KEEPINTVL;
import static org.ae4j.posix.Abi.TCP_NODELAY;

import java.io.IOException;
import java.net.SocketOption;
import java.net.StandardSocketOptions;
import java.util.List;
import org.ae4j.posix.internal.LibC;

/** Sets and reads the JDK's socket options by {@code setsockopt} and {@code getsockopt}. */
final class SocketOptions {
    /** Where {@code getsockopt} keeps the length of the value, after room for a {@code struct linger}. */
    private static final int LENGTH = 8;

    /** Holds the largest datagram, with the kernel's bookkeeping for it. */
    private static final int DATAGRAM_ROOM = 128 * 1024;

    private static final Scratch VALUE = new Scratch();

    private final LibC c;

    /** Stands in for an option of the module jdk.net, which may be absent. */
    private record Named(String name) implements SocketOption<Integer> {
        @Override
        public Class<Integer> type() {
            return Integer.class;
        }
    }

    SocketOptions(LibC c) {
        this.c = c;
    }

    void set(int fd, SocketOption<?> option, Object value) throws IOException {
        int number = toNumber(value);
        NativeBuffer struct = VALUE.atLeast(LENGTH);
        boolean linger = option == StandardSocketOptions.SO_LINGER;
        struct.bytes().putInt(0, linger ? (number < 0 ? 0 : 1) : number).putInt(4, 0);
        if (c.setsockopt(fd, level(option), name(option), struct.address(), linger ? 8 : 4) < 0) {
            int errno = Errno.last();
            throw Errno.socketException("setOption " + option, errno);
        }
    }

    <T> T get(int fd, SocketOption<T> option) throws IOException {
        boolean linger = option == StandardSocketOptions.SO_LINGER;
        NativeBuffer struct = read("getOption " + option, fd, level(option), name(option), linger ? 8 : 4);
        int number = struct.bytes().getInt(0);
        if (linger) {
            number = number == 0 ? -1 : struct.bytes().getInt(4);
        } else if (OS == Os.LINUX
                && (option == StandardSocketOptions.SO_SNDBUF || option == StandardSocketOptions.SO_RCVBUF)) {
            // Linux doubles the size that it is given, to leave room for its bookkeeping. The JDK halves it too.
            number /= 2;
        }
        return fromNumber(option, number);
    }

    /** IPv6 calls the type of service the traffic class. A socket that serves both families is given both. */
    void setTypeOfService(int fd, boolean ipv6, int value) throws IOException {
        Descriptors.check(
                "setOption IP_TOS", setInt(fd, ipv6 ? IPPROTO_IPV6 : IPPROTO_IP, ipv6 ? IPV6_TCLASS : IP_TOS, value));
        if (ipv6) {
            trySet(fd, IPPROTO_IP, IP_TOS, value);
        }
    }

    int typeOfService(int fd, boolean ipv6) throws IOException {
        return read("getOption IP_TOS", fd, ipv6 ? IPPROTO_IPV6 : IPPROTO_IP, ipv6 ? IPV6_TCLASS : IP_TOS, 4)
                .bytes()
                .getInt(0);
    }

    static int toNumber(Object value) {
        return value instanceof Boolean on ? (on ? 1 : 0) : (Integer) value;
    }

    static <T> T fromNumber(SocketOption<T> option, int number) {
        return option.type().cast(option.type() == Boolean.class ? (Object) (number != 0) : (Object) number);
    }

    /** Outside Linux a datagram must fit the socket's buffers, and on macOS the default for sending is 9,216 bytes. */
    void makeRoomForDatagrams(int fd) throws IOException {
        for (int name : new int[] {SO_SNDBUF, SO_RCVBUF}) {
            if (getInt(fd, SOL_SOCKET, name) < DATAGRAM_ROOM) {
                trySet(fd, SOL_SOCKET, name, DATAGRAM_ROOM);
            }
        }
    }

    /** The options that this system's accepted sockets do not get from their listener. */
    static List<SocketOption<?>> notInherited() {
        if (Os.isGvisor()) {
            return List.of(
                    StandardSocketOptions.SO_LINGER,
                    StandardSocketOptions.SO_KEEPALIVE,
                    StandardSocketOptions.SO_SNDBUF,
                    StandardSocketOptions.SO_RCVBUF,
                    // A Unix socket refuses the rest, which ends the copying, so they come last.
                    StandardSocketOptions.TCP_NODELAY,
                    new Named("TCP_KEEPIDLE"),
                    new Named("TCP_KEEPINTERVAL"),
                    new Named("TCP_KEEPCOUNT"));
        }
        // These systems turn an inherited linger time of 0 into two minutes.
        return (OS == Os.MACOS || OS == Os.OPENBSD) ? List.of(StandardSocketOptions.SO_LINGER) : List.of();
    }

    /** Gives an accepted socket its listener's values of some options. */
    void copy(List<SocketOption<?>> options, int listener, int fd) {
        try {
            for (SocketOption<?> option : options) {
                Object value = get(listener, option);
                if (!value.equals(get(fd, option))) {
                    set(fd, option, value);
                }
            }
        } catch (IOException e) {
            // macOS refuses options once the peer has reset. The first read reports that.
        }
    }

    /** Takes the socket's pending error, or 0. */
    int takeError(int fd) throws IOException {
        return getInt(fd, SOL_SOCKET, SO_ERROR);
    }

    int getInt(int fd, int level, int name) throws IOException {
        return read("getsockopt", fd, level, name, 4).bytes().getInt(0);
    }

    /** Sets an option that the socket can do without. */
    void trySet(int fd, int level, int name, int value) {
        setInt(fd, level, name, value);
    }

    private int setInt(int fd, int level, int name, int value) {
        NativeBuffer struct = VALUE.atLeast(LENGTH);
        struct.bytes().putInt(0, value);
        return c.setsockopt(fd, level, name, struct.address(), 4);
    }

    NativeBuffer read(String operation, int fd, int level, int name, int size) throws IOException {
        NativeBuffer struct = VALUE.atLeast(LENGTH + Integer.BYTES);
        struct.bytes().putLong(0, 0).putInt(LENGTH, size);
        Descriptors.check(operation, c.getsockopt(fd, level, name, struct.address(), struct.address() + LENGTH));
        return struct;
    }

    private static int level(SocketOption<?> option) {
        return option.name().startsWith("TCP_") ? IPPROTO_TCP : SOL_SOCKET;
    }

    private static int name(SocketOption<?> option) {
        int name = switch (option.name()) {
            case "SO_REUSEADDR" -> SO_REUSEADDR;
            case "SO_REUSEPORT" -> SO_REUSEPORT;
            case "SO_KEEPALIVE" -> SO_KEEPALIVE;
            case "SO_BROADCAST" -> SO_BROADCAST;
            case "SO_SNDBUF" -> SO_SNDBUF;
            case "SO_RCVBUF" -> SO_RCVBUF;
            case "SO_LINGER" -> SO_LINGER;
            case "TCP_NODELAY" -> TCP_NODELAY;
            case "TCP_KEEPIDLE" -> TCP_KEEPIDLE;
            case "TCP_KEEPINTERVAL" -> TCP_KEEPINTVL;
            case "TCP_KEEPCOUNT" -> TCP_KEEPCNT;
            default -> ABSENT;
        };
        if (name == ABSENT) {
            throw new UnsupportedOperationException("this system lacks the socket option " + option);
        }
        return name;
    }
}
