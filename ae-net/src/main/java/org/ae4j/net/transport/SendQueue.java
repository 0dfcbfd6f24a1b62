package org.ae4j.net.transport;

import static java.net.StandardSocketOptions.SO_SNDBUF;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.ae4j.Ae.NONE;
import static org.ae4j.Ae.WRITABLE;

import java.io.IOException;
import java.net.SocketException;
import org.ae4j.AeIo;

/**
 * What a socket was last seen to have in the kernel, undelivered. It exists only while that is not nothing.
 *
 * <p>It also measures that queue for a backend that cannot count acknowledgements. A socket is writable only while its
 * queue is well below its {@code SO_SNDBUF}, so the least buffer with which it is writable follows the queue's length.
 */
final class SendQueue {
    /** A queue of up to this many bytes cannot be measured, since the kernel allows no send buffer that small. */
    static final int UNSEEN = 2 << 10;

    /** With a send buffer of this size, a socket turns writable when its queue has drained. */
    static final int LEAST_BUFFER = 1 << 10;

    private static final int MOST_BUFFER = 16 << 20;

    /**
     * The system may allow no buffer large enough to measure a long queue. The peer then has the benefit of the doubt,
     * for as long as a reader of 16 KB a second needs for the longest that Linux makes.
     */
    private static final long DOUBT_NANOS = MINUTES.toNanos(5);

    private final long firstSeen;
    private int length;

    SendQueue(long now) {
        firstSeen = now;
    }

    /** Notes a new length, and says whether the peer may have taken output since the last one. */
    boolean changedTo(int newLength, long now) {
        boolean changed = newLength != length || (newLength == MOST_BUFFER && now - firstSeen < DOUBT_NANOS);
        length = newLength;
        return changed;
    }

    /** A number that falls as the socket's queue does, to 0. It leaves the send buffer at the size given. */
    static int measure(AeIo io, int fd, int sendBufferSize) throws IOException {
        int tooSmall = LEAST_BUFFER;
        int enough = isWritableWith(io, fd, LEAST_BUFFER) ? 0 : MOST_BUFFER;
        while (enough - tooSmall > LEAST_BUFFER) {
            int middle = (tooSmall + enough) / 2;
            if (isWritableWith(io, fd, middle)) {
                enough = middle;
            } else {
                tooSmall = middle;
            }
        }
        io.setOption(fd, SO_SNDBUF, sendBufferSize);
        return enough;
    }

    private static boolean isWritableWith(AeIo io, int fd, int sendBufferSize) throws IOException {
        try {
            io.setOption(fd, SO_SNDBUF, sendBufferSize);
        } catch (SocketException e) {
            // The BSDs refuse a size past their limit, where Linux lowers it. The poll below shows any real fault.
        }
        // An interrupt is for the loop to act on, and would only make this poll fail.
        boolean interrupted = Thread.interrupted();
        try {
            return io.await(fd, WRITABLE, 0) != NONE;
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }
}
