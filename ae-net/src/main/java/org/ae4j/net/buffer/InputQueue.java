package org.ae4j.net.buffer;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Bytes that have been read and not used. The <i>kept</i> ones have been offered before, and lie in one piece so that a
 * parser sees a message whole. Those <i>ahead</i> come after them, and have not been offered yet.
 */
public final class InputQueue {
    private final ByteQueue ahead;
    private @Nullable Chunk kept;
    private long lastAdded;

    InputQueue(Buffers buffers) {
        ahead = new ByteQueue(buffers);
    }

    /** How many bytes it has of both kinds. */
    public long size() {
        return keptSize() + ahead.size();
    }

    /** About how much memory it holds. */
    public long held() {
        return (kept == null ? 0 : Chunk.cost(kept.capacity())) + ahead.size();
    }

    /** How many bytes are kept. */
    public int keptSize() {
        return kept == null ? 0 : kept.bytes().remaining();
    }

    /** The kept bytes, between position and limit. Moving the position uses them up. There must be some. */
    public ByteBuffer kept() {
        return requireNonNull(kept).bytes();
    }

    /** How much more of the budget it would take to {@link #add} this many bytes. */
    public long costOf(int count, boolean isAhead) {
        if (isAhead) {
            return ahead.costOf(count);
        }
        return kept == null ? Chunk.cost(capacityFor(count)) : capacityFor(count) - kept.capacity();
    }

    /** Adds to the bytes ahead or to the kept ones, in amortised time proportional to the new ones. */
    public void add(Account account, ByteBuffer bytes, boolean isAhead, long now) {
        lastAdded = now;
        if (isAhead) {
            ahead.add(account, bytes);
            return;
        }
        int capacity = capacityFor(bytes.remaining());
        if (kept == null || capacity > kept.capacity()) {
            Chunk larger = account.take(capacity);
            if (kept != null) {
                larger.add(kept.bytes());
                account.free(kept, true);
            }
            kept = larger;
        } else if (kept.room() < bytes.remaining()) {
            kept.bytes().compact().flip();
        }
        kept.add(bytes);
    }

    /** Frees the memory of the kept bytes, if all have been used. Returns whether the queue is empty. */
    public boolean releaseUsed(Account account) {
        if (keptSize() == 0) {
            releaseKept(account, true);
        }
        return size() == 0;
    }

    /** When bytes were last added. */
    public long lastAdded() {
        return lastAdded;
    }

    /** Whether any bytes are ahead. */
    public boolean hasAhead() {
        return ahead.size() > 0;
    }

    /** Moves as many of the bytes that are ahead as fit into an empty buffer. */
    public void takeAhead(ByteBuffer into) {
        ahead.moveTo(into);
    }

    /** Moves all the bytes into a buffer that has room for them. */
    public void takeAll(ByteBuffer into) {
        if (kept != null) {
            into.put(kept.bytes());
        }
        ahead.moveTo(into);
    }

    /** Drops all the bytes. While somebody is still reading the kept ones, their memory is not {@code reusable}. */
    public void clear(Account account, boolean reusable) {
        ahead.clear();
        releaseKept(account, reusable);
    }

    private void releaseKept(Account account, boolean reusable) {
        if (kept != null) {
            account.free(kept, reusable);
            kept = null;
        }
    }

    private int capacityFor(int count) {
        int needed = (int) Math.min((long) keptSize() + count, Chunk.MAX_CAPACITY);
        if (kept == null) {
            return Chunk.capacityFor(needed);
        }
        int capacity = kept.capacity();
        // Moving the bytes down pays only if it frees a fair share of the chunk.
        boolean fits = kept.room() >= count
                || capacity == Chunk.MAX_CAPACITY
                || (needed <= capacity && kept.bytes().position() >= capacity / 4);
        return fits ? capacity : Chunk.capacityFor(Math.max(needed, capacity + 1));
    }
}
