package org.ae4j.nio;

import java.io.IOException;
import java.net.ConnectException;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketOption;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.SocketChannel;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A TCP or Unix connection.
 *
 * <p>The JDK refuses I/O until {@code finishConnect}, and closes the channel if that fails. So whoever needs to know
 * first settles the connect, and a failure is kept here until the handle is closed.
 */
final class Stream extends Endpoint {
    private final SocketChannel socket;
    /** The local address until the JDK knows the real one. Null if it did from the start. */
    private final @Nullable SocketAddress provisional;

    private volatile State state;
    private volatile @Nullable IOException connectFailure;

    /** Takes a non-blocking channel that is connected. */
    Stream(SocketChannel socket) {
        this(socket, null);
    }

    private Stream(SocketChannel socket, @Nullable SocketAddress provisional) {
        super(socket);
        this.socket = socket;
        this.provisional = provisional;
        this.state = socket.isConnected() ? State.OPEN : State.CONNECTING;
    }

    static Stream connect(SocketAddress remote, @Nullable SocketAddress local, Map<SocketOption<?>, ?> options)
            throws IOException {
        SocketChannel socket = Sockets.open(SocketChannel::open, remote);
        return Sockets.orClose(socket, () -> {
            Sockets.setOptions(socket, Sockets.isUnix(remote), options);
            if (local != null) {
                Sockets.bind(local, () -> socket.bind(local));
            }
            SocketAddress provisional = local != null ? socket.getLocalAddress() : Sockets.unbound(remote);
            Sockets.named("connect " + Sockets.describe(remote), () -> socket.connect(Sockets.reachable(remote)));
            return new Stream(socket, provisional);
        });
    }

    @Override
    State state() {
        return state;
    }

    @Override
    synchronized State settle() {
        try {
            if (state == State.CONNECTING && socket.finishConnect()) {
                state = State.OPEN;
            }
        } catch (IOException e) {
            connectFailure = e;
            state = State.FAILED;
        }
        return state;
    }

    @Override
    boolean finishConnect() throws IOException {
        if (state == State.OPEN || settle() == State.OPEN) {
            return true;
        }
        IOException failure = connectFailure;
        if (failure != null) {
            throw failure;
        }
        return false;
    }

    @Override
    int read(ByteBuffer into) throws IOException {
        return canTransfer() ? socket.read(into) : 0;
    }

    @Override
    int write(ByteBuffer from) throws IOException {
        try {
            return canTransfer() ? socket.write(from) : 0;
        } catch (ClosedChannelException e) {
            // This is also the JDK's word for a write after shutdownOutput.
            throw socket.isOpen() ? new SocketException("Broken pipe") : e;
        }
    }

    @Override
    void shutdownOutput() throws IOException {
        connected().shutdownOutput();
    }

    @Override
    SocketAddress remoteAddress() throws IOException {
        return connected().getRemoteAddress();
    }

    @Override
    SocketAddress localAddress() throws IOException {
        return provisional == null || settle() == State.OPEN ? socket.getLocalAddress() : provisional;
    }

    @Override
    void setOption(SocketOption<?> option, Object value) throws IOException {
        boolean unix = Sockets.isUnix(localAddress());
        if (state != State.FAILED) {
            Sockets.setOption(socket, unix, option, value);
        }
    }

    /** The JDK has already sent the end of the stream, and a poll for each close would cost a busy server dear. */
    @Override
    void releaseFrom(NioPoller poller) {
        poller.releaseClosedSoon();
    }

    private boolean canTransfer() throws IOException {
        try {
            return finishConnect();
        } catch (ConnectException e) {
            throw new SocketException(e.getMessage());
        }
    }

    private SocketChannel connected() throws IOException {
        if (settle() != State.OPEN) {
            throw noConnection();
        }
        return socket;
    }
}
