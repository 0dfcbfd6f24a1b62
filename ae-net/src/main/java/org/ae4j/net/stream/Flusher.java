package org.ae4j.net.stream;

import java.util.ArrayDeque;
import org.ae4j.AeEventLoop;
import org.ae4j.net.buffer.Buffers;
import org.ae4j.net.buffer.Workspace;

/**
 * Flushes one loop's connections, directly after the before-sleep proc. First each sends its output, then each acts on
 * the result, and then they take turns to call their handlers. What a handler writes in its turn waits for the next before-sleep proc.
 */
final class Flusher {
    /** A poll may cost time for every connection, as on select, so a pass may gather more output when there are many. */
    private static final int GATHERED_PER_CONNECTION = 1 << 10;

    private final AeEventLoop loop;
    private final Buffers buffers;
    private final Roster roster;
    private final ArrayDeque<Participant> toSend = new ArrayDeque<>();
    private final ArrayDeque<Participant> toSettle = new ArrayDeque<>();
    private final ArrayDeque<Participant> turns = new ArrayDeque<>();
    private final Runnable flush = this::flush;
    private boolean queued;
    private boolean sending;
    private byte flushes;
    private long gathered;

    Flusher(AeEventLoop loop, Buffers buffers, Roster roster) {
        this.loop = loop;
        this.buffers = buffers;
        this.roster = roster;
    }

    void schedule(Participant connection) {
        toSend.add(connection);
        queue();
    }

    void awaitTurn(Participant connection) {
        turns.add(connection);
        queue();
    }

    void gathered(int count) {
        gathered += count;
    }

    /** Whether so much has been written since the last flush that handlers should wait. It bounds a pass's memory. */
    boolean isFull() {
        return gathered >= Workspace.TRANSFER_SIZE && gathered >= (long) GATHERED_PER_CONNECTION * roster.size();
    }

    /** A number that changes with each flush. */
    byte flushes() {
        return flushes;
    }

    /** Whether no before-sleep proc is installed, so that output has nothing to wait for. */
    boolean maySendEarly() {
        return loop.getBeforeSleepProc() == null;
    }

    /** Sends what is due now, if it may, and says whether there was anything. It calls no handler. */
    boolean sendEarly() {
        if (sending || toSend.isEmpty() || !maySendEarly()) {
            return false;
        }
        // There has been no poll to say which sockets have become writable, so all are tried.
        toSend.forEach(Participant::retryOutput);
        send();
        return true;
    }

    boolean isIdle() {
        return toSend.isEmpty() && toSettle.isEmpty();
    }

    /** Calls {@code onClose} for the connections that have closed, and sends nothing. Use it if no flush may follow. */
    void settleClosed() {
        toSend.stream().filter(Participant::isClosed).forEach(toSettle::add);
        settle();
    }

    private void queue() {
        if (!queued) {
            loop.flushBeforeSleep(flush);
            queued = true;
        }
    }

    private void flush() {
        queued = false;
        flushes++;
        try {
            send();
            buffers.forgetLastMessage();
            gathered = 0;
            settle();
            // At least one gets its turn. Otherwise output that is written during settle() could fill every pass.
            for (boolean first = true; !turns.isEmpty() && (first || !isFull()); first = false) {
                turns.removeFirst().takeTurn();
            }
        } finally {
            if (!isIdle() || !turns.isEmpty()) {
                queue();
            }
        }
    }

    /** Connections with bytes in the outbox go first, since the others need the outbox to gather their output. */
    private void send() {
        sending = true;
        try {
            for (int i = toSend.size(); i > 0; i--) {
                Participant connection = toSend.removeFirst();
                if (connection.usesOutbox()) {
                    send(connection);
                } else {
                    toSend.add(connection);
                }
            }
            buffers.workspace().emptyOutbox();
            for (int i = toSend.size(); i > 0; i--) {
                send(toSend.removeFirst());
            }
        } finally {
            sending = false;
        }
    }

    private void send(Participant connection) {
        if (connection.takeFlush()) {
            toSettle.add(connection);
        }
    }

    private void settle() {
        while (!toSettle.isEmpty()) {
            toSettle.removeFirst().settle();
        }
    }
}
