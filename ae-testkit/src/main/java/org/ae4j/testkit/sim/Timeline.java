package org.ae4j.testkit.sim;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.time.Duration;
import java.util.PriorityQueue;
import java.util.function.BooleanSupplier;

/**
 * The virtual clock, and the packets that are in flight. Its monitor guards the whole simulation, and must be held for
 * anything but reading the time.
 */
final class Timeline {
    static final long NEVER = Long.MAX_VALUE;

    private static final long FREE_PASSES = 100_000, PASSES_PER_DOUBLING = 1_000;
    private static final long FIRST_COST_NANOS = 1_000, MOST_DOUBLINGS = 40;

    private record Delivery(long time, long order, Runnable arrival) implements Comparable<Delivery> {
        @Override
        public int compareTo(Delivery other) {
            return time != other.time ? Long.compare(time, other.time) : Long.compare(order, other.order);
        }
    }

    private final PriorityQueue<Delivery> inFlight = new PriorityQueue<>();
    private volatile long now;
    private long scheduled;
    private long busyPasses;
    private int waitingThreads;

    static long nanos(Duration time) {
        if (time.isNegative()) {
            throw new IllegalArgumentException("the time is negative: " + time);
        }
        return NANOSECONDS.convert(time);
    }

    long now() {
        return now;
    }

    /** The time this long from now, or {@link #NEVER} if the length is negative or the sum would overflow. */
    long after(long nanos) {
        return nanos < 0 || nanos > NEVER - now ? NEVER : now + nanos;
    }

    /**
     * Schedules an arrival. Even one that is due now waits for {@link #deliver}, so that it cannot interrupt the call
     * that caused it.
     */
    void schedule(long time, Runnable arrival) {
        if (time != NEVER) {
            inFlight.add(new Delivery(time, scheduled++, arrival));
        }
    }

    /** Delivers what is due, and wakes the threads that wait, so that they check their conditions again. */
    void deliver() {
        while (!inFlight.isEmpty() && inFlight.element().time <= now) {
            inFlight.remove().arrival.run();
        }
        if (waitingThreads > 0) {
            notifyAll();
        }
    }

    /** Jumps to the time given, or to the next delivery if that comes first. */
    void moveTowards(long time) {
        now = Math.max(now, Math.min(time, nextDelivery()));
        deliver();
    }

    /** Lets time go by until the condition holds or the time is up. It blocks only if nothing at all is due. */
    void await(BooleanSupplier condition, long timeoutNanos) throws InterruptedException {
        long deadline = after(timeoutNanos);
        deliver();
        while (now < deadline && !condition.getAsBoolean()) {
            rest();
            if (deadline == NEVER && inFlight.isEmpty()) {
                waitingThreads++;
                try {
                    wait();
                } finally {
                    waitingThreads--;
                }
            } else {
                moveTowards(deadline);
            }
        }
    }

    /**
     * Counts a pass that did not wait, and returns how much time it costs. Passes are free for long enough to finish
     * any ordinary work. Then their cost keeps doubling, so that even a loop which never sleeps gets through a
     * simulated day quickly.
     */
    long chargeBusyPass() {
        long excess = ++busyPasses - FREE_PASSES;
        return excess <= 0 ? 0 : FIRST_COST_NANOS << Math.min(excess / PASSES_PER_DOUBLING, MOST_DOUBLINGS);
    }

    void rest() {
        busyPasses = 0;
    }

    private long nextDelivery() {
        return inFlight.isEmpty() ? NEVER : inFlight.element().time;
    }
}
