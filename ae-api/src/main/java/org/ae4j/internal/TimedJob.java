package org.ae4j.internal;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.util.concurrent.Callable;
import java.util.concurrent.Delayed;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import org.ae4j.Ae;
import org.ae4j.AeEventLoop;
import org.ae4j.AeTimeProc;
import org.jspecify.annotations.Nullable;

/** A future of the {@link Scheduler}, and the proc of the timer that runs it. Any thread may use the future. */
final class TimedJob<V> extends PendingJobs.Job<V> implements ScheduledFuture<V>, AeTimeProc {
    enum Repeat {
        NEVER,
        AT_FIXED_RATE,
        WITH_FIXED_DELAY
    }

    private final Scheduler scheduler;
    private final Repeat repeat;
    private final long periodNanos;
    private volatile long deadline;
    private volatile boolean withdrawn;
    /** Zero until the timer exists. No timer has that id. */
    private volatile long timerId;
    /** Whether the job starts among the {@link DistantJobs}, and its id there, which their lock guards. */
    private boolean distant;

    private long distantId;

    TimedJob(Scheduler scheduler, Callable<V> work, long deadline, Repeat repeat, long periodNanos) {
        super(scheduler.shielded(work));
        this.scheduler = scheduler;
        this.deadline = deadline;
        this.repeat = repeat;
        this.periodNanos = periodNanos;
    }

    /**
     * Creates the timer, on the loop's thread.
     *
     * @param task what the user scheduled, for {@code listTimeEvents} and the flight recorder to show
     */
    void arm(Object task) {
        if (isAbandoned()) {
            return;
        }
        try {
            timerId = scheduler.loop().createTimerAt(deadline, this, task);
        } catch (RuntimeException | Error e) {
            setException(e);
            throw e;
        }
        // A thread that cancelled just now may have seen no timer to delete.
        if (isAbandoned()) {
            deleteTimer();
        }
    }

    /** Call this before another thread can see the job. */
    void markDistant() {
        distant = true;
    }

    long distantId() {
        return distantId;
    }

    void setDistantId(long id) {
        distantId = id;
    }

    boolean isAbandoned() {
        return isDone() || withdrawn;
    }

    @Override
    public long onTimeEvent(AeEventLoop loop, long id, @Nullable Object task) {
        if (scheduler.pending().start(this)) {
            try {
                run();
            } finally {
                scheduler.pending().finish(this);
            }
            if (!isDone()) {
                // A run that is behind is armed for now, not for the past, where it would go before every other timer.
                loop.resetTimeEvent(id, getDelay(NANOSECONDS), NANOSECONDS);
            }
        }
        return Ae.NOMORE;
    }

    @Override
    public void run() {
        if (repeat == Repeat.NEVER) {
            super.run();
        } else if (runAndReset()) {
            deadline = Clock.plus(repeat == Repeat.AT_FIXED_RATE ? deadline : scheduler.now(), periodNanos);
        }
    }

    @Override
    public V get() throws InterruptedException, ExecutionException {
        if (!isDone()) {
            scheduler.refuseToWaitOnTheLoop();
        }
        return super.get();
    }

    @Override
    public long getDelay(TimeUnit unit) {
        return unit.convert(deadline - scheduler.now(), NANOSECONDS);
    }

    @Override
    public int compareTo(Delayed other) {
        return other instanceof TimedJob<?> job && job.scheduler == scheduler
                ? Long.compare(deadline, job.deadline)
                : Long.compare(getDelay(NANOSECONDS), other.getDelay(NANOSECONDS));
    }

    @Override
    boolean isPeriodic() {
        return repeat != Repeat.NEVER;
    }

    @Override
    Runnable withdraw() {
        withdrawn = true;
        deleteTimer();
        return this;
    }

    @Override
    protected void done() {
        scheduler.pending().remove(this);
        deleteTimer();
    }

    private void deleteTimer() {
        if (distant && scheduler.distant().remove(this)) {
            return;
        }
        long id = timerId;
        EventLoop loop = scheduler.loop();
        if (loop.inEventLoop()) {
            // Closing the loop gets here, and must not need memory for a task.
            loop.deleteTimeEvent(id);
        } else if (id != 0) {
            loop.runOnOwner(() -> loop.deleteTimeEvent(id));
        }
    }
}
