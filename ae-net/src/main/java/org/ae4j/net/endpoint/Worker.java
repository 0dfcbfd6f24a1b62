package org.ae4j.net.endpoint;

import static java.util.Objects.requireNonNull;

import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketException;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.IntSupplier;
import org.ae4j.AeEventLoop;
import org.ae4j.net.AeConnection;
import org.ae4j.net.AeHandler;
import org.ae4j.net.buffer.Tuning;
import org.ae4j.net.stream.Connection;
import org.ae4j.net.stream.Log;
import org.ae4j.net.stream.Owner;
import org.ae4j.shared.Failures;
import org.jspecify.annotations.Nullable;

/**
 * One server's clients on one loop. The accepting loop calls the methods that say so, and the rest run on the worker's
 * own loop.
 */
final class Worker implements Owner {
    private static final int LOOP_CLOSED = Integer.MAX_VALUE / 2;

    private final AeEventLoop loop;
    private final Server.Config config;
    private final IntSupplier maxClients;
    private final Runnable clientLeft;
    private final AtomicInteger load = new AtomicInteger();
    private final AtomicLong held = new AtomicLong();
    /** The sockets that are still open after their handlers' last call, with the oldest first. */
    private final Set<Connection> lingering = new LinkedHashSet<>();

    private @Nullable Shutdown shutdown;
    private boolean shuttingDown;
    private int connections;

    Worker(AeEventLoop loop, Server.Config config, IntSupplier maxClients, Runnable clientLeft) {
        this.maxClients = maxClients;
        this.loop = loop;
        this.config = config;
        this.clientLeft = clientLeft;
    }

    AeEventLoop loop() {
        return loop;
    }

    /** For the accepting loop: how many clients this worker has. */
    int load() {
        return load.get();
    }

    /** For the accepting loop: counts a new client, and opens it on this worker's loop. Returns false if that has closed. */
    boolean take(int fd, @Nullable SocketAddress local, @Nullable SocketAddress remote) {
        load.incrementAndGet();
        if (loop.inEventLoop()) {
            open(fd, local, remote);
        } else if (!Site.submit(loop, () -> open(fd, local, remote))) {
            load.set(LOOP_CLOSED);
            return false;
        }
        return true;
    }

    /** For any thread: how many bytes this worker's connections hold. */
    long held() {
        return held.get();
    }

    /** For any thread: runs the action on each connection, on this worker's loop. */
    void forEach(Consumer<AeConnection> action) {
        if (!loop.inEventLoop()) {
            Site.submit(loop, () -> forEach(action));
        } else if (connections > 0) {
            Failures.forEach(Site.of(loop).connections().those(c -> c.owner() == this && c.isKnownToHandler()), action);
        }
    }

    void shutdown(Deadline deadline) {
        shuttingDown = true;
        if (shutdown != null) {
            shutdown.begin(deadline);
        }
    }

    void close() {
        if (shutdown != null) {
            shutdown.cutOff(Tuning.STALL);
        }
    }

    /** A shutdown misses a client that is in its handshake, or on its way to this loop. */
    @Override
    public void onOpened(AeConnection connection, @Nullable Throwable failure) {
        if (shuttingDown || Site.of(loop).incoming().isShut()) {
            ((Connection) connection).advance(false);
            ((Connection) connection).askToFinish();
        }
    }

    @Override
    public void onHeld(long change) {
        held.addAndGet(change);
    }

    @Override
    public void onReported(AeConnection connection) {
        if (connection instanceof Connection open && !open.isClosed()) {
            lingering.add(open);
            while (lingering.size()
                    > Math.max(1, maxClients.getAsInt() / config.loops().size())) {
                lingering.iterator().next().closeNow("when its place was needed", SocketException::new);
            }
        }
        left();
    }

    @Override
    @SuppressWarnings("CollectionUndefinedEquality") // A connection equals only itself.
    public void onGone(AeConnection connection) {
        lingering.remove(connection);
        if (--connections == 0) {
            requireNonNull(shutdown).cancel();
        }
    }

    private void open(int fd, @Nullable SocketAddress local, @Nullable SocketAddress remote) {
        Connection connection = null;
        try {
            Site site = Site.of(loop);
            if (shutdown == null) {
                shutdown = new Shutdown(loop, site.connections(), each -> each.owner() == this);
            }
            AeHandler handler = requireNonNull(config.handlers().get(), "handler");
            connection = site.adopt(fd, local, remote, config.options(), handler, this);
        } catch (Exception e) {
            Log.warn(
                    "cannot make a handler for a new client"
                            + (remote instanceof InetSocketAddress ? " from " + remote : ""),
                    e);
            return;
        } finally {
            if (connection == null) {
                loop.io().close(fd);
                left();
            }
        }
        connections++;
        connection.open(config.options().tls());
    }

    private void left() {
        load.decrementAndGet();
        clientLeft.run();
    }
}
