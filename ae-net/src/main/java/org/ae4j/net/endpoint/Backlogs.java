package org.ae4j.net.endpoint;

import java.net.SocketAddress;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.ae4j.AeEventLoop;
import org.ae4j.net.buffer.Tuning;

/**
 * One loop's connects that wait for room in a Unix listener's backlog. No event announces room, so the first in line for
 * each address tries again and again, and the others cost nothing meanwhile.
 */
final class Backlogs {
    private final AeEventLoop loop;
    private final Map<SocketAddress, Line> lines = new HashMap<>();

    private Backlogs(AeEventLoop loop) {
        this.loop = loop;
    }

    /** Joins the line for an address, and returns how to leave it. A retry returns false if the backlog is still full. */
    static Runnable join(AeEventLoop loop, SocketAddress address, BooleanSupplier retry) {
        Backlogs backlogs = loop.attachment(Backlogs.class, Backlogs::new);
        Line line = backlogs.lines.computeIfAbsent(address, at -> backlogs.new Line(at));
        line.waiting.add(retry);
        return () -> line.leave(retry);
    }

    private final class Line {
        private final SocketAddress address;
        private final Set<BooleanSupplier> waiting = new LinkedHashSet<>();
        private long gap = Tuning.TICK;
        private long timer;

        Line(SocketAddress address) {
            this.address = address;
            this.timer = loop.after(Duration.ofNanos(gap), this::advance);
        }

        private void advance() {
            gap = Math.min(Tuning.RETRY, 2 * gap);
            try {
                for (int i = 0; i < Tuning.MOST_AT_ONCE && !waiting.isEmpty(); i++) {
                    BooleanSupplier first = waiting.iterator().next();
                    if (!first.getAsBoolean()) {
                        return;
                    }
                    leave(first);
                    gap = Tuning.TICK;
                }
            } finally {
                if (!waiting.isEmpty()) {
                    timer = loop.after(Duration.ofNanos(gap), this::advance);
                }
            }
        }

        private void leave(BooleanSupplier retry) {
            if (waiting.remove(retry) && waiting.isEmpty()) {
                loop.deleteTimeEvent(timer);
                lines.remove(address);
            }
        }
    }
}
