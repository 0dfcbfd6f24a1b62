package org.ae4j.net;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.net.SocketTimeoutException;
import java.time.Duration;
import org.ae4j.Ae;
import org.jspecify.annotations.Nullable;

/**
 * A loop's connections with one idle time-out, in a ring with the longest idle first. They share a timer, since one
 * for each would take nearly as much heap as the connection does.
 */
final class IdleQueue {
    private final Hub hub;
    private final long nanos;
    private final Place head = new Place(null);
    private final long timer;

    private IdleQueue(Hub hub, long nanos) {
        this.hub = hub;
        this.nanos = nanos;
        this.timer = hub.loop.createTimeEvent(nanos, NANOSECONDS, (loop, id, data) -> expire(), null, null);
    }

    /** A queue lasts until its last member leaves. */
    static Place join(Connection connection) {
        Hub hub = connection.hub;
        IdleQueue queue = hub.idleQueues.computeIfAbsent(connection.options.idleNanos, key -> new IdleQueue(hub, key));
        Place place = queue.new Place(connection);
        place.moveToBack();
        return place;
    }

    private long expire() {
        while (head.next.connection != null) {
            Connection first = head.next.connection;
            long left = nanos - (hub.loop.nanoTime() - head.next.since);
            if (left > 0) {
                // A reset wins over the result.
                hub.loop.resetTimeEvent(timer, left, NANOSECONDS);
                break;
            }
            first.fail(new SocketTimeoutException("the connection was idle for " + Duration.ofNanos(nanos)));
        }
        return Ae.NOMORE;
    }

    final class Place {
        private final @Nullable Connection connection;
        private Place previous = this;
        private Place next = this;
        private long since;

        private Place(@Nullable Connection connection) {
            this.connection = connection;
        }

        void moveToBack() {
            unlink();
            since = hub.loop.nanoTime();
            previous = head.previous;
            next = head;
            previous.next = this;
            head.previous = this;
        }

        void leave() {
            unlink();
            if (head.next == head) {
                hub.loop.deleteTimeEvent(timer);
                hub.idleQueues.remove(nanos);
            }
        }

        private void unlink() {
            previous.next = next;
            next.previous = previous;
        }
    }
}
