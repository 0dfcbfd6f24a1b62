package org.ae4j.testkit.sim;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * What a TCP socket has been given and its peer has not acknowledged. Positions count from the start of the stream, and
 * its end takes up one, as in TCP's sequence numbers.
 */
final class SendQueue {
    private final ByteQueue unsent = new ByteQueue();
    private long sent;
    private long acknowledged;
    /** The peer has room for the bytes before this position. */
    private long windowEnd;

    private boolean ended;
    private boolean endSent;

    void add(ByteBuffer bytes) {
        unsent.add(bytes);
    }

    void end() {
        ended = true;
    }

    boolean isEnded() {
        return ended;
    }

    int unacknowledged() {
        return (int) (sent - acknowledged) + unsent.size() + (ended && !endSent ? 1 : 0);
    }

    void acknowledge(long position, long windowEnd) {
        this.acknowledged = position;
        this.windowEnd = windowEnd;
    }

    /** Takes the bytes that the peer has room for, or returns null if none can leave. */
    @Nullable
    ByteBuffer takeSegment() {
        int count = (int) Math.min(unsent.size(), windowEnd - sent);
        if (count <= 0) {
            return null;
        }
        sent += count;
        return unsent.take(count);
    }

    /** Returns true, once only, when the end of the stream is the next thing to send. */
    boolean takeEnd() {
        if (!ended || endSent || unsent.size() > 0) {
            return false;
        }
        sent++;
        endSent = true;
        return true;
    }
}
