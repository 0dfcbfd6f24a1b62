package org.ae4j.net;

import java.nio.ByteBuffer;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;

/**
 * One loop's native memory: the buffer that every read fills, and the outbox, where a pass's replies lie one after
 * another until the flush. So a request and its reply usually cost one copy, and the connection no memory.
 */
final class Workspace {
    static final int READ_SIZE = 256 << 10;
    static final int OUTBOX_SIZE = 512 << 10;

    /** Only a collection frees native memory, so those of closed loops are reused. */
    private static final BlockingQueue<Workspace> SPARES = new ArrayBlockingQueue<>(16);

    private final ByteBuffer readBuffer = ByteBuffer.allocateDirect(READ_SIZE);
    private final ByteBuffer outbox = ByteBuffer.allocateDirect(OUTBOX_SIZE);
    private int readers;
    private int outboxEnd;

    static Workspace take() {
        Workspace spare = SPARES.poll();
        return spare != null ? spare : new Workspace();
    }

    void release() {
        emptyOutbox();
        SPARES.offer(this);
    }

    /** A nested pass must not overwrite the bytes that a handler further up is reading, so it gets others. */
    ByteBuffer borrowReadBuffer() {
        return readers++ == 0 ? readBuffer.clear() : ByteBuffer.allocate(READ_SIZE);
    }

    void returnReadBuffer() {
        readers--;
    }

    int outboxEnd() {
        return outboxEnd;
    }

    /** Takes all the bytes into the outbox, or none if they do not fit. */
    boolean post(ByteBuffer bytes) {
        int count = bytes.remaining();
        if (count > OUTBOX_SIZE - outboxEnd) {
            return false;
        }
        outbox.clear().put(outboxEnd, bytes, bytes.position(), count);
        outboxEnd += count;
        return true;
    }

    /** A view that holds until the next call. */
    ByteBuffer posted(int from, int count) {
        return outbox.limit(from + count).position(from);
    }

    void emptyOutbox() {
        outboxEnd = 0;
    }
}
