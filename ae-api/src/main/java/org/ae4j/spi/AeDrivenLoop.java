package org.ae4j.spi;

import java.util.function.Consumer;

/**
 * Lets a backend that runs its loops' passes itself see when a loop is used, and refuse. The loop that is given to {@link
 * AePoller#attach} implements it.
 *
 * <pre>{@code
 * Set<AeEventLoop> needAPass = ConcurrentHashMap.newKeySet();
 * ((AeDrivenLoop) loop).setGate(use -> needAPass.add(loop));
 * }</pre>
 */
public interface AeDrivenLoop {
    /** What passes through the gate. */
    enum Use {
        /** A call that gives the loop no work, such as {@code checkThread}, is starting while no thread runs it. */
        LOOK,
        /** A call that may change the loop is starting, while no thread runs it. */
        CHANGE,
        /** A task has been offered, by any thread. */
        TASK,
        /** The loop has been told to stop, by any thread. */
        STOP,
        /** A proc, task, action or finalizer is about to run, and does not if the gate throws an {@link Error}. */
        CALLBACK
    }

    /**
     * Sets the one gate, before any user has the loop. It is called on the thread that uses the loop, and what it throws
     * goes to that caller.
     */
    void setGate(Consumer<Use> gate);
}
