package org.ae4j.net.buffer;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;

/**
 * One loop's native memory: the buffer that every read fills, and the outbox, where a pass's replies lie one after
 * another until the flush. So a request and its reply usually cost one copy, and the connection no memory.
 */
public final class Workspace {
    /** A batch of TLS records ends a little past its size. */
    private static final int STAGE_SIZE = Tuning.BATCH + 2 * Tuning.STEP;

    private static final int OUTBOX_SIZE = 2 * Tuning.TRANSFER - STAGE_SIZE;
    private static final int READ_CAPACITY = Tuning.TRANSFER + Chunk.GUARD;

    /** Only a garbage collection frees native memory, so the workspaces of closed loops are reused. */
    private static final BlockingQueue<Workspace> SPARES = new ArrayBlockingQueue<>(Tuning.SPARE_WORKSPACES);

    private final ByteBuffer readBuffer = ByteBuffer.allocateDirect(READ_CAPACITY);
    private final ByteBuffer outbox = ByteBuffer.allocateDirect(OUTBOX_SIZE);
    private final ByteBuffer stage = ByteBuffer.allocateDirect(STAGE_SIZE);
    private final ByteBuffer[] pair = {outbox, outbox};
    private int readers;
    private int outboxEnd;

    private Workspace() {}

    static Workspace take() {
        Workspace spare = SPARES.poll();
        try {
            return spare != null ? spare : new Workspace();
        } catch (OutOfMemoryError e) {
            throw new OutOfMemoryError("ae-net needs " + (READ_CAPACITY + OUTBOX_SIZE + STAGE_SIZE) / 1024
                    + " KiB of direct memory for each loop (-XX:MaxDirectMemorySize): " + e.getMessage());
        }
    }

    /** Gives it up, once the loop has no more use for it. */
    public void release() {
        emptyOutbox();
        SPARES.offer(this);
    }

    /** A nested pass must not overwrite the bytes that a handler further up is reading, so it gets another buffer. */
    public ByteBuffer borrowReadBuffer() {
        ByteBuffer buffer = readers == 0 ? readBuffer.clear() : ByteBuffer.allocate(READ_CAPACITY);
        readers++;
        return buffer.limit(Tuning.TRANSFER);
    }

    /** Whether this is the native buffer that reads fill. */
    @SuppressWarnings("ReferenceEquality") // Buffers with equal bytes are still different memory.
    public boolean isReadBuffer(ByteBuffer buffer) {
        return buffer == readBuffer;
    }

    /** Gives back the buffer that was borrowed last. */
    public void returnReadBuffer() {
        readers--;
    }

    /**
     * An empty buffer for one system call on bytes that are on the heap. A backend would allocate its own only then, when
     * there may be no direct memory left.
     */
    public ByteBuffer stage(int size) {
        return stage.clear().limit(Math.min(size, STAGE_SIZE));
    }

    /** Call it once no queue has bytes in the outbox. */
    public void emptyOutbox() {
        outboxEnd = 0;
    }

    int outboxEnd() {
        return outboxEnd;
    }

    /** Copies all the bytes into the outbox, or none if they do not fit. Their position does not move. */
    boolean post(ByteBuffer bytes) {
        int count = bytes.remaining();
        if (count > OUTBOX_SIZE - outboxEnd) {
            return false;
        }
        outbox.clear().put(outboxEnd, bytes, bytes.position(), count);
        outboxEnd += count;
        return true;
    }

    /** Whether these are the last bytes in the outbox. */
    boolean endsWith(ByteBuffer bytes) {
        int count = bytes.remaining();
        return count <= outboxEnd && outbox(outboxEnd - count, count).equals(bytes);
    }

    /** Writes two buffers in one call, with no garbage. */
    long write(Sink.Plain sink, ByteBuffer first, ByteBuffer second) throws IOException {
        if (!first.hasRemaining()) {
            return sink.write(second);
        }
        pair[0] = first;
        pair[1] = second;
        try {
            return sink.write(pair);
        } finally {
            pair[1] = first;
        }
    }

    /** A view of a part of the outbox, which holds until the next call. */
    ByteBuffer outbox(int from, int count) {
        return outbox.limit(from + count).position(from);
    }
}
