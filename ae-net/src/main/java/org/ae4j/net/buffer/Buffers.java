package org.ae4j.net.buffer;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.ae4j.AeEventLoop;
import org.ae4j.spi.AeDrivenLoop;
import org.jspecify.annotations.Nullable;

/** The memory that one loop's connections share. Only the loop's owner may call it. */
public final class Buffers {
    /** The most bytes that fit in one piece. */
    public static final int MAX_SIZE = Chunk.MAX_CAPACITY;

    private static final int LARGEST_POOLED = 4 << 20;

    private final Workspace workspace = Workspace.take();
    private final Pool pool;
    private final OpenFiles files;
    /** Spare chunks, indexed by the logarithm of their capacity. */
    private final List<Pool.Shelf<Chunk>> chunks = new ArrayList<>();

    private final Pool.Shelf<Segment> segments;
    private final ByteQueue lastMessage = new ByteQueue(this);
    private final Map<Budget, Account> accounts = new HashMap<>();
    private @Nullable ByteBuffer lent;
    private int lentEnd;
    private int openLoans;
    private long loans;

    /** Takes the loop's native memory, or throws an {@link OutOfMemoryError} that says how much it needs. */
    public Buffers(AeEventLoop loop) {
        pool = new Pool(loop);
        files = new OpenFiles(loop.io());
        segments = pool.shelf(Segment.BYTES, Segment::new);
        for (int size = 1; size <= LARGEST_POOLED; size *= 2) {
            int capacity = size;
            chunks.add(pool.shelf(capacity, () -> new Chunk(capacity)));
        }
        if (loop instanceof AeDrivenLoop driven) {
            driven.onDiscard(this::discard);
        }
    }

    /** The native memory. */
    public Workspace workspace() {
        return workspace;
    }

    /** The spare objects. */
    public Pool pool() {
        return pool;
    }

    /** Counts one more member of the budget, and returns this loop's account with it. */
    public Account join(Budget budget) {
        return accounts.computeIfAbsent(budget, key -> new Account(this, key)).join();
    }

    /** Notes the buffer that a handler is about to read, and returns the one before, for {@link #endLoan}. */
    public @Nullable ByteBuffer lend(ByteBuffer buffer) {
        ByteBuffer outer = lent;
        lent = buffer;
        lentEnd = buffer.limit();
        openLoans++;
        loans++;
        return outer;
    }

    /** The handler has returned. */
    public void endLoan(@Nullable ByteBuffer outer) {
        lent = outer;
        lentEnd = outer == null ? 0 : outer.capacity();
        openLoans--;
        loans++;
    }

    /** The buffer that the innermost handler is reading. */
    public ByteBuffer lent() {
        return requireNonNull(lent);
    }

    /** Whether one handler runs inside another, in a nested pass. */
    public boolean isLentTwice() {
        return openLoans > 1;
    }

    /** Whether these may be bytes of a buffer that a handler is reading. A view of a direct buffer cannot be recognised for sure. */
    @SuppressWarnings("ByteBufferBackingArray") // Only the identity of the arrays matters.
    boolean mayBeLent(ByteBuffer bytes) {
        if (lent == null || openLoans > 1) {
            return openLoans > 1;
        }
        return bytes.remaining() <= lentEnd
                && bytes.isDirect() == lent.isDirect()
                && (!bytes.hasArray() || bytes.array() == lent.array());
    }

    /** A number that changes whenever a handler is called or returns. */
    long loans() {
        return loans;
    }

    /** Call it at each flush, so that the message which was kept for comparing does not outlive its queues. */
    public void forgetLastMessage() {
        lastMessage.clear();
    }

    /** Gives up the native memory, once the loop has no more use for it. */
    public void release() {
        workspace.release();
    }

    /** The last long message that was copied while memory was short. */
    ByteQueue lastMessage() {
        return lastMessage;
    }

    OpenFiles files() {
        return files;
    }

    Pool.Shelf<Segment> segments() {
        return segments;
    }

    Chunk takeChunk(int capacity) {
        return capacity > LARGEST_POOLED
                ? new Chunk(capacity)
                : shelfFor(capacity).take();
    }

    void giveChunk(Chunk chunk) {
        if (chunk.capacity() <= LARGEST_POOLED) {
            chunk.bytes().limit(0);
            shelfFor(chunk.capacity()).give(chunk);
        }
    }

    void closed(Account account) {
        forgetLastMessage();
        accounts.remove(account.budget());
    }

    /** A simulated crash closes no connection, but budgets and native memory outlive the loop. */
    private void discard() {
        accounts.values().forEach(Account::writeOff);
        release();
    }

    private Pool.Shelf<Chunk> shelfFor(int capacity) {
        return chunks.get(Integer.numberOfTrailingZeros(capacity));
    }
}
