package org.ae4j.net;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** A connection's unread or unsent bytes, in one piece. It holds a buffer only while it holds bytes. */
abstract class Backlog {
    final Connection connection;
    /** The bytes lie between position and limit. */
    @Nullable
    ByteBuffer bytes;

    Backlog(Connection connection) {
        this.connection = connection;
    }

    int size() {
        return bytes == null ? 0 : bytes.remaining();
    }

    final int capacity() {
        return bytes == null ? 0 : bytes.capacity();
    }

    /** Takes all of {@code more}, in amortised time proportional to it. */
    final void append(ByteBuffer more) throws AeLimitException {
        int count = more.remaining();
        ByteBuffer target = bytes != null && bytes.capacity() - bytes.limit() >= count ? bytes : makeRoom(count);
        int end = target.limit();
        target.limit(end + count).put(end, more, more.position(), count);
        more.position(more.limit());
    }

    /** Lets go of the buffer, and returns it to the pool unless somebody is still reading it. */
    final void release(boolean reusable) {
        if (bytes != null) {
            connection.options.budget.shrink(connection, bytes.capacity(), 0);
            if (reusable) {
                connection.hub.pool.give(bytes);
            }
            bytes = null;
        }
    }

    private ByteBuffer makeRoom(int count) throws AeLimitException {
        ByteBuffer old = bytes;
        long needed = (old == null ? 0L : old.remaining()) + count;
        if (needed > BufferPool.MAX_CAPACITY) {
            throw new AeLimitException("a connection cannot buffer more than 1 GiB");
        }
        int from = capacity();
        // Moving the bytes down pays only if it frees a fair share of the buffer.
        if (old != null && needed <= from && (old.position() >= from / 4 || from == BufferPool.MAX_CAPACITY)) {
            return old.compact().flip();
        }
        int to = BufferPool.capacityFor(Math.max((int) needed, from + 1));
        connection.options.budget.grow(connection, from, to);
        ByteBuffer larger;
        try {
            larger = connection.hub.pool.take(to);
        } catch (OutOfMemoryError e) {
            connection.options.budget.shrink(connection, to, from);
            throw new AeLimitException("the heap has no room for a buffer of " + to + " bytes");
        }
        if (old != null) {
            larger.clear().put(old).flip();
            connection.hub.pool.give(old);
        }
        bytes = larger;
        return larger;
    }
}
