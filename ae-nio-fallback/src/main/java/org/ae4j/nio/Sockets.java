package org.ae4j.nio;

import java.io.Closeable;
import java.io.IOException;
import java.net.BindException;
import java.net.Inet6Address;
import java.net.InetSocketAddress;
import java.net.ProtocolFamily;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SocketChannel;
import java.nio.channels.UnsupportedAddressTypeException;
import java.nio.file.Files;
import java.nio.file.attribute.BasicFileAttributes;
import org.ae4j.AeBacklogFullException;
import org.jspecify.annotations.Nullable;

/** The steps that set up any kind of socket, each failing as it does on a native backend. */
final class Sockets {
    interface Action<T extends @Nullable Object> {
        T run() throws IOException;
    }

    interface Step {
        void run() throws IOException;
    }

    interface Opener<C> {
        C open(ProtocolFamily family) throws IOException;
    }

    private Sockets() {}

    /** Runs an action, and puts the operation's name in what it throws. */
    static <T extends @Nullable Object> T named(String operation, Action<T> action) throws SocketException {
        try {
            return action.run();
        } catch (IOException | UnsupportedAddressTypeException e) {
            throw Endpoint.failure(operation, e);
        }
    }

    /** As {@link #named}, for a step that has no result. */
    static void perform(String operation, Step step) throws SocketException {
        Sockets.<@Nullable Void>named(operation, () -> {
            step.run();
            return null;
        });
    }

    /** Runs an action that takes over the channel, and closes the channel if it fails. */
    static <T> T orClose(Closeable channel, Action<T> action) throws IOException {
        try {
            return action.run();
        } catch (IOException | RuntimeException | Error e) {
            try (channel) {
                throw e;
            }
        }
    }

    /** Opens a non-blocking socket of the address's family. */
    static <C extends SelectableChannel> C open(Opener<C> opener, SocketAddress address) throws IOException {
        try {
            C socket = opener.open(family(address));
            return orClose(socket, () -> {
                socket.configureBlocking(false);
                return socket;
            });
        } catch (IOException | UnsupportedOperationException e) {
            throw Endpoint.failure("socket", e);
        }
    }

    static void bind(SocketAddress local, Step bind) throws BindException {
        try {
            if (local instanceof UnixDomainSocketAddress unix
                    && unix.getPath().toString().isEmpty()) {
                throw new SocketException("the Unix socket path is empty");
            }
            bind.run();
        } catch (IOException | UnsupportedAddressTypeException e) {
            BindException failure = new BindException("bind " + describe(local) + ": " + Endpoint.describe(e));
            failure.initCause(e);
            throw failure;
        }
    }

    static void connect(SocketChannel socket, SocketAddress remote) throws SocketException {
        String operation = "connect " + describe(remote);
        try {
            socket.connect(reachable(remote));
        } catch (IOException | UnsupportedAddressTypeException e) {
            if (!meansFullBacklog(e, remote)) {
                throw Endpoint.failure(operation, e);
            }
            SocketException full = new AeBacklogFullException(operation + ": the listener's backlog is full");
            full.initCause(e);
            throw full;
        }
    }

    /**
     * The JDK hides {@code EAGAIN} in a plain exception, worded in the user's language. So this rules out the other
     * causes: a refusal and a lack of permission have subclasses, and a bad path leads to no socket file.
     */
    private static boolean meansFullBacklog(Exception failure, SocketAddress remote) {
        if (failure.getClass() != SocketException.class
                || !(remote instanceof UnixDomainSocketAddress unix)
                || Endpoint.describe(failure).matches("(?s).*(path too long|wrong type).*")) {
            return false;
        }
        try {
            return Files.readAttributes(unix.getPath(), BasicFileAttributes.class)
                    .isOther();
        } catch (IOException e) {
            return false;
        }
    }

    static boolean isUnix(SocketAddress address) {
        return address instanceof UnixDomainSocketAddress;
    }

    static String describe(SocketAddress address) {
        return address instanceof InetSocketAddress internet
                ? internet.getAddress().getHostAddress() + " port " + internet.getPort()
                : address.toString();
    }

    /** To the kernel the wildcard means loopback. JDK 17 would look up the host's name instead, and wait for DNS. */
    static SocketAddress reachable(SocketAddress remote) {
        return remote instanceof InetSocketAddress internet
                        && internet.getAddress().isAnyLocalAddress()
                ? new InetSocketAddress(isIpv6(remote) ? "::1" : "127.0.0.1", internet.getPort())
                : remote;
    }

    /** The address of a socket of this family that is not bound. */
    static SocketAddress unbound(SocketAddress family) {
        return isUnix(family)
                ? UnixDomainSocketAddress.of("")
                : new InetSocketAddress(isIpv6(family) ? "::" : "0.0.0.0", 0);
    }

    private static ProtocolFamily family(SocketAddress address) {
        if (isUnix(address)) {
            return StandardProtocolFamily.UNIX;
        }
        return isIpv6(address) ? StandardProtocolFamily.INET6 : StandardProtocolFamily.INET;
    }

    private static boolean isIpv6(SocketAddress address) {
        return address instanceof InetSocketAddress internet && internet.getAddress() instanceof Inet6Address;
    }
}
