package org.ae4j.net.buffer;

import java.nio.ByteBuffer;

/**
 * Stores a message once that is written to many connections in a row. Under a before-sleep proc none of the copies can
 * leave early, so a broadcast would otherwise have to fit in memory once for each connection.
 */
public final class LastMessage {
    private final ByteQueue message;

    LastMessage(ByteQueue empty) {
        message = empty;
    }

    /** Call it at each flush, so that the message does not outlive the queues that hold it. */
    public void forget() {
        message.clear();
    }

    boolean isEmpty() {
        return message.size() == 0;
    }

    boolean is(Account account, ByteBuffer bytes) {
        return message.holdsExactly(account, bytes);
    }

    /** Adds the bytes to the queue. They are copied only if they differ from the last message, which they then become. */
    void addTo(ByteQueue queue, Account account, ByteBuffer bytes) {
        if (!is(account, bytes)) {
            message.clear();
            message.add(account, bytes);
        }
        queue.addAll(account, message);
    }

    /** How much of the budget one more queue takes that has this message. */
    long costOfRepeating() {
        return message.costOfSegments();
    }
}
