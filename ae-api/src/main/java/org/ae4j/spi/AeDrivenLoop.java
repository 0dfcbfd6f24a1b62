package org.ae4j.spi;

/**
 * Extra control over a loop, for a backend that runs its loops' passes itself, as a simulator does. The loop that is
 * given to {@link AePoller#attach} implements it. While a thread is running the loop, only that thread may call it.
 *
 * <pre>{@code
 * Queue<AeEventLoop> needAPass = new ConcurrentLinkedQueue<>();
 * ((AeDrivenLoop) loop).onWork(() -> needAPass.add(loop));
 * }</pre>
 */
public interface AeDrivenLoop {
    /**
     * Sets the one listener, which is called whenever the loop is given a task, an action, a deadline or a sleep proc,
     * or is told to stop. Any of these may call for a pass. It runs on the thread that gave the work. Set it before any
     * user has the loop.
     */
    void onWork(Runnable listener);

    /** Whether the loop has been told to stop, so that {@link org.ae4j.AeEventLoop#run} would return. */
    boolean isStopPending();

    /**
     * Adds an action that {@link #discard} runs in place of the close actions. It is for a library to give back what it
     * shares with other loops, such as native memory, and must call none of the program's code.
     */
    void onDiscard(Runnable release);

    /**
     * Closes the loop as the death of its process would: no task, action, close action or finalizer runs. A callback that
     * calls it must then end the pass, by throwing an {@link Error}.
     *
     * @param reason the message of the exception that later calls on the loop throw
     */
    void discard(String reason);
}
