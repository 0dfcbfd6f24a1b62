package org.ae4j.net.model;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** The places that {@code writeLater} keeps in a conversation's output, and whose bytes the loop has yet to take. */
final class LateReplies {
    /** The model knows from the start which bytes of the output a reply will have. */
    record Reply(int number, long offset, int count, CompletableFuture<ByteBuffer> stage) {}

    private final List<Reply> waiting = new ArrayList<>();
    private int made;

    Reply add(long offset, int count, CompletableFuture<ByteBuffer> stage) {
        Reply reply = new Reply(made++, offset, count, stage);
        waiting.add(reply);
        return reply;
    }

    void remove(Reply reply) {
        waiting.remove(reply);
    }

    List<Reply> waiting() {
        return waiting;
    }

    boolean isEmpty() {
        return waiting.isEmpty();
    }

    int made() {
        return made;
    }

    /** Whether one of the first so many is still to come. */
    boolean waitsAmong(int count) {
        return !isEmpty() && waiting.get(0).number < count;
    }

    /** The offset that the output cannot pass yet. */
    long firstGap() {
        return isEmpty() ? Long.MAX_VALUE : waiting.get(0).offset;
    }

    long missingBytes() {
        long sum = 0;
        for (Reply reply : waiting) {
            sum += reply.count;
        }
        return sum;
    }
}
