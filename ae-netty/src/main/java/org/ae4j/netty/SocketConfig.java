package org.ae4j.netty;

import static java.net.StandardSocketOptions.IP_TOS;
import static java.net.StandardSocketOptions.SO_KEEPALIVE;
import static java.net.StandardSocketOptions.SO_LINGER;
import static java.net.StandardSocketOptions.SO_RCVBUF;
import static java.net.StandardSocketOptions.SO_REUSEADDR;
import static java.net.StandardSocketOptions.SO_SNDBUF;
import static java.net.StandardSocketOptions.TCP_NODELAY;
import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.ChannelException;
import io.netty.channel.ChannelOption;
import io.netty.channel.socket.DefaultSocketChannelConfig;
import io.netty.channel.socket.SocketChannelConfig;
import java.io.IOException;
import java.net.Socket;
import java.net.SocketException;
import java.net.SocketImpl;
import java.net.SocketOption;
import java.util.LinkedHashMap;
import java.util.Map;
import org.ae4j.net.AeConnection;
import org.ae4j.net.AeConnectionOptions;
import org.jspecify.annotations.Nullable;

/** A connection's options. Netty's class does the dispatch, and sets them on a {@link Socket} that only stands in for one. */
final class SocketConfig extends DefaultSocketChannelConfig {
    private volatile @Nullable Simulated simulated;

    SocketConfig(AeSocketChannel channel) {
        super(channel, Options.of(channel));
        // Netty has just set TCP_NODELAY, which would override the options of a server or a client.
        socket().values = Map.of();
        setAllocator(Allocator.INSTANCE);
    }

    static ChannelException unsupported(ChannelOption<?> option) {
        return new ChannelException("ae-netty does not support the option " + option + " on this channel");
    }

    @Override
    public <T> boolean setOption(ChannelOption<T> option, T value) {
        if (!super.setOption(option, value)) {
            throw unsupported(option);
        }
        return true;
    }

    @Override
    public SocketChannelConfig setAllocator(ByteBufAllocator allocator) {
        Simulated host = simulated;
        return super.setAllocator(host == null ? allocator : host.allocator(allocator));
    }

    @Override
    protected void autoReadCleared() {
        socket().channel.stopReading();
    }

    void simulate(Simulated host) {
        simulated = host;
        setAllocator(getAllocator());
    }

    Map<SocketOption<?>, Object> options() {
        return socket().values;
    }

    /** The sizes of the buffers must be set before the connect. */
    AeConnectionOptions addTo(AeConnectionOptions options) {
        for (SocketOption<?> option : options().keySet()) {
            options = with(options, option);
        }
        return options;
    }

    void applyTo(AeConnection c) throws IOException {
        for (SocketOption<?> option : options().keySet()) {
            socket().apply(c, option);
        }
    }

    private <T> AeConnectionOptions with(AeConnectionOptions options, SocketOption<T> option) {
        return option == SO_LINGER ? options : options.withSocketOption(option, socket().valueOf(option));
    }

    private Options socket() {
        return (Options) javaSocket;
    }

    @SuppressWarnings("UnsynchronizedOverridesSynchronized") // The values are immutable, and replaced under a lock.
    private static final class Options extends Socket {
        private final AeSocketChannel channel;
        private volatile Map<SocketOption<?>, Object> values = Map.of();

        private Options(AeSocketChannel channel) throws SocketException {
            super((SocketImpl) null);
            this.channel = channel;
        }

        static Options of(AeSocketChannel channel) {
            try {
                return new Options(channel);
            } catch (SocketException e) {
                throw new ChannelException(e);
            }
        }

        private <T> T valueOf(SocketOption<T> option) {
            return option.type().cast(requireNonNull(values.get(option)));
        }

        /** Only the loop's thread can ask the kernel. */
        private <T> T get(SocketOption<T> option, T usual) throws SocketException {
            AeConnection c = channel.connection();
            Object value = values.get(option);
            try {
                if (value == null
                        && c != null
                        && c.isOpen()
                        && c.loop().inEventLoop()
                        && channel.localAddress() != null) {
                    return c.getOption(option);
                }
                return value == null ? usual : option.type().cast(value);
            } catch (IOException e) {
                throw new SocketException(option + ": " + e.getMessage());
            }
        }

        private <T> void set(SocketOption<T> option, T value) {
            synchronized (this) {
                Map<SocketOption<?>, Object> changed = new LinkedHashMap<>(values);
                changed.put(option, value);
                values = changed;
            }
            channel.onLoop(() -> {
                AeConnection c = channel.connection();
                try {
                    if (c != null && c.isOpen()) {
                        apply(c, option);
                    }
                } catch (IOException e) {
                    throw new ChannelException("cannot set " + option, e);
                }
            });
        }

        /** The channel acts on {@code SO_LINGER} itself, when it closes. */
        private <T> void apply(AeConnection c, SocketOption<T> option) throws IOException {
            if (option != SO_LINGER) {
                c.setOption(option, valueOf(option));
            }
        }

        @Override
        public boolean getTcpNoDelay() throws SocketException {
            return get(TCP_NODELAY, true);
        }

        @Override
        public void setTcpNoDelay(boolean value) {
            set(TCP_NODELAY, value);
        }

        @Override
        public boolean getKeepAlive() throws SocketException {
            return get(SO_KEEPALIVE, true);
        }

        @Override
        public void setKeepAlive(boolean value) {
            set(SO_KEEPALIVE, value);
        }

        @Override
        public boolean getReuseAddress() throws SocketException {
            return get(SO_REUSEADDR, false);
        }

        @Override
        public void setReuseAddress(boolean value) {
            set(SO_REUSEADDR, value);
        }

        @Override
        public int getSendBufferSize() throws SocketException {
            return get(SO_SNDBUF, 0);
        }

        @Override
        public void setSendBufferSize(int value) {
            set(SO_SNDBUF, value);
        }

        @Override
        public int getReceiveBufferSize() throws SocketException {
            return get(SO_RCVBUF, 0);
        }

        @Override
        public void setReceiveBufferSize(int value) {
            set(SO_RCVBUF, value);
        }

        @Override
        public int getTrafficClass() throws SocketException {
            return get(IP_TOS, 0);
        }

        @Override
        public void setTrafficClass(int value) {
            set(IP_TOS, value);
        }

        @Override
        public int getSoLinger() {
            return (Integer) values.getOrDefault(SO_LINGER, -1);
        }

        @Override
        public void setSoLinger(boolean on, int seconds) {
            set(SO_LINGER, on ? seconds : -1);
        }
    }
}
