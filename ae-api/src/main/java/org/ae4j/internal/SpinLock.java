package org.ae4j.internal;

import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.locks.LockSupport;

/**
 * A lock that is held for a few instructions at a time. Releasing it is one store, with no waiters to look for, and
 * waiting for it allocates nothing. With a {@code ReentrantLock} in its place, {@code execute} is about a fifth slower.
 */
final class SpinLock {
    private static final int SPINS = 100;

    /** Only this middle cell is used, so that the lock shares no cache line with what the other thread reads. */
    private static final int HELD = 16;

    private final AtomicIntegerArray cells = new AtomicIntegerArray(2 * HELD);

    void lock() {
        for (int tries = 0; !cells.compareAndSet(HELD, 0, 1); tries++) {
            if (tries < SPINS) {
                Thread.onSpinWait();
            } else {
                // The holder has probably been descheduled, so give up the processor.
                LockSupport.parkNanos(1);
            }
        }
    }

    void unlock() {
        cells.setRelease(HELD, 0);
    }
}
