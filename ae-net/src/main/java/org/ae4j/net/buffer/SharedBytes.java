package org.ae4j.net.buffer;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** A part of a user's buffer that is queued on any number of one loop's connections, with no copy for each. */
final class SharedBytes extends Store {
    /**
     * Names the bytes by where they are. Buffers with equal bytes are still different memory.
     *
     * @param loan the number of the call of {@code onData} whose buffer this may be, or {@link Loans#NOT_LENT}
     */
    @SuppressWarnings("ReferenceEquality")
    record Part(ByteBuffer buffer, int offset, int size, long loan) {
        /** The heap that the buffer's own objects and ours take. */
        private static final int OVERHEAD = 320;

        long cost() {
            return (long) size + OVERHEAD;
        }

        boolean is(ByteBuffer other, int from, int count, long otherLoan) {
            return buffer == other && offset == from && size == count && loan == otherLoan;
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Part part && part.is(buffer, offset, size, loan);
        }

        @Override
        public int hashCode() {
            return System.identityHashCode(buffer) + 31 * offset + 961 * (int) loan + size;
        }
    }

    private final Part part;
    private final ByteBuffer bytes;
    private final Buffers buffers;
    private int memoryFile = NO_DESCRIPTOR;

    SharedBytes(Part part, Buffers buffers) {
        this.part = part;
        this.buffers = buffers;
        ByteBuffer view = part.buffer.slice();
        // The loop is about to use onData's buffer again, so its bytes are copied, once for all who get them.
        this.bytes = part.loan == Loans.NOT_LENT
                ? view
                : ByteBuffer.allocate(part.size).put(view);
    }

    static Part partOf(ByteBuffer bytes, Buffers buffers) {
        return new Part(
                bytes, bytes.position(), bytes.remaining(), buffers.loans().of(bytes));
    }

    /** Whether it has the bytes that are between the buffer's position and its limit now. */
    boolean standsFor(ByteBuffer other) {
        return part.is(
                other, other.position(), other.remaining(), buffers.loans().of(other));
    }

    @Override
    void copyTo(ByteBuffer into, long from, int count) {
        int at = into.position();
        into.put(at, bytes.clear(), (int) from, count).position(at + count);
    }

    @Override
    int descriptor(long count) {
        if (memoryFile == NO_DESCRIPTOR && count >= Tuning.UNCOPIED && holders() >= Tuning.FEWEST_FOR_FILE) {
            memoryFile = buffers.files().tryMemoryFile(bytes.clear());
        }
        return memoryFile;
    }

    @Override
    @Nullable
    ByteBuffer nativeView(long from, int count) {
        // The view shares its system call with the bytes before it, so it pays at half the usual size.
        return count >= Tuning.UNCOPIED / 2 && bytes.isDirect()
                ? bytes.limit((int) from + count).position((int) from)
                : null;
    }

    @Override
    void free(Account account) {
        account.forget(part);
        if (memoryFile != NO_DESCRIPTOR) {
            buffers.files().closeMemoryFile(memoryFile);
        }
    }
}
