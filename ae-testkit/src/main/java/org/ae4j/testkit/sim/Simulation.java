package org.ae4j.testkit.sim;

import java.time.Duration;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.ae4j.spi.AePoller;
import org.ae4j.testkit.Fault;
import org.ae4j.testkit.SimHost;
import org.jspecify.annotations.Nullable;

/** One network, its hosts and its loops. {@link org.ae4j.testkit.SimBackend} says what each method does. */
public final class Simulation {
    private final Timeline timeline = new Timeline();
    private final Network network;
    private final Scheduler scheduler;
    private final SimProcess outside;
    private final Set<Host> hosts = new LinkedHashSet<>();
    private final long seed;
    private final Faults faults;
    private final Disruptions disruptions;
    private final Checks checks = new Checks(this::endingWith);
    /** Only the plans of chaos come from these dice. */
    private final Dice plans;

    public Simulation(long seed, Set<Fault> faults) {
        this(seed, faults, Selection.ALL);
    }

    Simulation(long seed, Set<Fault> wanted, Selection selection) {
        this.seed = seed;
        faults = new Faults(selection.faults());
        faults.want(wanted);
        disruptions = new Disruptions(selection);
        Dice dice = new Dice(seed, faults);
        plans = dice.fork("plans");
        if (selection.variant() != 0) {
            dice = dice.fork("variant " + selection.variant());
        }
        network = new Network(timeline, dice);
        scheduler = new Scheduler(timeline, dice, checks);
        outside = new SimProcess(network.directory().outside(), SimProcess.Parent.NONE);
    }

    public long seed() {
        return seed;
    }

    public void invariant(Runnable check) {
        checks.add(check);
    }

    public void fail(Throwable cause) {
        checks.fail(cause);
        throw cause instanceof AssertionError error ? error : new AssertionError(cause);
    }

    public AePoller openPoller() {
        return new SimPoller(outside, scheduler);
    }

    public long now() {
        return timeline.now();
    }

    public SimHost addHost(String name, SimHost.SetUp setUp) {
        Host host = new Host(network.directory().add(name), scheduler, setUp);
        hosts.add(host);
        host.restart();
        return host;
    }

    public boolean runUntil(BooleanSupplier condition, Duration limit) {
        return scheduler.runUntil(condition, Timeline.nanos(limit));
    }

    public void runChaos(Collection<? extends SimHost> victims, Duration time) {
        if (victims.isEmpty()) {
            throw new IllegalArgumentException("chaos needs at least one host");
        }
        // The hosts are taken in the order of their creation, so that the collection's own order cannot change a seed's
        // run.
        Set<Host> chosen = new LinkedHashSet<>(hosts);
        chosen.retainAll(Set.copyOf(victims.stream().map(this::own).toList()));
        Dice dice = new Dice(plans.anyLong(), faults);
        Chaos chaos = new Chaos(network, scheduler, List.copyOf(chosen), Timeline.nanos(time), dice);
        faults.mute(chaos.plan().mutedFaults());
        hosts.forEach(Host::updateDrift);
        try {
            chaos.rage(disruptions);
        } finally {
            faults.mute(Set.of());
        }
        hosts.forEach(Host::updateDrift);
        chaos.recover();
    }

    public void setFaults(Set<Fault> faults) {
        synchronized (timeline) {
            this.faults.want(faults);
            network.trace().milestone("network", "has the faults " + new TreeSet<>(faults));
            if (!faults.contains(Fault.PARTITIONS)) {
                network.healRoutes();
            }
            hosts.forEach(Host::updateDrift);
        }
    }

    public void partition(Duration time) {
        synchronized (timeline) {
            network.cutAll(Timeline.nanos(time));
        }
    }

    public void partition(SimHost from, SimHost to) {
        if (own(from) == own(to)) {
            throw new IllegalArgumentException("host " + from.name() + " cannot be cut off from itself");
        }
        synchronized (timeline) {
            network.cut(own(from).machine(), own(to).machine());
        }
    }

    public void heal(SimHost a, SimHost b) {
        synchronized (timeline) {
            network.heal(own(a).machine(), own(b).machine());
            network.heal(own(b).machine(), own(a).machine());
        }
    }

    public void heal() {
        synchronized (timeline) {
            network.healAll();
        }
    }

    public void note(String text) {
        synchronized (timeline) {
            network.trace().note("test", text);
        }
    }

    public void traceTo(Consumer<String> listener) {
        synchronized (timeline) {
            network.trace().addListener(listener);
        }
    }

    public int openDescriptors() {
        synchronized (timeline) {
            return outside.machine().handles().count()
                    + hosts.stream()
                            .mapToInt(host -> host.machine().handles().count())
                            .sum();
        }
    }

    public void close() {
        note("closes the simulation");
        hosts.forEach(Host::crash);
        scheduler.openPollers().forEach(poller -> poller.loop().close());
        checks.throwUnseenFailure();
    }

    /** Tells the listeners of no more events. */
    void endTrace() {
        synchronized (timeline) {
            network.trace().removeListeners();
        }
    }

    /** How the run has failed, given what the test threw, or null if it has not. */
    @Nullable
    Failure failure(@Nullable Throwable thrown) {
        Checks.Failed failed = checks.failed();
        if (failed == null && thrown != null) {
            failed = new Checks.Failed(thrown, ending());
        }
        return failed == null
                ? null
                : new Failure(
                        failed.cause(),
                        timeline.now(),
                        failed.ending(),
                        disruptions.done(),
                        faults.used(),
                        hosts.stream().map(Host::name).toList());
    }

    private List<String> endingWith(Throwable cause) {
        note("fails with " + Disk.describe(cause));
        return ending();
    }

    private List<String> ending() {
        synchronized (timeline) {
            return network.trace().ending();
        }
    }

    private Host own(SimHost host) {
        if (host instanceof Host ours && hosts.contains(ours)) {
            return ours;
        }
        throw new IllegalArgumentException("host " + host.name() + " belongs to another simulation");
    }
}
