package org.ae4j.testkit.sim;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Queue;

/** Bytes, first in and first out. */
final class ByteQueue {
    private final Queue<ByteBuffer> chunks = new ArrayDeque<>(2);
    private int size;

    int size() {
        return size;
    }

    /** Appends the remaining bytes. The queue keeps the buffer, so the caller must not use it again. */
    void add(ByteBuffer bytes) {
        if (bytes.hasRemaining()) {
            chunks.add(bytes);
            size += bytes.remaining();
        }
    }

    /** Removes and returns this many bytes, which must be at least one. */
    ByteBuffer take(int count) {
        if (chunks.element().remaining() == count) {
            size -= count;
            return chunks.remove();
        }
        ByteBuffer bytes = ByteBuffer.allocate(count);
        moveTo(bytes, count);
        return bytes.flip();
    }

    void moveTo(ByteBuffer into, int count) {
        for (int left = count; left > 0; ) {
            left -= move(chunks.element(), into, left);
            if (!chunks.element().hasRemaining()) {
                chunks.remove();
            }
        }
        size -= count;
    }

    /** Moves what remains in one buffer to another, but at most so many bytes, and returns how many. */
    static int move(ByteBuffer from, ByteBuffer into, int most) {
        int count = Math.min(most, from.remaining());
        into.put(into.position(), from, from.position(), count).position(into.position() + count);
        from.position(from.position() + count);
        return count;
    }
}
