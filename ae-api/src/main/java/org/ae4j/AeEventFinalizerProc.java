package org.ae4j;

import org.jspecify.annotations.Nullable;

/** Called once when a timer has gone, on the thread that ran, deleted or closed it. */
@FunctionalInterface
@SuppressWarnings("exports") // Users need not have JSpecify.
public interface AeEventFinalizerProc {
    /** The place to release the timer's client data. */
    void onFinalize(AeEventLoop loop, @Nullable Object clientData);
}
