package org.ae4j.testkit.sim;

import java.util.ArrayList;
import java.util.List;

/**
 * One direction of a TCP connection, whose packets arrive in order. At a partition they wait until it heals, as if they
 * were retransmitted, unless their sender loses power first.
 */
final class Link {
    private final Route route;
    private final Machine from;
    private final Machine to;
    private final int boot;
    private final List<Runnable> waiting = new ArrayList<>();
    private long lastArrival;

    Link(Route route, Machine from, Machine to) {
        this.route = route;
        this.from = from;
        this.to = to;
        this.boot = from.boot();
    }

    /** Whether the sender has lost power since the link was made. */
    boolean isForgotten() {
        return boot != from.boot();
    }

    void send(Runnable onArrival) {
        if (isForgotten()) {
            return;
        }
        if (!waiting.isEmpty()) {
            waiting.add(onArrival);
        } else if (route.takesPacket(from, to)) {
            launch(onArrival);
        } else {
            waiting.add(onArrival);
            from.network().stall(this);
        }
    }

    void retry() {
        if (isForgotten()) {
            waiting.clear();
        } else if (route.isOpen(from, to)) {
            waiting.forEach(this::launch);
            waiting.clear();
        } else {
            from.network().stall(this);
        }
    }

    private void launch(Runnable onArrival) {
        lastArrival = Math.max(lastArrival, route.arrival());
        from.network().timeline().schedule(lastArrival, onArrival);
    }
}
