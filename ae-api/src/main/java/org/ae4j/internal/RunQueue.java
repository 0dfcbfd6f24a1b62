package org.ae4j.internal;

import static java.util.Objects.requireNonNull;
import static org.ae4j.internal.Callbacks.NO_KEY;

import java.util.ArrayList;
import org.ae4j.AeCallbackException.Kind;
import org.ae4j.shared.Failures;
import org.jspecify.annotations.Nullable;

/**
 * Runnables that any thread adds and the loop's owner runs in order. Submitters fill one list while the owner works
 * through another, and then the lists swap. So the owner locks once a batch, and nothing is allocated except to grow.
 *
 * <p>The lists are not deques, because an {@code ArrayDeque} that fails to grow loses all that it holds. JCTools'
 * {@code MpscUnboundedArrayQueue} was slower here, allocates as it goes, and cannot be closed in one step with the last
 * {@code offer}.
 */
final class RunQueue {
    /** A list that has held more runnables than this gives its memory back. */
    private static final int LARGEST_KEPT_BATCH = 1 << 17;

    private final Callbacks callbacks;
    private final Kind kind;
    private final SpinLock lock = new SpinLock();

    // The lock guards writes to these four.
    private ArrayList<@Nullable Runnable> incoming = new ArrayList<>(16);
    private volatile boolean hasIncoming;
    private long takenFromIncoming;
    private boolean closed;

    private ArrayList<@Nullable Runnable> batch = new ArrayList<>(16);
    private final Counter started = new Counter();

    RunQueue(Callbacks callbacks, Kind kind) {
        this.callbacks = callbacks;
        this.kind = kind;
    }

    /** Adds the runnable, or returns false if the queue is closed. */
    boolean offer(Runnable runnable) {
        lock.lock();
        try {
            if (closed) {
                return false;
            }
            incoming.add(runnable);
            // A volatile write needs a fence, so only the first runnable of a batch makes one.
            if (!hasIncoming) {
                hasIncoming = true;
            }
            return true;
        } finally {
            lock.unlock();
        }
    }

    /** Refuses further runnables. Those that were accepted stay in the queue. */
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
            return accepted() - started.get();
        } finally {
            lock.unlock();
        }
    }

    boolean isEmpty() {
        return !hasIncoming && batch.isEmpty();
    }

    /**
     * Runs what has been accepted so far, and returns how many ran. What arrives meanwhile waits for the next call, and
     * so does what is left if a runnable throws or the turn ends.
     *
     * @param turn null for no limit on the time
     */
    int run(@Nullable Turn turn) {
        if (isEmpty()) {
            return 0;
        }
        long end = refillBatch();
        int count = 0;
        for (; started.get() < end && (turn == null || turn.test(count)); count++) {
            runNext();
        }
        return count;
    }

    /** Runs all that has been accepted so far, whatever is thrown. */
    void drain(Failures failures) {
        long end = refillBatch();
        while (started.get() < end) {
            try {
                runNext();
            } catch (Throwable e) {
                failures.add(e);
            }
        }
    }

    /** Swaps the lists if the batch is used up, and returns how many runnables have ever been accepted. */
    private long refillBatch() {
        lock.lock();
        try {
            if (batch.isEmpty()) {
                ArrayList<@Nullable Runnable> empty = batch;
                batch = incoming;
                incoming = empty;
                hasIncoming = false;
                takenFromIncoming += batch.size();
            }
            return accepted();
        } finally {
            lock.unlock();
        }
    }

    private long accepted() {
        return takenFromIncoming + incoming.size();
    }

    private Runnable takeNext() {
        if (batch.isEmpty()) {
            refillBatch();
        }
        int index = batch.size() - (int) (takenFromIncoming - started.get());
        Runnable next = requireNonNull(batch.set(index, null));
        started.add(1);
        if (index == batch.size() - 1) {
            batch.clear();
            if (index >= LARGEST_KEPT_BATCH) {
                batch.trimToSize();
            }
        }
        return next;
    }

    private void runNext() {
        Runnable next = takeNext();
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
