package org.ae4j.examples.log;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.HashMap;
import java.util.Map;
import java.util.function.LongSupplier;

/**
 * Lets a leader answer reads by itself. A follower that hears from its leader promises to elect no other for a while, and
 * the leader holds the lease for as long as the promises of a majority are sure to last. No two clocks are compared: a
 * follower only hands back the time at which the leader wrote to it.
 */
class Lease {
    static final long PROMISE_NANOS = MILLISECONDS.toNanos(200);
    /** How much too fast or too slow any member's clock may run. */
    private static final double MOST_DRIFT = 0.1;

    private final LongSupplier clock;
    private final int members;
    /** For each follower, when the leader sent the latest message that it has answered. */
    private final Map<Integer, Long> answered = new HashMap<>();

    private long promisedAt;

    Lease(LongSupplier clock, int members) {
        this.clock = clock;
        this.members = members;
        // It may have made a promise just before it crashed.
        promisedAt = clock.getAsLong();
    }

    final void promise() {
        promisedAt = clock.getAsLong();
    }

    boolean isPromised() {
        return clock.getAsLong() - promisedAt < PROMISE_NANOS;
    }

    /** Starts a term as the leader, in which earlier promises do not count. */
    final void reset() {
        answered.clear();
    }

    final void extend(int follower, long sentAt) {
        answered.merge(follower, sentAt, (old, fresh) -> fresh - old > 0 ? fresh : old);
    }

    final boolean isHeld() {
        long now = clock.getAsLong();
        int bound = 1;
        for (long sentAt : answered.values()) {
            if (now - sentAt < length()) {
                bound++;
            }
        }
        return bound > members / 2;
    }

    /** What is left of a promise if the leader's clock is as slow as it may be, and the follower's as fast. */
    long length() {
        return (long) (PROMISE_NANOS * (1 - MOST_DRIFT) / (1 + MOST_DRIFT));
    }
}
