package org.ae4j.net.blocking;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.util.Objects;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Stream;
import javax.net.ssl.SSLException;
import org.ae4j.AeEventLoop;
import org.ae4j.net.buffer.Tuning;
import org.jspecify.annotations.Nullable;

/**
 * Where one stream's callers meet the loop: the lock, the waits, and the reasons to wait no more. A monitor would pin a
 * virtual thread's carrier on JDK 21. Unless a method says otherwise, its caller holds the lock.
 */
final class Handover {
    private final ReentrantLock lock = new ReentrantLock();
    private final Condition changed = lock.newCondition();
    private final AeEventLoop loop;
    private volatile @Nullable Throwable failure;
    private boolean retired;

    Handover(AeEventLoop loop) {
        this.loop = loop;
    }

    @SuppressWarnings("LockNotBeforeTry") // The caller has the try.
    void lock() {
        lock.lock();
    }

    void unlock() {
        lock.unlock();
    }

    void signal() {
        changed.signalAll();
    }

    /** Waits for a signal, and may return without one. */
    @SuppressWarnings("WaitNotInLoop") // The caller has the loop.
    void await() throws InterruptedIOException {
        checkMayWait();
        try {
            changed.await();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw interrupted();
        }
    }

    /** Queues a task on the loop. The lock is free meanwhile, or the loop would wake up only to wait for it. */
    @SuppressWarnings("LockNotBeforeTry")
    void post(Runnable task) {
        lock.unlock();
        try {
            loop.execute(task);
        } catch (RejectedExecutionException e) {
            fail(new SocketException("the connection's loop has been closed"));
        } finally {
            lock.lock();
        }
    }

    /** The first failure stands. It takes the lock itself. */
    void fail(Throwable why) {
        lock.lock();
        try {
            failure = Objects.requireNonNullElse(failure, why);
            signal();
        } finally {
            lock.unlock();
        }
    }

    /** The body is over. */
    void retire() {
        retired = true;
        signal();
    }

    boolean isRetired() {
        return retired;
    }

    /** Whether the exception comes of this stream's failure. It needs no lock, and a chain of causes may be a ring. */
    boolean hasCaused(Throwable thrown) {
        return Stream.iterate(thrown, Objects::nonNull, Throwable::getCause)
                .limit(Tuning.MOST_TRIES)
                .anyMatch(cause -> cause.equals(failure));
    }

    void checkMayWait() throws InterruptedIOException {
        if (loop.inEventLoop()) {
            throw new IllegalStateException("a stream cannot wait on its own loop's thread");
        }
        if (Thread.currentThread().isInterrupted()) {
            throw interrupted();
        }
    }

    void checkNotRetired() throws IOException {
        if (retired) {
            throw new IOException("the stream was used after its body had returned");
        }
    }

    /** Each call gets an exception of its own, with its own stack, of the kind that a socket's stream would throw. */
    void checkNotFailed() throws IOException {
        Throwable why = failure;
        if (why == null) {
            return;
        }
        String message = Objects.requireNonNullElseGet(why.getMessage(), why::toString);
        IOException thrown = why instanceof SocketTimeoutException
                ? new SocketTimeoutException(message)
                : why instanceof SSLException ? new SSLException(message) : new SocketException(message);
        thrown.initCause(why);
        throw thrown;
    }

    private static InterruptedIOException interrupted() {
        return new InterruptedIOException("the thread was interrupted while it waited for the connection");
    }
}
