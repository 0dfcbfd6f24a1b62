package org.ae4j.net.endpoint;

import java.net.SocketAddress;
import java.net.SocketException;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Predicate;
import org.ae4j.AeEventLoop;
import org.ae4j.net.AeHandler;
import org.ae4j.net.buffer.Tuning;
import org.ae4j.net.stream.Connection;
import org.ae4j.net.stream.Connections;
import org.ae4j.net.stream.Owner;
import org.ae4j.shared.Failures;
import org.jspecify.annotations.Nullable;

/**
 * Everything that ae-net has on one loop: listeners, connects and connections. It is an attachment of the loop, and
 * closes with it.
 */
final class Site {
    /** The incoming or the outgoing half of a site. A group shuts the first down before the second. */
    final class Side implements Predicate<Connection> {
        private final boolean outgoing;
        /** How to close each listener, or each connect that is under way. */
        private final Set<Runnable> closers = new LinkedHashSet<>();

        private volatile boolean shut;

        private Side(boolean outgoing) {
            this.outgoing = outgoing;
        }

        @Override
        public boolean test(Connection connection) {
            return connection.isAccepted() != outgoing;
        }

        Set<Runnable> closers() {
            return closers;
        }

        boolean isShut() {
            return shut;
        }

        /** From now on nothing new may start. Any thread may call it. */
        void shut() {
            shut = true;
        }

        /** Stops listening or connecting, and asks every connection to finish. */
        void finish() {
            stop();
            Failures.forEach(connections.those(this), Connection::askToFinish);
        }

        private void stop() {
            shut();
            List.copyOf(closers).forEach(Runnable::run);
        }
    }

    private final AeEventLoop loop;
    private final Connections<Connection> connections;
    private final Side incoming = new Side(false);
    private final Side outgoing = new Side(true);
    /** How long closing the loop waits for acknowledgements, or else each delayed one would give its handler a cause. */
    private long lastWaitNanos = Tuning.STALL;

    private Site(AeEventLoop loop) {
        this.loop = loop;
        connections = new Connections<>(loop);
        loop.onClose(this::close);
    }

    /** The loop's site, which the first call creates. The caller must be a thread that may use the loop. */
    static Site of(AeEventLoop loop) {
        return loop.attachment(Site.class, Site::new);
    }

    /**
     * Queues a task, from any thread. Returns false if the loop is closing or closed, in which case all its connections
     * end anyway.
     */
    static boolean submit(AeEventLoop loop, Runnable task) {
        try {
            loop.execute(task);
            return true;
        } catch (RejectedExecutionException e) {
            return false;
        }
    }

    /** Whether the calling thread may use the loop, which it may not while another thread runs or closes it. */
    static boolean isUsableHere(AeEventLoop loop) {
        try {
            loop.checkThread();
            return true;
        } catch (IllegalStateException e) {
            return false;
        }
    }

    static SocketException shutDown(String operation) {
        return new SocketException(operation + ": the loop has been shut down");
    }

    AeEventLoop loop() {
        return loop;
    }

    Connections<Connection> connections() {
        return connections;
    }

    Side incoming() {
        return incoming;
    }

    Side outgoing() {
        return outgoing;
    }

    /** Creates a connection on this descriptor, for the caller to open. An address is null if it is not known. */
    Connection adopt(
            int fd,
            @Nullable SocketAddress local,
            @Nullable SocketAddress remote,
            Options options,
            AeHandler handler,
            Owner owner) {
        return new Connection(
                connections, options.stream(), connections.sockets().adopt(fd, local, remote), handler, owner);
    }

    /** Closes the loop, with no wait for acknowledgements. Its last flush sends what {@code onShutdown} writes. */
    void endGracePeriod() {
        lastWaitNanos = 0;
        loop.close();
        outgoing.finish();
    }

    private void close() {
        // An Error from a handler may cut this call short, so it is queued again until nothing is left.
        if (!incoming.closers.isEmpty() || !outgoing.closers.isEmpty() || !connections.isEmpty()) {
            loop.onClose(this::close);
        }
        incoming.stop();
        outgoing.stop();
        long patience = lastWaitNanos;
        lastWaitNanos = 0;
        new Shutdown(loop, connections, any -> true).closeWithLoop(patience);
    }
}
