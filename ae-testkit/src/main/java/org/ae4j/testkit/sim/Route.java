package org.ae4j.testkit.sim;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.ae4j.testkit.Fault.DATAGRAM_LOSS;
import static org.ae4j.testkit.Fault.LATENCY;
import static org.ae4j.testkit.Fault.PARTITIONS;
import static org.ae4j.testkit.Fault.RESETS;

/**
 * The way that one TCP connection, or one UDP socket's datagrams, take through the network. Each draws its own odds,
 * since at any fixed rate either short conversations would meet no fault or long ones would never finish.
 */
final class Route {
    private final Network network;
    private final Timeline timeline;
    private final Dice dice;
    private final long packetsPerReset;
    private final long packetsPerPartition;
    private long healsAt;

    Route(Network network) {
        this.network = network;
        this.timeline = network.timeline;
        this.dice = network.dice;
        packetsPerReset = dice.size(RESETS, 8, 100_000);
        packetsPerPartition = dice.size(PARTITIONS, 8, 100_000);
    }

    /** When a packet that leaves now arrives, if it is sent again for as long as the route is cut. */
    long arrival() {
        long latency = dice.size(LATENCY, MICROSECONDS.toNanos(10), MILLISECONDS.toNanos(50));
        long opens = opensAt();
        return Math.min(opens, Timeline.NEVER - latency) + latency;
    }

    /** Sends a packet that is not sent again. */
    void sendOnce(Runnable onArrival) {
        long arrival = arrival();
        if (Math.max(healsAt, network.healsAt) <= timeline.now() && !dice.strikes(DATAGRAM_LOSS, 10)) {
            timeline.schedule(arrival, onArrival);
        }
    }

    boolean resetsNow() {
        return dice.strikes(RESETS, packetsPerReset);
    }

    private long opensAt() {
        if (healsAt <= timeline.now() && dice.strikes(PARTITIONS, packetsPerPartition)) {
            healsAt = timeline.after(dice.size(PARTITIONS, MILLISECONDS.toNanos(100), MINUTES.toNanos(1)));
        }
        return Math.max(timeline.now(), Math.max(healsAt, network.healsAt));
    }
}
