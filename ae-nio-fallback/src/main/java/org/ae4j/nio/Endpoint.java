package org.ae4j.nio;

import java.io.IOException;
import java.net.BindException;
import java.net.ConnectException;
import java.net.NoRouteToHostException;
import java.net.PortUnreachableException;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketOption;
import java.nio.ByteBuffer;
import java.nio.channels.Channel;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.SelectableChannel;
import java.nio.channels.UnsupportedAddressTypeException;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArraySet;

/** The channel behind a handle. An operation that this kind of channel lacks fails with the message that Linux gives. */
abstract class Endpoint {
    static final String NOT_OPEN = "Bad file descriptor";
    static final String NOT_CONNECTED = "Transport endpoint is not connected";

    /** Only a stream is ever other than {@code OPEN}. */
    enum State {
        CONNECTING,
        OPEN,
        FAILED
    }

    final Channel channel;
    /** Set by {@link Handles}, before any other thread can see this. */
    int fd;

    /** The pollers that have a key for the channel. The JDK keeps its descriptor open until each has let go. */
    private final Set<NioPoller> pollers = new CopyOnWriteArraySet<>();

    Endpoint(Channel channel) {
        this.channel = channel;
    }

    /** Turns what the JDK threw into the exception that a native backend throws, with the message "operation: cause". */
    static SocketException failure(String operation, Exception cause) {
        String message = operation + ": " + describe(cause);
        SocketException failure;
        if (cause instanceof BindException) {
            failure = new BindException(message);
        } else if (cause instanceof ConnectException) {
            failure = new ConnectException(message);
        } else if (cause instanceof NoRouteToHostException) {
            failure = new NoRouteToHostException(message);
        } else if (cause instanceof PortUnreachableException) {
            failure = new PortUnreachableException(message);
        } else {
            failure = new SocketException(message);
        }
        failure.initCause(cause);
        return failure;
    }

    /** The JDK gives several of its exceptions no message. */
    static String describe(Exception cause) {
        if (cause instanceof ClosedChannelException) {
            return NOT_OPEN;
        }
        if (cause instanceof PortUnreachableException) {
            return "Connection refused";
        }
        if (cause instanceof UnsupportedAddressTypeException) {
            return "Address family not supported by protocol";
        }
        return Objects.requireNonNullElse(cause.getMessage(), cause.getClass().getName());
    }

    final SelectableChannel selectable() throws SocketException {
        if (channel instanceof SelectableChannel selectable) {
            return selectable;
        }
        throw new SocketException("the nio backend cannot watch a file");
    }

    State state() {
        return State.OPEN;
    }

    /** Asks the kernel whether a connect has ended, and returns the new state. */
    State settle() {
        return state();
    }

    boolean finishConnect() throws IOException {
        throw new ConnectException(NOT_CONNECTED);
    }

    int read(ByteBuffer into) throws IOException {
        throw noStream();
    }

    int write(ByteBuffer from) throws IOException {
        throw noStream();
    }

    long write(ByteBuffer[] from, int offset, int length) throws IOException {
        throw noStream();
    }

    void shutdownOutput() throws IOException {
        throw noConnection();
    }

    SocketAddress remoteAddress() throws IOException {
        throw noConnection();
    }

    abstract SocketAddress localAddress() throws IOException;

    abstract Options options() throws IOException;

    void setOption(SocketOption<?> option, Object value) throws IOException {
        Sockets.named("setOption " + option, this::options).set(option, value);
    }

    /** Returns the failure for a read or write that this kind of channel does not allow. */
    SocketException noStream() {
        return noConnection();
    }

    /** Returns the failure for an operation that needs a connected socket. */
    SocketException noConnection() {
        return new SocketException(NOT_CONNECTED);
    }

    final void watchedBy(NioPoller poller) {
        if (pollers.add(poller)) {
            pollers.removeIf(NioPoller::isClosed);
        }
    }

    final void close() {
        try {
            channel.close();
        } catch (IOException e) {
            // Whatever close reports, the descriptor is gone.
        }
        pollers.forEach(this::releaseFrom);
    }

    /** Makes a poller release the closed channel at once, so that its address is free and its peer sees the close. */
    void releaseFrom(NioPoller poller) {
        poller.releaseClosed();
    }
}
