package org.ae4j.testkit.sim;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A stretch of time in which the seed crashes, pauses and partitions some hosts. Each seed has its own pace and uses
 * only a few kinds of trouble, since a bug that needs one kind repeatedly seldom shows when all kinds are mixed.
 */
final class Chaos {
    private static final int FEWEST_BLOWS = 8, MOST_BLOWS = 64;
    private static final int KINDS_PER_SEED = 3;
    private static final int MOST_STARTS = 100;

    private record Plan(long time, long order, Runnable action) {}

    private final Network network;
    private final Timeline timeline;
    private final Dice dice;
    private final Scheduler scheduler;
    private final List<Host> hosts;
    private final long length;
    private final long end;
    private final long meanGap;
    private final List<Consumer<Host>> kinds = new ArrayList<>();
    private final PriorityQueue<Plan> plans =
            new PriorityQueue<>(Comparator.comparingLong(Plan::time).thenComparingLong(Plan::order));
    private final Set<Host> restarting = new HashSet<>();
    private final Map<Host, Long> hauntedUntil = new HashMap<>();
    private @Nullable Host nextToDie;
    private long planned;

    Chaos(Network network, Scheduler scheduler, List<Host> hosts, long nanos) {
        this.network = network;
        this.timeline = network.timeline();
        this.dice = network.dice();
        this.scheduler = scheduler;
        this.hosts = hosts;
        end = Math.min(timeline.after(nanos), Timeline.NEVER - 1);
        length = end - timeline.now();
        meanGap = length / dice.spread(FEWEST_BLOWS, MOST_BLOWS) + 1;
        List<Consumer<Host>> all = new ArrayList<>(
                List.of(Host::crash, Host::kill, this::pause, this::crashAll, this::ambush, this::haunt));
        if (hosts.size() > 1) {
            all.addAll(List.of(this::isolate, this::isolate, this::cutLink));
        }
        for (int i = 0; i < KINDS_PER_SEED; i++) {
            kinds.add(dice.pick(all));
        }
    }

    void run() {
        dice.muteSomeFaults();
        try {
            rage();
        } finally {
            dice.unmuteFaults();
        }
        synchronized (timeline) {
            network.healAll();
        }
        hosts.forEach(Chaos::recover);
    }

    private void rage() {
        planBlow();
        while (timeline.now() < end) {
            long next = Math.min(end, plans.element().time);
            if (scheduler.runUntil(this::hasNewDeath, Math.max(0, next - timeline.now()))) {
                onDeath();
            } else if (next < end) {
                plans.remove().action.run();
            }
        }
    }

    private static void recover(Host host) {
        host.disk().calm();
        // A disk fault may strike in the set-up.
        for (int starts = 0; !host.isUp(); starts++) {
            if (starts == MOST_STARTS) {
                throw new IllegalStateException(
                        "host " + host + " went down in its set-up " + starts + " times in a row");
            }
            host.disk().calm();
            host.restart();
        }
    }

    private boolean hasNewDeath() {
        for (Host host : hosts) {
            if (!host.isUp() && !restarting.contains(host)) {
                return true;
            }
        }
        return false;
    }

    private void onDeath() {
        hosts.stream().filter(host -> !host.isUp()).forEach(this::planRestart);
        if (nextToDie != null) {
            plan(dice.spread(length / 1_000 + 1, length / 50 + 1), nextToDie::crash);
            nextToDie = null;
        }
    }

    private void planBlow() {
        plan(1 + dice.below(2 * meanGap), () -> {
            dice.pick(kinds).accept(pickVictim());
            planBlow();
        });
    }

    /**
     * Picks a host. Half the time it is the one that has sent most since the last pick, which in most protocols is the
     * leader.
     */
    private Host pickVictim() {
        Host busiest = Collections.max(
                hosts, Comparator.comparingLong(host -> host.machine().packetsSent()));
        hosts.forEach(host -> host.machine().resetPacketsSent());
        return dice.oneIn(2) ? busiest : dice.pick(hosts);
    }

    /**
     * Plans a restart. Half of the restarts come almost at once, while the exchange that the host was part of is still
     * going on.
     */
    private void planRestart(Host host) {
        if (restarting.add(host)) {
            plan(isHaunted(host) || dice.oneIn(2) ? 1 + dice.below(length / 1_000 + 1) : outage(), () -> {
                restarting.remove(host);
                if (!host.isUp()) {
                    host.restart();
                }
                if (isHaunted(host)) {
                    host.crashAfterNextForce();
                }
            });
        }
    }

    private void crashAll(Host first) {
        first.crash();
        hosts.forEach(Host::crash);
    }

    /**
     * Crashes every other host in its next force, of a change that it may have confirmed already. Soon after, it
     * crashes the witness, which may be the only host that has stored the change.
     */
    private void ambush(Host witness) {
        if (hosts.size() == 1) {
            witness.crashInNextForce();
        } else {
            others(witness).forEach(Host::crashInNextForce);
            nextToDie = witness;
        }
    }

    /**
     * For a while, crashes the host after each pass with a force and restarts it at once, to check that it remembers
     * what it has just announced. Meanwhile the other hosts are split into two halves, whose quorums overlap only in
     * this host.
     */
    private void haunt(Host bridge) {
        long outage = outage();
        hauntedUntil.put(bridge, timeline.after(outage));
        bridge.crash();
        List<Host> others = others(bridge);
        int half = others.size() / 2;
        for (Host one : others.subList(0, half)) {
            for (Host other : others.subList(half, others.size())) {
                cut(one.machine(), other.machine(), outage);
                cut(other.machine(), one.machine(), outage);
            }
        }
    }

    private boolean isHaunted(Host host) {
        return hauntedUntil.getOrDefault(host, 0L) > timeline.now();
    }

    private void pause(Host host) {
        host.pause(Duration.ofNanos(Math.min(outage(), end - timeline.now())));
    }

    private void isolate(Host host) {
        cut(host, others(host));
    }

    private void cutLink(Host host) {
        cut(host, List.of(dice.pick(others(host))));
    }

    /**
     * Cuts the host off from the others: usually in both directions, and sometimes only in sending or only in
     * receiving.
     */
    private void cut(Host host, List<Host> others) {
        long way = dice.below(6);
        long outage = outage();
        for (Host other : others) {
            if (way != 0) {
                cut(host.machine(), other.machine(), outage);
            }
            if (way != 1) {
                cut(other.machine(), host.machine(), outage);
            }
        }
    }

    private void cut(Machine from, Machine to, long outage) {
        synchronized (timeline) {
            network.cut(from, to);
        }
        plan(outage, () -> {
            synchronized (timeline) {
                network.heal(from, to);
            }
        });
    }

    private List<Host> others(Host host) {
        return hosts.stream().filter(other -> other != host).toList();
    }

    private long outage() {
        return 1 + dice.below(Math.min(length / 4, 4 * meanGap) + 1);
    }

    private void plan(long delay, Runnable action) {
        plans.add(new Plan(timeline.after(delay), planned++, action));
    }
}
