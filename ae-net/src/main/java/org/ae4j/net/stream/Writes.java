package org.ae4j.net.stream;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import org.ae4j.net.AeLimitException;

/** Takes the user's output into an open connection, within its limits. */
final class Writes {
    /** When a handler writes this much of its own input, sending it at once saves more than the system call costs. */
    private static final int LEAST_UNCOPIED = 32 << 10;

    private Writes() {}

    /** Queues the bytes. Their position is undefined afterwards, unless they are shared. */
    static void add(Connection c, ByteBuffer bytes, boolean shared) {
        try {
            checkLimit(c, bytes.remaining());
            if (!shared
                    && bytes.remaining() >= LEAST_UNCOPIED
                    && c.hub().buffers().workspace().isReadBuffer(bytes)) {
                sendInputNow(c, bytes);
            }
            long lacking = c.isOpen() && bytes.hasRemaining() ? c.borrowSender().tryAdd(bytes, shared) : 0;
            if (lacking > 0) {
                c.hub().makeRoom(c, lacking);
                if (c.isOpen()) {
                    c.borrowSender().add(bytes, shared);
                }
            }
        } catch (AeLimitException e) {
            c.fail(e);
        } catch (OutOfMemoryError e) {
            c.fail(noRoomInHeap());
        }
    }

    /** A negative count stands for the whole file. */
    static void addFile(Connection c, Path file, long position, long count) throws IOException {
        try {
            c.borrowSender().addFile(file, position, count);
            checkLimit(c, 0);
            c.hub().grew(c);
            c.hub().makeRoom(c, 0);
        } catch (AeLimitException e) {
            c.fail(e);
        } catch (OutOfMemoryError e) {
            c.fail(noRoomInHeap());
        }
    }

    /** Whether output could leave this instant, ahead of the flush, and would keep its order. */
    static boolean maySendNow(Connection c) {
        return c.state() == State.OPEN
                && c.unsentBytes() == 0
                && !c.isBlocked()
                && c.hub().flusher().maySendEarly();
    }

    /** Sends input straight from the read buffer, if there is no before-sleep proc to wait for. That saves a copy. */
    static void sendInputNow(Connection c, ByteBuffer bytes) {
        try {
            if (maySendNow(c) && c.transport().write(bytes) > 0) {
                c.peerMoved();
            }
        } catch (IOException e) {
            c.transportFailed(e);
        }
    }

    private static AeLimitException noRoomInHeap() {
        return new AeLimitException("the heap has no room for the output");
    }

    private static void checkLimit(Connection c, int more) throws AeLimitException {
        int limit = c.settings().maxOutput();
        Sender sender = c.sender();
        if (more > limit - (sender == null ? 0 : sender.held())) {
            throw new AeLimitException("unsent output passed its limit of " + limit + " bytes");
        }
    }
}
