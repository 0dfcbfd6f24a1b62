package org.ae4j.net.buffer;

import java.nio.ByteBuffer;

/** A piece of heap, with a capacity that is a power of two. Bytes are only ever added, so its holders can share them. */
final class Chunk extends Store {
    static final int MAX_CAPACITY = 1 << 30;

    /**
     * A buffer that a handler sees has this much room that is never filled. Its limit is then below its capacity, so a
     * handler that clears or compacts it is always found out.
     */
    static final int GUARD = 1;

    /** The heap that its three objects take beside the bytes. */
    private static final int OVERHEAD = 104;

    private final ByteBuffer bytes;

    Chunk(int capacity) {
        bytes = ByteBuffer.allocate(capacity + GUARD).limit(0);
    }

    static int capacityFor(int size) {
        return Integer.highestOneBit(Math.max(Tuning.TINY, size) - 1) << 1;
    }

    /** The heap that a chunk takes. */
    static long cost(int capacity) {
        return (long) capacity + OVERHEAD;
    }

    /** The memory. Its limit is the end of what has been added. */
    ByteBuffer bytes() {
        return bytes;
    }

    int capacity() {
        return bytes.capacity() - GUARD;
    }

    int end() {
        return bytes.limit();
    }

    int room() {
        return capacity() - end();
    }

    /** Takes as many of the bytes as fit, and returns how many. */
    int add(ByteBuffer more) {
        int end = end();
        int count = Math.min(room(), more.remaining());
        bytes.limit(end + count).put(end, more, more.position(), count);
        more.position(more.position() + count);
        return count;
    }

    @Override
    void copyTo(ByteBuffer into, long from, int count) {
        into.put(bytes.array(), (int) from, count);
    }

    @Override
    void free(Account account) {
        account.free(this, true);
    }
}
