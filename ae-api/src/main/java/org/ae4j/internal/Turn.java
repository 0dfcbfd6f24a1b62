package org.ae4j.internal;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Limits how long one pass spends on its tasks, or on its timers, so that a backlog of either cannot keep the rest of
 * the loop waiting. It is asked before each callback, with the number that have run so far in this turn.
 */
final class Turn implements IntPredicate {
    /** Reading the clock costs more than a short task does, so it is read once for this many callbacks. */
    private static final int STRIDE = 32;

    private static final long LENGTH_NANOS = MILLISECONDS.toNanos(5);

    private final Clock clock;
    private Pass.@Nullable StopSignal stop;
    private long start;

    Turn(Clock clock) {
        this.clock = clock;
    }

    void setStopSignal(Pass.StopSignal stop) {
        this.stop = stop;
    }

    /** Timing starts after the first stride, so a short turn never reads the clock, and two strides always run. */
    @Override
    public boolean test(int callbacksRun) {
        if (callbacksRun == 0 || callbacksRun % STRIDE != 0) {
            return true;
        }
        long now = clock.now();
        if (callbacksRun == STRIDE) {
            start = now;
        }
        // After the last pass there is no next one to leave the rest to.
        return now - start < LENGTH_NANOS || (stop != null && stop.isLastPass());
    }
}
