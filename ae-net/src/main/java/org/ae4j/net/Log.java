package org.ae4j.net;

import java.lang.System.Logger.Level;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.time.ZoneId;

/** Where a cause goes when no handler takes it. */
final class Log {
    private static final System.Logger LOGGER = System.getLogger("org.ae4j.net");

    private Log() {}

    /** Reads the files that the first log line needs, which a process that is out of descriptors could not. */
    @SuppressWarnings("ReturnValueIgnored")
    static void prepare() {
        LOGGER.isLoggable(Level.WARNING);
        ZoneId.systemDefault().getRules();
    }

    static void warn(String what, Throwable cause) {
        LOGGER.log(Level.WARNING, what, cause);
    }

    static void closed(Throwable cause) {
        boolean everyday = cause instanceof SocketException || cause instanceof SocketTimeoutException;
        // A warning for each of thousands would hold up the loop.
        boolean repeat = cause instanceof AeLimitException limit && limit.repeat;
        LOGGER.log(everyday || repeat ? Level.DEBUG : Level.WARNING, "a connection was closed", cause);
    }
}
