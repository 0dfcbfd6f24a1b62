package org.ae4j.examples.resp;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.ae4j.examples.resp.Entry.NO_TIMER;

import java.util.HashMap;
import java.util.Map;
import org.ae4j.Ae;
import org.ae4j.AeEventLoop;
import org.ae4j.AeTimeProc;
import org.jspecify.annotations.Nullable;

/** The keys, their values and their timers, within a limit on the heap that they take. */
final class Keyspace {
    static final long FOREVER = -1;

    /** The bytes that an entry, its node in the map and its array's header take. */
    private static final int ENTRY_COST = 104;
    // The map's table and the loop's timer arrays double and never shrink, so these count at their peak.
    private static final int SLOT_COST = 16, TIMER_COST = 96;
    // G1 rounds a large array up to whole regions, and fills a region badly with those a little smaller.
    private static final int LARGE_ARRAY = 128 << 10, LARGEST_REGION = 32 << 20;

    private static final byte[] NOTHING = {};

    private final AeEventLoop loop;
    private final long epoch;
    private final long limit;
    private final Map<Entry, Entry> entries = new HashMap<>();
    /** Points at a key within a request, so that a look-up copies nothing. */
    private final Entry probe = new Entry(NOTHING, 0);

    private final AeTimeProc onTimer = (loop, id, entry) -> {
        expire((Entry) requireNonNull(entry));
        return Ae.NOMORE;
    };

    private long used;
    private int mostEntries;
    private int timers;
    private int mostTimers;
    private long expired;

    Keyspace(AeEventLoop loop, long limit) {
        this.loop = loop;
        this.epoch = loop.nanoTime();
        this.limit = limit;
    }

    @Nullable
    Entry find(Request request, int key) {
        probe.bytes = request.bytes;
        probe.keyFrom = request.from(key);
        probe.keyTo = request.to(key);
        Entry entry = entries.get(probe);
        probe.bytes = NOTHING;
        // A pass serves clients before timers, so a key may be due while its timer has yet to run.
        if (entry != null && entry.timer != NO_TIMER && entry.deadline < now()) {
            expire(entry);
            return null;
        }
        return entry;
    }

    /**
     * Sets the key that is the request's first argument. An old value of like size is overwritten in place.
     *
     * @param old what {@link #find} gave for that key
     * @param timed whether to make sure of room for a timer too
     * @return null, with nothing changed, if there is no room
     */
    @Nullable
    Entry put(Request request, @Nullable Entry old, byte[] value, int from, int to, boolean timed) {
        int keyLength = request.to(1) - request.from(1);
        int length = keyLength + to - from;
        long forTimer = timed ? timerCost(old) : 0;
        Entry entry = old;
        if (entry == null || length > entry.bytes.length || entry.bytes.length - length > length + Long.BYTES) {
            // Arrays take whole words anyway, and the spare bytes let a counter grow.
            int capacity = (length + 7) & ~7;
            long more = cost(capacity) - (entry == null ? 0 : cost(entry.bytes.length));
            long forSlot = entry == null && entries.size() == mostEntries ? SLOT_COST : 0;
            byte[] bytes = hasRoom(more + forSlot + forTimer) ? allocate(capacity) : null;
            if (bytes == null) {
                return null;
            }
            System.arraycopy(request.bytes, request.from(1), bytes, 0, keyLength);
            if (entry == null) {
                entry = new Entry(bytes, keyLength);
                entries.put(entry, entry);
                mostEntries = Math.max(mostEntries, entries.size());
            }
            entry.bytes = bytes;
            used += more;
        } else if (!hasRoom(forTimer)) {
            return null;
        }
        System.arraycopy(value, from, entry.bytes, keyLength, to - from);
        entry.valueTo = length;
        return entry;
    }

    void remove(Entry entry) {
        persist(entry);
        entries.remove(entry);
        used -= cost(entry.bytes.length);
    }

    /** Sets the time to live, which may be {@link #FOREVER}. Returns false if there is no room for a timer. */
    boolean expireAfter(Entry entry, long millis) {
        if (millis == FOREVER) {
            persist(entry);
            return true;
        }
        if (!hasRoom(timerCost(entry))) {
            return false;
        }
        persist(entry);
        entry.deadline = now() + millis;
        entry.timer = loop.createTimeEvent(millis, onTimer, entry, null);
        mostTimers = Math.max(mostTimers, ++timers);
        return true;
    }

    long millisToLive(Entry entry) {
        return entry.timer == NO_TIMER ? FOREVER : Math.max(0, entry.deadline - now());
    }

    void stopTimers() {
        entries.keySet().forEach(this::persist);
    }

    int size() {
        return entries.size();
    }

    int timers() {
        return timers;
    }

    long expired() {
        return expired;
    }

    long usedBytes() {
        return used + (long) mostEntries * SLOT_COST + (long) mostTimers * TIMER_COST;
    }

    long limit() {
        return limit;
    }

    /** Milliseconds since the start. */
    long now() {
        return NANOSECONDS.toMillis(loop.nanoTime() - epoch);
    }

    private void expire(Entry entry) {
        remove(entry);
        expired++;
    }

    private void persist(Entry entry) {
        if (entry.timer != NO_TIMER) {
            loop.deleteTimeEvent(entry.timer);
            entry.timer = NO_TIMER;
            timers--;
        }
    }

    private boolean hasRoom(long more) {
        return more <= 0 || usedBytes() + more <= limit;
    }

    private long timerCost(@Nullable Entry entry) {
        return timers == mostTimers && (entry == null || entry.timer == NO_TIMER) ? TIMER_COST : 0;
    }

    private static long cost(int capacity) {
        return (long) ENTRY_COST + capacity + (capacity < LARGE_ARRAY ? 0 : Math.min(capacity, LARGEST_REGION));
    }

    /** Returns null if the array cannot be allocated. A heap with enough room may still lack it in one piece. */
    private static byte @Nullable [] allocate(int capacity) {
        try {
            return new byte[capacity];
        } catch (OutOfMemoryError e) {
            return null;
        }
    }
}
