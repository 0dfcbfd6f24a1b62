package org.ae4j;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One thread's loop over descriptors, timers and tasks. {@link Ae} creates it.
 *
 * <pre>{@code
 * try (AeEventLoop loop = Ae.createEventLoop()) {
 *     int[] pair = loop.io().socketPair();
 *     loop.createFileEvent(pair[0], Ae.READABLE, (l, fd, data, mask) -> l.stop());
 *     loop.every(Duration.ofMillis(100), () -> System.out.println("waiting"));
 *     loop.after(Duration.ofSeconds(1), () -> loop.io().close(pair[1]));
 *     loop.run();
 *     loop.io().close(pair[0]);
 * }
 * }</pre>
 *
 * <p>A <i>proc</i> is a callback, and a <i>pass</i> is one round of the loop. Every callback runs on the loop's thread,
 * and must not block.
 *
 * <p>A pass goes: before-sleep proc, {@link #flushBeforeSleep} actions, {@link #beforeNextSleep} actions, poll,
 * after-sleep proc, file procs, tasks, timers. A pass spends at most about 5 ms on a backlog of tasks, and another 5 ms
 * on due timers. The rest keep their order and run in the next passes.
 *
 * <p>While a thread is inside {@link #run} or {@link #processEvents}, it owns the loop and its {@link #io}, and other
 * threads may call only the methods marked <i>any thread</i>; any other that would change the loop throws
 * {@link IllegalStateException}. At other times one thread at a time may use it.
 */
@SuppressWarnings("exports") // Users need not have JSpecify.
public interface AeEventLoop extends Executor, AutoCloseable {
    /**
     * Registers a descriptor as {@link #createFileEvent(int, int, AeFileProc, Object)} does, but leaves its client data
     * as it is.
     */
    void createFileEvent(int fd, int mask, AeFileProc proc);

    /**
     * Calls {@code proc} on every pass in which {@code fd} is ready in a direction of {@code mask}. Directions that are
     * already registered stay so. A descriptor has one client data for both directions, which this replaces.
     *
     * @param mask {@link Ae#READABLE}, {@link Ae#WRITABLE} or both, and optionally {@link Ae#BARRIER}
     * @throws IllegalArgumentException for a mask with no direction or with unknown bits, or a descriptor that is
     *     negative or not below the set size
     * @throws java.io.UncheckedIOException if the descriptor is not open
     * @throws IllegalStateException if the loop is closed, or another thread is running it
     */
    void createFileEvent(int fd, int mask, AeFileProc proc, @Nullable Object clientData);

    /**
     * Stops watching the directions in {@code mask}, at once: their procs are not called again, even in this pass.
     * Deleting {@code WRITABLE} also drops {@code BARRIER}. A direction that is not registered is ignored, and the
     * descriptor stays open.
     *
     * @throws IllegalStateException if another thread is running the loop
     */
    void deleteFileEvent(int fd, int mask);

    /** The descriptor's registered mask, or {@link Ae#NONE}. */
    int getFileEvents(int fd);

    /** The descriptor's client data, or null if it has none or is not registered. */
    @Nullable
    Object getFileClientData(int fd);

    /**
     * Creates a timer with a delay in milliseconds, no client data and no finalizer, and returns its id.
     *
     * @see #createTimeEvent(long, TimeUnit, AeTimeProc, Object, AeEventFinalizerProc)
     */
    default long createTimeEvent(long millis, AeTimeProc proc) {
        return createTimeEvent(millis, proc, null, null);
    }

    /**
     * Creates a timer with a delay in milliseconds, and returns its id.
     *
     * @see #createTimeEvent(long, TimeUnit, AeTimeProc, Object, AeEventFinalizerProc)
     */
    default long createTimeEvent(
            long millis, AeTimeProc proc, @Nullable Object clientData, @Nullable AeEventFinalizerProc finalizer) {
        return createTimeEvent(millis, TimeUnit.MILLISECONDS, proc, clientData, finalizer);
    }

    /**
     * Calls {@code proc} once the delay has passed, never early. A negative delay counts as zero, and one of
     * centuries never fires. Whatever the unit, the proc's result is in milliseconds.
     *
     * @param finalizer called exactly once, when the timer ends, is deleted, or the loop closes
     * @return an id that this loop never gives out again
     * @throws IllegalStateException if the loop is closed, or another thread is running it
     */
    long createTimeEvent(
            long delay,
            TimeUnit unit,
            AeTimeProc proc,
            @Nullable Object clientData,
            @Nullable AeEventFinalizerProc finalizer);

    /**
     * Moves a live timer's deadline to the given delay from now, and keeps its id. If the timer's proc is running, what
     * that call returns is ignored.
     *
     * @return false, having done nothing, if no live timer has this id
     * @throws IllegalStateException if another thread is running the loop
     */
    boolean resetTimeEvent(long id, long delay, TimeUnit unit);

    /**
     * Ends a live timer, so that its proc never starts again. Its finalizer runs within this call, or, if its proc is
     * running, when that returns.
     *
     * @return false, having done nothing, if no live timer has this id
     * @throws AeCallbackException if the finalizer throws and there is no error proc
     * @throws IllegalStateException if another thread is running the loop
     */
    boolean deleteTimeEvent(long id);

    /**
     * Runs the action once after the delay, and never within this call. From another thread, use {@link #scheduler}.
     *
     * @return the timer's id, for {@link #deleteTimeEvent} and {@link #resetTimeEvent}
     * @throws IllegalStateException if the loop is closed, or another thread is running it
     */
    long after(Duration delay, Runnable action);

    /**
     * Runs the action one period from now, and again one period after each run ends. Returns the timer's id.
     *
     * @throws IllegalArgumentException if the period is not positive
     * @throws IllegalStateException if the loop is closed, or another thread is running it
     */
    long every(Duration period, Runnable action);

    /**
     * Runs one pass. A callback may call it, for a nested pass.
     *
     * @param flags {@link Ae#FILE_EVENTS}, {@link Ae#TIME_EVENTS} or both, and any other pass flags
     * @return the number of descriptors whose procs were called, plus the number of timers and tasks that ran
     * @throws AeCallbackException if a callback throws and there is no error proc; the loop stays usable
     * @throws IllegalStateException if the loop is closed, if passes are already nested 64 deep, or if this is a
     *     virtual thread and the flags allow a wait
     */
    int processEvents(int flags);

    /**
     * Repeats passes until {@link #stop}, {@link #close} or an interrupt. A stopped loop can run again.
     *
     * @throws AeCallbackException if a callback throws and there is no error proc; the loop stays usable
     * @throws IllegalStateException if the loop is closed or running, or if this is a virtual thread, whose carrier a native
     *     wait would hold
     */
    void run();

    /**
     * Makes {@link #run} return when the current pass ends. If the loop is not running, the next call of {@code run}
     * returns at once. <i>Any thread.</i>
     */
    void stop();

    /**
     * Runs the task on the loop's thread, exactly once and in the order of submission. The task is always queued, even
     * when the loop's own thread calls this, and the queue has no limit. What it throws goes to the error proc. <i>Any
     * thread.</i>
     *
     * @throws java.util.concurrent.RejectedExecutionException if the loop is closed
     */
    @Override
    void execute(Runnable task);

    /**
     * This loop's tasks and timers as a {@link ScheduledExecutorService}, for other threads and for libraries that ask
     * for one. <i>Any thread</i> may ask for it and use it. Its tasks run on the loop's thread, so they must not block.
     *
     * <pre>{@code
     * ScheduledFuture<?> heartbeat = loop.scheduler()
     *         .scheduleAtFixedRate(() -> System.out.println("alive"), 0, 1, TimeUnit.SECONDS);
     * heartbeat.cancel(false);
     * }</pre>
     *
     * <ul>
     *   <li>A future keeps what its task throws. What a task given to {@code execute} throws goes to the error proc.
     *   <li>A fixed rate does not drift: runs that are late follow one another, one in each pass, until they catch up.
     *   <li>Cancelling never interrupts the loop. On the loop's thread it deletes the timer at once, and on any other
     *       by the loop's next turn for tasks.
     *   <li>A task that another thread schedules more than half a second ahead has no timer of its own until shortly
     *       before it is due, and cancelling frees it within the call. Meanwhile one timer stands for all such tasks in
     *       {@link #listTimeEvents} and {@link #stats}. Among tasks with exactly the same deadline, it may run last.
     *   <li>An interrupt that comes while one of its tasks runs is that task's, and does not end {@link #run}.
     *   <li>{@code shutdown} cancels periodic tasks and lets the others run when they are due. {@code shutdownNow}
     *       returns the tasks that wait, and the caller may run or cancel them; periodic ones come back cancelled. Neither
     *       affects the loop's other work.
     *   <li>{@code execute} and {@code submit} queue a task, which may run ahead of one scheduled with no delay.
     *   <li>Closing the loop runs the tasks given to {@code execute} and {@code submit}, cancels every other future, and
     *       terminates the scheduler.
     *   <li>On the loop's own thread, {@code get}, {@code invokeAll} and {@code invokeAny} throw {@link
     *       IllegalStateException} where they would wait for ever. With a time-out they block the loop until it is up.
     * </ul>
     *
     * @return the same object at every call
     */
    ScheduledExecutorService scheduler();

    /** Whether the calling thread is running or closing this loop. <i>Any thread.</i> */
    boolean inEventLoop();

    /**
     * Checks that the calling thread may use the loop. A library calls this before it touches state that belongs with
     * the loop.
     *
     * @throws IllegalStateException if another thread is running the loop
     */
    void checkThread();

    /**
     * Runs the action once, directly after the next before-sleep proc has returned, and ahead of the {@link
     * #beforeNextSleep} actions. While a proc is installed, a pass that does not call it leaves the action waiting.
     *
     * <p>It is for a library that sends replies once the proc has synced a log. No other action can run in between, and
     * write a reply that the sync did not cover.
     *
     * @throws IllegalStateException if the loop is closed, or another thread is running it
     */
    void flushBeforeSleep(Runnable action);

    /**
     * Runs the action once, after the next before-sleep proc has returned and before the poll. An action that is queued
     * late in {@link #close}, as by a close action, never runs.
     *
     * @throws IllegalStateException if the loop is closed, or another thread is running it
     */
    void beforeNextSleep(Runnable action);

    /**
     * Sets the proc that runs first in each pass that has {@link Ae#CALL_BEFORE_SLEEP}, as those of {@link #run} do.
     * Null clears it.
     *
     * <p>If the proc throws, the pending actions wait until a later call of it returns, which may be in {@link #close}.
     * A library that holds replies can drop them instead: see {@link #onBeforeSleepFailure}. A proc whose sync has failed
     * must keep throwing, since a second sync can succeed without storing anything.
     *
     * @throws IllegalStateException if another thread is running the loop
     */
    void setBeforeSleepProc(@Nullable AeSleepProc proc);

    /** The before-sleep proc, or null if none is installed. */
    @Nullable
    AeSleepProc getBeforeSleepProc();

    /**
     * Runs the action each time that the before-sleep proc throws, before the failure is reported or propagates, and after
     * the actions that were added before it. It is for a library that must drop the replies that waited for a failed sync.
     *
     * <p>That includes the proc's last call, as the loop stops or closes, but no pass that skips the proc. If the action
     * throws, the others still run, and its exception is added to the proc's as suppressed. An {@link Error} propagates.
     *
     * @throws IllegalStateException if the loop is closed, or another thread is running it
     */
    void onBeforeSleepFailure(Runnable action);

    /**
     * Sets the proc that runs right after the poll in each pass that has {@link Ae#CALL_AFTER_SLEEP}, as those of
     * {@link #run} do. Null clears it.
     *
     * @throws IllegalStateException if another thread is running the loop
     */
    void setAfterSleepProc(@Nullable AeSleepProc proc);

    /**
     * While this is set, every poll returns at once, so {@link #run} keeps a processor busy.
     *
     * @throws IllegalStateException if another thread is running the loop
     */
    void setDontWait(boolean dontWait);

    /** The set size: the loop refuses to register descriptors of this number and above. */
    int getSetSize();

    /**
     * Changes the {@linkplain #getSetSize set size}.
     *
     * @return false, having changed nothing, if a registered descriptor would not fit
     * @throws IllegalArgumentException if the size is negative
     * @throws IllegalStateException if another thread is running the loop
     */
    boolean resizeSetSize(int setSize);

    /** The backend's name, such as {@code epoll}. <i>Any thread.</i> */
    String getApiName();

    /**
     * The monotonic clock that timers run on: {@link System#nanoTime} on a real backend, and simulated time on the
     * simulator. <i>Any thread.</i>
     */
    long nanoTime();

    /** What the loop has done so far, and what waits in it. <i>Any thread.</i> */
    AeStats stats();

    /** A snapshot of the registered descriptors, in ascending order. */
    List<AeFileEvent> listFileEvents();

    /** A snapshot of the live timers, by deadline. */
    List<AeTimeEvent> listTimeEvents();

    /**
     * Opens, reads, writes and closes the sockets and pipes that this loop can watch. <i>Any thread</i> may ask for it,
     * but while the loop runs, only the loop's thread may use it.
     */
    AeIo io();

    /**
     * This loop's one object of the given type, which {@code factory} makes at the first call. A library uses it for
     * state that all its users of one loop share. The loop does not close the object: use {@link #onClose} for that.
     * If the factory throws, nothing is attached.
     *
     * @throws IllegalStateException if the loop is closed, or another thread is running it
     */
    <T> T attachment(Class<T> type, Function<AeEventLoop, ? extends T> factory);

    /**
     * Runs the action when the loop closes, on the thread that closes it, after the actions that were added before it.
     *
     * @throws IllegalStateException if the loop is closed, or another thread is running it
     */
    void onClose(Runnable action);

    /**
     * Adds a last step of closing, in which a library gives back what outlives the loop, such as native memory. It runs on
     * the closed loop, after every callback and whatever became of them, so it must call none of the program's code.
     */
    void onRelease(Runnable release);

    /**
     * Runs accepted tasks, pending actions, close actions and finalizers, cancels the scheduler's futures, and releases
     * the poller. Registered descriptors stay open. If the loop is running, this returns at once, and the loop closes
     * when its pass ends; {@link #awaitClosed} waits for that. <i>Any thread</i>, any number of times.
     *
     * @throws AeCallbackException if one of those callbacks throws and there is no error proc; the loop still closes
     */
    @Override
    void close();

    /** Waits until the loop has closed, and returns false if the time ran out first. <i>Any thread.</i> */
    boolean awaitClosed(Duration timeout) throws InterruptedException;
}
