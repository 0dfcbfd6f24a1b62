package org.ae4j.net.endpoint;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.function.BiConsumer;
import javax.net.ssl.SSLEngine;
import org.ae4j.net.AeConnection;
import org.ae4j.net.AeHandler;
import org.ae4j.net.AeTls;
import org.ae4j.net.stream.Owner;
import org.jspecify.annotations.Nullable;

/**
 * The owner of an outgoing connection. It keeps the host name for TLS to check, and tells the connect when the
 * connection has opened.
 */
final class Dialled implements Owner {
    /** Null if the client dialled an address rather than a name. */
    private final @Nullable String name;

    private @Nullable BiConsumer<AeConnection, @Nullable Throwable> waiting;

    Dialled(@Nullable SocketAddress address, @Nullable BiConsumer<AeConnection, @Nullable Throwable> waiting) {
        boolean named = address instanceof InetSocketAddress internet
                && (internet.isUnresolved()
                        || !internet.getHostString()
                                .equals(internet.getAddress().getHostAddress()));
        this.name = named && address instanceof InetSocketAddress internet ? internet.getHostString() : null;
        this.waiting = waiting;
    }

    @Override
    public SSLEngine newEngine(AeTls tls, AeConnection connection) throws IOException {
        return connection.remoteAddress() instanceof InetSocketAddress peer
                ? tls.clientEngine(name != null ? name : peer.getHostString(), peer.getPort())
                : tls.clientEngine(null, -1);
    }

    @Override
    public void onOpened(AeConnection connection, @Nullable Throwable failure) {
        BiConsumer<AeConnection, @Nullable Throwable> waiter = waiting;
        // The connection may live long, and must not keep its dialer from being collected.
        waiting = null;
        if (waiter != null) {
            waiter.accept(connection, failure);
        }
    }

    @Override
    public void onNeverOpened(AeConnection connection, AeHandler handler, Throwable cause) {
        if (waiting == null) {
            handler.onHandshakeFailure(connection, cause);
        } else {
            onOpened(connection, cause);
        }
    }

    @Override
    public boolean accepts() {
        return false;
    }
}
