package org.ae4j.net.datagram;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import org.ae4j.net.buffer.Tuning;

/** One loop's empty queues. A socket has one only while it has datagrams to send, so a burst leaves it no memory. */
final class SpareQueues {
    /** It starts with room that the system can read without a copy, so it is lent first and never dropped. */
    private final DatagramQueue best;

    private final Deque<DatagramQueue> others = new ArrayDeque<>();
    private boolean bestIsLent;
    private long footprint;

    SpareQueues(ByteBuffer bestRoom) {
        best = new DatagramQueue(bestRoom);
    }

    DatagramQueue borrow() {
        if (!bestIsLent) {
            bestIsLent = true;
            return best;
        }
        if (others.isEmpty()) {
            return new DatagramQueue();
        }
        footprint -= others.getFirst().footprint();
        return others.pop();
    }

    void giveBack(DatagramQueue empty) {
        if (empty.equals(best)) {
            bestIsLent = false;
            return;
        }
        others.push(empty);
        footprint += empty.footprint();
        while (footprint > Tuning.MOST_POOLED) {
            footprint -= others.removeLast().footprint();
        }
    }
}
