package org.ae4j.testkit.sim;

import java.util.Comparator;
import java.util.PriorityQueue;
import java.util.function.BooleanSupplier;

/** The virtual clock, and the deliveries that are in flight. Its monitor guards the whole simulation. */
final class Timeline {
    static final long NEVER = Long.MAX_VALUE;

    private static final long FREE_PASSES = 100_000, PASSES_PER_DOUBLING = 1_000;
    private static final long FIRST_COST_NANOS = 1_000, MOST_DOUBLINGS = 40;

    private record Delivery(long time, long order, Runnable arrival) {}

    private final PriorityQueue<Delivery> inFlight =
            new PriorityQueue<>(Comparator.comparingLong(Delivery::time).thenComparingLong(Delivery::order));
    private volatile long now;
    private long scheduled;
    private long busyPasses;

    long now() {
        return now;
    }

    /** The time that is this far off; never, if that is negative or out of range. */
    long after(long nanos) {
        return nanos < 0 || nanos > NEVER - now ? NEVER : now + nanos;
    }

    /** Even what is due now waits for {@link #deliver}, so that no arrival interrupts the call that caused it. */
    void schedule(long time, Runnable arrival) {
        if (time != NEVER) {
            inFlight.add(new Delivery(time, scheduled++, arrival));
        }
    }

    /** Delivers what is due, and has the threads that wait look again. */
    synchronized void deliver() {
        while (!inFlight.isEmpty() && inFlight.element().time <= now) {
            inFlight.remove().arrival.run();
        }
        notifyAll();
    }

    /** Jumps to the time given, or to the next delivery if that comes first. */
    synchronized void moveTowards(long time) {
        now = Math.max(now, Math.min(time, nextDelivery()));
        deliver();
    }

    /** Lets time go by until the condition holds or the time is up. It blocks only if nothing at all is due. */
    synchronized void await(BooleanSupplier condition, long timeoutNanos) throws InterruptedException {
        long deadline = after(timeoutNanos);
        while (now < deadline && !condition.getAsBoolean()) {
            rest();
            if (deadline == NEVER && inFlight.isEmpty()) {
                wait();
            } else {
                moveTowards(deadline);
            }
        }
    }

    /**
     * Counts a pass that did not wait, and returns the time that it costs. That is none for long enough to finish any
     * ordinary work, and then ever more, so that a loop which never rests still gets through a day in a moment.
     */
    synchronized long chargeBusyPass() {
        long excess = ++busyPasses - FREE_PASSES;
        return excess <= 0 ? 0 : FIRST_COST_NANOS << Math.min(excess / PASSES_PER_DOUBLING, MOST_DOUBLINGS);
    }

    synchronized void rest() {
        busyPasses = 0;
    }

    private long nextDelivery() {
        return inFlight.isEmpty() ? NEVER : inFlight.element().time;
    }
}
