package org.ae4j.internal;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.Executors.callable;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.AbstractExecutorService;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.RunnableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.ae4j.internal.PendingJobs.Job;
import org.ae4j.internal.TimedJob.Repeat;

/** A loop's tasks and timers behind the JDK's interface. {@link org.ae4j.AeEventLoop#scheduler} has the rules. */
final class Scheduler extends AbstractExecutorService implements ScheduledExecutorService {
    private final EventLoop loop;
    private final Clock clock;
    private final DistantJobs distant;
    private final PendingJobs pending = new PendingJobs();
    /** The jobs that {@link #shutdownNow} has handed back. Closing the loop cancels those that nobody has run. */
    private final Queue<Job<?>> withdrawn = new ConcurrentLinkedQueue<>();

    private volatile boolean loopClosed;

    Scheduler(EventLoop loop, Clock clock) {
        this.loop = loop;
        this.clock = clock;
        this.distant = new DistantJobs(loop, clock);
    }

    @Override
    public void execute(Runnable command) {
        Command job = new Command(command);
        handOver(job, () -> loop.execute(job));
    }

    @Override
    public ScheduledFuture<?> schedule(Runnable command, long delay, TimeUnit unit) {
        return schedule(command, callable(command), unit.toNanos(delay), Repeat.NEVER, 0);
    }

    @Override
    public <V> ScheduledFuture<V> schedule(Callable<V> callable, long delay, TimeUnit unit) {
        return schedule(callable, callable, unit.toNanos(delay), Repeat.NEVER, 0);
    }

    @Override
    public ScheduledFuture<?> scheduleAtFixedRate(Runnable command, long initialDelay, long period, TimeUnit unit) {
        return repeat(command, initialDelay, Repeat.AT_FIXED_RATE, period, unit);
    }

    @Override
    public ScheduledFuture<?> scheduleWithFixedDelay(Runnable command, long initialDelay, long delay, TimeUnit unit) {
        return repeat(command, initialDelay, Repeat.WITH_FIXED_DELAY, delay, unit);
    }

    @Override
    public <T> List<Future<T>> invokeAll(Collection<? extends Callable<T>> tasks) throws InterruptedException {
        refuseToWaitOnTheLoop();
        return super.invokeAll(tasks);
    }

    @Override
    public <T> T invokeAny(Collection<? extends Callable<T>> tasks) throws InterruptedException, ExecutionException {
        refuseToWaitOnTheLoop();
        try {
            return invokeAny(tasks, Long.MAX_VALUE, NANOSECONDS);
        } catch (TimeoutException e) {
            throw new AssertionError("292 years have passed", e);
        }
    }

    /** The inherited method hides its futures in wrappers, so it would wait for ever for one that was withdrawn. */
    @Override
    public <T> T invokeAny(Collection<? extends Callable<T>> tasks, long timeout, TimeUnit unit)
            throws InterruptedException, ExecutionException, TimeoutException {
        long start = System.nanoTime();
        long nanos = Math.max(0, unit.toNanos(timeout));
        ExecutionException failure = null;
        for (Callable<T> task : List.copyOf(tasks)) {
            Future<T> future = submit(task);
            try {
                return future.get(nanos - (System.nanoTime() - start), NANOSECONDS);
            } catch (ExecutionException e) {
                failure = e;
            } catch (CancellationException e) {
                throw new ExecutionException(e);
            } finally {
                future.cancel(false);
            }
        }
        if (failure == null) {
            throw new IllegalArgumentException("there is no task to invoke");
        }
        throw failure;
    }

    @Override
    public void shutdown() {
        pending.shutDown().stream().filter(Job::isPeriodic).forEach(job -> job.cancel(false));
    }

    @Override
    public List<Runnable> shutdownNow() {
        List<Runnable> waiting = new ArrayList<>();
        for (Job<?> job : pending.shutDown()) {
            if (pending.remove(job)) {
                withdrawn.add(job);
                waiting.add(job.withdraw());
            }
            if (job.isPeriodic() || loopClosed) {
                job.cancel(false);
            }
        }
        return waiting;
    }

    @Override
    public boolean isShutdown() {
        return pending.isShutDown();
    }

    @Override
    public boolean isTerminated() {
        return pending.isTerminated();
    }

    @Override
    public boolean awaitTermination(long timeout, TimeUnit unit) throws InterruptedException {
        // From JDK 19, close() waits a day at a time, again and again.
        if (unit.toDays(timeout) >= 1 && !isTerminated()) {
            refuseToWaitOnTheLoop();
        }
        return pending.awaitTermination(timeout, unit);
    }

    @Override
    protected <T> RunnableFuture<T> newTaskFor(Runnable runnable, T value) {
        return newTaskFor(callable(runnable, value));
    }

    @Override
    protected <T> RunnableFuture<T> newTaskFor(Callable<T> callable) {
        return new TimedJob<>(this, callable, now(), Repeat.NEVER, 0);
    }

    /** Ends every future, since the loop has run the last of its tasks. */
    void loopClosed() {
        loopClosed = true;
        pending.cancelAll();
        for (Job<?> job = withdrawn.poll(); job != null; job = withdrawn.poll()) {
            job.cancel(false);
        }
    }

    void refuseToWaitOnTheLoop() {
        if (loop.inEventLoop()) {
            throw new IllegalStateException("the loop's thread cannot wait for a task that only it can run");
        }
    }

    /**
     * Wraps a task. As in the JDK's executors, an interrupt that comes meanwhile is the task's, and ends with it: a
     * library may cancel a future of its own that way, which must not end the loop's run.
     */
    <V> Callable<V> shielded(Callable<V> task) {
        requireNonNull(task, "task");
        return () -> {
            boolean shielded = canShield();
            try {
                return task.call();
            } finally {
                if (shielded) {
                    Thread.interrupted();
                }
            }
        };
    }

    /** An interrupt that came before the task, or on a thread that runs a withdrawn task, is somebody else's. */
    private boolean canShield() {
        return loop.inEventLoop() && !Thread.currentThread().isInterrupted();
    }

    EventLoop loop() {
        return loop;
    }

    PendingJobs pending() {
        return pending;
    }

    DistantJobs distant() {
        return distant;
    }

    long now() {
        return clock.now();
    }

    private ScheduledFuture<?> repeat(Runnable command, long initialDelay, Repeat repeat, long period, TimeUnit unit) {
        Callable<?> work = callable(command);
        long periodNanos = unit.toNanos(period);
        if (periodNanos <= 0) {
            throw new IllegalArgumentException("the time between runs is not positive: " + period + " " + unit);
        }
        return schedule(command, work, unit.toNanos(initialDelay), repeat, periodNanos);
    }

    private <V> TimedJob<V> schedule(Object task, Callable<V> work, long delayNanos, Repeat repeat, long periodNanos) {
        long deadline = clock.deadlineAfter(delayNanos);
        TimedJob<V> job = new TimedJob<>(this, work, deadline, repeat, periodNanos);
        if (loop.inEventLoop()) {
            accept(job);
            job.arm(task);
        } else if (delayNanos > DistantJobs.HORIZON_NANOS) {
            job.markDistant();
            handOver(job, () -> distant.add(job, deadline, task));
        } else {
            handOver(job, () -> loop.execute(() -> job.arm(task)));
        }
        return job;
    }

    private void accept(Job<?> job) {
        if (!pending.add(job)) {
            throw new RejectedExecutionException(loopClosed ? Ownership.CLOSED : "the scheduler is shut down");
        }
    }

    /** Accepts the job, and takes that back if the step that would lead to its run fails. */
    private void handOver(Job<?> job, Runnable step) {
        accept(job);
        try {
            step.run();
        } catch (RuntimeException | Error e) {
            pending.remove(job);
            throw e;
        }
    }

    /** What {@link #execute} was given. It has no future of its own, so what it throws goes to the loop. */
    private final class Command extends Job<Object> {
        private final Runnable command;

        Command(Runnable command) {
            super(callable(requireNonNull(command, "command")));
            this.command = command;
        }

        @Override
        public void run() {
            if (pending.start(this)) {
                // A job shields itself before its future completes, so that whoever waited for it can interrupt the
                // loop.
                boolean shielded = !(command instanceof TimedJob) && canShield();
                try {
                    command.run();
                } finally {
                    if (shielded) {
                        Thread.interrupted();
                    }
                    set(command);
                    pending.finish(this);
                }
            }
        }

        @Override
        boolean isPeriodic() {
            return false;
        }

        @Override
        Runnable withdraw() {
            return command;
        }

        @Override
        protected void done() {
            if (isCancelled() && command instanceof Future<?> future) {
                future.cancel(false);
            }
            pending.remove(this);
        }
    }
}
