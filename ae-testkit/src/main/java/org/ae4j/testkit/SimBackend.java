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
 * <p>It is also a backend, for {@link org.ae4j.Ae.Builder#backend(AeBackend)}, though it is never discovered. Loops that
 * are built on it share one machine outside all hosts, which never crashes and has every IP address that no host has. Hosts
 * see it at 10.255.255.254. It passes the conformance suite without {@code OS_DESCRIPTORS}, {@code OS_NETWORK}, {@code
 * SIGNALS} and {@code REAL_TIME}.
 *
 * <p>Any thread may call it until it has hosts, but a seed gives the same run only if one thread does everything. Loops on
 * several threads each move the clock without regard to the others' timers.
 *
 * <h2>Time</h2>
 *
 * <p>Time moves only in {@link #advance}, {@link #runUntil} and {@link #runChaos}, or when a loop waits, which jumps to
 * the next deadline. A wait with no limit and nothing in flight blocks until another thread ends it. A callback that waits,
 * in {@code await} or a nested pass, moves the clock while every other loop stands still. So does closing a loop that has
 * unacknowledged output, for up to 100 ms. The real time taken depends on the number of events, and not on the simulated
 * time or on idle sockets.
 *
 * <h2>The network</h2>
 *
 * <p>Each host has its own ports, loopback and Unix paths, and a new descriptor gets the lowest number that is free on it.
 * {@code AeClient} resolves the hosts' names, {@code localhost} and literal addresses, and fails any other name with {@code
 * UnknownHostException}. With no hosts, it asks the real resolver. An address where nobody listens refuses. TCP behaves
 * as on Linux:
 *
 * <ul>
 *   <li><b>Buffers.</b> {@code SO_SNDBUF} and {@code SO_RCVBUF} are 32 KiB by default. Bytes stay in the send queue, and
 *       count in {@code unacknowledged}, until they are acknowledged. A write takes whatever room there is, but the socket
 *       is {@code WRITABLE} only with a third of its send buffer free.
 *   <li><b>Packets.</b> Acknowledgements and window updates cross the network as data does, so latency and partitions
 *       delay them. A read causes an update only once the peer has used half of the window.
 *   <li><b>Closing.</b> A closed socket goes on sending its queue, and then its end. It resets instead, and drops what is
 *       unsent, if it has unread input or {@code SO_LINGER} 0, or when data reaches it.
 *   <li><b>After a reset</b> what had arrived can be read. The reset is thrown once, by {@code read}, {@code write} or
 *       {@code unacknowledged}; then reads return -1 and writes throw "Broken pipe". {@code read} does not show a reset that
 *       follows the peer's end. {@code remoteAddress} throws after a reset, or once both sides have ended.
 *   <li><b>Connecting.</b> A listener holds one connection more than its backlog. A connect that gets no answer fails
 *       after 127 seconds; at a full backlog it is tried again after 1, 2, 4 ... seconds. One whose local address is its
 *       destination connects to itself. Free ports are given out in turn, from 32,769.
 *   <li><b>Binding.</b> Sockets with {@code SO_REUSEADDR} may share an address until one of them listens. A listener has
 *       the option by default.
 * </ul>
 *
 * <p>A Unix address is only a name, and makes no file. A Unix connection has no packets. Each direction holds the sum of the
 * two buffers, and is {@code WRITABLE} with three quarters free. A connect succeeds or throws at once, with {@code
 * AeBacklogFullException} if the backlog is full. Closing with unread input resets the peer, who can still read all that
 * was written.
 *
 * <p>There is no congestion control, keep-alive, {@code TIME_WAIT}, broadcast or multicast, and options for them are only
 * stored. An open connection never gives up on a silent peer.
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
     * Runs a test once for each seed from 1 to {@code seeds}, on a new simulation that is closed afterwards.
     *
     * <p>A seed that fails is shrunk: it runs again up to 1,000 times, with fewer disruptions and faults, for as long as it
     * fails in the same way. That means one type of exception, thrown from one place, whose message has the same first
     * words apart from values. So the test must keep no state from run to run.
     *
     * <p>These system properties change what runs:
     *
     * <ul>
     *   <li>{@code ae.sim.seed} runs one seed alone, and {@code ae.sim.seeds} gives another number of seeds.
     *   <li>{@code ae.sim.only} keeps only the disruptions and faults that a report has named. Its {@code v0},
     *       {@code v1} and so on pick a variant of the latencies and the lost writes.
     *   <li>{@code ae.sim.shrink} is the most seconds to spend on shrinking: 20 by default, or 0 for a seed that runs alone.
     *   <li>{@code ae.sim.trace} names a file for the whole trace of the last seed, before any shrinking.
     *   <li>{@code ae.sim.twice} does as {@link #forEachSeedTwice}.
     * </ul>
     *
     * @throws AssertionError at the first failure, with the disruptions that it needs, the command that replays them and
     *     the last events. Its cause is what the test first threw
     */
    public static void forEachSeed(int seeds, Set<Fault> faults, ThrowingConsumer<SimBackend> test) {
        new SeedRunner(faults, simulation -> test.accept(new SimBackend(simulation)), false).run(seeds);
    }

    /**
     * As {@link #forEachSeed}, but runs each seed twice, to find what a program takes from outside the simulation: the real
     * time, an unseeded random number, the order of identity hashes, or static state.
     *
     * <p>It cannot find an order that changes only from one JVM to the next, as that of {@code Set.of} does. A program
     * that takes nothing from outside gives the same trace on JDK 17 and 25; with TLS, it does so on one JDK.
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
     * <p>A loop has work when it has a ready descriptor, a due timer, a task or an action, or has been used from outside.
     * So a flag that only a sleep proc looks at goes unseen, as on a real loop.
     *
     * <p>Work takes no time, so a loop that never sleeps would stop the clock. Passes therefore cost time after 100,000
     * in a row: 1 microsecond each at first, and twice as much every 1,000 passes.
     *
     * @throws IllegalStateException if one of the loops is running, on this thread or another
     */
    public void advance(Duration time) {
        runUntil(() -> false, time);
    }

    /**
     * As {@link #advance}, but stops as soon as the condition holds. The condition is tested at the start, after every pass,
     * and whenever time has moved. So a test can stop between two passes that happen at the same instant.
     * If it holds during a {@linkplain Fault#SLOW_DISK slow force}, the force ends early and its caller runs on to its end,
     * so the condition may no longer hold when this returns true.
     *
     * @return false if the time ran out first
     */
    public boolean runUntil(BooleanSupplier condition, Duration limit) {
        return simulation.runUntil(requireNonNull(condition, "condition"), limit);
    }

    /**
     * As {@link #advance}, while the seed disrupts these hosts about 8 to 64 times. The times and kinds are planned
     * beforehand, so a change in the program moves none. Half of the disruptions aim at the host that has sent most, which
     * is usually the leader. Each seed leaves out about half of the faults meanwhile, and uses up to three of these kinds:
     *
     * <ul>
     *   <li>One host is crashed, killed or paused, for up to a quarter of the time. Half of the restarts come at once.
     *   <li>All crash together.
     *   <li>One is crashed or killed in any of its next 4,096 forces, or before any of its next 4,096 changes to a file or a
     *       directory. The count may also start at a restart, so that it strikes during recovery.
     *   <li>All but one crash inside a force, and the last one soon after.
     *   <li>One crashes after each pass with a force, while it is the only link between two halves of the others.
     *   <li>One is isolated, or one link is cut, in both directions or only one.
     * </ul>
     *
     * <p>It restarts any of these hosts that goes down, for whatever reason. At the end all are up, and no partition is
     * left.
     */
    public void runChaos(Collection<? extends SimHost> hosts, Duration time) {
        simulation.runChaos(hosts, time);
    }

    /**
     * Adds a check that runs after each pass of any loop, in {@link #runChaos} too. It runs outside the program, so
     * nothing can swallow what it throws, which ends the seed as {@link #fail} does. It also runs after each background
     * task. A host may then be down, or be in the middle of a callback or a task that waits for a {@linkplain
     * Fault#SLOW_DISK slow force}.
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

    /** Replaces the faults, from now on. Turning one off also ends the partitions, full disks or drift that it has caused. */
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
