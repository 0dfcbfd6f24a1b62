package org.ae4j.net.stream;

import java.io.IOException;
import javax.net.ssl.SSLEngine;
import org.ae4j.net.AeConnection;
import org.ae4j.net.AeHandler;
import org.ae4j.net.AeTls;
import org.jspecify.annotations.Nullable;

/** Where a connection came from: a server or a connect. The default methods suit a server. It is called on the connection's loop. */
public interface Owner {
    /** A new engine for this end of a connection, which is TLS's server if it was accepted. */
    default SSLEngine newEngine(AeTls tls, AeConnection connection) throws IOException {
        return tls.serverEngine();
    }

    /** The handler's {@code onOpen} has been called. The failure is what it threw, if anything. */
    default void onOpened(AeConnection connection, @Nullable Throwable failure) {}

    /** The connection never opened, since its TLS handshake failed. */
    default void onNeverOpened(AeConnection connection, AeHandler handler, Throwable cause) {
        handler.onHandshakeFailure(connection, cause);
    }

    /** One of its connections holds this many more bytes, or fewer. */
    default void onHeld(long change) {}

    /** The handler has had its last call. The socket may linger. */
    default void onReported(AeConnection connection) {}

    /** The socket has closed too. This is the last call. */
    default void onGone(AeConnection connection) {}

    /** Whether its connections are accepted, as a server's are. */
    default boolean accepts() {
        return true;
    }
}
