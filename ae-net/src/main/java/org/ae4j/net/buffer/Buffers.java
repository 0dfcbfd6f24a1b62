package org.ae4j.net.buffer;

import java.util.ArrayList;
import java.util.List;
import org.ae4j.AeEventLoop;

/** The memory that one loop's connections share. Only the loop's owner may call it. */
public final class Buffers {
    /** The most bytes that fit in one piece. */
    public static final int MAX_SIZE = Chunk.MAX_CAPACITY;

    private final Workspace workspace = Workspace.take();
    private final Loans loans = new Loans();
    private final Pool pool;
    private final OpenFiles files;
    private final LastMessage lastMessage;
    /** Spare chunks, indexed by the logarithm of their capacity. */
    private final List<Pool.Shelf<Chunk>> chunks = new ArrayList<>();

    private final Pool.Shelf<Segment> segments;
    private final Pool.Shelf<InputQueue> inputQueues;
    private final Pool.Shelf<OutputQueue> outputQueues;

    /** Takes the loop's native memory, or throws an {@link OutOfMemoryError} that says how much it needs. */
    public Buffers(AeEventLoop loop) {
        pool = new Pool(loop);
        files = new OpenFiles(loop.io());
        segments = pool.shelf(Segment.BYTES, Segment::new);
        inputQueues = pool.shelf(Tuning.TINY, () -> new InputQueue(this));
        outputQueues = pool.shelf(Tuning.TINY, () -> new OutputQueue(this));
        lastMessage = new LastMessage(new ByteQueue(this));
        for (int size = 1; size <= Tuning.MOST_POOLED / 2; size *= 2) {
            int capacity = size;
            chunks.add(pool.shelf((int) Chunk.cost(capacity), () -> new Chunk(capacity)));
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

    /** A connection borrows a queue from here only while it holds input. */
    public Pool.Shelf<InputQueue> inputQueues() {
        return inputQueues;
    }

    /** A connection borrows a queue from here only while it holds output. */
    public Pool.Shelf<OutputQueue> outputQueues() {
        return outputQueues;
    }

    /** What was last copied while memory was short. */
    public LastMessage lastMessage() {
        return lastMessage;
    }

    /** The buffers that handlers have in hand. */
    public Loans loans() {
        return loans;
    }

    OpenFiles files() {
        return files;
    }

    Pool.Shelf<Segment> segments() {
        return segments;
    }

    Chunk takeChunk(int capacity) {
        int shelf = Integer.numberOfTrailingZeros(capacity);
        return shelf < chunks.size() ? chunks.get(shelf).take() : new Chunk(capacity);
    }

    void giveChunk(Chunk chunk) {
        int shelf = Integer.numberOfTrailingZeros(chunk.capacity());
        if (shelf < chunks.size()) {
            chunk.bytes().limit(0);
            chunks.get(shelf).give(chunk);
        }
    }
}
