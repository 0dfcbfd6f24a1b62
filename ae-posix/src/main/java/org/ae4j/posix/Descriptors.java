package org.ae4j.posix;

import static org.ae4j.posix.Abi.ABSENT;
import static org.ae4j.posix.Abi.AF_INET6;
import static org.ae4j.posix.Abi.AF_UNIX;
import static org.ae4j.posix.Abi.EAGAIN;
import static org.ae4j.posix.Abi.EBADF;
import static org.ae4j.posix.Abi.ECONNABORTED;
import static org.ae4j.posix.Abi.EHOSTDOWN;
import static org.ae4j.posix.Abi.EHOSTUNREACH;
import static org.ae4j.posix.Abi.EINTR;
import static org.ae4j.posix.Abi.ENETDOWN;
import static org.ae4j.posix.Abi.ENETUNREACH;
import static org.ae4j.posix.Abi.ENOTSOCK;
import static org.ae4j.posix.Abi.EPROTO;
import static org.ae4j.posix.Abi.FD_CLOEXEC;
import static org.ae4j.posix.Abi.F_GETFL;
import static org.ae4j.posix.Abi.F_SETFD;
import static org.ae4j.posix.Abi.F_SETFL;
import static org.ae4j.posix.Abi.OS;
import static org.ae4j.posix.Abi.O_CLOEXEC;
import static org.ae4j.posix.Abi.O_NONBLOCK;
import static org.ae4j.posix.Abi.SOCK_CLOEXEC;
import static org.ae4j.posix.Abi.SOCK_DGRAM;
import static org.ae4j.posix.Abi.SOCK_NONBLOCK;
import static org.ae4j.posix.Abi.SOCK_STREAM;
import static org.ae4j.posix.Abi.SOL_SOCKET;
import static org.ae4j.posix.Abi.SO_ACCEPTCONN;
import static org.ae4j.posix.Abi.SO_NOSIGPIPE;
import static org.ae4j.posix.Abi.SO_TYPE;

import java.io.IOException;
import java.net.SocketException;
import java.net.SocketOption;
import java.net.StandardSocketOptions;
import java.util.List;
import org.ae4j.AeIo;
import org.ae4j.posix.internal.LibC;
import org.jspecify.annotations.Nullable;

/** Makes descriptors that are non-blocking and not inherited. */
final class Descriptors {
    /** macOS cannot set the flags as it makes a descriptor, so there they follow by {@code fcntl}. */
    private static final boolean ATOMIC_FLAGS = SOCK_NONBLOCK != ABSENT;

    private static final int SOCKET_FLAGS = ATOMIC_FLAGS ? SOCK_NONBLOCK | SOCK_CLOEXEC : 0;
    private static final boolean IPV4_ONLY = Boolean.getBoolean("java.net.preferIPv4Stack");
    private static final String LISTENER = "a listener", CONNECTION = "a connection";
    private static final Scratch TWO_INTS = new Scratch();

    private final LibC c;
    private final SocketOptions options;
    private final List<SocketOption<?>> notInherited;

    Descriptors(LibC c, SocketOptions options, List<SocketOption<?>> notInherited) {
        this.c = c;
        this.options = options;
        this.notInherited = notInherited;
    }

    int socket(int family, int type) throws IOException {
        if (family == AF_INET6 && IPV4_ONLY) {
            throw new SocketException("socket: IPv6 not available, since java.net.preferIPv4Stack is set");
        }
        return flagged(check("socket", c.socket(family, type | SOCKET_FLAGS, 0)), true);
    }

    /** Fills {@code peer}, if there is one, with the connection's remote address. */
    int accept(int listener, @Nullable NativeBuffer peer) throws IOException {
        long name = peer == null ? 0 : peer.address();
        long length = peer == null ? 0 : name + SocketAddresses.LENGTH;
        while (true) {
            int fd = ATOMIC_FLAGS ? c.accept4(listener, name, length, SOCKET_FLAGS) : c.accept(listener, name, length);
            if (fd >= 0) {
                if (!notInherited.isEmpty()) {
                    options.copy(notInherited, listener, fd);
                }
                return flagged(fd, true);
            }
            int errno = Errno.last();
            if (errno == EAGAIN) {
                return AeIo.NO_CONNECTION;
            }
            if (errno != EINTR && !isLostInQueue(errno)) {
                throw Errno.socketException("accept", errno);
            }
        }
    }

    int[] pipe() throws IOException {
        NativeBuffer fds = TWO_INTS.atLeast(8);
        Errno.check("pipe", ATOMIC_FLAGS ? c.pipe2(fds.address(), O_NONBLOCK | O_CLOEXEC) : c.pipe(fds.address()));
        return flagged(fds, false);
    }

    int[] socketPair() throws IOException {
        NativeBuffer fds = TWO_INTS.atLeast(8);
        check("socketpair", c.socketpair(AF_UNIX, SOCK_STREAM | SOCKET_FLAGS, 0, fds.address()));
        return flagged(fds, true);
    }

    /** Gives a socket that somebody else has made the flags of our own, or throws if it is not of the wanted kind. */
    void adopt(int fd, boolean listening) throws IOException {
        String wanted = listening ? LISTENER : CONNECTION;
        String found = describe(fd, listening);
        if (!found.equals(wanted)) {
            throw new SocketException("adopt: fd " + fd + " is " + found + ", and must be " + wanted);
        }
        int flags = Errno.check("fcntl", c.fcntl(fd, F_GETFL, 0));
        Errno.check("fcntl", c.fcntl(fd, F_SETFL, flags | O_NONBLOCK));
        Errno.check("fcntl", c.fcntl(fd, F_SETFD, FD_CLOEXEC));
        if (OS == Os.MACOS) {
            options.trySet(fd, SOL_SOCKET, SO_NOSIGPIPE, 1);
        }
        // A positive linger time would block the loop in close.
        if (options.get(fd, StandardSocketOptions.SO_LINGER) > 0) {
            options.set(fd, StandardSocketOptions.SO_LINGER, -1);
        }
    }

    boolean isConnected(int fd) {
        NativeBuffer name = SocketAddresses.blank();
        return c.getpeername(fd, name.address(), name.address() + SocketAddresses.LENGTH) == 0;
    }

    static int check(String operation, int result) throws IOException {
        if (result < 0) {
            throw Errno.socketException(operation, Errno.last());
        }
        return result;
    }

    /** Says what kind of descriptor this is. Where the system cannot tell a listener from an idle socket, the caller is believed. */
    private String describe(int fd, boolean saidToListen) throws IOException {
        NativeBuffer name = SocketAddresses.blank();
        if (c.getsockname(fd, name.address(), name.address() + SocketAddresses.LENGTH) < 0) {
            int errno = Errno.last();
            if (errno != EBADF && errno != ENOTSOCK) {
                throw Errno.socketException("adopt", errno);
            }
            return errno == EBADF ? "closed" : "not a socket";
        }
        int type = options.getInt(fd, SOL_SOCKET, SO_TYPE);
        if (type != SOCK_STREAM) {
            return type == SOCK_DGRAM ? "a datagram socket" : "not a stream socket";
        }
        if (!SocketAddresses.isKnownFamily(name)) {
            return "a socket of the address family " + SocketAddresses.family(name);
        }
        // gVisor answers SO_ACCEPTCONN with 0 for every Unix socket.
        boolean cannotTell = SO_ACCEPTCONN == ABSENT || (Os.isGvisor() && SocketAddresses.family(name) == AF_UNIX);
        if (isConnected(fd)) {
            return CONNECTION;
        }
        boolean listens = cannotTell ? saidToListen : options.getInt(fd, SOL_SOCKET, SO_ACCEPTCONN) != 0;
        return listens ? LISTENER : "a socket that is not connected";
    }

    /** Whether the error belongs to a connection that died in the backlog, and so says nothing about the listener. */
    private static boolean isLostInQueue(int errno) {
        return errno == ECONNABORTED
                || errno == EPROTO
                || errno == ENETDOWN
                || errno == ENETUNREACH
                || errno == EHOSTDOWN
                || errno == EHOSTUNREACH;
    }

    private int[] flagged(NativeBuffer pair, boolean sockets) throws IOException {
        int[] fds = {pair.bytes().getInt(0), pair.bytes().getInt(4)};
        for (int i = 0; i < 2; i++) {
            try {
                flagged(fds[i], sockets);
            } catch (IOException e) {
                c.close(fds[1 - i]);
                throw e;
            }
        }
        return fds;
    }

    private int flagged(int fd, boolean socket) throws IOException {
        if (ATOMIC_FLAGS) {
            return fd;
        }
        if (c.fcntl(fd, F_SETFD, FD_CLOEXEC) < 0 || c.fcntl(fd, F_SETFL, O_NONBLOCK) < 0) {
            int errno = Errno.last();
            c.close(fd);
            throw Errno.exception("fcntl", errno);
        }
        if (socket) {
            // This fails if the peer has already gone; the JVM ignores SIGPIPE in any case.
            options.trySet(fd, SOL_SOCKET, SO_NOSIGPIPE, 1);
        }
        return fd;
    }
}
