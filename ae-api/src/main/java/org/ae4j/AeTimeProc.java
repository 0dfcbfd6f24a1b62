package org.ae4j;

import org.jspecify.annotations.Nullable;

/** Called on the loop's thread when a timer is due. */
@FunctionalInterface
@SuppressWarnings("exports") // Users need not have JSpecify.
public interface AeTimeProc {
    /** Returns the milliseconds until the next call, or {@link Ae#NOMORE} to end the timer. */
    long onTimeEvent(AeEventLoop loop, long id, @Nullable Object clientData);
}
