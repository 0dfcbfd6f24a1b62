package org.ae4j.net.buffer;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Counts what one loop holds of one {@link Budget}, at its true size. It refuses nothing: callers reserve first. */
public final class Account {
    private final Buffers buffers;
    private final Budget budget;
    private final Table<SharedBytes.Part, SharedBytes> shared = new Table<>();
    /** A broadcast gives one buffer to many in a row, and this spares them the look-up. */
    private @Nullable SharedBytes lastShared;

    private long ownBytes;
    private long sharedBytes;

    /** An account that holds nothing. */
    public Account(Buffers buffers, Budget budget) {
        this.buffers = buffers;
        this.budget = budget;
    }

    /** What this loop holds, with the buffers that other loops hold too. */
    public long held() {
        return ownBytes + sharedBytes;
    }

    /** Counts heap that was taken, or with a negative number heap that was given up. */
    public void charge(long bytes) {
        ownBytes += bytes;
        budget.add(bytes);
    }

    /** Gives the budget back all that the loop has of it, whatever its connections still hold. */
    public void writeOff() {
        charge(-ownBytes);
        shared.keys().forEach(budget::release);
    }

    /** An empty chunk, which nobody holds yet. */
    Chunk take(int capacity) {
        Chunk chunk = buffers.takeChunk(capacity);
        charge(Chunk.cost(capacity));
        return chunk;
    }

    /** Takes a chunk back. A chunk that a handler may still be reading is not {@code reusable}. */
    void free(Chunk chunk, boolean reusable) {
        charge(-Chunk.cost(chunk.capacity()));
        if (reusable) {
            buffers.giveChunk(chunk);
        }
    }

    /** How much more of the budget it would take to {@link #share} these bytes. */
    long costOfSharing(ByteBuffer bytes) {
        if (lastShared != null && lastShared.standsFor(bytes)) {
            return 0;
        }
        SharedBytes.Part part = SharedBytes.partOf(bytes, buffers);
        return budget.has(part) ? 0 : part.cost();
    }

    /** The store for the remaining bytes of a user's buffer. It is counted once, however many hold it. */
    SharedBytes share(ByteBuffer bytes) {
        if (lastShared != null && lastShared.standsFor(bytes)) {
            return lastShared;
        }
        SharedBytes.Part part = SharedBytes.partOf(bytes, buffers);
        SharedBytes store = shared.get(part);
        if (store == null) {
            store = new SharedBytes(part, buffers);
            shared.put(part, store);
            sharedBytes += part.cost();
            budget.hold(part);
        }
        lastShared = store;
        return store;
    }

    void forget(SharedBytes.Part part) {
        shared.remove(part);
        lastShared = null;
        sharedBytes -= part.cost();
        budget.release(part);
    }
}
