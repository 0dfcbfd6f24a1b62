package org.ae4j.net;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Consumer;
import org.ae4j.AeEventLoop;
import org.ae4j.AeIo;
import org.jspecify.annotations.Nullable;

/** One loop's connections, and what they share. It closes them when the loop closes. */
final class Hub {
    private static final Map<AeEventLoop, Hub> HUBS = new ConcurrentHashMap<>();
    private static final boolean HAS_JFR =
            ModuleLayer.boot().findModule("jdk.jfr").isPresent();

    final AeEventLoop loop;
    final AeIo io;
    final Workspace workspace = Workspace.take();
    final BufferPool pool;
    final Flusher flusher;
    /** By their time-out, in nanoseconds. */
    final Map<Long, IdleQueue> idleQueues = new HashMap<>();
    /** For each budget that this pass has found exceeded. */
    final Map<Budget, Holders> holders = new HashMap<>();

    private final @Nullable SlowHandlers slowHandlers = HAS_JFR ? new SlowHandlers() : null;
    private final List<Connection> connections = new ArrayList<>();
    /** How to close each listener and each connect that is under way. */
    private final Set<Runnable> closers = new LinkedHashSet<>();

    private int unreported;
    private @Nullable Runnable whenEmpty;

    private Hub(AeEventLoop loop) {
        this.loop = loop;
        this.io = loop.io();
        this.pool = new BufferPool(loop);
        this.flusher = new Flusher(loop, workspace);
    }

    /** Call it as the loop's owner. */
    static Hub of(AeEventLoop loop) {
        Hub hub = HUBS.get(loop);
        if (hub == null) {
            hub = new Hub(loop);
            loop.onClose(hub::close);
            HUBS.put(loop, hub);
        }
        hub.checkThread();
        return hub;
    }

    /** Any thread may call it. False if the loop is closing or closed, which ends all that is on it. */
    static boolean submit(AeEventLoop loop, Runnable task) {
        try {
            loop.execute(task);
            return true;
        } catch (RejectedExecutionException e) {
            return false;
        }
    }

    static int count() {
        return Math.max(1, HUBS.size());
    }

    /** Throws if another thread is running the loop. Deleting no timer is the loop's own check, and nothing more. */
    void checkThread() {
        loop.deleteTimeEvent(-1);
    }

    boolean isUsableHere() {
        try {
            checkThread();
            return true;
        } catch (IllegalStateException e) {
            return false;
        }
    }

    List<Connection> connections() {
        return connections;
    }

    /** The action may close any of them. Handlers' errors are thrown, as one, once all have had their call. */
    void forEach(Consumer<Connection> action) {
        Error first = null;
        for (Connection connection : List.copyOf(connections)) {
            try {
                action.accept(connection);
            } catch (Error e) {
                if (first == null) {
                    first = e;
                } else if (e != first) {
                    first.addSuppressed(e);
                }
            }
        }
        if (first != null) {
            throw first;
        }
    }

    void add(Connection connection) {
        connection.index = connections.size();
        connections.add(connection);
        unreported++;
    }

    void remove(Connection connection) {
        Connection last = connections.remove(connections.size() - 1);
        if (last != connection) {
            last.index = connection.index;
            connections.set(last.index, last);
        }
        if (connections.isEmpty()) {
            pool.clear();
        }
    }

    void reported() {
        if (--unreported == 0 && whenEmpty != null) {
            whenEmpty.run();
        }
    }

    /** Call it before work that may call a handler, and give the result to {@link #endTiming}. */
    @Nullable
    Object beginTiming() {
        return slowHandlers == null ? null : slowHandlers.begin();
    }

    void endTiming(@Nullable Object timing, Connection connection) {
        if (timing != null && slowHandlers != null) {
            slowHandlers.end(timing, connection);
        }
    }

    void addCloser(Runnable closer) {
        closers.add(closer);
    }

    void removeCloser(Runnable closer) {
        closers.remove(closer);
    }

    /** Stops listening and connecting, asks every connection to finish, and says when all have. */
    void shutdown(Runnable done) {
        runClosers();
        whenEmpty = done;
        if (unreported == 0) {
            done.run();
        }
        forEach(Connection::askToFinish);
    }

    boolean isShuttingDown() {
        return whenEmpty != null;
    }

    private void runClosers() {
        List.copyOf(closers).forEach(Runnable::run);
    }

    /** The loop has run its last flush, if the before-sleep proc allowed one, so nothing more is written. */
    private void close() {
        if (closers.isEmpty() && connections.isEmpty() && flusher.isIdle()) {
            HUBS.remove(loop);
            workspace.release();
            return;
        }
        // Again afterwards, for whatever an error cuts short or a handler opens.
        loop.onClose(this::close);
        runClosers();
        forEach(connection -> connection.closeNow("when the loop closed"));
        flusher.settleOnly();
    }
}
