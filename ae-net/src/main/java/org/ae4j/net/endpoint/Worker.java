package org.ae4j.net.endpoint;

import static java.util.Objects.requireNonNull;

import java.net.SocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.ae4j.AeEventLoop;
import org.ae4j.net.stream.Connection;
import org.ae4j.net.stream.Endings;
import org.ae4j.net.stream.Log;
import org.ae4j.net.stream.Owner;
import org.ae4j.shared.Failures;
import org.jspecify.annotations.Nullable;

/**
 * One server's clients on one loop. The accepting loop calls the methods that say so, and the rest run on the worker's
 * own loop.
 */
final class Worker implements Owner {
    /** How many closing sockets one call of {@link #makeRoom} examines. */
    private static final int MOST_LOOKS = 64;

    private static final int LOOP_CLOSED = Integer.MAX_VALUE / 2;

    private final AeEventLoop loop;
    private final Server.Config config;
    private final Runnable clientLeft;
    private final Runnable socketClosed;
    private final AtomicInteger load = new AtomicInteger();
    private final AtomicBoolean askedForRoom = new AtomicBoolean();
    /** The connections that are closing, with the one that was examined longest ago first. */
    private final Set<Connection> closing = new LinkedHashSet<>();

    private final List<Long> timers = new ArrayList<>();
    private volatile boolean hasClosing;
    private @Nullable Site site;
    private int connections;

    Worker(AeEventLoop loop, Server.Config config, Runnable clientLeft, Runnable socketClosed) {
        this.loop = loop;
        this.config = config;
        this.clientLeft = clientLeft;
        this.socketClosed = socketClosed;
    }

    AeEventLoop loop() {
        return loop;
    }

    /** For the accepting loop: how many clients this worker has. */
    int load() {
        return load.get();
    }

    /** For the accepting loop: whether a connection is closing, and so may soon free a place. */
    boolean hasClosing() {
        return hasClosing;
    }

    /**
     * For the accepting loop: counts a new client, and runs {@code open} on this worker's loop. Returns false if that
     * loop has closed.
     */
    boolean take(Runnable open) {
        load.incrementAndGet();
        if (!runOnLoop(open)) {
            load.set(LOOP_CLOSED);
            return false;
        }
        return true;
    }

    /**
     * For the accepting loop: closes sockets whose output has been delivered, at once or by a task on this worker's
     * loop.
     */
    void makeRoom() {
        if (hasClosing && !askedForRoom.getAndSet(true)) {
            runOnLoop(this::closeDelivered);
        }
    }

    void open(int fd, @Nullable SocketAddress local, @Nullable SocketAddress remote) {
        Site home;
        Connection connection = null;
        try {
            home = Site.of(loop);
            connection = home.adopt(
                    fd,
                    local,
                    remote,
                    config.options(),
                    requireNonNull(config.handlers().get(), "handler"),
                    this);
        } catch (Exception e) {
            Log.warn("cannot make a handler for a new client", e);
            return;
        } finally {
            if (connection == null) {
                loop.io().close(fd);
                socketClosed.run();
                onReported();
            }
        }
        site = home;
        connections++;
        connection.open(config.options().tls());
        // The group's shutdown began while this client was being handed over, so the shutdown missed it.
        if (home.isShuttingDown()) {
            Endings.askToFinish(connection);
        }
    }

    void shutdown(Deadline deadline) {
        after(deadline.timeLeft(), () -> cutOff(Duration.ZERO));
        Failures.forEach(connections(), Endings::askToFinish);
    }

    void close() {
        cutOff(Duration.ofNanos(Site.LAST_WAIT_NANOS));
    }

    @Override
    public void onClosing(Connection connection) {
        closing.add(connection);
        hasClosing = true;
    }

    @Override
    public void onReported() {
        load.decrementAndGet();
        clientLeft.run();
    }

    @Override
    public void onGone(Connection connection) {
        socketClosed.run();
        closing.remove(connection);
        hasClosing = !closing.isEmpty();
        if (--connections == 0) {
            timers.forEach(loop::deleteTimeEvent);
            timers.clear();
        }
    }

    private boolean runOnLoop(Runnable task) {
        if (!loop.inEventLoop()) {
            return Site.submit(loop, task);
        }
        task.run();
        return true;
    }

    private void closeDelivered() {
        askedForRoom.set(false);
        List<Connection> oldest = closing.stream().limit(MOST_LOOKS).toList();
        // Closing on a peer that is still sending resets it. So only one such is closed, and only if no peer is quiet.
        List<Connection> quiet = oldest.stream().filter(Endings::isDelivered).toList();
        quiet.forEach(Endings::makeWay);
        for (int i = 0; quiet.isEmpty() && i < oldest.size() && !Endings.makeWay(oldest.get(i)); i++) {
            closing.remove(oldest.get(i));
            closing.add(oldest.get(i));
        }
    }

    /**
     * Gives each connection one last write, and closes it after the delay. Even with no delay, a flush comes in
     * between.
     */
    private void cutOff(Duration delay) {
        after(delay, () -> requireNonNull(site).hub().closeNow(connections(), Endings.TIME_IS_UP));
        Failures.forEach(connections(), Endings::closeAfterLastWrite);
    }

    /** Sets a timer, which is deleted when the last connection has gone. */
    private void after(Duration delay, Runnable action) {
        if (connections > 0) {
            timers.add(loop.after(delay, action));
        }
    }

    private List<Connection> connections() {
        return site == null
                ? List.of()
                : site.hub().connections().stream()
                        .filter(connection -> connection.owner() == this)
                        .toList();
    }
}
