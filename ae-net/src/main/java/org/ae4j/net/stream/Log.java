package org.ae4j.net.stream;

import java.lang.System.Logger.Level;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.time.ZoneId;
import javax.net.ssl.SSLException;
import org.ae4j.net.AeConnection;
import org.ae4j.net.AeLimitException;

/** Where a cause goes when no handler takes it. */
public final class Log {
    private static final System.Logger LOGGER = System.getLogger("org.ae4j.net");

    private Log() {}

    /** Reads the files that the first log line needs, which a process that is out of descriptors could not. */
    @SuppressWarnings("ReturnValueIgnored")
    public static void prepare() {
        LOGGER.isLoggable(Level.WARNING);
        ZoneId.systemDefault().getRules();
    }

    /** Logs a fault that nobody else will hear of. */
    public static void warn(String what, Throwable cause) {
        LOGGER.log(Level.WARNING, what, cause);
    }

    /** Logs why a handshake failed. Anybody can cause that, so it is no warning. */
    public static void handshakeFailed(AeConnection connection, Throwable cause) {
        LOGGER.log(Level.DEBUG, () -> "the TLS handshake of " + connection + " failed", cause);
    }

    /** Logs why a connection closed. */
    public static void closed(AeConnection connection, Throwable cause) {
        boolean everyday = cause instanceof SocketException
                || cause instanceof SocketTimeoutException
                || cause instanceof SSLException;
        // One pass may close thousands for the total limit. Only the first is a warning, or logging would stall the
        // loop.
        boolean repeat = cause instanceof AeLimitException && cause.getCause() instanceof AeLimitException;
        LOGGER.log(everyday || repeat ? Level.DEBUG : Level.WARNING, () -> connection + " was closed", cause);
    }
}
