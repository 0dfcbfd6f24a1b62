package org.ae4j.internal;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.ae4j.Ae.BARRIER;
import static org.ae4j.internal.FileEvents.BOTH;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import org.ae4j.AeCallbackException.Kind;
import org.ae4j.AeErrorProc;
import org.ae4j.AeEventFinalizerProc;
import org.ae4j.AeEventLoop;
import org.ae4j.AeFileEvent;
import org.ae4j.AeFileProc;
import org.ae4j.AeIo;
import org.ae4j.AeSleepProc;
import org.ae4j.AeStats;
import org.ae4j.AeTimeEvent;
import org.ae4j.AeTimeProc;
import org.ae4j.spi.AeBackend;
import org.ae4j.spi.AeDrivenLoop;
import org.ae4j.spi.AePoller;
import org.jspecify.annotations.Nullable;

/**
 * The implementation of the loop, which is the same for every backend. This class builds the parts, and checks each
 * call before it hands the call to one of them. The interface says which thread may call what.
 */
public final class EventLoop implements AeEventLoop, AeDrivenLoop {
    private final AeBackend backend;
    private final Gate gate = new Gate();
    private final Ownership ownership = new Ownership(gate);
    private final BeforeSleep beforeSleep;
    private final SleepHook afterSleep;
    private final FileEvents files;
    private final RunQueue tasks;
    private final TimeEvents timers;
    private final Scheduler scheduler;
    private final Clock clock;
    private final Waker waker;
    private final Meter meter;
    private final Pass pass;
    private final Lifecycle lifecycle;
    private final AeIo io;
    private final Map<Class<?>, Object> attachments = new HashMap<>();
    private int setSize;

    private EventLoop(AeBackend backend, AePoller poller, int setSize, @Nullable AeErrorProc errorProc) {
        this.backend = backend;
        this.setSize = setSize;
        clock = new Clock(backend);
        Callbacks callbacks = new Callbacks(this, gate, errorProc);
        meter = new Meter(clock);
        waker = new Waker(poller);
        beforeSleep = new BeforeSleep(this, callbacks);
        afterSleep = new SleepHook(this, callbacks, Kind.AFTER_SLEEP);
        files = new FileEvents(this, poller, callbacks, meter);
        tasks = new RunQueue(callbacks, Kind.TASK);
        timers = new TimeEvents(this, clock, callbacks, meter);
        scheduler = new Scheduler(this, clock);
        pass = new Pass(beforeSleep, poller, afterSleep, files, tasks, timers, waker, clock, meter, callbacks);
        lifecycle =
                new Lifecycle(ownership, pass, waker, meter, callbacks, tasks, beforeSleep, scheduler, timers, files);
        io = new CheckedIo(poller.io(), ownership, files);
    }

    public static AeEventLoop open(AeBackend backend, int setSize, @Nullable AeErrorProc errorProc) {
        try {
            AePoller poller = backend.openPoller();
            try {
                AeEventLoop loop = new EventLoop(backend, poller, setSize, errorProc);
                poller.attach(loop);
                return loop;
            } catch (RuntimeException | Error e) {
                try (poller) {
                    throw e;
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException("cannot open a loop on " + backend.name() + ": " + e.getMessage(), e);
        }
    }

    public static int checkSetSize(int setSize) {
        if (setSize < 0) {
            throw new IllegalArgumentException("the set size is negative: " + setSize);
        }
        return setSize;
    }

    @Override
    public int processEvents(int flags) {
        return lifecycle.processEvents(flags);
    }

    @Override
    public void run() {
        lifecycle.run();
    }

    @Override
    public void stop() {
        lifecycle.stop();
        gate.pass(Use.STOP);
    }

    @Override
    public void execute(Runnable task) {
        boolean accepted = tasks.offer(requireNonNull(task, "task"));
        waker.wake();
        gate.pass(Use.TASK);
        if (!accepted) {
            throw new RejectedExecutionException(Ownership.CLOSED);
        }
    }

    @Override
    public ScheduledExecutorService scheduler() {
        return scheduler;
    }

    /** Runs the task now if this thread is the owner, and otherwise queues it, unless the loop is closing. */
    void runOnOwner(Runnable task) {
        if (inEventLoop()) {
            task.run();
            return;
        }
        try {
            execute(task);
        } catch (RejectedExecutionException ignored) {
            // These tasks delete timers, and so does closing.
        }
    }

    @Override
    public boolean inEventLoop() {
        return ownership.isMine();
    }

    @Override
    public void checkThread() {
        ownership.check(Use.LOOK);
    }

    @Override
    public void flushBeforeSleep(Runnable action) {
        ownership.checkUsable();
        beforeSleep.addFlush(requireNonNull(action, "action"));
    }

    @Override
    public void beforeNextSleep(Runnable action) {
        ownership.checkUsable();
        beforeSleep.addAction(requireNonNull(action, "action"));
    }

    @Override
    public void setBeforeSleepProc(@Nullable AeSleepProc proc) {
        ownership.check();
        beforeSleep.setProc(proc);
    }

    @Override
    public @Nullable AeSleepProc getBeforeSleepProc() {
        return beforeSleep.proc();
    }

    @Override
    public void onBeforeSleepFailure(Runnable action) {
        ownership.checkUsable();
        beforeSleep.onFailure(requireNonNull(action, "action"));
    }

    @Override
    public void setAfterSleepProc(@Nullable AeSleepProc proc) {
        ownership.check();
        afterSleep.set(proc);
    }

    @Override
    public void setDontWait(boolean dontWait) {
        ownership.check();
        pass.setDontWait(dontWait);
    }

    @Override
    public void createFileEvent(int fd, int mask, AeFileProc proc) {
        createFileEvent(fd, mask, proc, files.clientData(fd));
    }

    @Override
    public void createFileEvent(int fd, int mask, AeFileProc proc, @Nullable Object clientData) {
        ownership.checkUsable();
        if (fd < 0 || fd >= setSize) {
            throw new IllegalArgumentException(
                    "fd " + fd + (fd < 0 ? " is negative" : " is not below the set size, " + setSize));
        }
        if ((mask & BOTH) == 0 || (mask & ~(BOTH | BARRIER)) != 0) {
            throw new IllegalArgumentException(
                    "mask " + mask + " must be READABLE, WRITABLE or both, and may add only BARRIER");
        }
        files.create(fd, mask, requireNonNull(proc, "proc"), clientData);
    }

    @Override
    public void deleteFileEvent(int fd, int mask) {
        ownership.check();
        files.delete(fd, mask);
    }

    @Override
    public int getFileEvents(int fd) {
        return files.mask(fd);
    }

    @Override
    public @Nullable Object getFileClientData(int fd) {
        return files.clientData(fd);
    }

    @Override
    public List<AeFileEvent> listFileEvents() {
        return files.list();
    }

    @Override
    public int getSetSize() {
        return setSize;
    }

    @Override
    public boolean resizeSetSize(int setSize) {
        ownership.check();
        if (!files.allBelow(checkSetSize(setSize))) {
            return false;
        }
        this.setSize = setSize;
        return true;
    }

    @Override
    public long createTimeEvent(
            long delay,
            TimeUnit unit,
            AeTimeProc proc,
            @Nullable Object clientData,
            @Nullable AeEventFinalizerProc finalizer) {
        // This does not call createTimerAt, because the thread must be checked before the clock is read.
        ownership.checkUsable();
        long deadline = clock.deadlineAfter(unit.toNanos(delay));
        return timers.create(deadline, requireNonNull(proc, "proc"), clientData, finalizer);
    }

    long createTimerAt(long deadline, AeTimeProc proc, @Nullable Object clientData) {
        ownership.checkUsable();
        return timers.create(deadline, proc, clientData, null);
    }

    @Override
    public boolean resetTimeEvent(long id, long delay, TimeUnit unit) {
        ownership.check();
        return timers.reset(id, unit.toNanos(delay));
    }

    @Override
    public boolean deleteTimeEvent(long id) {
        ownership.check();
        return timers.delete(id);
    }

    @Override
    public long after(Duration delay, Runnable action) {
        return createTimeEvent(
                NANOSECONDS.convert(delay), NANOSECONDS, ActionTimer.ONCE, requireNonNull(action, "action"), null);
    }

    @Override
    public long every(Duration period, Runnable action) {
        long nanos = NANOSECONDS.convert(period);
        if (nanos <= 0) {
            throw new IllegalArgumentException("the period is not positive: " + period);
        }
        return createTimeEvent(nanos, NANOSECONDS, new ActionTimer(nanos), requireNonNull(action, "action"), null);
    }

    @Override
    public List<AeTimeEvent> listTimeEvents() {
        return timers.list();
    }

    @Override
    public String getApiName() {
        return backend.name();
    }

    @Override
    public long nanoTime() {
        return backend.nanoTime();
    }

    @Override
    public AeStats stats() {
        return meter.snapshot(files, timers, tasks);
    }

    @Override
    public AeIo io() {
        return io;
    }

    @Override
    public <T> T attachment(Class<T> type, Function<AeEventLoop, ? extends T> factory) {
        ownership.checkUsable(Use.LOOK);
        // This cannot use computeIfAbsent, since a factory may ask for another attachment.
        Object attached = attachments.get(type);
        if (attached == null) {
            attached = requireNonNull(factory.apply(this), "the factory returned null");
            attachments.put(type, attached);
        }
        return type.cast(attached);
    }

    @Override
    public void onClose(Runnable action) {
        ownership.checkUsable();
        lifecycle.onClose(requireNonNull(action, "action"));
    }

    @Override
    public void onRelease(Runnable release) {
        ownership.checkUsable();
        lifecycle.onRelease(requireNonNull(release, "release"));
    }

    @Override
    public void close() {
        lifecycle.close();
    }

    @Override
    public void setGate(Consumer<Use> keeper) {
        gate.set(requireNonNull(keeper, "gate"));
    }

    @Override
    public boolean awaitClosed(Duration timeout) throws InterruptedException {
        return lifecycle.awaitClosed(timeout);
    }
}
