package org.ae4j.testkit.sim;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.ToLongFunction;
import org.ae4j.spi.AePoller;
import org.ae4j.testkit.Fault;

/** One network and its loops, and how they are stepped together. Any thread may call it. */
public final class Simulation {
    private final Timeline timeline = new Timeline();
    private final Network network;
    private final List<SimPoller> pollers = new CopyOnWriteArrayList<>();

    public Simulation(long seed, Set<Fault> faults) {
        network = new Network(timeline, new Dice(seed, faults));
    }

    public AePoller openPoller() {
        return new SimPoller(network, pollers);
    }

    public long now() {
        return timeline.now();
    }

    public void partition(long nanos) {
        synchronized (timeline) {
            network.healsAt = Math.max(network.healsAt, timeline.after(nanos));
        }
    }

    public int openDescriptors() {
        synchronized (timeline) {
            return network.handles.count();
        }
    }

    public void closeLoops() {
        pollers.forEach(poller -> poller.loop().close());
    }

    public void advance(long nanos) {
        if (pollers.stream().anyMatch(poller -> poller.loop().inEventLoop())) {
            throw new IllegalStateException("advance was called from a callback");
        }
        // Short of never, which is where timers that must not fire have their deadline.
        long end = Math.min(timeline.after(nanos), Timeline.NEVER - 1);
        for (long next = workUntilTimeMoves(); now() < end; next = workUntilTimeMoves()) {
            timeline.moveTowards(Math.min(next, end));
        }
    }

    /** Does the work of this instant, and returns the time by which the loops must run again. */
    private long workUntilTimeMoves() {
        // A sleep proc or an action can make work for a loop that has polled already. The second round finds it.
        for (int idleRounds = 0; idleRounds < 2; ) {
            if (stepEachLoop()) {
                idleRounds++;
                continue;
            }
            idleRounds = 0;
            long cost = timeline.chargeBusyPass();
            if (cost > 0) {
                return Math.min(timeline.after(cost), earliest(SimPoller::nextTimer));
            }
        }
        timeline.rest();
        return earliest(SimPoller::wakesAt);
    }

    /** Returns whether all were idle. */
    private boolean stepEachLoop() {
        List<SimPoller> round = new ArrayList<>(pollers);
        synchronized (timeline) {
            network.dice.shuffle(round);
        }
        boolean idle = true;
        for (SimPoller poller : round) {
            idle &= poller.step();
        }
        return idle;
    }

    private long earliest(ToLongFunction<SimPoller> time) {
        long earliest = Timeline.NEVER;
        for (SimPoller poller : pollers) {
            earliest = Math.min(earliest, time.applyAsLong(poller));
        }
        return earliest;
    }
}
