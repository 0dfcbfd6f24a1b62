package org.ae4j;

import org.jspecify.annotations.Nullable;

/**
 * Called exactly once for a timer: when it ends, when it is deleted, or when its loop closes. It runs on the thread
 * that is running, or else using, the loop.
 */
@FunctionalInterface
@SuppressWarnings("exports") // Users need not have JSpecify.
public interface AeEventFinalizerProc {
    /** Releases whatever the timer's client data holds. */
    void onFinalize(AeEventLoop loop, @Nullable Object clientData);
}
