package org.ae4j.net.stream;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.InvalidMarkException;
import javax.net.ssl.SSLHandshakeException;
import org.ae4j.net.AeLimitException;
import org.ae4j.net.buffer.Buffers;
import org.ae4j.net.buffer.InputQueue;
import org.ae4j.net.buffer.Tuning;
import org.ae4j.net.buffer.Workspace;
import org.ae4j.net.stream.Memory.Holder;
import org.jspecify.annotations.Nullable;

/**
 * The bytes that have arrived, and their end. Bytes are <i>kept</i> if the reader was offered them and left them, and
 * <i>ahead</i> if they were read before it could be offered them.
 */
final class Input {
    /** Where the bytes come from, and where they go. */
    interface Reader extends Holder {
        /** Reads once. Returns the count, 0 if it would block, or -1 if the stream has ended or failed. */
        int read(ByteBuffer into);

        boolean isListening();

        void onData(ByteBuffer in) throws IOException;
    }

    private enum Stream {
        OPEN,
        /** Its end has been read. */
        ENDED,
        /** The reader has been told of its end. */
        REPORTED,
        /** Nothing more will be read, though the peer did not end it. */
        CUT
    }

    private final Memory memory;
    /** Borrowed from the loop only while it holds bytes. */
    private @Nullable InputQueue queue;
    /** The buffer that the reader has in hand. */
    private @Nullable ByteBuffer lent;

    private Stream stream = Stream.OPEN;
    private boolean readable;
    /** The reader may now want the kept bytes, though there are no new ones. */
    private boolean offerAgain;

    private boolean failed;
    private boolean discarding;

    Input(Memory memory) {
        this.memory = memory;
    }

    // Facts.

    /** Notes that a read may find something, and returns whether that is news. */
    boolean onReadable() {
        boolean news = !readable;
        readable = true;
        return news;
    }

    void offerAgain() {
        offerAgain = true;
    }

    /** There is a new reader, which has seen neither the kept bytes nor the end. */
    void redirect() {
        offerAgain = true;
        stream = stream == Stream.REPORTED ? Stream.ENDED : stream;
    }

    /** No event follows a failure, so from now on it reads until nothing is left. */
    void onFailure() {
        failed = true;
        readable = true;
        offerAgain = true;
    }

    /** Drops what it has. From now on, whatever is read is dropped too. */
    void discard() {
        clear();
        if (!discarding) {
            discarding = true;
            readable = true;
            stream = Stream.OPEN;
        }
    }

    /** Records the result of a read. */
    void received(int count) {
        readable = failed;
        if (count <= 0 && failed) {
            stream = Stream.CUT;
        } else if (count < 0) {
            stream = Stream.ENDED;
        }
    }

    void reportEnd() {
        stream = Stream.REPORTED;
    }

    // Questions.

    boolean isOpen() {
        return stream == Stream.OPEN;
    }

    boolean isReadable() {
        return readable && stream == Stream.OPEN;
    }

    boolean isLent() {
        return lent != null;
    }

    boolean isDiscarding() {
        return discarding;
    }

    /** Whether the reader will get nothing more, since it has had the end or wants nothing. */
    boolean isFinished() {
        return stream == Stream.REPORTED || discarding;
    }

    boolean isEndDue() {
        return stream == Stream.ENDED && !hasUnoffered();
    }

    boolean owesKept() {
        return offerAgain && keptSize() > 0;
    }

    boolean hasAhead() {
        return queue != null && queue.hasAhead();
    }

    /** Whether the reader has been offered every byte that there will ever be. */
    boolean isExhausted() {
        return discarding || (stream != Stream.OPEN && !hasUnoffered() && !isLent());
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

    // Work.

    /** Gives a listening reader what is due. It reads at most once, so that a busy connection takes turns with the others. */
    void deliver(Reader reader) throws IOException {
        if (queue != null && owesKept()) {
            offer(reader, queue.kept());
            tidy();
        }
        if ((hasAhead() || isReadable()) && reader.isListening()) {
            int size = queue == null || keptSize() == 0
                    ? memory.step()
                    : memory.readSize(reader, keptSize(), queue.costOfKeeping(memory.step()));
            fill(reader, size, true);
        }
    }

    /** Reads up to this many bytes, for a reader that cannot have them yet. */
    void readAhead(Reader reader, long most) throws IOException {
        fill(reader, (int) Math.min(most, memory.step()), false);
    }

    /** Takes all unused input away from the reader, so that it can never take clear text for having been encrypted. */
    ByteBuffer surrender() throws SSLHandshakeException {
        boolean lentApart = lent != null && keptSize() == 0;
        ByteBuffer first = lentApart && lent != null ? lent : ByteBuffer.allocate(0);
        // A peer has to wait for our answer long before it has sent this much.
        if (first.remaining() + size() > Tuning.BATCH) {
            throw new SSLHandshakeException("over " + Tuning.BATCH + " bytes were unread when TLS was to start");
        }
        ByteBuffer unread = ByteBuffer.allocate(first.remaining() + (int) size()).put(first);
        if (queue != null) {
            queue.takeAll(unread);
        }
        clear();
        return unread.flip();
    }

    /** Fills the loop's buffer, and passes the bytes on. With nothing kept from before, nothing is copied. */
    private void fill(Reader reader, int size, boolean listening) throws IOException {
        if (size == 0) {
            return;
        }
        Workspace workspace = memory.buffers().workspace();
        ByteBuffer fresh = workspace.borrowReadBuffer().limit(size);
        try {
            if (listening && queue != null && queue.hasAhead()) {
                queue.takeAhead(fresh);
            } else {
                received(reader.read(fresh));
            }
            memory.received(reader, fresh.position(), fresh.hasRemaining());
            if (!fresh.flip().hasRemaining() || discarding) {
                return;
            }
            if (!listening || !reader.isListening()) {
                keepAhead(reader, fresh);
            } else if (keptSize() == 0) {
                offer(reader, fresh);
                keep(reader, fresh);
            } else {
                keep(reader, fresh);
                offer(reader, queue().kept());
            }
        } finally {
            workspace.returnReadBuffer();
            tidy();
        }
    }

    private void keepAhead(Holder holder, ByteBuffer bytes) throws AeLimitException {
        memory.reserve(holder, queue().costOfAhead(bytes.remaining()));
        if (!discarding) {
            queue().addAhead(memory.account(), bytes);
        }
    }

    private void keep(Holder holder, ByteBuffer bytes) throws AeLimitException {
        if (!bytes.hasRemaining() || discarding) {
            return;
        }
        if (bytes.remaining() > Buffers.MAX_SIZE - keptSize()) {
            throw new AeLimitException("a connection cannot keep more than 1 GiB of input");
        }
        memory.reserve(holder, queue().costOfKeeping(bytes.remaining()));
        try {
            if (!discarding) {
                queue().keep(memory.account(), bytes);
            }
        } catch (OutOfMemoryError e) {
            throw new AeLimitException("the heap has no room for more input");
        }
    }

    /** Calls the reader for as long as it takes bytes, so that none of them waits for more input. */
    private void offer(Reader reader, ByteBuffer in) throws IOException {
        // A reader that takes nothing, but asks for the bytes again in every call, must not be called for ever.
        int tries = 0;
        for (offerAgain = true; offerAgain && tries <= Tuning.MOST_TRIES && in.hasRemaining() && reader.isListening(); ) {
            int start = in.position();
            offerAgain = false;
            lend(reader, in);
            tries++;
            if (in.position() > start) {
                offerAgain = true;
                tries = 0;
                memory.giveUpTurn(reader);
            }
        }
        offerAgain = in.hasRemaining() && !reader.isListening();
    }

    private void lend(Reader reader, ByteBuffer in) throws IOException {
        int start = in.position();
        int end = in.limit();
        ByteBuffer outer = memory.buffers().lend(in);
        lent = in;
        try {
            reader.onData(in.order(ByteOrder.BIG_ENDIAN).mark());
        } finally {
            lent = null;
            memory.buffers().endLoan(outer);
        }
        if (in.limit() > end || in.position() < start || (in.limit() < end && in.position() == start && !hasMark(in))) {
            throw new IllegalStateException("onData was given the bytes from " + start + " to " + end
                    + " of its buffer, and left the position at " + in.position() + " and the limit at " + in.limit()
                    + ". Move the position past the bytes that you use, and do not compact, clear or flip the buffer:"
                    + " what you leave comes again");
        }
        in.limit(end);
    }

    /** A flip or a compact drops the mark, and a limit that is merely lowered keeps it. */
    private static boolean hasMark(ByteBuffer in) {
        try {
            in.reset();
            return true;
        } catch (InvalidMarkException e) {
            return false;
        }
    }

    private boolean hasUnoffered() {
        return hasAhead() || owesKept();
    }

    private InputQueue queue() {
        if (queue == null) {
            queue = memory.buffers().inputQueues().take();
        }
        return queue;
    }

    private void tidy() {
        if (queue != null && !isLent()) {
            queue.releaseUsed(memory.account());
            if (queue.size() == 0) {
                clear();
            }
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
