package org.ae4j.net;

import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** The receiving half of a connection: reads, hands bytes to the handler, and keeps what it leaves. */
final class Input extends Backlog {
    /** A large read is cheaper, but from a client that does not read it becomes a large backlog. */
    private static final int TIGHT_READ_SIZE = 16 << 10;

    boolean paused;
    /** The end of the stream has been read. */
    boolean ended;
    /** The handler has been told so. */
    boolean endReported;
    /** The peer went on sending after our close. */
    boolean discarded;
    /** The output has drained since the handler last got bytes. */
    boolean missedTurn;

    /** How many of the last bytes were read ahead, and have not been shown to the handler. */
    private int unseen;
    /** The handler left bytes while it was held back, so it may want them again with no new ones. */
    private boolean stalled;

    private boolean inHandler;

    Input(Connection connection) {
        super(connection);
    }

    boolean wantsMore() {
        if (ended || inHandler) {
            return false;
        }
        // A closing connection reads on, or a peer that writes before it reads would never take our output.
        return !connection.isOpen() || (!paused && (!waitsForOutput() || readsAhead()));
    }

    /** One read. With nothing left from before, the handler works on the loop's buffer and nothing is copied. */
    void read() throws IOException {
        ByteBuffer shared = connection.hub.workspace.borrowReadBuffer();
        try {
            int count = connection.hub.io.read(
                    connection.fd, connection.options.budget.isTight() ? shared.limit(TIGHT_READ_SIZE) : shared);
            shared.flip();
            if (count < 0) {
                ended = true;
                connection.schedule();
            } else if (!connection.isOpen()) {
                discarded |= count > 0;
            } else if (count > 0) {
                connection.markActive();
                receive(shared);
            }
        } finally {
            connection.hub.workspace.returnReadBuffer();
        }
        deliver();
    }

    /** Gives the handler whatever is due to it: kept bytes, and then the end. */
    void deliver() throws IOException {
        if (bytes != null && (unseen > 0 || stalled) && mayDeliver()) {
            // A read's worth at a time, so that a long backlog takes turns with other connections.
            unseen -= Math.min(unseen, Workspace.READ_SIZE);
            offer(bytes, unseen);
            if (size() == 0) {
                release(true);
            } else if (unseen > 0) {
                connection.schedule();
            }
        }
        if (size() > connection.options.maxInput) {
            throw new AeLimitException("unread input passed its limit of " + connection.options.maxInput + " bytes");
        }
        if (ended && !endReported && unseen == 0 && !stalled && mayDeliver()) {
            endReported = true;
            connection.schedule();
            connection.handler.onEnd(connection);
        }
    }

    void drop() {
        release(!inHandler);
    }

    private void receive(ByteBuffer fresh) throws IOException {
        if (bytes == null && mayDeliver()) {
            offer(fresh, 0);
        } else {
            unseen += fresh.remaining();
        }
        if (fresh.hasRemaining() && connection.isOpen()) {
            append(fresh);
        }
    }

    private void offer(ByteBuffer in, int hidden) throws IOException {
        int end = in.limit();
        missedTurn = false;
        inHandler = true;
        try {
            connection.handler.onData(connection, in.limit(end - hidden).order(ByteOrder.BIG_ENDIAN));
        } finally {
            inHandler = false;
        }
        in.limit(end);
        stalled = in.hasRemaining() && !mayDeliver();
    }

    private boolean mayDeliver() {
        return connection.isOpen() && !paused && !waitsForOutput() && !inHandler;
    }

    private boolean waitsForOutput() {
        return connection.output.congested && !connection.options.fullDuplex;
    }

    private boolean readsAhead() {
        return requireNonNullElse(connection.options.readAhead, connection.worker == null);
    }
}
