package org.ae4j.internal;

import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** Which thread is running or closing a loop, how deeply its passes nest, and whether it has closed. */
final class Ownership {
    private final AtomicReference<@Nullable Thread> owner = new AtomicReference<>();
    /** The owner again, for the check before each read and write. Only its own write can show a thread itself. */
    private @Nullable Thread plainOwner;

    private boolean closed;
    private int depth;

    /** Takes a loop that nobody has. */
    boolean tryAcquire() {
        if (!owner.compareAndSet(null, Thread.currentThread())) {
            return false;
        }
        plainOwner = Thread.currentThread();
        depth = 1;
        return true;
    }

    void enter() {
        if (isMine()) {
            depth++;
        } else if (!tryAcquire()) {
            throw ownedBy(owner.get());
        }
        if (closed) {
            leave();
            throw closedError();
        }
    }

    void leave() {
        if (--depth == 0) {
            plainOwner = null;
            owner.set(null);
        }
    }

    boolean isMine() {
        return plainOwner == Thread.currentThread();
    }

    boolean isNested() {
        return depth > 1;
    }

    /** Throws if another thread has the loop. */
    void check() {
        Thread other = isMine() ? null : owner.get();
        if (other != null) {
            throw ownedBy(other);
        }
    }

    /** Throws unless this thread may add to the loop. */
    void checkUsable() {
        check();
        if (closed) {
            throw closedError();
        }
    }

    boolean isClosed() {
        return closed;
    }

    void markClosed() {
        closed = true;
    }

    /** A virtual thread in a native wait would hold its carrier, and with it other virtual threads. */
    static void refuseVirtualThread() {
        // Java 17 has no Thread.isVirtual.
        String type = Thread.currentThread().getClass().getName();
        if (type.startsWith("java.lang.") && type.endsWith("VirtualThread")) {
            throw new IllegalStateException("an event loop cannot wait on a virtual thread: run it on a platform"
                    + " thread, as in new Thread(loop::run).start(), and reach it with execute");
        }
    }

    private static IllegalStateException closedError() {
        return new IllegalStateException("the loop is closed");
    }

    private static IllegalStateException ownedBy(@Nullable Thread thread) {
        return new IllegalStateException("the loop is running on another thread"
                + (thread == null ? "" : " ('" + thread.getName() + "')") + ": hand it the work with execute");
    }
}
