package org.ae4j.internal;

import java.util.concurrent.atomic.AtomicReferenceFieldUpdater;
import org.ae4j.spi.AeDrivenLoop.Use;
import org.jspecify.annotations.Nullable;

/** Who may use a loop: its owner while a thread runs or closes it, any thread otherwise, and none once it is closed. */
final class Ownership {
    /** Nesting is refused long before the stack ends, since an overflow in the loop's code could leave a lock held. */
    static final int MAX_DEPTH = 64;

    static final String CLOSED = "the loop is closed";

    /** Every call of the loop reads the owner, and an {@code AtomicReference} would add to the cost of each. */
    private static final AtomicReferenceFieldUpdater<Ownership, Thread> OWNER =
            AtomicReferenceFieldUpdater.newUpdater(Ownership.class, Thread.class, "owner");

    private final Gate gate;
    private volatile @Nullable Thread owner;
    private boolean closed;
    private int depth;

    Ownership(Gate gate) {
        this.gate = gate;
    }

    /** Makes this thread the owner, unless the loop has one. */
    boolean tryAcquire() {
        if (!OWNER.compareAndSet(this, null, Thread.currentThread())) {
            return false;
        }
        depth = 1;
        return true;
    }

    /** Starts a pass, which may be nested. Returns the depth outside that pass, for {@link #leave}. */
    int enter() {
        int outer = 0;
        if (isMine()) {
            if (depth == MAX_DEPTH) {
                throw new IllegalStateException("passes are nested " + MAX_DEPTH + " deep, which is the limit");
            }
            outer = depth++;
        } else if (!tryAcquire()) {
            throw ownedBy(owner);
        }
        if (closed) {
            leave(outer);
            throw closedError();
        }
        return outer;
    }

    /**
     * Restores the depth that {@link #enter} returned. It does not count down, because an inner pass that overflowed
     * the stack may never have left.
     */
    void leave(int outer) {
        depth = outer;
        if (outer == 0) {
            owner = null;
        }
    }

    boolean isMine() {
        return owner == Thread.currentThread();
    }

    boolean isNested() {
        return depth > 1;
    }

    /** Every call that may change the loop starts here. It throws if another thread owns the loop. */
    void check() {
        check(Use.CHANGE);
    }

    void check(Use use) {
        if (!isMine()) {
            checkNotOwnedByAnother();
            gate.pass(use);
        }
    }

    void checkNotOwnedByAnother() {
        Thread current = owner;
        if (current != null && current != Thread.currentThread()) {
            throw ownedBy(current);
        }
    }

    /** Throws if another thread owns the loop, or if it is closed. */
    void checkUsable() {
        checkUsable(Use.CHANGE);
    }

    void checkUsable(Use use) {
        check(use);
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

    private IllegalStateException closedError() {
        return new IllegalStateException(CLOSED);
    }

    private static IllegalStateException ownedBy(@Nullable Thread thread) {
        return new IllegalStateException("the loop is running on another thread"
                + (thread == null ? "" : " ('" + thread.getName() + "')") + ": hand it the work with execute");
    }
}
