package org.ae4j.net.transport;

import java.nio.ByteBuffer;
import org.ae4j.net.buffer.Tuning;

/** The buffers in which all of one loop's TLS connections encrypt and decrypt. None holds bytes between two calls. */
record TlsBuffers(ByteBuffer cipherIn, ByteBuffer cipherOut, ByteBuffer plain) {
    /** The most that a record may have, with its header: TLS 1.2 allows 2 KiB for encryption. */
    static final int LARGEST_RECORD = 5 + (16 << 10) + (2 << 10);

    static TlsBuffers allocate(boolean direct) {
        int size = Tuning.BATCH + 2 * LARGEST_RECORD;
        return direct
                ? new TlsBuffers(
                        ByteBuffer.allocateDirect(size),
                        ByteBuffer.allocateDirect(size),
                        ByteBuffer.allocateDirect(2 * LARGEST_RECORD))
                : new TlsBuffers(
                        ByteBuffer.allocate(size), ByteBuffer.allocate(size), ByteBuffer.allocate(2 * LARGEST_RECORD));
    }
}
