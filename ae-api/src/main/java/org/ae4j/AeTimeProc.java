package org.ae4j;

import org.jspecify.annotations.Nullable;

/**
 * Called on the loop's thread when a timer is due.
 *
 * <pre>{@code
 * Path file = Path.of("ready");
 * loop.createTimeEvent(100, (l, id, data) -> Files.exists(file) ? Ae.NOMORE : 100);
 * }</pre>
 */
@FunctionalInterface
@SuppressWarnings("exports") // Users need not have JSpecify.
public interface AeTimeProc {
    /**
     * Does the timer's work. If it throws, the timer ends.
     *
     * @return the milliseconds from the end of this call until the next, or {@link Ae#NOMORE} to end the timer
     */
    long onTimeEvent(AeEventLoop loop, long id, @Nullable Object clientData);
}
