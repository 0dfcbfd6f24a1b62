package org.ae4j.internal;

import static org.ae4j.internal.Callbacks.NO_KEY;

import java.util.ArrayDeque;
import org.ae4j.AeCallbackException.Kind;

/**
 * Runnables that any thread adds and the loop's owner runs in batches, so that one which resubmits itself waits for
 * the next batch. Two deques swap places: the owner locks once a batch, and nothing is allocated except to grow.
 */
final class RunQueue {
    /** A deque that held a larger batch is let go, so that a burst does not hold its memory for ever. */
    private static final int MOST_KEPT = 1 << 20;

    private final Callbacks callbacks;
    private final Kind kind;
    private final Meter.Counter started = new Meter.Counter();
    private final SpinLock lock = new SpinLock();

    private ArrayDeque<Runnable> incoming = new ArrayDeque<>();
    private ArrayDeque<Runnable> batch = new ArrayDeque<>();
    private volatile boolean hasIncoming;
    private boolean closed;
    private long accepted;

    RunQueue(Callbacks callbacks, Kind kind) {
        this.callbacks = callbacks;
        this.kind = kind;
    }

    /** False once the queue is closed. */
    boolean offer(Runnable runnable) {
        lock.lock();
        try {
            if (closed) {
                return false;
            }
            incoming.add(runnable);
            accepted++;
            if (!hasIncoming) {
                hasIncoming = true;
            }
            return true;
        } finally {
            lock.unlock();
        }
    }

    void close() {
        lock.lock();
        closed = true;
        lock.unlock();
    }

    long started() {
        return started.get();
    }

    long waiting() {
        lock.lock();
        try {
            return accepted - started.get();
        } finally {
            lock.unlock();
        }
    }

    boolean isEmpty() {
        return !hasIncoming && batch.isEmpty();
    }

    /** Runs all that has come so far, and returns how many. If one throws, the rest go first next time. */
    int runBatch() {
        if (isEmpty()) {
            return 0;
        }
        int size = takeBatch();
        int count = 0;
        for (; !batch.isEmpty(); count++) {
            runNext();
        }
        if (size > MOST_KEPT) {
            batch = new ArrayDeque<>();
        }
        return count;
    }

    /** Runs all that has come so far, whatever is thrown. */
    void drain(Failures failures) {
        takeBatch();
        while (!batch.isEmpty()) {
            failures.attempt(this::runNext);
        }
    }

    private int takeBatch() {
        lock.lock();
        try {
            while (!batch.isEmpty()) {
                incoming.addFirst(batch.removeLast());
            }
            ArrayDeque<Runnable> empty = batch;
            batch = incoming;
            incoming = empty;
            hasIncoming = false;
            return batch.size();
        } finally {
            lock.unlock();
        }
    }

    private void runNext() {
        Runnable next = batch.removeFirst();
        started.add(1);
        Object timing = callbacks.begin();
        try {
            next.run();
        } catch (Exception e) {
            callbacks.report(kind, NO_KEY, null, e);
        } finally {
            callbacks.end(timing, kind, NO_KEY, next);
        }
    }
}
