package org.ae4j.net.datagram;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.ae4j.AeEventLoop;
import org.ae4j.shared.Failures;
import org.ae4j.shared.SlowCalls;
import org.jspecify.annotations.Nullable;

/** One loop's UDP sockets, and what they share. */
final class LoopSockets {
    private final Set<BoundSocket> sockets = new LinkedHashSet<>();
    private final SlowCalls slowHandlers = SlowCalls.ofHandlers();
    private @Nullable Inbox inbox;

    LoopSockets(AeEventLoop loop) {
        // Only the native backends take several datagrams in a call.
        inbox = loop.io().usesOsDescriptors() ? Inbox.forMany() : Inbox.forOne();
        loop.onBeforeSleepFailure(() -> forEach(BoundSocket::onFailedSync));
        loop.onClose(() -> forEach(BoundSocket::onLoopClosed));
    }

    void add(BoundSocket socket) {
        sockets.add(socket);
    }

    void remove(BoundSocket socket) {
        sockets.remove(socket);
    }

    SlowCalls slowHandlers() {
        return slowHandlers;
    }

    /** A nested pass must not overwrite the bytes that a handler further up is reading, so it gets another inbox. */
    Inbox borrowInbox() {
        Inbox lent = inbox != null ? inbox : Inbox.forOne();
        inbox = null;
        return lent;
    }

    void giveBack(Inbox lent) {
        inbox = lent;
    }

    /** An error from one socket's handler must not let another's datagrams leave, or keep it open. */
    private void forEach(Consumer<BoundSocket> step) {
        Failures.forEach(List.copyOf(sockets), step);
    }
}
