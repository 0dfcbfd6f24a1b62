package org.ae4j.net;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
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

/** What the connections of one loop share: the read buffer, spare buffers, and the flush before each sleep. */
final class Hub {
    static final int READ_SIZE = 64 << 10;

    /** With this much output gathered, reads wait for the flush. It bounds a pass's memory, and keeps it in cache. */
    private static final int MOST_GATHERED = 512 << 10;

    private static final Map<AeEventLoop, Hub> HUBS = new ConcurrentHashMap<>();
    /** By thread rather than by loop, so that loops come and go without native memory piling up. */
    private static final ThreadLocal<ReadBuffer> READ_BUFFERS = ThreadLocal.withInitial(ReadBuffer::new);

    private static final class ReadBuffer {
        final ByteBuffer bytes = ByteBuffer.allocateDirect(READ_SIZE);
        int borrowers;
    }

    final AeEventLoop loop;
    final AeIo io;
    final BufferPool pool;
    /** By their time-out, in nanoseconds. */
    final Map<Long, IdleQueue> idleQueues = new HashMap<>();

    private final List<Connection> connections = new ArrayList<>();
    /** How to close each listener and each connect that is under way. */
    private final Set<Runnable> closers = new LinkedHashSet<>();

    private final ArrayDeque<Connection> toFlush = new ArrayDeque<>();
    private final ArrayDeque<Connection> toSettle = new ArrayDeque<>();
    private final ArrayDeque<Connection> toRead = new ArrayDeque<>();
    private final Runnable flush = this::flush;
    private boolean flushQueued;
    private int flushes;
    private long gathered;

    private int unreported;
    private @Nullable Runnable whenEmpty;

    private Hub(AeEventLoop loop) {
        this.loop = loop;
        this.io = loop.io();
        this.pool = new BufferPool(loop);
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

    /** A nested pass must not overwrite the bytes that a handler further up is reading, so it gets others. */
    ByteBuffer borrowReadBuffer() {
        ReadBuffer shared = READ_BUFFERS.get();
        return shared.borrowers++ == 0 ? shared.bytes.clear() : ByteBuffer.allocate(READ_SIZE);
    }

    void returnReadBuffer() {
        READ_BUFFERS.get().borrowers--;
    }

    List<Connection> connections() {
        return connections;
    }

    /** The action may close any of them. An error from one handler is thrown once the others have had their call. */
    void forEach(Consumer<Connection> action) {
        Error first = null;
        for (Connection connection : List.copyOf(connections)) {
            try {
                action.accept(connection);
            } catch (Error e) {
                first = first == null ? e : first;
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

    void addCloser(Runnable closer) {
        closers.add(closer);
    }

    void removeCloser(Runnable closer) {
        closers.remove(closer);
    }

    void schedule(Connection connection) {
        if (!connection.scheduled) {
            connection.scheduled = true;
            toFlush.add(connection);
            queueFlush();
        }
    }

    void gathered(int count) {
        gathered += count;
    }

    /**
     * Reads now, or in turn after a flush. Returns false if the connection has been passed over with no flush since,
     * as when the before-sleep proc keeps failing: it must then stop watching until its turn.
     */
    boolean readOrQueue(Connection connection) {
        if (!connection.awaitsTurn && gathered < MOST_GATHERED) {
            connection.read();
            return true;
        }
        boolean stuck = connection.awaitsTurn && connection.lastPassedOver == flushes;
        connection.lastPassedOver = flushes;
        if (!connection.awaitsTurn) {
            connection.awaitsTurn = true;
            toRead.add(connection);
            queueFlush();
        }
        return !stuck;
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

    private void queueFlush() {
        if (!flushQueued) {
            flushQueued = true;
            loop.beforeNextSleep(flush);
        }
    }

    /** Every write goes before any handler runs, so what a handler writes here waits for the next before-sleep proc. */
    private void flush() {
        flushQueued = false;
        flushes++;
        gathered = 0;
        try {
            for (int i = toFlush.size(); i > 0; i--) {
                Connection connection = toFlush.removeFirst();
                connection.scheduled = false;
                toSettle.add(connection);
                connection.flush();
            }
            while (!toSettle.isEmpty()) {
                toSettle.removeFirst().settle();
            }
            while (!toRead.isEmpty() && gathered < MOST_GATHERED) {
                Connection connection = toRead.removeFirst();
                connection.awaitsTurn = false;
                connection.read();
            }
        } finally {
            if (!toFlush.isEmpty() || !toSettle.isEmpty() || !toRead.isEmpty()) {
                queueFlush();
            }
        }
    }

    private void runClosers() {
        List.copyOf(closers).forEach(Runnable::run);
    }

    /** The loop has run its last flush, if the before-sleep proc allowed one, so nothing more is written. */
    private void close() {
        if (closers.isEmpty() && connections.isEmpty() && toFlush.isEmpty() && toSettle.isEmpty()) {
            HUBS.remove(loop);
            return;
        }
        // Again afterwards, for whatever an error cuts short or a handler opens.
        loop.onClose(this::close);
        runClosers();
        forEach(connection -> connection.closeNow("when the loop closed"));
        toSettle.addAll(toFlush);
        toFlush.clear();
        toSettle.forEach(connection -> connection.scheduled = false);
        while (!toSettle.isEmpty()) {
            toSettle.removeFirst().settle();
        }
    }
}
