package org.ae4j.net.buffer;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** A part of a user's buffer that is queued on any number of one loop's connections, with no copy for each. */
final class SharedBytes extends Store {
    /** Below this size, gathering by a copy costs less than a part of its own in a system call. */
    private static final int LEAST_UNCOPIED = 8 << 10;
    /** A file in memory saves the kernel a copy for each connection. Making it pays only from this size and this many connections. */
    private static final int LEAST_FOR_FILE = 16 << 10, FEWEST_FOR_FILE = 24;

    private static final long NO_COPY = -1;

    private final ByteBuffer original;
    private final int offset;
    private final ByteBuffer bytes;
    private final Buffers buffers;
    /** If the bytes are a copy of {@code onData}'s buffer, the number of the call in which it was made. */
    private final long loan;

    private int memoryFile = NO_DESCRIPTOR;

    SharedBytes(ByteBuffer original, Buffers buffers) {
        this.original = original;
        this.offset = original.position();
        this.buffers = buffers;
        // The loop is about to use onData's buffer again, so its bytes are copied, once for all who get them.
        boolean copy = buffers.mayBeLent(original);
        this.bytes = copy ? ByteBuffer.allocate(original.remaining()).put(original.duplicate()) : original.slice();
        this.loan = copy ? buffers.loans() : NO_COPY;
    }

    /** A tiny buffer still takes a few objects to keep track of. */
    static long cost(int size) {
        return Math.max(size, 256);
    }

    ByteBuffer original() {
        return original;
    }

    int size() {
        return bytes.capacity();
    }

    /** Whether it stands for the part of its buffer that is between position and limit now. */
    boolean isCurrent() {
        return original.position() == offset
                && original.remaining() == size()
                && (loan == NO_COPY || loan == buffers.loans());
    }

    @Override
    void copyTo(ByteBuffer into, long from, int count) {
        int at = into.position();
        into.put(at, bytes.clear(), (int) from, count).position(at + count);
    }

    @Override
    int descriptor(long count) {
        if (memoryFile == NO_DESCRIPTOR && count >= LEAST_FOR_FILE && holders() >= FEWEST_FOR_FILE) {
            memoryFile = buffers.files().tryMemoryFile(bytes.clear());
        }
        return memoryFile;
    }

    @Override
    @Nullable
    ByteBuffer nativeView(long from, int count) {
        return count >= LEAST_UNCOPIED && bytes.isDirect()
                ? bytes.limit((int) from + count).position((int) from)
                : null;
    }

    @Override
    void free(Account account) {
        account.forget(this);
        if (memoryFile != NO_DESCRIPTOR) {
            buffers.files().close(memoryFile);
        }
    }
}
