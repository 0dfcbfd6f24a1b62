package org.ae4j.testkit.sim;

/** A machine's monotonic clock, which may run faster or slower than the simulation's. */
final class HostClock {
    private final Timeline timeline;
    private double rate = 1;
    /** The simulation's time when the rate was last set, and what this clock read then. */
    private long rateSetAt, readingThen;

    HostClock(Timeline timeline) {
        this.timeline = timeline;
    }

    long now() {
        long elapsed = timeline.now() - rateSetAt;
        return readingThen + Math.min(rate == 1 ? elapsed : (long) (elapsed * rate), Timeline.NEVER - 1 - readingThen);
    }

    void setRate(double rate) {
        readingThen = now();
        rateSetAt = timeline.now();
        this.rate = rate;
    }

    /**
     * How much of the simulation's time a wait on this clock takes. A negative wait, which has no limit, stays
     * negative.
     */
    long trueLength(long nanos) {
        return rate == 1 || nanos < 0 ? nanos : (long) Math.ceil(nanos / rate);
    }
}
