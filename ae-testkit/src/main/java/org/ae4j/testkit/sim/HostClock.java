package org.ae4j.testkit.sim;

import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.time.Instant;
import java.time.InstantSource;

/** A machine's monotonic clock and its time of day. Both may run faster or slower than the simulation's clock. */
final class HostClock {
    private static final Instant START = Instant.parse("2030-01-01T00:00:00Z");
    private static final long NEAREST_ORIGIN = SECONDS.toNanos(1), FARTHEST_ORIGIN = DAYS.toNanos(10_000);
    private static final long MILLION = 1_000_000, MOST_DRIFT_PER_MILLION = 100_000;
    private static final long MOST_SKEW = SECONDS.toNanos(1);

    private final Timeline timeline;
    private long origin;
    private long bootTime;
    /** This boot's errors, which count only while the clock is drifting. */
    private long driftPerMillion, skew;

    private boolean drifting;
    private double chosenRate = 1;
    private double rate = 1;
    /** The simulation's time when the rate last changed, and this clock's uptime then. */
    private long rateSetAt, uptimeThen;

    HostClock(Timeline timeline) {
        this.timeline = timeline;
    }

    /** Starts again from a new origin, which may be negative, as that of {@link System#nanoTime} may. */
    void boot(Dice dice) {
        setDrifting(false);
        bootTime = rateSetAt = timeline.now();
        uptimeThen = 0;
        origin = dice.spread(NEAREST_ORIGIN, FARTHEST_ORIGIN) * (dice.oneIn(4) ? -1 : 1);
        // Half of the clocks are as wrong as they may be, since that is where a margin fails.
        long drift = dice.oneIn(2) ? MOST_DRIFT_PER_MILLION : dice.below(MOST_DRIFT_PER_MILLION);
        driftPerMillion = dice.oneIn(2) ? drift : -drift;
        skew = dice.below(2 * MOST_SKEW + 1) - MOST_SKEW;
    }

    long now() {
        return origin + uptime();
    }

    InstantSource wall() {
        return () -> START.plusNanos(bootTime).plusNanos(uptime()).plusNanos(drifting ? skew : 0);
    }

    void setRate(double rate) {
        chosenRate = rate;
        updateRate();
    }

    /** Returns whether that is a change. */
    boolean setDrifting(boolean drifting) {
        if (this.drifting == drifting) {
            return false;
        }
        this.drifting = drifting;
        updateRate();
        return true;
    }

    long ratePerMillion() {
        return Math.round(rate * MILLION);
    }

    /**
     * How much of the simulation's time a wait on this clock takes. A negative wait, which has no limit, stays
     * negative.
     */
    long trueLength(long nanos) {
        return rate == 1 || nanos < 0 ? nanos : (long) Math.ceil(nanos / rate);
    }

    private long uptime() {
        long elapsed = timeline.now() - rateSetAt;
        return uptimeThen + Math.min(rate == 1 ? elapsed : (long) (elapsed * rate), Timeline.NEVER - 1 - uptimeThen);
    }

    private void updateRate() {
        uptimeThen = uptime();
        rateSetAt = timeline.now();
        rate = drifting ? chosenRate * (MILLION + driftPerMillion) / MILLION : chosenRate;
    }
}
