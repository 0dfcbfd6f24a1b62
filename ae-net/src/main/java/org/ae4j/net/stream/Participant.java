package org.ae4j.net.stream;

/** A connection as the {@link Flusher} sees it: the steps that it is called for, and its places in the queues. */
abstract class Participant extends Roster.Entry {
    private boolean scheduled;
    private boolean needsSettling;
    private boolean awaitsTurn;
    private byte lastPassedOver;

    abstract Hub hub();

    /** Whether it has bytes in the loop's outbox. */
    abstract boolean usesOutbox();

    abstract boolean isClosed();

    /** Makes the next flush try a write, though the last was short. */
    abstract void retryOutput();

    /** Sends what is due, and calls no handler. Returns whether that was the last of its output. */
    abstract boolean flush();

    /** Acts on what the flush has changed. */
    abstract void settle();

    /** Calls the handler with whatever may make it write. */
    abstract void serve();

    /** Asks for {@link #flush} and {@link #settle} before the next poll. */
    final void schedule() {
        needsSettling = true;
        scheduleOutput();
    }

    /** As {@link #schedule}, but skips {@link #settle} if all output leaves. That usual case makes an echo faster. */
    final void scheduleOutput() {
        if (!scheduled) {
            hub().flusher().schedule(this);
            scheduled = true;
        }
    }

    /** Asks for {@link #serve}, after those that asked earlier. */
    final void awaitTurn() {
        if (!awaitsTurn) {
            hub().flusher().awaitTurn(this);
            awaitsTurn = true;
        }
    }

    /**
     * Makes the connection wait for a turn, though it has input. Returns true if that has happened before with no flush since, as
     * when the before-sleep proc keeps failing. It must then stop watching, or the loop would spin.
     */
    final boolean passOver() {
        byte flushes = hub().flusher().flushes();
        boolean again = awaitsTurn && lastPassedOver == flushes;
        lastPassedOver = flushes;
        awaitTurn();
        return again;
    }

    final boolean isScheduled() {
        return scheduled;
    }

    final boolean awaitsTurn() {
        return awaitsTurn;
    }

    /** Runs the flush that was asked for, and returns whether {@link #settle} must follow. */
    final boolean takeFlush() {
        boolean asked = needsSettling;
        scheduled = false;
        needsSettling = false;
        return !flush() || asked;
    }

    final void takeTurn() {
        awaitsTurn = false;
        serve();
    }
}
