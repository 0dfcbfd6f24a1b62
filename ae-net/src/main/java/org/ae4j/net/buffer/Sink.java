package org.ae4j.net.buffer;

import java.io.IOException;
import java.nio.ByteBuffer;

/** Where an {@link OutputQueue} sends its bytes. No method blocks, and each may take less than it is given. */
public interface Sink {
    /** A sink that passes bytes to a socket as they are, and so needs no copy of them. */
    interface Plain extends Sink {
        /** As {@link org.ae4j.AeIo#write(int, ByteBuffer[], int, int)}. */
        long write(ByteBuffer[] parts) throws IOException;

        /** As {@link org.ae4j.AeIo#sendFile}. */
        long sendFile(ByteBuffer head, int file, long position, long count) throws IOException;
    }

    /** Writes once, and moves the position. Returns the count, or 0 if it would block. */
    int write(ByteBuffer from) throws IOException;

    /** Passes what it has kept of earlier writes to the kernel, and returns whether that was all. */
    default boolean flush() throws IOException {
        return true;
    }

    /** How many of the bytes that it has taken are not yet with the kernel. */
    default int unflushed() {
        return 0;
    }
}
