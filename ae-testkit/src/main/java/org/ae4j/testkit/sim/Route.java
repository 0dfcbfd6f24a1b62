package org.ae4j.testkit.sim;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.ae4j.testkit.Fault.DATAGRAM_LOSS;
import static org.ae4j.testkit.Fault.LATENCY;
import static org.ae4j.testkit.Fault.PARTITIONS;
import static org.ae4j.testkit.Fault.RESETS;

/**
 * The path of one TCP connection, or of one UDP socket's datagrams, through the network. Each has its own odds of
 * faults.
 */
final class Route {
    private static final long LEAST_LATENCY = MICROSECONDS.toNanos(10), MOST_LATENCY = MILLISECONDS.toNanos(50);
    private static final long MOST_PACKETS_PER_FAULT = 100_000;

    private final Network network;
    private final Timeline timeline;
    private final Dice dice;
    private final Hazard resets;
    private final Hazard partitions;
    private long healsAt;
    private int healingsWhenCut;

    Route(Network network) {
        this.network = network;
        this.timeline = network.timeline();
        this.dice = network.dice();
        resets = new Hazard(dice, RESETS, MOST_PACKETS_PER_FAULT);
        partitions = new Hazard(dice, PARTITIONS, MOST_PACKETS_PER_FAULT);
    }

    /** Whether a packet that leaves now gets through. Each call may also cut the route. */
    boolean takesPacket(Machine from, Machine to) {
        from.countPacket();
        if (!isCut() && partitions.strikes()) {
            long length = dice.spread(MILLISECONDS.toNanos(100), MINUTES.toNanos(1));
            network.trace().milestone(from.name(), "loses a route to " + to.name() + " for " + Trace.seconds(length));
            healsAt = timeline.after(length);
            healingsWhenCut = network.routeHealings();
            network.retryAt(healsAt);
        }
        return isOpen(from, to);
    }

    boolean isOpen(Machine from, Machine to) {
        return !isCut() && network.carries(from, to);
    }

    /** When a packet that leaves now arrives. */
    long arrival() {
        return dice.isOn(LATENCY) ? timeline.after(dice.spread(LEAST_LATENCY, MOST_LATENCY)) : timeline.now();
    }

    /** Sends a datagram, which is lost if the route is cut. */
    void sendOnce(Machine from, Machine to, Runnable onArrival) {
        if (takesPacket(from, to) && !dice.strikes(DATAGRAM_LOSS, 10)) {
            timeline.schedule(arrival(), onArrival);
        }
    }

    boolean resetsNow() {
        return resets.strikes();
    }

    private boolean isCut() {
        return healsAt > timeline.now() && healingsWhenCut == network.routeHealings();
    }
}
