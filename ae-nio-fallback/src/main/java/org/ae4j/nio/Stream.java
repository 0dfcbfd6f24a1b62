package org.ae4j.nio;

import java.io.IOException;
import java.net.ConnectException;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketOption;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.FileChannel;
import java.nio.channels.SelectionKey;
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
    private final Options options;
    /** The local address to report until the connect has finished. It is null for an accepted connection. */
    private final @Nullable SocketAddress provisional;

    private volatile State state;
    private volatile @Nullable IOException connectFailure;
    private volatile boolean outputEnded;

    /** Takes a non-blocking channel that is connected. */
    Stream(SocketChannel socket, Options options) {
        this(socket, options, null);
    }

    private Stream(SocketChannel socket, Options options, @Nullable SocketAddress provisional) {
        super(socket);
        this.socket = socket;
        this.options = options;
        this.provisional = provisional;
        this.state = socket.isConnected() ? State.OPEN : State.CONNECTING;
    }

    static Stream connect(SocketAddress remote, @Nullable SocketAddress local, Map<SocketOption<?>, ?> options)
            throws IOException {
        SocketChannel socket = Sockets.open(SocketChannel::open, remote);
        return Sockets.orClose(socket, () -> {
            Options set = new Options(socket, Sockets.isUnix(remote)).setAll(options);
            if (local != null) {
                Sockets.bind(local, () -> socket.bind(local));
            }
            SocketAddress provisional = local != null ? socket.getLocalAddress() : Sockets.unbound(remote);
            Sockets.connect(socket, remote);
            return new Stream(socket, set, provisional);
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
            throw explain(e);
        }
    }

    @Override
    long write(ByteBuffer[] from, int offset, int length) throws IOException {
        try {
            return canTransfer() ? socket.write(from, offset, length) : 0;
        } catch (ClosedChannelException e) {
            throw explain(e);
        }
    }

    long writeFile(FileChannel file, long position, long count) throws IOException {
        try {
            return canTransfer() ? file.transferTo(position, count, socket) : 0;
        } catch (ClosedChannelException e) {
            throw explain(e);
        }
    }

    @Override
    void shutdownOutput() throws IOException {
        connected().shutdownOutput();
        outputEnded = true;
    }

    /** Throws a reset without taking any input. A read would report it late, or never if it followed the end of the stream. */
    void throwHiddenReset(Probe probe) throws IOException {
        // A hang-up is also how TCP ends once both sides have sent their end, and how any Unix connection ends.
        if (state == State.OPEN && !outputEnded && !Sockets.isUnix(remoteAddress()) && hasHungUp(probe)) {
            throw new SocketException("Connection reset by peer");
        }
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
        if (state != State.FAILED) {
            options.set(option, value);
        }
    }

    @Override
    Options options() {
        return options;
    }

    /** A select for each close would be slow, and the release can wait: the JDK has already sent the end of the stream. */
    @Override
    void releaseFrom(NioPoller poller) {
        poller.releaseClosedSoon();
    }

    /** On an error or a hang-up a selector reports every interest. Nothing else makes an open channel connectable. */
    private boolean hasHungUp(Probe probe) {
        try {
            return probe.readyOps(socket, SelectionKey.OP_CONNECT) != 0;
        } catch (IOException e) {
            // Having no descriptor left to ask with says nothing about the connection.
            return false;
        }
    }

    /** The JDK also calls a channel closed when it is written to after {@code shutdownOutput}. */
    private IOException explain(ClosedChannelException e) {
        return socket.isOpen() ? new SocketException("Broken pipe") : e;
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
