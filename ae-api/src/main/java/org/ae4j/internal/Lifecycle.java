package org.ae4j.internal;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.ae4j.Ae.ALL_EVENTS;
import static org.ae4j.Ae.CALL_AFTER_SLEEP;
import static org.ae4j.Ae.CALL_BEFORE_SLEEP;
import static org.ae4j.Ae.DONT_WAIT;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import org.ae4j.AeCallbackException.Kind;
import org.ae4j.shared.Failures;

/**
 * How a loop runs, stops and closes. Any thread may ask for a stop or a close, and the loop's owner acts on the request.
 * If no thread owns the loop, the thread that asks for the close carries it out.
 *
 * <p>Entering, leaving and closing allocate nothing, so that accepted tasks still run when they have filled the heap.
 */
final class Lifecycle implements Pass.StopSignal {
    private enum Stop {
        NONE,
        /** A stop was requested, and the next poll that would wait must not. */
        REQUESTED,
        /** The stop has cut one wait short, and stays pending until it ends a call of {@code run}. */
        PENDING
    }

    private final Ownership ownership;
    private final Pass pass;
    private final Waker waker;
    private final Meter meter;
    private final Callbacks callbacks;

    // Closing finishes these, in this order.
    private final RunQueue tasks;
    private final BeforeSleep beforeSleep;
    private final RunQueue closeActions;
    private final Scheduler scheduler;
    private final TimeEvents timers;
    private final FileEvents files;
    private final List<Runnable> releases = new ArrayList<>();

    private final Failures closeFailures = new Failures();
    private final CountDownLatch closed = new CountDownLatch(1);
    private volatile Stop stop = Stop.NONE;
    private volatile boolean closeRequested;
    private boolean inRun;

    Lifecycle(
            Ownership ownership,
            Pass pass,
            Waker waker,
            Meter meter,
            Callbacks callbacks,
            RunQueue tasks,
            BeforeSleep beforeSleep,
            Scheduler scheduler,
            TimeEvents timers,
            FileEvents files) {
        this.ownership = ownership;
        this.pass = pass;
        this.waker = waker;
        this.callbacks = callbacks;
        this.meter = meter;
        this.tasks = tasks;
        this.beforeSleep = beforeSleep;
        this.closeActions = new RunQueue(callbacks, Kind.CLOSE_ACTION);
        this.scheduler = scheduler;
        this.timers = timers;
        this.files = files;
    }

    int processEvents(int flags) {
        boolean hasWork = (flags & ALL_EVENTS) != 0;
        int outerDepth = enter(hasWork && (flags & DONT_WAIT) == 0);
        int handled;
        try {
            handled = hasWork ? pass.run(flags, ownership.isNested(), this) : 0;
        } catch (Throwable e) {
            leaveAfter(e, outerDepth);
            throw e;
        }
        leave(outerDepth);
        return handled;
    }

    void run() {
        if (ownership.isMine()) {
            throw new IllegalStateException("run was called from a callback: use processEvents for a nested pass");
        }
        int outerDepth = enter(true);
        try {
            runUntilStopped();
        } catch (Throwable e) {
            leaveAfter(e, outerDepth);
            throw e;
        }
        leave(outerDepth);
    }

    void stop() {
        stop = Stop.REQUESTED;
        waker.wake();
    }

    void onClose(Runnable action) {
        closeActions.offer(action);
    }

    void onRelease(Runnable release) {
        releases.add(release);
    }

    void close() {
        closeRequested = true;
        stop();
        closeUnlessOwned();
    }

    boolean awaitClosed(Duration timeout) throws InterruptedException {
        return closed.await(NANOSECONDS.convert(timeout), NANOSECONDS);
    }

    /** A stop cuts only one wait of a nested pass short. Otherwise a proc that repeats nested passes would spin. */
    @Override
    public boolean forbidsWait() {
        return stop == Stop.REQUESTED || (!ownership.isNested() && isLastPass());
    }

    @Override
    public void waitEnded() {
        if (stop == Stop.REQUESTED) {
            stop = Stop.PENDING;
        }
    }

    @Override
    public boolean isLastPass() {
        return closeRequested || (inRun && stop != Stop.NONE);
    }

    private void runUntilStopped() {
        inRun = true;
        try {
            while (!isLastPass() && !Thread.currentThread().isInterrupted()) {
                pass.run(ALL_EVENTS | CALL_BEFORE_SLEEP | CALL_AFTER_SLEEP, false, this);
            }
        } finally {
            inRun = false;
        }
        stop = Stop.NONE;
        if (!closeRequested && beforeSleep.hasActions()) {
            Failures failures = new Failures();
            beforeSleep.runLast(failures);
            failures.rethrow();
        }
    }

    private int enter(boolean mayWait) {
        if (mayWait) {
            Ownership.refuseVirtualThread();
        }
        int outerDepth = ownership.enter();
        if (outerDepth == 0) {
            meter.startRunning();
            callbacks.checkForRecording();
        }
        return outerDepth;
    }

    private void leave(int outerDepth) {
        if (outerDepth == 0) {
            meter.stopRunning();
        }
        ownership.leave(outerDepth);
        // A thread that found the loop owned has left the close to us. Reading its request last means none is missed.
        if (closeRequested) {
            closeUnlessOwned();
        }
    }

    /** Leaving may close the loop. If that throws too, both failures are thrown together. */
    private void leaveAfter(Throwable failure, int outerDepth) {
        try {
            leave(outerDepth);
        } catch (Throwable e) {
            new Failures().add(failure).add(e).rethrow();
        }
    }

    private void closeUnlessOwned() {
        if (closed.getCount() == 0 || !ownership.tryAcquire()) {
            return;
        }
        try {
            if (!ownership.isClosed()) {
                finishAcceptedWork();
                release();
                closeFailures.rethrow();
            }
        } finally {
            ownership.leave(0);
            if (ownership.isClosed()) {
                closed.countDown();
            }
        }
    }

    private void finishAcceptedWork() {
        tasks.close();
        tasks.drain(closeFailures);
        beforeSleep.runLast(closeFailures);
        while (!closeActions.isEmpty()) {
            closeActions.drain(closeFailures);
        }
    }

    private void release() {
        ownership.markClosed();
        try {
            scheduler.loopClosed();
            timers.deleteAll(closeFailures);
        } finally {
            files.clear();
            for (int i = 0; i < releases.size(); i++) {
                closeFailures.attempt(releases.get(i));
            }
            waker.closePoller(closeFailures);
        }
    }
}
