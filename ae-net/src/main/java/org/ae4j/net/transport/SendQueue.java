package org.ae4j.net.transport;

import static java.net.StandardSocketOptions.SO_SNDBUF;
import static org.ae4j.Ae.NONE;
import static org.ae4j.Ae.WRITABLE;

import java.io.IOException;
import java.io.InterruptedIOException;
import org.ae4j.AeIo;
import org.ae4j.net.buffer.Tuning;

/**
 * Watches a socket's last output leave the kernel, on a backend that cannot count acknowledgements. A socket is writable
 * only while its queue is well below its {@code SO_SNDBUF}, so with the least buffer it is writable once the queue has
 * drained. Setting the buffer ends the kernel's own tuning, so this is only for a socket that will write no more.
 */
final class SendQueue {
    /** Linux allows no send buffer small enough to show a queue of this many bytes. */
    static final int UNSEEN = 2 << 10;

    /** The range of sizes that every system accepts. The largest is that of illumos. */
    private static final int LEAST_BUFFER = 1 << 10, MOST_BUFFER = 1 << 20;

    private final AeIo io;
    private final int fd;
    private int length = Integer.MAX_VALUE;
    private int doubts;

    SendQueue(AeIo io, int fd) throws IOException {
        this.io = io;
        this.fd = fd;
        io.setOption(fd, SO_SNDBUF, LEAST_BUFFER);
    }

    boolean isWritable() throws IOException {
        // An interrupt is for the loop to act on, and would only make this poll fail.
        boolean interrupted = Thread.interrupted();
        try {
            while (true) {
                try {
                    return io.await(fd, WRITABLE, 0) != NONE;
                } catch (InterruptedIOException e) {
                    if (!Thread.interrupted()) {
                        throw e;
                    }
                    interrupted = true;
                }
            }
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /**
     * Whether the queue may have shrunk since the last call, by the least buffer with which the socket is writable. The peer
     * has the benefit of the doubt at the first call, and for a while if the queue is too long for any buffer.
     */
    boolean hasShrunk() throws IOException {
        int before = length;
        length = MOST_BUFFER;
        for (int tooSmall = 0; length - tooSmall > LEAST_BUFFER; ) {
            int middle = (tooSmall + length) / 2;
            io.setOption(fd, SO_SNDBUF, middle);
            if (isWritable()) {
                length = middle;
            } else {
                tooSmall = middle;
            }
        }
        io.setOption(fd, SO_SNDBUF, LEAST_BUFFER);
        return length < before || (length == MOST_BUFFER && ++doubts < Tuning.MOST_TRIES);
    }
}
