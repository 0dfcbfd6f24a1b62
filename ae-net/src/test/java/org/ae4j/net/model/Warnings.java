package org.ae4j.net.model;

import java.util.logging.Filter;
import java.util.logging.Level;
import java.util.logging.Logger;

/** Takes over the library's log for one run. It prints nothing, since failed accepts and the like are planted here. */
final class Warnings implements AutoCloseable {
    private static final Logger LOG = Logger.getLogger("org.ae4j.net");

    private final Filter oldFilter = LOG.getFilter();
    private int ofDroppedWrites;

    Warnings() {
        LOG.setFilter(record -> {
            if (record.getLevel().equals(Level.WARNING)
                    && (record.getMessage() + record.getThrown()).contains("onEnd")) {
                ofDroppedWrites++;
            }
            return false;
        });
    }

    /** Such a warning is known by its remedy, which is to override {@code onEnd}. */
    int ofDroppedWrites() {
        return ofDroppedWrites;
    }

    @Override
    public void close() {
        LOG.setFilter(oldFilter);
    }
}
