package org.ae4j.net.stream;

import java.io.IOException;
import java.nio.ByteBuffer;
import javax.net.ssl.SSLHandshakeException;
import org.ae4j.net.AeLimitException;
import org.ae4j.net.buffer.Buffers;
import org.ae4j.net.buffer.InputQueue;
import org.ae4j.net.buffer.Loans;
import org.ae4j.net.buffer.Tuning;
import org.ae4j.net.buffer.Workspace;
import org.jspecify.annotations.Nullable;

/**
 * The bytes that have arrived, and their end. Bytes are <i>kept</i> if the reader was offered them and left them, and
 * <i>ahead</i> if they were read before it could be offered them.
 */
final class Input {
    /** Where the bytes come from, and where they go. */
    interface Reader extends Memory.Holder, Loans.Borrower {
        /** Reads once. Returns the count, 0 if it would block, or -1 if the stream has ended or failed. */
        int read(ByteBuffer into);

        boolean isListening();

        /** How much may be held for a reader that is not listening, or -1 if nothing is to be read. */
        int aheadLimit();
    }

    private enum Stream {
        OPEN,
        /** The transport has failed. No event will follow, so it is read until nothing is left. */
        FAILING,
        ENDED,
        /** Nothing more will be read, though the peer did not end it. */
        CUT
    }

    private final Memory memory;
    /** Borrowed from the loop only while it holds bytes. */
    private @Nullable InputQueue queue;
    /** The buffer that the reader has in hand. */
    private @Nullable ByteBuffer lent;

    private Stream stream = Stream.OPEN;
    private long received;
    private boolean readable;
    /** The reader may now want the kept bytes, though there are no new ones. */
    private boolean offerAgain;

    private boolean discarding;

    Input(Memory memory) {
        this.memory = memory;
    }

    /** Notes that a read may find something, and returns whether that is news. */
    boolean onReadable() {
        boolean news = !readable;
        readable = true;
        return news;
    }

    /** Records the result of a read. */
    void received(int count) {
        received += discarding ? 0 : Math.max(0, count);
        readable = stream == Stream.FAILING;
        if (count <= 0 && stream == Stream.FAILING) {
            stream = Stream.CUT;
        } else if (count < 0 && stream == Stream.OPEN) {
            stream = Stream.ENDED;
        }
    }

    void onFailure() {
        stream = stream == Stream.OPEN ? Stream.FAILING : stream;
        readable = true;
        offerAgain = true;
    }

    void offerAgain() {
        offerAgain = true;
    }

    /** Drops what it has, and keeps nothing from now on. TLS has ended before its socket, so the end is looked for anew. */
    void discard() {
        clear();
        if (!discarding) {
            discarding = true;
            readable = true;
            stream = Stream.OPEN;
        }
    }

    Memory memory() {
        return memory;
    }

    boolean isOpen() {
        return stream == Stream.OPEN || stream == Stream.FAILING;
    }

    boolean isReadable() {
        return readable && isOpen();
    }

    boolean isLent() {
        return lent != null;
    }

    boolean isDiscarding() {
        return discarding;
    }

    /** Whether the reader has been offered every byte that there will ever be. */
    boolean isExhausted() {
        return discarding || (!isOpen() && !hasAhead() && !owesKept() && !isLent());
    }

    /** Whether it is exhausted, and the peer ended the stream itself. */
    boolean isAtEnd() {
        return stream == Stream.ENDED && !discarding && isExhausted();
    }

    /** Whether the peer has sent more than is held for a reader that does not listen. */
    boolean isOverflowing(Reader reader) {
        return isOpen() && hasAhead() && roomAhead(reader) == 0;
    }

    /** Whether the peer has stopped in the middle of a message. */
    boolean isStalled() {
        return queue != null && !readable && !hasAhead() && memory.now() - queue.lastAdded() >= Tuning.QUIET;
    }

    /** Whether {@link #receive} would do anything. */
    boolean hasWork(Reader reader) {
        if (queue == null && !isReadable()) {
            return false;
        }
        return reader.isListening()
                ? owesKept() || ((hasAhead() || isReadable()) && !memory.isWaiting(reader))
                : isReadable() && roomAhead(reader) > 0;
    }

    long bytesReceived() {
        return received;
    }

    int keptSize() {
        return queue == null ? 0 : queue.keptSize();
    }

    long size() {
        return queue == null ? 0 : queue.size();
    }

    long held() {
        return queue == null ? 0 : queue.held();
    }

    /** Gives the reader what is due. It reads at most once, so that a busy connection takes turns with the others. */
    void receive(Reader reader) throws IOException {
        if (owesKept() && reader.isListening()) {
            offer(reader, queue().kept());
            tidy();
        }
        if (!hasAhead() && !isReadable()) {
            return;
        }
        int size = memory.step();
        if (!reader.isListening()) {
            size = isReadable() ? (int) Math.min(size, roomAhead(reader)) : 0;
        } else if (keptSize() > 0) {
            size = memory.readSize(reader, keptSize(), queue().costOf(size, false));
        }
        if (size > 0) {
            fill(reader, size);
        }
    }

    /** Lends the bytes that were left at the end of the stream, which may be none. */
    void lendRest(Loans.Borrower borrower) throws IOException {
        lend(keptSize() == 0 ? ByteBuffer.allocate(0) : queue().kept(), borrower);
        tidy();
    }

    /** Takes all unused input away from the reader, so that it can never take clear text for having been encrypted. */
    ByteBuffer surrender() throws SSLHandshakeException {
        ByteBuffer first = lent != null && keptSize() == 0 ? lent : ByteBuffer.allocate(0);
        // A peer has to wait for our answer long before it has sent this much.
        if (first.remaining() + size() > Tuning.BATCH) {
            throw new SSLHandshakeException("over " + Tuning.BATCH + " bytes were unread when TLS was to start");
        }
        ByteBuffer unread =
                ByteBuffer.allocate(first.remaining() + (int) size()).put(first);
        queue().takeAll(unread);
        clear();
        return unread.flip();
    }

    /** Fills the loop's buffer, and passes the bytes on. With nothing kept from before, nothing is copied. */
    private void fill(Reader reader, int size) throws IOException {
        Workspace workspace = memory.buffers().workspace();
        ByteBuffer fresh = workspace.borrowReadBuffer().limit(size);
        try {
            if (hasAhead() && reader.isListening()) {
                queue().takeAhead(fresh);
            } else {
                received(reader.read(fresh));
            }
            memory.received(reader, fresh.position());
            if (!fresh.flip().hasRemaining()) {
                return;
            }
            if (!reader.isListening()) {
                keep(reader, fresh, true);
            } else if (keptSize() == 0) {
                offer(reader, fresh);
                keep(reader, fresh, false);
            } else if (keep(reader, fresh, false)) {
                offer(reader, queue().kept());
            }
        } finally {
            workspace.returnReadBuffer();
            tidy();
        }
    }

    /** Returns whether it has kept anything. */
    private boolean keep(Reader reader, ByteBuffer bytes, boolean ahead) throws AeLimitException {
        if (!bytes.hasRemaining() || discarding) {
            return false;
        }
        if (bytes.remaining() > Buffers.MAX_SIZE - keptSize()) {
            throw new AeLimitException("a connection cannot keep more than 1 GiB of input");
        }
        memory.reserve(reader, queue().costOf(bytes.remaining(), ahead));
        try {
            if (!discarding) {
                queue().add(memory.account(), bytes, ahead, memory.now());
            }
            return !discarding;
        } catch (OutOfMemoryError e) {
            throw new AeLimitException("the heap has no room for more input");
        }
    }

    /** Calls the reader for as long as it takes bytes. One that takes none, but always asks again, is not called for ever. */
    private void offer(Reader reader, ByteBuffer in) throws IOException {
        offerAgain = true;
        for (int tries = 0; offerAgain && tries <= Tuning.MOST_TRIES && in.hasRemaining() && reader.isListening(); ) {
            int start = in.position();
            offerAgain = false;
            lend(in, reader);
            tries++;
            if (in.position() > start) {
                offerAgain = true;
                tries = 0;
                memory.endMessage(reader);
            }
        }
        offerAgain = in.hasRemaining() && !reader.isListening();
    }

    private void lend(ByteBuffer in, Loans.Borrower borrower) throws IOException {
        lent = in;
        try {
            memory.buffers().loans().lend(in, borrower);
        } finally {
            lent = null;
        }
    }

    /** One byte is always read, which shows whether the peer has more, has ended or has reset. */
    private long roomAhead(Reader reader) {
        int limit = isLent() || discarding ? -1 : reader.aheadLimit();
        return limit < 0 ? 0 : Math.max(hasAhead() ? 0 : 1, memory.isShort(0) ? 0 : limit + 1 - size());
    }

    private boolean owesKept() {
        return offerAgain && keptSize() > 0;
    }

    private boolean hasAhead() {
        return queue != null && queue.hasAhead();
    }

    private InputQueue queue() {
        if (queue == null) {
            queue = memory.buffers().inputQueues().take();
        }
        return queue;
    }

    private void tidy() {
        if (queue != null && !isLent() && queue.releaseUsed(memory.account())) {
            clear();
        }
    }

    private void clear() {
        if (queue != null) {
            queue.clear(memory.account(), !isLent());
            memory.buffers().inputQueues().give(queue);
            queue = null;
        }
    }
}
