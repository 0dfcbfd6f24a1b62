package org.ae4j.netty;

import static java.net.StandardSocketOptions.SO_LINGER;
import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.netty.channel.AbstractChannel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelMetadata;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.ChannelPromise;
import io.netty.channel.ConnectTimeoutException;
import io.netty.channel.DefaultChannelPipeline;
import io.netty.channel.EventLoop;
import io.netty.channel.FileRegion;
import io.netty.channel.RecvByteBufAllocator;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.channel.socket.ChannelInputShutdownReadComplete;
import io.netty.channel.socket.ChannelOutputShutdownException;
import io.netty.channel.socket.ServerSocketChannel;
import io.netty.channel.socket.SocketChannel;
import io.netty.channel.socket.SocketChannelConfig;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.channels.AlreadyBoundException;
import java.nio.channels.AlreadyConnectedException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ConnectionPendingException;
import java.nio.channels.NotYetConnectedException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.ae4j.net.AeClient;
import org.ae4j.net.AeConnection;
import org.ae4j.net.AeConnectionOptions;
import org.ae4j.net.AeHandler;
import org.ae4j.net.AeServer;
import org.jspecify.annotations.Nullable;

/**
 * Netty's channel on an {@link AeConnection}. {@link AeNetty#handler} makes one for each connection, and a bootstrap takes
 * this class together with {@link AeNetty#eventLoop}. As with any channel, any thread may call it.
 *
 * <pre>{@code
 * new io.netty.bootstrap.Bootstrap()
 *         .group(AeNetty.eventLoop(loop))
 *         .channel(AeSocketChannel.class)
 *         .handler(new io.netty.handler.logging.LoggingHandler())
 *         .connect(address);
 * }</pre>
 *
 * <p>It writes a {@link ByteBuf} or a {@link FileRegion}. What is flushed leaves when the loop's pass ends, and its promise
 * succeeds once the kernel has it. Until then its bytes count against {@code isWritable()}.
 *
 * <p>Any other kind of message fails its promise, with the name of its class. A file is copied, as fast as the peer
 * takes it. Under {@link AeNetty#handler}, the connection's limits count a message once it
 * is flushed and no file is ahead of it, in full for each connection even if it is direct or shared. They do not count
 * what handlers hold. A bootstrap's channel has no total limit, and closes only if 1 GiB of its output waits.
 *
 * <h2>Closing</h2>
 *
 * <ul>
 *   <li>After {@code close()} the channel is inactive at once. Flushed writes go on for as long as the kernel takes
 *       them, and the promises of the rest fail. If that cuts a file or a message of over 64 KiB short, the peer sees a
 *       reset. Smaller messages are still offered to it for the close time-out, unless {@code SO_LINGER} is 0.
 *   <li>{@code shutdownOutput()} first sends all that was flushed.
 *   <li>When the peer ends its stream, the channel closes, unless {@code ALLOW_HALF_CLOSURE} is set. As on Netty's
 *       epoll transport, it does so without auto-read too, if no input waits.
 *   <li>After a reset, a limit or ae4j's idle time-out, {@code exceptionCaught} gets the cause, and then the channel
 *       closes.
 * </ul>
 *
 * <h2>Options</h2>
 *
 * <p>Netty's own options work, such as {@code AUTO_READ}, {@code ALLOCATOR} and {@code WRITE_BUFFER_WATER_MARK}. So do
 * {@code TCP_NODELAY}, {@code SO_KEEPALIVE}, {@code SO_REUSEADDR}, {@code SO_SNDBUF}, {@code SO_RCVBUF}, {@code
 * IP_TOS}, and a listener's {@code SO_BACKLOG}. Any other throws a {@code ChannelException} with its name.
 *
 * <ul>
 *   <li>{@code SO_KEEPALIVE} is on by default. {@code SO_LINGER} of 0 resets the peer at the close; with any other
 *       value a close does not block.
 *   <li>The default allocator makes buffers of up to 2 KiB on the heap, unpooled, and takes the rest from Netty's
 *       default.
 *   <li>{@code WRITE_SPIN_COUNT} and {@code MAX_MESSAGES_PER_WRITE} have no effect, since the loop shares out the
 *       writing.
 *   <li>A buffer size that was never set reads as 0, except on a connection's own loop.
 * </ul>
 *
 * <p>A client's {@code bind} takes effect in its {@code connect}. A connection cannot move to another loop. Under an
 * {@code AeServer}, {@code parent()} is a stand-in that is never bound, which HTTP/2 needs to know that it is the
 * server. A Unix socket's addresses are null.
 */
@SuppressWarnings({"exports", "FutureReturnValueIgnored"}) // Users need not have JSpecify. Netty's futures chain.
public final class AeSocketChannel extends AbstractChannel implements SocketChannel {
    private static final ChannelMetadata METADATA = new ChannelMetadata(false, 16);
    /** Like Netty's own, a bootstrap's channel gets input while it is not writable, and leaves limits to its handlers. */
    private static final AeConnectionOptions BOOTSTRAP = AeConnectionOptions.defaults()
            .withFullDuplex(true)
            .withMaxOutput(1 << 30)
            .withMaxTotal(1L << 50);

    private final SocketConfig config = new SocketConfig(this);
    private volatile @Nullable ServerSocketChannel parent;
    private volatile @Nullable AeConnection connection;
    /** A socket that was accepted, until the channel is registered. */
    private volatile AeServerSocketChannel.@Nullable Accepted accepted;

    private volatile @Nullable SocketAddress local;
    private @Nullable Connect connect;
    private @Nullable Outbound outbound;

    private volatile boolean closed;
    private volatile boolean inputShutdown;
    private volatile boolean outputShutdown;
    /** A read has been asked for, and nothing has been delivered since. */
    private boolean readPending;
    /** Input is delivered. With auto-read that outlasts each request. */
    private boolean reading;

    private record Connect(ChannelPromise promise, CompletableFuture<AeConnection> attempt) {}

    /** Makes a channel that is yet to connect. */
    public AeSocketChannel() {
        super(null, new Id());
    }

    AeSocketChannel(AeServerSocketChannel parent, AeServerSocketChannel.Accepted accepted) {
        super(parent, new Id());
        this.parent = parent;
        this.accepted = accepted;
        this.local = accepted.local();
    }

    /**
     * Null for a client. Netty's HTTP/2 handlers know a server by its parent, so a connection of an {@link AeServer} has one
     * too. That one is never bound, and closing it does nothing to the server.
     */
    @Override
    public @Nullable ServerSocketChannel parent() {
        return parent;
    }

    @Override
    public SocketChannelConfig config() {
        return config;
    }

    @Override
    public ChannelMetadata metadata() {
        return METADATA;
    }

    /** Null on a Unix socket too, whose address {@code unsafe().localAddress()} gives. */
    @Override
    public @Nullable InetSocketAddress localAddress() {
        return local instanceof InetSocketAddress internet ? internet : null;
    }

    /** Null on a Unix socket too. */
    @Override
    public @Nullable InetSocketAddress remoteAddress() {
        return remoteAddress0() instanceof InetSocketAddress internet ? internet : null;
    }

    @Override
    public ChannelPromise newPromise() {
        return isRegistered() ? loop().newPromise(this) : super.newPromise();
    }

    @Override
    public boolean isOpen() {
        return !closed;
    }

    @Override
    public boolean isActive() {
        return !closed && (accepted != null || connection != null);
    }

    @Override
    public boolean isInputShutdown() {
        return inputShutdown || !isActive();
    }

    @Override
    public boolean isOutputShutdown() {
        return outputShutdown || !isActive();
    }

    @Override
    public boolean isShutdown() {
        return isInputShutdown() && isOutputShutdown();
    }

    @Override
    public ChannelFuture shutdownInput() {
        return shutdownInput(newPromise());
    }

    @Override
    public ChannelFuture shutdownInput(ChannelPromise promise) {
        return ifActive(promise, c -> {
            inputShutdown = true;
            c.resumeReading();
            promise.trySuccess();
        });
    }

    @Override
    public ChannelFuture shutdownOutput() {
        return shutdownOutput(newPromise());
    }

    /** What has been flushed is sent first. */
    @Override
    public ChannelFuture shutdownOutput(ChannelPromise promise) {
        return ifActive(promise, c -> {
            outputShutdown = true;
            whenSent(() -> {
                Throwable lost = requireNonNull(outbound).failure();
                if (lost == null) {
                    ((Transport) unsafe()).shutdownOutput(promise);
                } else {
                    promise.tryFailure(lost);
                }
            });
        });
    }

    @Override
    public ChannelFuture shutdown() {
        return shutdown(newPromise());
    }

    @Override
    public ChannelFuture shutdown(ChannelPromise promise) {
        shutdownInput();
        return shutdownOutput(promise);
    }

    @Override
    protected DefaultChannelPipeline newChannelPipeline() {
        return new Pipeline(this);
    }

    @Override
    protected AbstractUnsafe newUnsafe() {
        return new Transport();
    }

    /** A connection cannot move to another loop. */
    @Override
    protected boolean isCompatible(EventLoop loop) {
        AeConnection c = connection;
        return loop instanceof Loop ours
                && (c == null ? connect == null || loop == eventLoop() : c.loop() == ours.ae());
    }

    @Override
    protected @Nullable SocketAddress localAddress0() {
        return local;
    }

    @Override
    protected @Nullable SocketAddress remoteAddress0() {
        AeServerSocketChannel.Accepted socket = accepted;
        AeConnection c = connection;
        try {
            return socket != null ? socket.remote() : c == null ? null : c.remoteAddress();
        } catch (IOException peerWasGone) {
            return null;
        }
    }

    @Override
    protected void doRegister(ChannelPromise promise) {
        Simulated simulated = loop().simulated();
        if (simulated != null) {
            ((Id) id()).proposeHash(simulated.nextSerial());
            config.simulate(simulated);
        }
        AeServerSocketChannel.Accepted socket = accepted;
        try {
            if (socket != null) {
                AeServer.serve(loop().ae(), socket.fd(), socket.remote(), BOOTSTRAP, link());
            }
            loop().closeWithLoop(this, connection == null);
        } catch (IOException shuttingDown) {
            // This is how a listener learns of it. Its client must not take the close for an empty reply.
            accepted = null;
            requireNonNull(socket).close(true);
            requireNonNull(parent).close();
            promise.setFailure(shuttingDown);
            return;
        }
        promise.setSuccess();
    }

    /** The socket is made by the connect, which is therefore what fails if the address cannot be had. */
    @Override
    protected void doBind(SocketAddress address) {
        if (isActive()) {
            throw new AlreadyBoundException();
        }
        local = address;
    }

    @Override
    protected void doBeginRead() {
        readPending = true;
        reading = true;
        AeConnection c = connection;
        if (c != null) {
            c.resumeReading();
        }
    }

    @Override
    protected Object filterOutboundMessage(Object message) throws IOException {
        if (outputShutdown) {
            throw new ChannelOutputShutdownException("the output has been shut down");
        }
        if (message instanceof ByteBuf || message instanceof FileRegion) {
            return message;
        }
        throw new UnsupportedOperationException(
                "unsupported message type: " + message.getClass().getName() + " (expected: ByteBuf, FileRegion)");
    }

    @Override
    protected void doWrite(ChannelOutboundBuffer queue) {
        requireNonNull(outbound).flush();
    }

    @Override
    protected void doShutdownOutput() {
        outputShutdown = true;
        requireNonNull(connection).shutdownOutput();
    }

    @Override
    protected void doDisconnect() {
        doClose();
    }

    @Override
    protected void doClose() {
        closed = true;
        boolean resets = Integer.valueOf(0).equals(config.options().get(SO_LINGER));
        AeServerSocketChannel.Accepted socket = accepted;
        Connect pending = connect;
        AeConnection c = connection;
        accepted = null;
        connect = null;
        if (socket != null) {
            socket.close(resets);
        } else if (pending != null) {
            pending.attempt.cancel(false);
            pending.promise.tryFailure(new ClosedChannelException());
        } else if (c != null && (resets || !requireNonNull(outbound).letGo())) {
            // A message that was cut short must not pass for a whole one, nor be read after its promise has failed.
            c.abort();
        } else if (c != null) {
            c.close();
        }
        if (isRegistered()) {
            loop().closeWithLoop(this, false);
        }
    }

    AeHandler link() {
        return new Link();
    }

    @Nullable
    AeConnection connection() {
        return connection;
    }

    void stopReading() {
        onLoop(() -> {
            // If this came from another thread, the loop may have turned auto-read on again since.
            if (!config.isAutoRead()) {
                readPending = false;
                reading = false;
            }
        });
    }

    void closeWhenSent() {
        whenSent(this::close);
    }

    /** A channel that is reading first gets the input that came before the failure, and then closes in {@code onClose}. */
    void onWriteFailure(Throwable cause) {
        if (!closed && !(reading && config.isAutoClose())) {
            ((Transport) unsafe()).onWriteFailure(cause);
        }
    }

    /** Before the channel is registered, one thread has it, and may act at once. */
    void onLoop(Runnable action) {
        if (!isRegistered() || eventLoop().inEventLoop()) {
            action.run();
        } else {
            eventLoop().execute(action);
        }
    }

    private Loop loop() {
        return (Loop) eventLoop();
    }

    private void whenSent(Runnable action) {
        if (outbound == null || outbound.isEmpty()) {
            action.run();
        } else {
            outbound.then(false, action);
        }
    }

    private ChannelFuture ifActive(ChannelPromise promise, Consumer<AeConnection> action) {
        onLoop(() -> {
            AeConnection c = connection;
            if (closed || c == null) {
                promise.tryFailure(closed ? new ClosedChannelException() : new NotYetConnectedException());
            } else {
                action.accept(c);
            }
        });
        return promise;
    }

    private final class Transport extends AbstractUnsafe {
        @Override
        public void connect(SocketAddress remote, @Nullable SocketAddress from, ChannelPromise promise) {
            if (promise.isDone() || !ensureOpen(promise)) {
                return;
            }
            if (connect != null || isActive()) {
                promise.tryFailure(isActive() ? new AlreadyConnectedException() : new ConnectionPendingException());
                return;
            }
            SocketAddress source = from != null ? from : local;
            AeConnectionOptions options = config.addTo(source == null ? BOOTSTRAP : BOOTSTRAP.withLocalAddress(source));
            int millis = config.getConnectTimeoutMillis();
            Duration timeout = millis > 0 ? Duration.ofMillis(millis) : Duration.ofNanos(Long.MAX_VALUE);
            Connect started = new Connect(promise, AeClient.connect(loop().ae(), remote, timeout, options, link()));
            connect = started;
            started.attempt.whenComplete((c, failure) -> {
                if (failure != null && !closed && connection == null) {
                    connect = null;
                    promise.tryFailure(
                            failure instanceof SocketTimeoutException
                                    ? new ConnectTimeoutException(
                                            "connection timed out after " + millis + " ms: " + remote)
                                    : failure);
                    close(voidPromise());
                }
            });
            promise.addListener(done -> {
                if (done.isCancelled()) {
                    close(voidPromise());
                }
            });
        }

        /** Netty would have written what was flushed by now, so the close waits for as long as the kernel takes it. */
        @Override
        protected @Nullable Executor prepareToClose() {
            Outbound output = outbound;
            if (output == null || output.isEmpty()) {
                return null;
            }
            closed = true;
            return close -> output.then(true, close);
        }

        void onWriteFailure(Throwable cause) {
            handleWriteError(cause);
        }
    }

    /** Turns the connection's calls into the pipeline's events. */
    private final class Link implements AeHandler {
        @Override
        public void onOpen(AeConnection c) throws IOException {
            if (connection != null) {
                throw new IllegalStateException("AeNetty.handler must be called once for each connection");
            }
            boolean hosted = accepted == null && !isRegistered();
            Loop loop = Loop.of(c.loop());
            Outbound output = new Outbound(AeSocketChannel.this, c, unsafe().outboundBuffer());
            outbound = output;
            connection = c;
            accepted = null;
            if (loop.simulated() != null) {
                loop.simulated().outbounds().add(output);
            }
            if (local == null || isRegistered()) {
                local = c.localAddress();
            }
            config.applyTo(c);
            if (hosted) {
                parent = c.isAccepted() ? loop.standInParent() : null;
                TlsView.addIfSecure(c, pipeline());
                loop.register(AeSocketChannel.this);
            } else if (isRegistered()) {
                onConnected(loop);
            }
        }

        private void onConnected(Loop loop) {
            ChannelPromise promise = requireNonNull(connect).promise;
            connect = null;
            loop.closeWithLoop(AeSocketChannel.this, false);
            boolean wanted = promise.trySuccess();
            pipeline().fireChannelActive();
            if (!wanted) {
                unsafe().close(voidPromise());
            }
        }

        /** The pause comes only now, so that a channel which does not read still sees its peer leave, as on epoll. */
        @Override
        @SuppressWarnings("deprecation") // Netty offers no other type for the handle.
        public void onData(AeConnection c, ByteBuffer in) {
            if (inputShutdown || closed) {
                in.position(in.limit());
                return;
            }
            if (!reading || !isRegistered()) {
                c.pauseReading();
                return;
            }
            RecvByteBufAllocator.Handle handle = unsafe().recvBufAllocHandle();
            handle.reset(config);
            do {
                ByteBuf buffer = handle.allocate(config.getAllocator());
                int end = in.limit();
                int count = Math.min(in.remaining(), buffer.writableBytes());
                handle.attemptedBytesRead(buffer.writableBytes());
                buffer.writeBytes(in.limit(in.position() + count));
                in.limit(end);
                handle.lastBytesRead(count);
                handle.incMessagesRead(1);
                readPending = false;
                pipeline().fireChannelRead(buffer);
            } while (in.hasRemaining() && !isInputShutdown() && handle.continueReading());
            handle.readComplete();
            pipeline().fireChannelReadComplete();
            reading = readPending || (reading && config.isAutoRead());
        }

        @Override
        public void onDrain(AeConnection c) {
            requireNonNull(outbound).runAfterFlush();
        }

        @Override
        public void onEnd(AeConnection c) {
            if (closed) {
                return;
            }
            if (!config.isAllowHalfClosure()) {
                unsafe().close(voidPromise());
                return;
            }
            if (!inputShutdown) {
                inputShutdown = true;
                pipeline().fireUserEventTriggered(ChannelInputShutdownEvent.INSTANCE);
            }
            pipeline().fireUserEventTriggered(ChannelInputShutdownReadComplete.INSTANCE);
        }

        @Override
        public void onShutdown(AeConnection c) {
            pipeline().fireUserEventTriggered(AeNetty.Event.SHUTDOWN);
        }

        @Override
        public void onClose(AeConnection c, @Nullable Throwable cause) {
            Outbound output = outbound;
            if (c != connection || output == null) {
                AeHandler.super.onClose(c, cause);
                return;
            }
            boolean news = !closed;
            output.finish(cause != null ? cause : new ClosedChannelException());
            if (cause != null && news && isRegistered()) {
                pipeline().fireExceptionCaught(cause);
            }
            unsafe().close(voidPromise());
            Simulated simulated = Loop.of(c.loop()).simulated();
            if (simulated != null) {
                simulated.outbounds().remove(output);
            }
        }
    }
}
