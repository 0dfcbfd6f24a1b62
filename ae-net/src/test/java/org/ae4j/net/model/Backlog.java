package org.ae4j.net.model;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** What a connection's unsent output counts for, given that some of it is shared or is a file's. */
final class Backlog {
    /** The most that a queued file, or the place of a reply, may count for. */
    private static final int FILE_NOTE = 4 << 10;

    private record Part(long from, long to, boolean isFile) {}

    private final Conversation talk;
    private final List<Part> parts = new ArrayList<>();

    Backlog(Conversation talk) {
        this.talk = talk;
    }

    void shared(long offset, int count) {
        add(new Part(offset, offset + count, false));
    }

    void file(long offset, int count) {
        add(new Part(offset, offset + count, true));
    }

    long leastTowardsTheLimit() {
        return talk.unsent() - unsentOf(true);
    }

    /** Shared bytes are the caller's. */
    long leastInMemory() {
        return leastTowardsTheLimit() - unsentOf(false);
    }

    long mostTowardsTheLimit() {
        return leastTowardsTheLimit() + FILE_NOTE * waiting(true).count();
    }

    /** A shared buffer is held whole until its last byte has left. */
    long mostInMemory() {
        return mostTowardsTheLimit()
                + (long) FILE_NOTE * talk.replies.waiting().size()
                + waiting(false)
                        .mapToLong(part -> Math.max(0, sent() - part.from))
                        .sum();
    }

    private void add(Part part) {
        if (talk.isOpen()) {
            parts.add(part);
        }
    }

    private long sent() {
        return talk.sent();
    }

    private long unsentOf(boolean files) {
        return waiting(files)
                .mapToLong(part -> part.to - Math.max(part.from, sent()))
                .sum();
    }

    private Stream<Part> waiting(boolean files) {
        return parts.stream().filter(part -> part.isFile == files && part.to > sent());
    }
}
