package org.ae4j.net;

import java.util.ArrayDeque;
import org.ae4j.AeEventLoop;

/** The action, after the before-sleep proc, in which one loop's connections write and learn what has changed. */
final class Flusher {
    /** With this much output gathered, reads wait for the flush. It bounds a pass's memory, and keeps it in cache. */
    private static final int MOST_GATHERED = Workspace.OUTBOX_SIZE - Workspace.READ_SIZE;

    private final AeEventLoop loop;
    private final Workspace workspace;
    private final ArrayDeque<Connection> toFlush = new ArrayDeque<>();
    private final ArrayDeque<Connection> toSettle = new ArrayDeque<>();
    private final ArrayDeque<Connection> toRead = new ArrayDeque<>();
    private final Runnable flush = this::flush;
    private boolean queued;
    private int flushes;
    private long gathered;

    Flusher(AeEventLoop loop, Workspace workspace) {
        this.loop = loop;
        this.workspace = workspace;
    }

    void schedule(Connection connection) {
        if (!connection.scheduled) {
            connection.scheduled = true;
            toFlush.add(connection);
            queue();
        }
    }

    void gathered(int count) {
        gathered += count;
    }

    /**
     * Reads now, or in turn after a flush. Returns false if the connection has been passed over with no flush since,
     * as when the before-sleep proc keeps failing: it must then stop watching until its turn.
     */
    boolean readOrQueue(Connection connection) {
        if (!connection.awaitsTurn && gathered < MOST_GATHERED) {
            connection.read();
            return true;
        }
        boolean stuck = connection.awaitsTurn && connection.lastPassedOver == flushes;
        connection.lastPassedOver = flushes;
        if (!connection.awaitsTurn) {
            connection.awaitsTurn = true;
            toRead.add(connection);
            queue();
        }
        return !stuck;
    }

    boolean isIdle() {
        return toFlush.isEmpty() && toSettle.isEmpty();
    }

    /** For a loop that is closing: tells the handlers, and writes nothing. */
    void settleOnly() {
        toSettle.addAll(toFlush);
        toFlush.clear();
        toSettle.forEach(connection -> connection.scheduled = false);
        settle();
    }

    private void queue() {
        if (!queued) {
            queued = true;
            loop.beforeNextSleep(flush);
        }
    }

    /** Every write goes before any handler runs, so what a handler writes here waits for the next before-sleep proc. */
    private void flush() {
        queued = false;
        flushes++;
        try {
            for (int i = toFlush.size(); i > 0; i--) {
                Connection connection = toFlush.removeFirst();
                connection.scheduled = false;
                toSettle.add(connection);
                connection.flush();
            }
            workspace.emptyOutbox();
            settle();
            // Only now: handlers that write at every drain could otherwise use up the room for reads in every pass.
            gathered = 0;
            while (!toRead.isEmpty() && gathered < MOST_GATHERED) {
                Connection connection = toRead.removeFirst();
                connection.awaitsTurn = false;
                connection.read();
            }
        } finally {
            if (!isIdle() || !toRead.isEmpty()) {
                queue();
            }
        }
    }

    private void settle() {
        while (!toSettle.isEmpty()) {
            toSettle.removeFirst().settle();
        }
    }
}
