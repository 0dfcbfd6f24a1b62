package org.ae4j.testkit;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.time.Duration;
import java.util.Set;
import org.ae4j.spi.AeBackend;
import org.ae4j.spi.AePoller;
import org.ae4j.testkit.sim.Simulation;
import org.junit.jupiter.api.function.ThrowingConsumer;

/**
 * A clock and a network in memory, for testing network code. Give it to {@link org.ae4j.Ae.Builder#backend(AeBackend)}:
 * the loops of one instance share its clock and can connect to one another.
 *
 * <p>Time moves only in {@link #advance}, or when a loop waits, which jumps to the next deadline. A wait with no limit
 * and nothing in flight blocks until another thread ends it.
 *
 * <p>Any thread may call it, but a seed gives the same run only if one thread does everything.
 */
public final class SimBackend implements AeBackend, AutoCloseable {
    private static final String SEED_PROPERTY = "ae.sim.seed";

    private final long seed;
    private final Simulation simulation;

    /** A simulation with no faults, where everything arrives at once. */
    public SimBackend() {
        this(0, Set.of());
    }

    /** A simulation that draws these faults from the seed. */
    public SimBackend(long seed, Set<Fault> faults) {
        this.seed = seed;
        this.simulation = new Simulation(seed, faults);
    }

    /**
     * Runs a test once for each seed from 1 to {@code seeds}, on a new simulation that is closed afterwards. If the
     * system property {@code ae.sim.seed} is set, it runs that seed alone.
     *
     * @throws AssertionError at the first failure, naming the seed, with what the test threw as its cause
     */
    public static void forEachSeed(int seeds, Set<Fault> faults, ThrowingConsumer<SimBackend> test) {
        if (seeds <= 0) {
            throw new IllegalArgumentException("the number of seeds is not positive: " + seeds);
        }
        String replay = System.getProperty(SEED_PROPERTY);
        if (replay != null) {
            runSeed(parseSeed(replay), faults, test);
            return;
        }
        for (long seed = 1; seed <= seeds; seed++) {
            runSeed(seed, faults, test);
        }
    }

    /** The seed, from which a test can draw its own choices too. */
    public long seed() {
        return seed;
    }

    /**
     * Runs every open loop of this simulation, on the calling thread, while this much time goes by. Passes call both
     * sleep procs, and each timer runs at exactly its deadline. What a pass throws ends the call.
     *
     * <p>Work takes no time, except that passes begin to cost some once the loops have made 100,000 without a rest.
     *
     * @throws IllegalStateException if one of the loops is running, on this thread or another
     */
    public void advance(Duration time) {
        simulation.advance(nanos(time));
    }

    /** Cuts the whole network for this long, from now. What TCP sends meanwhile waits, and datagrams are lost. */
    public void partition(Duration time) {
        simulation.partition(nanos(time));
    }

    /** How many descriptors are open, for finding leaks. */
    public int openDescriptors() {
        return simulation.openDescriptors();
    }

    /** Closes the loops that are still open. */
    @Override
    public void close() {
        simulation.closeLoops();
    }

    /** Returns {@code sim}. */
    @Override
    public String name() {
        return "sim";
    }

    /** Of no account, since this backend is never discovered. */
    @Override
    public int priority() {
        return 0;
    }

    @Override
    public void checkAvailable() {}

    @Override
    public AePoller openPoller() {
        return simulation.openPoller();
    }

    /** The virtual time, which starts at zero. */
    @Override
    public long nanoTime() {
        return simulation.now();
    }

    private static void runSeed(long seed, Set<Fault> faults, ThrowingConsumer<SimBackend> test) {
        try (SimBackend sim = new SimBackend(seed, faults)) {
            test.accept(sim);
        } catch (Throwable e) {
            throw new AssertionError(
                    "seed " + seed + " failed (replay: -D" + SEED_PROPERTY + "=" + seed + "): " + e, e);
        }
    }

    private static long parseSeed(String text) {
        try {
            return Long.parseLong(text);
        } catch (NumberFormatException e) {
            throw new IllegalArgumentException(SEED_PROPERTY + " is not a whole number: " + text, e);
        }
    }

    private static long nanos(Duration time) {
        if (time.isNegative()) {
            throw new IllegalArgumentException("the time is negative: " + time);
        }
        return NANOSECONDS.convert(time);
    }
}
