package org.ae4j.testkit.sim;

import static java.util.stream.Collectors.joining;

import java.time.Duration;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.ae4j.testkit.sim.Plan.Disruption;
import org.jspecify.annotations.Nullable;

/** Carries out a {@link Plan}: it crashes, pauses and partitions some hosts, and restarts those that go down. */
final class Chaos {
    private static final int MOST_STARTS = 100;
    /** How far ahead a trap may lie, in forces or changes. Half lie near, where the exchange under way will reach them. */
    private static final int NEAR_TRAP = 4, FAR_TRAP = 4_096;

    /** Until this time a host crashes after each force, and stays down for so long. */
    private record Haunting(long until, long downtime) {}

    private final Network network;
    private final Timeline timeline;
    private final Scheduler scheduler;
    private final List<Host> hosts;
    private final Plan plan;
    private final Dice dice;
    private final long length;
    private final long end;
    private final Set<Host> restarting = new HashSet<>();
    private final Map<Host, Haunting> hauntings = new HashMap<>();
    private @Nullable Runnable afterNextDeath;
    /** An exception may end the chaos early, and the steps that are left must then do nothing. */
    private boolean over;

    Chaos(Network network, Scheduler scheduler, List<Host> hosts, long nanos, Dice dice) {
        this.network = network;
        this.timeline = network.timeline();
        this.scheduler = scheduler;
        this.hosts = hosts;
        this.dice = dice;
        end = Math.min(timeline.after(nanos), Timeline.NEVER - 1);
        length = end - timeline.now();
        plan = Plan.draw(dice, hosts.size(), length);
    }

    Plan plan() {
        return plan;
    }

    /** Runs until the time is up, with the disruptions that the record admits. */
    void rage(Disruptions record) {
        for (Disruption disruption : plan.disruptions()) {
            int number = record.nextNumber();
            schedule(disruption.delay(), () -> {
                // A disruption that was dropped still takes aim, so that the next counts packets from the same moment.
                Host victim = aim(disruption.dice());
                record.carryOut(number, timeline.now(), () -> strike(disruption, victim));
            });
        }
        try {
            // Stopping the run for a death would cut short the forces that are under way.
            scheduler.runUntil(
                    () -> {
                        noticeDeaths();
                        return false;
                    },
                    Math.max(0, end - timeline.now()));
        } finally {
            over = true;
        }
    }

    /** Ends every partition, and brings all hosts up. */
    void recover() {
        synchronized (timeline) {
            network.healAll();
        }
        for (Host host : hosts) {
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
    }

    /** Picks a host. Half the time it is the one that has sent most lately, which in most protocols is the leader. */
    private Host aim(Dice own) {
        Host busiest = Collections.max(
                hosts, Comparator.comparingLong(host -> host.machine().packetsSent()));
        hosts.forEach(host -> host.machine().resetPacketsSent());
        return own.oneIn(2) ? busiest : own.pick(hosts);
    }

    /** Returns what it has done, for a failure's report. */
    private String strike(Disruption disruption, Host victim) {
        Dice own = disruption.dice();
        return switch (disruption.kind()) {
            case CRASH -> "crash " + victim + " for " + Trace.seconds(takeDown(victim, Host::crash, downtime(own)));
            case KILL -> "kill " + victim + " for " + Trace.seconds(takeDown(victim, Host::kill, downtime(own)));
            case PAUSE -> pause(victim, own);
            case POWER_CUT -> cutPower(own);
            case DISK_TRAP -> setTrap(victim, own);
            case CRASH_IN_RECOVERY -> crashInRecovery(victim, own);
            case AMBUSH -> ambush(victim, own);
            case HAUNT -> haunt(victim, own);
            case ISOLATION -> cut(victim, others(victim), own);
            case CUT_LINK -> cut(victim, List.of(own.pick(others(victim))), own);
        };
    }

    private String pause(Host host, Dice own) {
        long outage = Math.min(outage(own), end - timeline.now());
        host.pause(Duration.ofNanos(outage));
        return "pause " + host + " for " + Trace.seconds(outage);
    }

    private String cutPower(Dice own) {
        hosts.forEach(host -> takeDown(host, Host::crash, downtime(own)));
        return "crash all hosts";
    }

    /** Ends the program in one of its coming forces, or just before one of its coming changes to the disk. */
    private String setTrap(Host host, Dice own) {
        boolean inForce = own.oneIn(2);
        boolean kills = own.oneIn(4);
        long count = own.spread(1, own.oneIn(2) ? NEAR_TRAP : FAR_TRAP);
        long downtime = downtime(own);
        countDown(
                inForce ? host.disk()::onNextForce : host.disk()::onNextChange,
                count,
                () -> takeDown(host, kills ? Host::kill : Host::crash, downtime));
        return (kills ? "kill " : "crash ") + host + (inForce ? " in force " : " before write ") + count;
    }

    private static void countDown(Consumer<Runnable> onNext, long count, Runnable action) {
        onNext.accept(count == 1 ? action : () -> countDown(onNext, count - 1, action));
    }

    /** A trap that is set while the host is down counts from the start of its set-up. */
    private String crashInRecovery(Host host, Dice own) {
        takeDown(host, Host::crash, downtime(own));
        return "crash " + host + ", and after its restart " + setTrap(host, own);
    }

    /**
     * Crashes every other host in a coming force, of a change that it may have confirmed already. Soon after, it crashes
     * the witness, which may be the only host that has stored the change.
     */
    private String ambush(Host witness, Dice own) {
        long count = own.oneIn(4) ? own.spread(1, NEAR_TRAP) : 1;
        for (Host host : others(witness)) {
            long downtime = downtime(own);
            countDown(host.disk()::onNextForce, count, () -> takeDown(host, Host::crash, downtime));
        }
        long delay = own.spread(length / 1_000 + 1, length / 50 + 1);
        long downtime = downtime(own);
        afterNextDeath = () -> schedule(delay, () -> takeDown(witness, Host::crash, downtime));
        return "crash " + names(others(witness)) + " in force " + count + ", and " + witness + " soon after";
    }

    /**
     * For a while, crashes the host after each pass with a force and restarts it at once, to check that it remembers
     * what it has just announced. Meanwhile the other hosts are split into two halves, whose quorums overlap only in
     * this host.
     */
    private String haunt(Host bridge, Dice own) {
        long outage = outage(own);
        hauntings.put(bridge, new Haunting(timeline.after(outage), instant(own)));
        takeDown(bridge, Host::crash, instant(own));
        List<Host> others = others(bridge);
        int half = others.size() / 2;
        for (Host one : others.subList(0, half)) {
            for (Host other : others.subList(half, others.size())) {
                cut(one, other, outage);
                cut(other, one, outage);
            }
        }
        return "crash " + bridge + " after each pass with a force for " + Trace.seconds(outage)
                + (half == 0
                        ? ""
                        : ", and cut " + names(others.subList(0, half)) + " off from "
                                + names(others.subList(half, others.size())));
    }

    /** Cuts the host off from the others: usually in both directions, and sometimes in only one. */
    private String cut(Host host, List<Host> others, Dice own) {
        long way = own.below(6);
        long outage = outage(own);
        for (Host other : others) {
            if (way != 0) {
                cut(host, other, outage);
            }
            if (way != 1) {
                cut(other, host, outage);
            }
        }
        return "cut " + host + " off from " + (way == 0 ? "hearing " : way == 1 ? "sending to " : "") + names(others)
                + " for " + Trace.seconds(outage);
    }

    private void cut(Host from, Host to, long outage) {
        synchronized (timeline) {
            network.cut(from.machine(), to.machine());
        }
        schedule(outage, () -> {
            synchronized (timeline) {
                network.heal(from.machine(), to.machine());
            }
        });
    }

    /** Returns the downtime. The restart is scheduled first, since ending a program from inside it does not return. */
    private long takeDown(Host host, Consumer<Host> how, long downtime) {
        restartAfter(host, downtime);
        how.accept(host);
        return downtime;
    }

    private void noticeDeaths() {
        for (Host host : hosts) {
            if (!host.isUp() && !host.isAboutToStart() && !restarting.contains(host)) {
                onDeath(host);
            }
        }
    }

    /** Restarts a host that is haunted, or that has gone down by itself. */
    private void onDeath(Host host) {
        Haunting haunting = haunting(host);
        restartAfter(host, haunting != null ? haunting.downtime : downtime(dice.fork(host + " " + timeline.now())));
    }

    private void restartAfter(Host host, long downtime) {
        if (!restarting.add(host)) {
            return;
        }
        if (afterNextDeath != null) {
            afterNextDeath.run();
            afterNextDeath = null;
        }
        schedule(downtime, () -> {
            restarting.remove(host);
            if (!host.isUp()) {
                host.restart();
            }
            if (haunting(host) != null) {
                host.crashAfterNextForce();
            }
        });
    }

    private @Nullable Haunting haunting(Host host) {
        Haunting haunting = hauntings.get(host);
        return haunting != null && haunting.until > timeline.now() ? haunting : null;
    }

    /** Half of the restarts come almost at once, while the exchange that the host was part of is still going on. */
    private long downtime(Dice own) {
        return own.oneIn(2) ? instant(own) : outage(own);
    }

    private long instant(Dice own) {
        return 1 + own.below(length / 1_000 + 1);
    }

    private long outage(Dice own) {
        return 1 + own.below(plan.longestOutage() + 1);
    }

    private List<Host> others(Host host) {
        return hosts.stream().filter(other -> other != host).toList();
    }

    private static String names(List<Host> some) {
        return some.stream().map(Host::name).collect(joining(" and "));
    }

    /** The scheduler runs the step, so that it can fall in the middle of a slow force. */
    private void schedule(long delay, Runnable action) {
        long time = timeline.after(delay);
        if (time < end) {
            scheduler.runAt(time, () -> {
                // A call that blocks may have moved the clock past the end.
                if (!over && timeline.now() < end) {
                    action.run();
                }
            });
        }
    }
}
