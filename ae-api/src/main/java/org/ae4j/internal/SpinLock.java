package org.ae4j.internal;

import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;

/**
 * A lock for a few instructions. Releasing it is a plain store, where a monitor or a {@code ReentrantLock} needs a
 * fence to look for waiters; that more than halves the cost of {@code execute}.
 */
final class SpinLock {
    private static final int SPINS = 100;

    private final AtomicBoolean held = new AtomicBoolean();

    void lock() {
        for (int tries = 0; !held.compareAndSet(false, true); tries++) {
            if (tries < SPINS) {
                Thread.onSpinWait();
            } else {
                // The holder has lost its core. Let it have ours.
                LockSupport.parkNanos(1);
            }
        }
    }

    void unlock() {
        held.setRelease(false);
    }
}
