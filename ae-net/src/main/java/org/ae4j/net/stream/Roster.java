package org.ae4j.net.stream;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.ae4j.Ae;
import org.ae4j.AeEventLoop;
import org.jspecify.annotations.Nullable;

/**
 * All of one loop's connections, in a ring for each idle time-out, with the longest idle first. A ring shares one timer,
 * since one for each connection would take nearly as much heap as the connection does.
 */
final class Roster {
    private final AeEventLoop loop;
    /** By their time-out in nanoseconds, which is zero for none. */
    private final Map<Long, Ring> rings = new LinkedHashMap<>();

    private int size;

    Roster(AeEventLoop loop) {
        this.loop = loop;
    }

    int size() {
        return size;
    }

    /** Adds an entry, or moves it to another time-out. */
    void put(Entry entry, long idleNanos) {
        remove(entry);
        rings.computeIfAbsent(idleNanos, Ring::new).append(entry);
        size++;
    }

    void remove(Entry entry) {
        Ring ring = entry.ring;
        if (ring != null) {
            entry.unlink();
            entry.ring = null;
            size--;
            ring.endIfEmpty();
        }
    }

    /** Returns a copy, so that the caller may close any of the connections. */
    List<Connection> connections() {
        List<Connection> all = new ArrayList<>(size);
        for (Ring ring : rings.values()) {
            for (Entry entry = ring.head.next; entry != ring.head; entry = entry.next) {
                all.add((Connection) entry);
            }
        }
        return all;
    }

    /** A place in a ring. A connection extends it, which takes less heap than an object of its own. */
    static class Entry {
        private @Nullable Ring ring;
        private Entry previous = this;
        private Entry next = this;
        private long since;

        /** Called when the entry's time-out has passed. The next period has already begun. */
        void onTimeOut() {}

        final void restartTimeOut() {
            if (ring != null && ring.nanos > 0) {
                unlink();
                ring.append(this);
            }
        }

        private void unlink() {
            previous.next = next;
            next.previous = previous;
        }
    }

    private final class Ring {
        private final long nanos;
        private final Entry head = new Entry();
        private final long timer;

        Ring(long nanos) {
            this.nanos = nanos;
            this.timer =
                    nanos > 0 ? loop.createTimeEvent(nanos, NANOSECONDS, (l, id, data) -> expire(), null, null) : -1;
        }

        void append(Entry entry) {
            entry.ring = this;
            entry.since = nanos > 0 ? loop.nanoTime() : 0;
            entry.previous = head.previous;
            entry.next = head;
            head.previous.next = entry;
            head.previous = entry;
        }

        void endIfEmpty() {
            if (head.next == head) {
                loop.deleteTimeEvent(timer);
                rings.remove(nanos);
            }
        }

        private long expire() {
            long now = loop.nanoTime();
            while (now - head.next.since >= nanos) {
                Entry first = head.next;
                first.restartTimeOut();
                first.onTimeOut();
            }
            // Resetting the timer keeps it alive, whatever this returns.
            loop.resetTimeEvent(timer, nanos - (now - head.next.since), NANOSECONDS);
            return Ae.NOMORE;
        }
    }
}
