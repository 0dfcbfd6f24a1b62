package org.ae4j.net.buffer;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/** The limit on the buffers of a set of connections, which may be on several loops. Any thread may call it. */
public final class Budget {
    /** Buffers of up to this size are not counted, so that small messages never contend for the counter. */
    public static final int FREE_CAPACITY = 512;

    private final long limit;
    private final AtomicLong used = new AtomicLong();
    private final AtomicInteger members = new AtomicInteger();
    private final AtomicInteger loops = new AtomicInteger();

    /** Allows this many bytes. */
    public Budget(long limit) {
        this.limit = limit;
    }

    /** The most bytes that it allows. */
    public long limit() {
        return limit;
    }

    /** Whether a quarter is in use. From here on, connections keep to their {@link #share}. */
    public boolean isTight() {
        return used.get() > limit / 4;
    }

    /** Whether half is in use. From here on, connections take turns to receive long messages. */
    public boolean isHalfUsed() {
        return used.get() > limit / 2;
    }

    /** Whether three quarters are in use. The rest is for what cannot wait. */
    public boolean isLow() {
        return used.get() > limit - limit / 4;
    }

    /** Whether this many more bytes would stay within the limit. */
    public boolean hasRoom(long bytes) {
        return used.get() <= limit - bytes;
    }

    /** How many of the bytes that a member wants to buffer it may. If all took that many, half of the free room would be left. */
    public int share(int wanted) {
        if (!isTight()) {
            return wanted;
        }
        long even = (limit - used.get()) / (2L * Math.max(1, members.get()));
        return (int) Math.min(wanted, Math.max(FREE_CAPACITY, even));
    }

    /** Whether this is half of a member's even share of the limit, or more. Closing smaller holders gains little. */
    public boolean isLarge(long held) {
        return held >= limit / (2L * Math.max(1, members.get()));
    }

    static long cost(long capacity) {
        return capacity > FREE_CAPACITY ? capacity : 0;
    }

    void add(long bytes) {
        used.addAndGet(bytes);
    }

    void addMembers(int count) {
        members.addAndGet(count);
    }

    void addLoops(int count) {
        loops.addAndGet(count);
    }

    long evenShareOfALoop() {
        return limit / Math.max(1, loops.get());
    }
}
