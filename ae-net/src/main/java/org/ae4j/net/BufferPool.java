package org.ae4j.net;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Arrays;
import org.ae4j.Ae;
import org.ae4j.AeEventLoop;

/** One loop's spare heap buffers, in powers of two. What goes unused for a second is left to the collector. */
final class BufferPool {
    static final int MAX_CAPACITY = 1 << 30;

    private static final int MIN_CAPACITY = 64, LARGEST_POOLED_BITS = 22;
    private static final long MOST_POOLED =
            Math.min(32 << 20, Runtime.getRuntime().maxMemory() / 32);
    /** A pool this small is not worth a timer. */
    private static final long ALWAYS_KEPT = 32 << 10;

    private static final long NO_TIMER = -1;

    private final AeEventLoop loop;
    private final Shelf[] shelves = new Shelf[LARGEST_POOLED_BITS + 1];
    private long pooled;
    private long trimTimer = NO_TIMER;

    private static final class Shelf {
        final ArrayDeque<ByteBuffer> buffers = new ArrayDeque<>();
        /** The fewest that it has held since the last trim: that many were not needed. */
        int fewest;
    }

    BufferPool(AeEventLoop loop) {
        this.loop = loop;
        Arrays.setAll(shelves, bits -> new Shelf());
    }

    static int capacityFor(int size) {
        return size <= MIN_CAPACITY ? MIN_CAPACITY : Integer.highestOneBit(size - 1) << 1;
    }

    /** An empty buffer: its position and limit are 0. */
    ByteBuffer take(int capacity) {
        int bits = Integer.numberOfTrailingZeros(capacity);
        if (bits > LARGEST_POOLED_BITS || shelves[bits].buffers.isEmpty()) {
            return ByteBuffer.allocate(capacity).limit(0);
        }
        Shelf shelf = shelves[bits];
        shelf.fewest = Math.min(shelf.fewest, shelf.buffers.size() - 1);
        pooled -= capacity;
        return shelf.buffers.removeLast().limit(0);
    }

    void give(ByteBuffer buffer) {
        int bits = Integer.numberOfTrailingZeros(buffer.capacity());
        if (bits > LARGEST_POOLED_BITS || pooled + buffer.capacity() > MOST_POOLED) {
            return;
        }
        shelves[bits].buffers.addLast(buffer);
        pooled += buffer.capacity();
        if (trimTimer == NO_TIMER && pooled > ALWAYS_KEPT) {
            trimTimer = loop.createTimeEvent(SECONDS.toMillis(1), (l, id, data) -> trim());
        }
    }

    /** Lets go of everything, so that a loop with no connections has no timer of ours. */
    void clear() {
        if (trimTimer != NO_TIMER) {
            loop.deleteTimeEvent(trimTimer);
            for (Shelf shelf : shelves) {
                shelf.fewest = shelf.buffers.size();
            }
            trim();
        }
    }

    private long trim() {
        for (Shelf shelf : shelves) {
            for (; shelf.fewest > 0; shelf.fewest--) {
                pooled -= shelf.buffers.removeFirst().capacity();
            }
            shelf.fewest = shelf.buffers.size();
        }
        if (pooled > ALWAYS_KEPT) {
            return SECONDS.toMillis(1);
        }
        trimTimer = NO_TIMER;
        return Ae.NOMORE;
    }
}
