package org.ae4j.net.endpoint;

import static java.net.StandardSocketOptions.SO_LINGER;
import static java.net.StandardSocketOptions.SO_REUSEADDR;
import static org.ae4j.Ae.WRITABLE;

import java.io.IOException;
import java.net.ConnectException;
import java.net.Inet6Address;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketOption;
import java.util.Map;
import org.ae4j.AeBacklogFullException;
import org.ae4j.AeEventLoop;
import org.jspecify.annotations.Nullable;

/** A connect to one address. It goes on until it succeeds, fails or is cancelled. */
final class Attempt {
    /** Is told how an attempt ended. The attempt does nothing more after either call. */
    interface Outcome {
        /** The receiver takes over the descriptor. */
        void connected(int fd, SocketAddress remote);

        void failed(Attempt attempt, Exception why);
    }

    private static final int NO_FD = -1;

    private final AeEventLoop loop;
    private final SocketAddress address;
    private final Options options;
    private final Outcome outcome;
    private int fd = NO_FD;
    /** Null unless the attempt has had to wait for room in a backlog. */
    private @Nullable Runnable leaveLine;

    Attempt(AeEventLoop loop, SocketAddress address, Options options, Outcome outcome) {
        this.loop = loop;
        this.address = address;
        this.options = options;
        this.outcome = outcome;
    }

    void start() {
        if (!tryToConnect()) {
            leaveLine = Backlogs.join(loop, address, this::tryToConnect);
        }
    }

    /** Returns false if the listener's backlog is full. */
    private boolean tryToConnect() {
        try {
            SocketAddress local = localAddress();
            Map<SocketOption<?>, Object> socketOptions = options.socketOptionsFor(address);
            if (local instanceof InetSocketAddress fixed && fixed.getPort() != 0) {
                // Another attempt may have the port, or an earlier connection that is in TIME_WAIT.
                socketOptions.putIfAbsent(SO_REUSEADDR, true);
            }
            fd = loop.io().connect(address, local, socketOptions);
            loop.createFileEvent(fd, WRITABLE, (l, socket, data, mask) -> look());
        } catch (AeBacklogFullException e) {
            return false;
        } catch (IOException | RuntimeException e) {
            fail(e);
        }
        return true;
    }

    void cancel() {
        if (leaveLine != null) {
            leaveLine.run();
        }
        loop.io().close(fd);
        fd = NO_FD;
    }

    @Override
    public String toString() {
        return address + (leaveLine == null ? "" : ", whose backlog is full");
    }

    /** Checks whether the connect has ended, and reports the outcome if so. */
    void look() {
        SocketAddress remote;
        try {
            if (fd == NO_FD || !loop.io().finishConnect(fd)) {
                return;
            }
            remote = remoteAddress();
            // TCP connects a socket to itself if the kernel happens to pick the dialled port as the local one.
            if (remote instanceof InetSocketAddress && remote.equals(loop.io().localAddress(fd))) {
                // A reset leaves no TIME_WAIT, which would keep the real server from its port.
                loop.io().setOption(fd, SO_LINGER, 0);
                throw new ConnectException("connect " + address + ": Connection refused (the socket reached itself)");
            }
        } catch (IOException e) {
            fail(e);
            return;
        }
        int connected = fd;
        fd = NO_FD;
        loop.deleteFileEvent(connected, WRITABLE);
        outcome.connected(connected, remote);
    }

    private SocketAddress remoteAddress() {
        try {
            return loop.io().remoteAddress(fd);
        } catch (IOException e) {
            // The peer has reset the connection already. What it sent before that must still reach the handler.
            return address;
        }
    }

    /** The address to bind to. A wildcard becomes the wildcard of the address family that is dialled. */
    private @Nullable SocketAddress localAddress() {
        SocketAddress local = options.localAddress();
        if (local instanceof InetSocketAddress any
                && Listener.isWildcard(any)
                && address instanceof InetSocketAddress remote) {
            return new InetSocketAddress(remote.getAddress() instanceof Inet6Address ? "::" : "0.0.0.0", any.getPort());
        }
        return local;
    }

    private void fail(Exception why) {
        cancel();
        outcome.failed(this, why);
    }
}
