package org.ae4j.nio;

import java.io.IOException;
import java.net.SocketAddress;
import java.net.SocketOption;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** A listening socket. The JDK has already set {@code SO_REUSEADDR} on it, where a restart needs that. */
final class Listener extends Endpoint {
    /** The kernel cuts this down to its own limit. The JDK would choose 50. */
    private static final int DEFAULT_BACKLOG = 4096;

    private final ServerSocketChannel socket;
    private final boolean unix;
    /** The options that the JDK will not set on a listener, where the kernel would pass them on. */
    private final Map<SocketOption<?>, Object> inherited = new ConcurrentHashMap<>();

    private Listener(ServerSocketChannel socket, boolean unix) {
        super(socket);
        this.socket = socket;
        this.unix = unix;
    }

    static Listener open(SocketAddress address, int backlog, Map<SocketOption<?>, ?> options) throws IOException {
        ServerSocketChannel socket = Sockets.open(ServerSocketChannel::open, address);
        return Sockets.orClose(socket, () -> {
            Listener listener = new Listener(socket, Sockets.isUnix(address));
            for (Map.Entry<SocketOption<?>, ?> option : options.entrySet()) {
                listener.setOption(option.getKey(), option.getValue());
            }
            Sockets.bind(address, () -> socket.bind(address, backlog > 0 ? backlog : DEFAULT_BACKLOG));
            return listener;
        });
    }

    @Nullable
    Stream accept() throws IOException {
        SocketChannel accepted = socket.accept();
        if (accepted == null) {
            return null;
        }
        return Sockets.orClose(accepted, () -> {
            accepted.configureBlocking(false);
            try {
                Sockets.setOptions(accepted, unix, inherited);
            } catch (IOException e) {
                // Some systems refuse options once the peer has reset. The first read reports that.
            }
            return new Stream(accepted);
        });
    }

    @Override
    SocketAddress localAddress() throws IOException {
        return socket.getLocalAddress();
    }

    @Override
    void setOption(SocketOption<?> option, Object value) throws IOException {
        if (!Sockets.setOption(socket, unix, option, value)) {
            inherited.put(option, value);
        }
    }
}
