package org.ae4j.net.datagram;

import java.nio.ByteBuffer;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.ae4j.AeEventLoop;
import org.ae4j.net.buffer.Tuning;
import org.ae4j.shared.Failures;
import org.ae4j.shared.SlowCalls;

/** One loop's UDP sockets, and what they share. */
final class LoopSockets {
    private final Set<BoundSocket> sockets = new LinkedHashSet<>();
    private final SlowCalls slowHandlers = SlowCalls.ofHandlers();
    private final Inbox inbox;
    private final SpareQueues queues;
    private boolean closed;

    LoopSockets(AeEventLoop loop) {
        // Only the native backends move several datagrams in a call.
        boolean batches = loop.io().usesOsDescriptors();
        inbox = batches ? Inbox.forMany() : Inbox.forOne();
        // A turn ends with the batch whose replies make a transfer, so they usually fit in two.
        queues = new SpareQueues(batches ? ByteBuffer.allocateDirect(2 * Tuning.TRANSFER) : ByteBuffer.allocate(0));
        loop.onBeforeSleepFailure(() -> forEach(BoundSocket::onFailedSync));
        loop.onClose(() -> {
            closed = true;
            forEach(BoundSocket::onLoopClosed);
        });
    }

    void add(BoundSocket socket) {
        if (closed) {
            throw new IllegalStateException("bind: the loop is closing");
        }
        sockets.add(socket);
    }

    void remove(BoundSocket socket) {
        sockets.remove(socket);
    }

    SlowCalls slowHandlers() {
        return slowHandlers;
    }

    SpareQueues queues() {
        return queues;
    }

    /** A nested pass must not overwrite the bytes that a handler further up is reading, so it gets another inbox. */
    Inbox freeInbox() {
        return inbox.isFree() ? inbox : Inbox.forOne();
    }

    /** An error from one socket's handler must not let another's datagrams leave, or keep it open. */
    private void forEach(Consumer<BoundSocket> step) {
        Failures.forEach(List.copyOf(sockets), step);
    }
}
