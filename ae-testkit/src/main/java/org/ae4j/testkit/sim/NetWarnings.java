package org.ae4j.testkit.sim;

import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;

/**
 * Filters the log of ae-net. A handler's exception never reaches the loop, so its warning is copied to the trace. A
 * warning about an accept that the seed refused is dropped, since the test asked for that fault.
 */
final class NetWarnings {
    /** A logger that nobody refers to may be collected, and its filter with it. */
    private static final Logger LOGGER = Logger.getLogger("org.ae4j.net");

    private NetWarnings() {}

    /** Installs the filter, unless the test has installed one of its own. */
    static void install() {
        if (LOGGER.getFilter() == null) {
            LOGGER.setFilter(NetWarnings::isLoggable);
        }
    }

    private static boolean isLoggable(LogRecord record) {
        Throwable thrown = record.getThrown();
        if (thrown instanceof Listener.RefusedAccept) {
            return false;
        }
        SimProcess process = SimProcess.current();
        if (process != null && thrown != null && record.getLevel().equals(Level.WARNING)) {
            // The exception's message is left out, since it may hold an identity hash that differs between runs.
            process.note("warns that " + record.getMessage() + ": "
                    + thrown.getClass().getName());
        }
        return true;
    }
}
