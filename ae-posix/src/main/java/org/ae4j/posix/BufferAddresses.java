package org.ae4j.posix;

import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Remembers the addresses of a few direct buffers, since asking the JVM costs several times a native call. A live
 * entry is never replaced, so a program with many buffers makes no garbage; it pays for the asking.
 */
final class BufferAddresses {
    private final @Nullable Entry[] entries = new Entry[4];

    @SuppressWarnings("ReferenceEquality") // Buffers with equal bytes are still different memory.
    long of(ByteBuffer buffer) {
        for (Entry entry : entries) {
            if (entry != null && entry.get() == buffer) {
                return entry.address;
            }
        }
        return lookUp(buffer);
    }

    private long lookUp(ByteBuffer buffer) {
        long address = NativeBuffer.addressOf(buffer);
        for (int i = 0; i < entries.length; i++) {
            Entry entry = entries[i];
            if (entry == null || entry.get() == null) {
                entries[i] = new Entry(buffer, address);
                break;
            }
        }
        return address;
    }

    /** Immutable, so that even racing threads cannot pair a buffer with another's address. */
    private static final class Entry extends WeakReference<ByteBuffer> {
        final long address;

        Entry(ByteBuffer buffer, long address) {
            super(buffer);
            this.address = address;
        }
    }
}
