package org.ae4j.net.buffer;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.InvalidMarkException;
import org.jspecify.annotations.Nullable;

/** Lends the loop's buffers to handlers, checks what comes back, and recognises the lent bytes meanwhile. */
public final class Loans {
    /** One who may read a buffer during a call. */
    public interface Borrower {
        /** The bytes between the position and the limit are lent until this returns. */
        void onData(ByteBuffer in) throws IOException;
    }

    static final long NOT_LENT = -1;

    /** The buffer that the innermost handler is reading. */
    private @Nullable ByteBuffer lent;

    private int lentEnd;
    private int depth;
    private long number;

    /** Calls the borrower, and throws if it leaves the buffer in a state that would lose or repeat bytes. */
    public void lend(ByteBuffer in, Borrower borrower) throws IOException {
        int start = in.position();
        int end = in.limit();
        ByteBuffer outer = lent;
        lent = in;
        lentEnd = end;
        depth++;
        number++;
        try {
            borrower.onData(in.order(ByteOrder.BIG_ENDIAN).mark());
        } finally {
            lent = outer;
            lentEnd = Integer.MAX_VALUE;
            depth--;
            number++;
        }
        if (in.limit() > end || in.position() < start || (in.limit() < end && in.position() == start && !hasMark(in))) {
            throw new IllegalStateException("onData was given the bytes from " + start + " to " + end
                    + " of its buffer, and left the position at " + in.position() + " and the limit at " + in.limit()
                    + ". Move the position past the bytes that you use, and do not compact, clear or flip the buffer:"
                    + " what you leave comes again");
        }
        in.limit(end);
    }

    /** If these may be lent bytes, a number that stands for that loan. A view of a direct buffer cannot be told for sure. */
    @SuppressWarnings("ByteBufferBackingArray") // Only the identity of the arrays matters.
    long of(ByteBuffer bytes) {
        boolean mayBeLent = lent != null
                && bytes.remaining() <= lentEnd
                && bytes.isDirect() == lent.isDirect()
                && (!bytes.hasArray() || bytes.array() == lent.array());
        return mayBeLent || depth > 1 ? number : NOT_LENT;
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
}
