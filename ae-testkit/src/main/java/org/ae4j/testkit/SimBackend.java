package org.ae4j.testkit;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.Collection;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.ae4j.spi.AeBackend;
import org.ae4j.spi.AePoller;
import org.ae4j.testkit.sim.SeedRunner;
import org.ae4j.testkit.sim.Simulation;
import org.junit.jupiter.api.function.ThrowingConsumer;

/**
 * A clock, a network and {@linkplain SimHost hosts} in memory, for testing network code with faults drawn from a seed.
 *
 * <pre>{@code
 * SimBackend.forEachSeed(200, Set.of(Fault.LATENCY), sim -> {
 *     SimHost db = sim.host("db", (host, loop) -> AeServer.builder(loop).listen(new InetSocketAddress(80), handlers));
 *     SimHost client = sim.host("client", (host, loop) -> {});
 *     sim.runChaos(List.of(db), Duration.ofSeconds(30));
 *
 *     SocketAddress server = new InetSocketAddress(db.address(), 80);
 *     var connected = AeClient.connect(client.loop(), server, Duration.ofSeconds(5), (c, in) -> {});
 *     sim.advance(Duration.ofSeconds(10));
 *     connected.join(); // It throws if the server has not recovered.
 * });
 * }</pre>
 *
 * <p>It is also a backend, for {@link org.ae4j.Ae.Builder#backend(AeBackend)}. Loops that are built on it share one
 * machine outside all hosts, which never crashes.
 *
 * <p>Time moves only in {@link #advance}, {@link #runUntil} and {@link #runChaos}, or when a loop waits, which jumps to
 * the next deadline. A wait with no limit and nothing in flight blocks until another thread ends it.
 *
 * <p>Any thread may call it until it has hosts, but a seed gives the same run only if one thread does everything.
 */
public final class SimBackend implements AeBackend, AutoCloseable {
    private final Simulation simulation;

    /** A simulation with no faults, where everything arrives at once. */
    public SimBackend() {
        this(0, Set.of());
    }

    /** A simulation that draws these faults from the seed. */
    public SimBackend(long seed, Set<Fault> faults) {
        this(new Simulation(seed, faults));
    }

    private SimBackend(Simulation simulation) {
        this.simulation = simulation;
    }

    /**
     * Runs a test once for each seed from 1 to {@code seeds}, on a new simulation that is closed afterwards. These system
     * properties change that: {@code ae.sim.seed} runs one seed alone, {@code ae.sim.seeds} gives another number of seeds,
     * {@code ae.sim.trace} names a file for the whole trace of the last seed run, and {@code ae.sim.twice} does as {@link
     * #forEachSeedTwice}.
     *
     * @throws AssertionError at the first failure, with the command that replays it and the last events. Its cause is
     *     what the test threw
     */
    public static void forEachSeed(int seeds, Set<Fault> faults, ThrowingConsumer<SimBackend> test) {
        new SeedRunner(faults, simulation -> test.accept(new SimBackend(simulation)), false).run(seeds);
    }

    /**
     * As {@link #forEachSeed}, but runs each seed twice, to find what a program takes from outside the simulation: the real
     * time, an unseeded random number, the order of identity hashes, or static state.
     *
     * @throws AssertionError also if the two traces differ, naming the first event that does
     */
    public static void forEachSeedTwice(int seeds, Set<Fault> faults, ThrowingConsumer<SimBackend> test) {
        new SeedRunner(faults, simulation -> test.accept(new SimBackend(simulation)), true).run(seeds);
    }

    /** The seed, from which a test can draw its own choices too. */
    public long seed() {
        return simulation.seed();
    }

    /**
     * Adds a host and runs its set-up, now and at each {@linkplain SimHost#restart restart}. The first has the address
     * 10.0.0.1, the second 10.0.0.2, and so on.
     *
     * @throws IllegalArgumentException if the name is taken, or is no host name
     * @throws IllegalStateException with the cause, if the set-up throws a checked exception
     */
    public SimHost host(String name, SimHost.SetUp setUp) {
        return simulation.addHost(requireNonNull(name, "name"), requireNonNull(setUp, "setUp"));
    }

    /**
     * Runs the open loops, on the calling thread, while this much time goes by. A loop gets a pass only when it has work.
     * Passes call both sleep procs, and each timer runs at exactly its deadline. What a pass throws ends the call.
     *
     * <p>Work takes no time, except that passes begin to cost some once a loop has made 100,000 without a rest.
     *
     * @throws IllegalStateException if one of the loops is running, on this thread or another
     */
    public void advance(Duration time) {
        runUntil(() -> false, time);
    }

    /**
     * As {@link #advance}, but stops as soon as the condition holds. The condition is tested at the start, after every pass,
     * and whenever time has moved. So a test can stop between two passes that happen at the same instant.
     *
     * @return false if the time ran out first
     */
    public boolean runUntil(BooleanSupplier condition, Duration limit) {
        return simulation.runUntil(requireNonNull(condition, "condition"), limit);
    }

    /**
     * As {@link #advance}, while the seed crashes, kills, restarts, pauses and partitions these hosts. Some crashes fall in
     * or right after a {@code force}. An outage lasts up to a quarter of the time. Meanwhile each seed leaves out
     * about half of the faults, so that some runs are calm enough to make progress. At the end all of these hosts are up,
     * and no partition is left.
     */
    public void runChaos(Collection<? extends SimHost> hosts, Duration time) {
        simulation.runChaos(hosts, time);
    }

    /**
     * Adds a check that runs after each pass of any loop, in {@link #runChaos} too. It runs outside the program, so
     * nothing can swallow what it throws, which ends the seed as {@link #fail} does. It also runs after each background
     * task, and waits while a callback is held up in a {@linkplain Fault#SLOW_DISK slow force}.
     */
    public void invariant(Runnable check) {
        simulation.invariant(requireNonNull(check, "check"));
    }

    /**
     * Ends the seed, from any thread or callback, with the first cause given. It throws an {@link AssertionError}. If a
     * future or a handler swallows that, the cause is thrown after the pass, wrapped if it is checked. So it is by every
     * later attempt to advance, or else by {@link #close}.
     * {@link #forEachSeed} reports the cause, whatever the test catches.
     */
    public void fail(Throwable cause) {
        simulation.fail(requireNonNull(cause, "cause"));
    }

    /** Replaces the faults, from now on. Turning {@code PARTITIONS} or {@code FULL_DISK} off also ends those under way. */
    public void setFaults(Set<Fault> faults) {
        simulation.setFaults(faults);
    }

    /** Cuts the whole network for this long, from now. What TCP sends meanwhile waits, and datagrams are lost. */
    public void partition(Duration time) {
        simulation.partition(time);
    }

    /** Cuts the link between two hosts until it is healed. What TCP sends meanwhile waits, and datagrams are lost. */
    public void partition(SimHost a, SimHost b) {
        partitionOneWay(a, b);
        partitionOneWay(b, a);
    }

    /** Cuts one direction of a link. TCP's acknowledgements need it too, so in time the other direction stalls. */
    public void partitionOneWay(SimHost from, SimHost to) {
        simulation.partition(from, to);
    }

    /** Mends both directions between two hosts. What has waited is sent. */
    public void heal(SimHost a, SimHost b) {
        simulation.heal(a, b);
    }

    /** Ends every partition, of whatever kind. */
    public void heal() {
        simulation.heal();
    }

    /** Adds a line to the trace. */
    public void note(String text) {
        simulation.note(requireNonNull(text, "text"));
    }

    /** Gives the listener each event from now on, as one line with its time and its host. */
    public void traceTo(Consumer<String> listener) {
        simulation.traceTo(requireNonNull(listener, "listener"));
    }

    /** How many descriptors are open, for finding leaks. */
    public int openDescriptors() {
        return simulation.openDescriptors();
    }

    /** Crashes the hosts, and closes the other loops that are still open. */
    @Override
    public void close() {
        simulation.close();
    }

    /** Returns {@code sim}. */
    @Override
    public String name() {
        return "sim";
    }

    /** Returns 0, which has no effect, since this backend is never discovered. */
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
}
