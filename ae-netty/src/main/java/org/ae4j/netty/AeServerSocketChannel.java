package org.ae4j.netty;

import static java.net.StandardSocketOptions.SO_KEEPALIVE;
import static java.net.StandardSocketOptions.SO_LINGER;
import static java.net.StandardSocketOptions.SO_RCVBUF;
import static java.net.StandardSocketOptions.SO_REUSEADDR;
import static java.net.StandardSocketOptions.TCP_NODELAY;

import io.netty.channel.AbstractServerChannel;
import io.netty.channel.ChannelException;
import io.netty.channel.ChannelId;
import io.netty.channel.ChannelOption;
import io.netty.channel.ChannelPromise;
import io.netty.channel.DefaultChannelPipeline;
import io.netty.channel.EventLoop;
import io.netty.channel.socket.DefaultServerSocketChannelConfig;
import io.netty.channel.socket.ServerSocketChannel;
import io.netty.channel.socket.ServerSocketChannelConfig;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.SocketAddress;
import java.net.SocketOption;
import java.nio.channels.AlreadyBoundException;
import java.nio.channels.UnsupportedAddressTypeException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.RejectedExecutionException;
import org.ae4j.Ae;
import org.ae4j.AeIo;
import org.jspecify.annotations.Nullable;

/**
 * Netty's TCP listener on an ae4j loop, for a {@code ServerBootstrap}. Its children are {@link AeSocketChannel}s, and may
 * have another group of the same backend. As with any channel, any thread may call it.
 *
 * <pre>{@code
 * new io.netty.bootstrap.ServerBootstrap()
 *         .group(AeNetty.eventLoop(loop))
 *         .channel(AeServerSocketChannel.class)
 *         .childHandler(new io.netty.handler.logging.LoggingHandler())
 *         .bind(address);
 * }</pre>
 *
 * <p>Once its {@code AeLoopGroup} has begun to shut down, it resets its next client, and closes.
 */
@SuppressWarnings("exports") // Users need not have JSpecify.
public final class AeServerSocketChannel extends AbstractServerChannel implements ServerSocketChannel {
    private static final int NO_FD = -1;
    /** Programs often give these to a listener by mistake. Netty warns of that by name, and goes on. */
    private static final Set<ChannelOption<?>> FOR_CHILDREN = Set.of(
            ChannelOption.ALLOW_HALF_CLOSURE,
            ChannelOption.SO_KEEPALIVE,
            ChannelOption.SO_LINGER,
            ChannelOption.SO_SNDBUF,
            ChannelOption.TCP_NODELAY);

    private final Map<SocketOption<?>, Object> options = new LinkedHashMap<>();
    private final ServerSocketChannelConfig config;
    private volatile @Nullable InetSocketAddress address;
    private volatile boolean closed;
    private int fd = NO_FD;
    private boolean readPending;
    private @Nullable SocketAddress peer;

    /** A client's socket that no loop serves yet. */
    record Accepted(Loop acceptor, int fd, SocketAddress local, SocketAddress remote) {
        void close(boolean resets) {
            Runnable close = () -> {
                try {
                    if (resets) {
                        acceptor.ae().io().setOption(fd, SO_LINGER, 0);
                    }
                } catch (IOException e) {
                    // The peer has reset it first.
                } finally {
                    acceptor.ae().io().close(fd);
                }
            };
            try {
                acceptor.execute(close);
            } catch (RejectedExecutionException e) {
                // A closed loop still closes descriptors, for any thread.
                acceptor.ae().io().close(fd);
            }
        }
    }

    /** Makes a channel that is yet to be bound. */
    public AeServerSocketChannel() {
        options.put(TCP_NODELAY, true);
        options.put(SO_KEEPALIVE, true);
        try {
            config = new Config();
        } catch (IOException e) {
            throw new ChannelException(e);
        }
    }

    @Override
    public ServerSocketChannelConfig config() {
        return config;
    }

    @Override
    public @Nullable InetSocketAddress localAddress() {
        return address;
    }

    @Override
    public @Nullable InetSocketAddress remoteAddress() {
        return null;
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
        return !closed && address != null;
    }

    @Override
    protected ChannelId newId() {
        return new Id();
    }

    @Override
    protected DefaultChannelPipeline newChannelPipeline() {
        return new Pipeline(this);
    }

    @Override
    protected boolean isCompatible(EventLoop loop) {
        return loop instanceof Loop && (address == null || loop == eventLoop());
    }

    @Override
    protected @Nullable SocketAddress localAddress0() {
        return address;
    }

    @Override
    protected void doRegister(ChannelPromise promise) {
        Simulated simulated = loop().simulated();
        if (simulated != null) {
            ((Id) id()).proposeHash(simulated.nextSerial());
        }
        loop().closeWithLoop(this, true);
        var unused = promise.setSuccess();
    }

    @Override
    protected void doDeregister() {
        stopAccepting();
    }

    @Override
    protected void doBind(SocketAddress wanted) throws IOException {
        if (address != null || !(wanted instanceof InetSocketAddress)) {
            throw address != null ? new AlreadyBoundException() : new UnsupportedAddressTypeException();
        }
        fd = io().listen(wanted, config.getBacklog(), options);
        address = (InetSocketAddress) io().localAddress(fd);
    }

    @Override
    protected void doBeginRead() {
        readPending = true;
        if (isActive() && loop().ae().getFileEvents(fd) == Ae.NONE) {
            loop().ae().createFileEvent(fd, Ae.READABLE, (loop, listener, data, mask) -> accept());
        }
    }

    @Override
    protected void doClose() {
        closed = true;
        if (fd != NO_FD) {
            io().close(fd);
            fd = NO_FD;
        }
        if (isRegistered()) {
            loop().closeWithLoop(this, false);
        }
    }

    private void accept() {
        IOException failure = null;
        try {
            int left = metadata().defaultMaxMessagesPerRead();
            while (acceptOne() && --left > 0 && !closed && config.isAutoRead()) {}
        } catch (IOException e) {
            failure = e;
        }
        pipeline().fireChannelReadComplete();
        if (failure != null) {
            // A bootstrap's handler now stops accepting for a second.
            pipeline().fireExceptionCaught(failure);
        }
        if (!readPending && !config.isAutoRead()) {
            stopAccepting();
        }
    }

    private boolean acceptOne() throws IOException {
        peer = null;
        int client = io().accept(fd, remote -> peer = remote);
        if (client == AeIo.NO_CONNECTION) {
            return false;
        }
        SocketAddress remote = peer;
        InetSocketAddress bound = address;
        Accepted socket = null;
        try {
            if (remote != null && bound != null) {
                SocketAddress local = bound.getAddress().isAnyLocalAddress() ? io().localAddress(client) : bound;
                socket = new Accepted(loop(), client, local, remote);
            }
        } finally {
            if (socket == null) {
                // The peer was gone before the backend could name it.
                io().close(client);
            }
        }
        if (socket != null) {
            readPending = false;
            pipeline().fireChannelRead(new AeSocketChannel(this, socket));
        }
        return true;
    }

    private void stopAccepting() {
        readPending = false;
        if (fd != NO_FD) {
            loop().ae().deleteFileEvent(fd, Ae.READABLE);
        }
    }

    private Loop loop() {
        return (Loop) eventLoop();
    }

    private AeIo io() {
        return loop().ae().io();
    }

    private final class Config extends DefaultServerSocketChannelConfig {
        Config() throws IOException {
            super(AeServerSocketChannel.this, new Options());
        }

        @Override
        public <T> boolean setOption(ChannelOption<T> option, T value) {
            boolean set = super.setOption(option, value);
            if (!set && !FOR_CHILDREN.contains(option)) {
                throw SocketConfig.unsupported(option);
            }
            return set;
        }

        @Override
        protected void autoReadCleared() {
            if (isRegistered() && !eventLoop().inEventLoop()) {
                eventLoop().execute(this::autoReadCleared);
            } else if (isRegistered() && !isAutoRead()) {
                stopAccepting();
            }
        }
    }

    /** It stands in for a socket, for Netty's config, and never opens one. */
    private final class Options extends ServerSocket {
        Options() throws IOException {}

        @Override
        public synchronized boolean getReuseAddress() {
            return (Boolean) options.getOrDefault(SO_REUSEADDR, true);
        }

        @Override
        public void setReuseAddress(boolean value) {
            set(SO_REUSEADDR, value);
        }

        @Override
        public synchronized int getReceiveBufferSize() {
            return (Integer) options.getOrDefault(SO_RCVBUF, 0);
        }

        @Override
        public synchronized void setReceiveBufferSize(int value) {
            set(SO_RCVBUF, value);
        }

        private synchronized void set(SocketOption<?> option, Object value) {
            if (address != null) {
                throw new ChannelException(option + " must be set before the listener is bound");
            }
            options.put(option, value);
        }
    }
}
