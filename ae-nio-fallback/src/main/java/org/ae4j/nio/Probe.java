package org.ae4j.nio;

import java.io.IOException;
import java.nio.channels.CancelledKeyException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ClosedSelectorException;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArraySet;

/**
 * Asks what one channel is ready for, apart from the loop's poll. Any thread may call it.
 *
 * <p>Its selector is opened with the loop. So a process that has run out of descriptors can still close its connections in
 * good order, and a question does not pay for a new selector, which on Windows takes a connected pair of sockets.
 */
final class Probe {
    private final Selector own = Selector.open();
    private final Set<Selector> inUse = new CopyOnWriteArraySet<>();

    Probe() throws IOException {}

    /** Returns those of the operations that are ready now. */
    int readyOps(SelectableChannel channel, int ops) throws IOException {
        return awaitOps(channel, ops, 0);
    }

    /** Waits at most this long for one of the operations, and returns those that are ready. It may end early. */
    int awaitOps(SelectableChannel channel, int ops, long nanos) throws IOException {
        if (own.isOpen() && inUse.add(own)) {
            return select(own, channel, ops, nanos);
        }
        try (Selector extra = Selector.open()) {
            inUse.add(extra);
            return select(extra, channel, ops, nanos);
        }
    }

    /** Ends the waits that are under way. */
    void endWaits() {
        inUse.forEach(Selector::wakeup);
    }

    void close() throws IOException {
        own.close();
    }

    /** Takes a selector that is marked as in use, and leaves it free. */
    private int select(Selector selector, SelectableChannel channel, int ops, long nanos) throws IOException {
        try {
            SelectionKey key = channel.register(selector, ops);
            try {
                return NioPoller.select(selector, ready -> {}, nanos) == 0 ? 0 : key.readyOps();
            } finally {
                // Until a select has dropped the key, closing the channel would not free its descriptor.
                key.cancel();
                selector.selectNow();
            }
        } catch (CancelledKeyException e) {
            throw new ClosedChannelException();
        } catch (ClosedSelectorException e) {
            // Another thread has closed the loop, which says nothing about the channel.
            return 0;
        } finally {
            inUse.remove(selector);
        }
    }
}
