package org.ae4j.net.stream;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.ae4j.net.buffer.Budget;

/**
 * The limits and time-outs that a connection goes by. {@link org.ae4j.net.AeConnectionOptions} explains each.
 *
 * @param maxAhead the most input that is held while the handler waits for its output to drain
 * @param listensUntilItAnswers whether a handler that is not writable gets input for as long as it adds no output
 * @param idleNanos {@link #NEVER} for no idle time-out
 */
public record Settings(
        int highWaterMark,
        int maxInput,
        int maxOutput,
        Budget budget,
        int maxAhead,
        boolean listensUntilItAnswers,
        boolean fullDuplex,
        long idleNanos,
        long closeNanos) {

    /** A time-out that never passes. */
    public static final long NEVER = Long.MAX_VALUE;

    /** A copy with another idle time-out, where zero stands for none. */
    Settings withIdleTimeout(Duration timeout) {
        if (timeout.isNegative()) {
            throw new IllegalArgumentException("the idle time-out is negative: " + timeout);
        }
        long nanos = timeout.isZero() ? NEVER : TimeUnit.NANOSECONDS.convert(timeout);
        return new Settings(
                highWaterMark,
                maxInput,
                maxOutput,
                budget,
                maxAhead,
                listensUntilItAnswers,
                fullDuplex,
                nanos,
                closeNanos);
    }
}
