package org.ae4j.net.buffer;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** A run of bytes in a store, as a link of a {@link ByteQueue}. */
final class Segment {
    /** Roughly the bytes of heap that a segment takes. */
    static final int BYTES = 40;

    private @Nullable Store store;
    private long from;
    private long to;
    private @Nullable Segment next;

    /** Points the segment at a part of a store, and counts it as one of the store's holders. */
    Segment open(Store bytes, long start, long count) {
        bytes.hold();
        store = bytes;
        from = start;
        to = start + count;
        return this;
    }

    /** Releases the store, so that the segment can be used again. */
    void close(Account account) {
        store().release(account);
        store = null;
        next = null;
    }

    /** The heap that it takes, with that of a file, which has no bytes to be counted by. */
    int cost() {
        return store instanceof QueuedFile ? BYTES + QueuedFile.BYTES : BYTES;
    }

    Store store() {
        return requireNonNull(store);
    }

    @Nullable
    Segment next() {
        return next;
    }

    void link(Segment following) {
        next = following;
    }

    long from() {
        return from;
    }

    long size() {
        return to - from;
    }

    /** Whether it is in a chunk that no other segment holds. */
    boolean isPrivate() {
        return store instanceof Chunk && store.holders() == 1;
    }

    /** How many bytes it could add. */
    int room() {
        return store instanceof Chunk chunk && isPrivate() && to == chunk.end() ? chunk.room() : 0;
    }

    /** Takes as many of the bytes as fit, and returns how many. Call it only if there is room. */
    int add(ByteBuffer more) {
        int count = ((Chunk) store()).add(more);
        to += count;
        return count;
    }

    /** Whether it is in a chunk, with the same bytes as the buffer has from this index on. */
    boolean matches(ByteBuffer bytes, int index) {
        int size = (int) size();
        return store instanceof Chunk chunk
                && bytes.slice(index, size).equals(chunk.bytes().slice((int) from, size));
    }

    void skip(long count) {
        from += count;
    }
}
