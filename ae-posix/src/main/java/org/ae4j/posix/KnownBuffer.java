package org.ae4j.posix;

import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A cache of the addresses of a few direct buffers. Asking the JVM for an address costs several times as much as a
 * native call. A live buffer is never evicted, so a program with many buffers makes no garbage, and the JVM is asked
 * each time for those that do not fit.
 *
 * <p>It is a linked list, so that the first entry takes one memory load. It is immutable, so that even racing threads
 * cannot pair a buffer with another's address.
 */
final class KnownBuffer extends WeakReference<ByteBuffer> {
    private static final int MOST = 4;

    final long address;
    private final @Nullable KnownBuffer next;

    private KnownBuffer(ByteBuffer buffer, long address, @Nullable KnownBuffer next) {
        super(buffer);
        this.address = address;
        this.next = next;
    }

    @SuppressWarnings("ReferenceEquality") // Buffers with equal bytes are still different memory.
    static @Nullable KnownBuffer find(@Nullable KnownBuffer list, ByteBuffer buffer) {
        KnownBuffer known = list;
        while (known != null && known.get() != buffer) {
            known = known.next;
        }
        return known;
    }

    /** The list with this buffer last, or the same list if it is full. */
    static @Nullable KnownBuffer add(@Nullable KnownBuffer list, ByteBuffer buffer, long address) {
        int live = 0;
        for (KnownBuffer known = list; known != null; known = known.next) {
            live += known.get() == null ? 0 : 1;
        }
        return live == MOST ? list : prependLive(list, new KnownBuffer(buffer, address, null));
    }

    private static KnownBuffer prependLive(@Nullable KnownBuffer list, KnownBuffer last) {
        if (list == null) {
            return last;
        }
        ByteBuffer buffer = list.get();
        KnownBuffer rest = prependLive(list.next, last);
        return buffer == null ? rest : new KnownBuffer(buffer, list.address, rest);
    }
}
