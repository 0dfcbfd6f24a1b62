package org.ae4j;

import org.jspecify.annotations.Nullable;

/** A timer at one moment. Immutable, so any thread may use it. */
@SuppressWarnings("exports") // Users need not have JSpecify.
public interface AeTimeEvent {
    /** The id that its creation returned. */
    long id();

    /** On the clock of {@link AeEventLoop#nanoTime}; {@link Long#MAX_VALUE} if it lies beyond that clock. */
    long deadlineNanos();

    /** What runs when it is due. */
    AeTimeProc proc();

    /** What runs when it has gone. */
    @Nullable
    AeEventFinalizerProc finalizer();

    /** What the proc and the finalizer are given. */
    @Nullable
    Object clientData();
}
