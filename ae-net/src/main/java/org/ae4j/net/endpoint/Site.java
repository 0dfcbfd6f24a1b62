package org.ae4j.net.endpoint;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.ae4j.Ae.READABLE;

import java.io.IOException;
import java.net.SocketAddress;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.RejectedExecutionException;
import org.ae4j.AeEventLoop;
import org.ae4j.net.AeHandler;
import org.ae4j.net.stream.Connection;
import org.ae4j.net.stream.Endings;
import org.ae4j.net.stream.Hub;
import org.ae4j.net.stream.Owner;
import org.ae4j.net.transport.Sockets;
import org.ae4j.shared.Failures;
import org.jspecify.annotations.Nullable;

/**
 * Everything that ae-net has on one loop: listeners, connects and connections. It is an attachment of the loop, and
 * closes with it.
 */
final class Site {
    /** How long closing a loop or a server waits for acknowledgements. Linux delays one by 40 ms. */
    static final long LAST_WAIT_NANOS = MILLISECONDS.toNanos(100);

    private static final int NAP_MILLIS = 2;

    private final AeEventLoop loop;
    private final Hub hub;
    private final Sockets sockets;
    /** How to close each listener and each connect that is under way. */
    private final Set<Runnable> closers = new LinkedHashSet<>();

    private volatile boolean shuttingDown;
    private long lastWaitNanos = LAST_WAIT_NANOS;

    private Site(AeEventLoop loop) {
        this.loop = loop;
        hub = new Hub(loop);
        sockets = hub.newSockets();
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

    Hub hub() {
        return hub;
    }

    Sockets sockets() {
        return sockets;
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
                hub, options.stream(), sockets.adopt(fd, local, remote, options.sendBufferSize()), handler, owner);
    }

    void addCloser(Runnable closer) {
        closers.add(closer);
    }

    void removeCloser(Runnable closer) {
        closers.remove(closer);
    }

    /** From now on nothing new may listen or connect. Any thread may call it. */
    void refuseNewWork() {
        shuttingDown = true;
    }

    boolean isShuttingDown() {
        return shuttingDown;
    }

    /** Stops listening and connecting, and asks every connection to finish. */
    void beginShutdown() {
        runClosers();
        Failures.forEach(hub.connections(), Endings::askToFinish);
    }

    /** Closes the loop, with no wait for acknowledgements. */
    void endGracePeriod() {
        lastWaitNanos = 0;
        loop.close();
    }

    private void runClosers() {
        List.copyOf(closers).forEach(Runnable::run);
    }

    /** Closes everything, as the loop closes. The last flush is over by now, so nothing more is sent. */
    private void close() {
        shuttingDown = true;
        if (closers.isEmpty() && hub.close()) {
            return;
        }
        // An Error from a handler may cut this call short, so it is queued again until nothing is left.
        loop.onClose(this::close);
        runClosers();
        awaitAcknowledgements();
        hub.closeNow(hub.connections(), "when the loop closed");
    }

    /**
     * Waits briefly, or else every peer that delays acknowledging its last reply would make its handler get a cause.
     */
    private void awaitAcknowledgements() {
        long start = loop.nanoTime();
        long patience = lastWaitNanos;
        lastWaitNanos = 0;
        List<Connection> waiting = new ArrayList<>(hub.connections());
        while (loop.nanoTime() - start < patience) {
            waiting.removeIf(connection -> !Endings.awaitsAcknowledgement(connection));
            if (waiting.isEmpty() || !nap()) {
                return;
            }
        }
    }

    /** Waits on the loop's own clock, which may be a simulated one. Returns false if it cannot. */
    private boolean nap() {
        try {
            int[] silent = loop.io().pipe();
            try {
                loop.io().await(silent[0], READABLE, NAP_MILLIS);
                return true;
            } finally {
                loop.io().close(silent[0]);
                loop.io().close(silent[1]);
            }
        } catch (IOException e) {
            return false;
        }
    }
}
