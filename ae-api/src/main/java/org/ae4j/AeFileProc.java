package org.ae4j;

import org.jspecify.annotations.Nullable;

/** Called on the loop's thread when a descriptor is ready. */
@FunctionalInterface
@SuppressWarnings("exports") // Users need not have JSpecify.
public interface AeFileProc {
    /** The mask holds the directions that are both ready and registered. */
    void onFileEvent(AeEventLoop loop, int fd, @Nullable Object clientData, int mask);
}
