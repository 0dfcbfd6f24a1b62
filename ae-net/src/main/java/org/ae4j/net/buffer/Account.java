package org.ae4j.net.buffer;

import java.nio.ByteBuffer;
import java.util.IdentityHashMap;
import org.jspecify.annotations.Nullable;

/** What one loop holds of one {@link Budget}. Every chunk is taken and returned through it. */
public final class Account {
    private final Buffers buffers;
    private final Budget budget;
    private final IdentityHashMap<ByteBuffer, SharedBytes> shared = new IdentityHashMap<>(2);
    private @Nullable SharedBytes lastShared;
    private long held;
    private int members;

    Account(Buffers buffers, Budget budget) {
        this.buffers = buffers;
        this.budget = budget;
        budget.addLoops(1);
    }

    /** The budget that it draws on. */
    public Budget budget() {
        return budget;
    }

    /** Whether this loop, with this much more, would hold over half of an even share of the budget. If not, the budget is
     * short because of other loops. */
    public boolean isToBlame(long more) {
        return held + more > budget.evenShareOfALoop() / 2;
    }

    /** Undoes {@link Buffers#join}. */
    public void leave() {
        budget.addMembers(-1);
        if (--members == 0) {
            budget.addLoops(-1);
            buffers.closed(this);
        }
    }

    /** Gives the budget back all that the loop has of it, whatever its connections still hold. */
    void writeOff() {
        charge(-held);
        budget.addMembers(-members);
        budget.addLoops(-1);
    }

    Account join() {
        members++;
        budget.addMembers(1);
        return this;
    }

    /** An empty chunk, which nobody holds yet. */
    Chunk take(int capacity) {
        Chunk chunk = buffers.takeChunk(capacity);
        charge(Budget.cost(capacity));
        return chunk;
    }

    /** Takes a chunk back. A chunk that a handler may still be reading is not {@code reusable}. */
    void free(Chunk chunk, boolean reusable) {
        charge(-Budget.cost(chunk.capacity()));
        if (reusable) {
            buffers.giveChunk(chunk);
        }
    }

    /** How much more of the budget it would take to queue these bytes without a copy. */
    long costOfSharing(ByteBuffer bytes) {
        return find(bytes) != null ? 0 : SharedBytes.cost(bytes.remaining());
    }

    /** The store for the remaining bytes of a user's buffer. It is charged once, however many hold it. */
    SharedBytes share(ByteBuffer bytes) {
        SharedBytes store = find(bytes);
        if (store == null) {
            store = new SharedBytes(bytes, buffers);
            shared.put(bytes, store);
            charge(SharedBytes.cost(store.size()));
        }
        lastShared = store;
        return store;
    }

    void forget(SharedBytes store) {
        shared.remove(store.original(), store);
        lastShared = null;
        charge(-SharedBytes.cost(store.size()));
    }

    @SuppressWarnings("ReferenceEquality") // Buffers with equal bytes are still different memory.
    private @Nullable SharedBytes find(ByteBuffer bytes) {
        SharedBytes store = lastShared != null && lastShared.original() == bytes ? lastShared : shared.get(bytes);
        return store != null && store.isCurrent() ? store : null;
    }

    void charge(long bytes) {
        if (bytes != 0) {
            held += bytes;
            budget.add(bytes);
        }
    }
}
