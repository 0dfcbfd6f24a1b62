package org.ae4j.net.stream;

import java.io.IOException;
import javax.net.ssl.SSLEngine;
import org.ae4j.net.AeHandler;
import org.ae4j.net.AeTls;
import org.jspecify.annotations.Nullable;

/** Where a connection came from: a server or a connect. The default methods suit a server. It is called on the connection's loop. */
public interface Owner {
    /** A new engine for this end of a connection, which is TLS's server if it was accepted. */
    default SSLEngine newEngine(AeTls tls, Connection connection) throws IOException {
        return tls.serverEngine();
    }

    /** The handler's {@code onOpen} has been called. The failure is what it threw, if anything. */
    default void onOpened(Connection connection, @Nullable Throwable failure) {}

    /** The connection never opened, since its TLS handshake failed. */
    default void onNeverOpened(Connection connection, AeHandler handler, Throwable cause) {
        handler.onHandshakeFailure(connection, cause);
    }

    /** The connection has begun to close, and may soon be able to {@linkplain Endings#makeWay make way} for a new client. */
    default void onClosing(Connection connection) {}

    /** The handler has had its last call. The socket may linger. */
    default void onReported() {}

    /** The socket has closed too. This is the last call. */
    default void onGone(Connection connection) {}
}
