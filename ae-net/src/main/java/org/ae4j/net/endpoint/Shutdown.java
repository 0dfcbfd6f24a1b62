package org.ae4j.net.endpoint;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.ae4j.Ae.READABLE;

import java.io.IOException;
import java.net.SocketException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.ae4j.AeEventLoop;
import org.ae4j.net.AeConnectionStats.Wait;
import org.ae4j.net.buffer.Tuning;
import org.ae4j.net.stream.Connection;
import org.ae4j.net.stream.Connections;
import org.ae4j.shared.Failures;

/**
 * Ends some of one loop's connections: those of a server, or all. It asks them to finish, and at the deadline gives each
 * one last write and closes it.
 */
final class Shutdown {
    private final AeEventLoop loop;
    private final Connections<Connection> connections;
    private final Predicate<Connection> which;
    private final List<Long> timers = new ArrayList<>();

    Shutdown(AeEventLoop loop, Connections<Connection> connections, Predicate<Connection> which) {
        this.loop = loop;
        this.connections = connections;
        this.which = which;
    }

    /** Asks each handler to finish, and cuts off those that are left at the deadline. */
    void begin(Deadline deadline) {
        after(deadline.timeLeft(), () -> cutOff(0));
        Failures.forEach(connections.those(which), Connection::askToFinish);
    }

    /** Gives each connection one last write, and this long to have it acknowledged. */
    void cutOff(long patienceNanos) {
        connections.those(which).forEach(Connection::stopInput);
        long end = loop.nanoTime() + patienceNanos;
        // Even with no delay, a flush comes before the timer.
        after(Duration.ZERO, () -> closeBy(end));
    }

    /** Call it when the last connection has gone. */
    void cancel() {
        timers.forEach(loop::deleteTimeEvent);
        timers.clear();
    }

    /** As {@link #cutOff}, for a loop that is closing. Its last flush is over, and no timer will fire, so this blocks. */
    void closeWithLoop(long patienceNanos) {
        long end = loop.nanoTime() + patienceNanos;
        boolean waits = true;
        while (waits) {
            waits = closeDelivered() && loop.nanoTime() - end < 0 && nap();
        }
        close(any -> true, "when the loop closed");
    }

    private void closeBy(long end) {
        closeDelivered();
        boolean early = loop.nanoTime() - end < 0;
        if (early) {
            after(Duration.ofNanos(Tuning.TICK), () -> closeBy(end));
        }
        // The time is only for acknowledgements, so output that the kernel has refused gets none of it.
        close(c -> !early || c.stats().waitsFor() == Wait.PEER_TO_READ, "when the shutdown's time was up");
    }

    /** Returns whether any connection waits only for an acknowledgement. */
    private boolean closeDelivered() {
        boolean waits = false;
        for (Connection connection : connections.those(which)) {
            connection.closeIfDelivered();
            waits |= connection.awaitsAcknowledgement();
        }
        return waits;
    }

    /** The handlers are told at once, since the before-sleep proc may allow no flush. */
    private void close(Predicate<Connection> due, String when) {
        for (Connection connection : connections.those(which.and(due))) {
            connection.closeNow(when, connection.unsentBytes() > 0 ? IOException::new : SocketException::new);
        }
        connections.reportClosed();
    }

    private void after(Duration delay, Runnable action) {
        if (!connections.those(which).isEmpty()) {
            timers.add(loop.after(delay, action));
        }
    }

    /** Waits on the loop's own clock, which may be a simulated one. Returns false if it cannot. */
    private boolean nap() {
        try {
            int[] silent = loop.io().pipe();
            try {
                loop.io().await(silent[0], READABLE, NANOSECONDS.toMillis(Tuning.TICK));
                return true;
            } finally {
                loop.io().close(silent[0]);
                loop.io().close(silent[1]);
            }
        } catch (IOException e) {
            return false;
        }
    }
}
