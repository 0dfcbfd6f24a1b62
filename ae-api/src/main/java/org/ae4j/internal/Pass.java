package org.ae4j.internal;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.ae4j.Ae.CALL_AFTER_SLEEP;
import static org.ae4j.Ae.CALL_BEFORE_SLEEP;
import static org.ae4j.Ae.DONT_WAIT;
import static org.ae4j.Ae.FILE_EVENTS;
import static org.ae4j.Ae.TIME_EVENTS;

import java.io.IOException;
import java.io.UncheckedIOException;
import org.ae4j.spi.AeFiredEvents;
import org.ae4j.spi.AePoller;

/** One pass of the loop, and how long its poll may wait. Start at {@link #run}. */
final class Pass {
    /** All that a pass needs to know about stopping and closing. */
    interface StopSignal {
        boolean isLastPass();

        boolean forbidsWait();

        void waitEnded();
    }

    private static final AeFiredEvents IGNORE_FIRED = (fd, mask) -> {};
    /** While actions are held back, the poll waits no longer than this, so that the loop neither spins nor hangs. */
    private static final long RETRY_NANOS = MILLISECONDS.toNanos(50);

    private final BeforeSleep beforeSleep;
    private final AePoller poller;
    private final SleepHook afterSleep;
    private final FileEvents files;
    private final RunQueue tasks;
    private final TimeEvents timers;

    private final Waker waker;
    private final Clock clock;
    private final Meter meter;
    private final Callbacks callbacks;
    private final Turn turn;
    private boolean dontWait;

    Pass(
            BeforeSleep beforeSleep,
            AePoller poller,
            SleepHook afterSleep,
            FileEvents files,
            RunQueue tasks,
            TimeEvents timers,
            Waker waker,
            Clock clock,
            Meter meter,
            Callbacks callbacks) {
        this.beforeSleep = beforeSleep;
        this.poller = poller;
        this.afterSleep = afterSleep;
        this.files = files;
        this.tasks = tasks;
        this.timers = timers;
        this.waker = waker;
        this.clock = clock;
        this.meter = meter;
        this.callbacks = callbacks;
        this.turn = new Turn(clock);
    }

    void setDontWait(boolean dontWait) {
        this.dontWait = dontWait;
    }

    /** Returns the number of descriptors that got a call, plus the tasks and the timers that ran. */
    int run(int flags, boolean nested, StopSignal stop) {
        meter.countPass();
        beforeSleep.run((flags & CALL_BEFORE_SLEEP) != 0, nested);
        poll(flags, stop);
        callbacks.checkForRecording();
        afterSleep.call((flags & CALL_AFTER_SLEEP) != 0);

        int handled = (flags & FILE_EVENTS) != 0 ? files.dispatch() : 0;
        turn.setStopSignal(stop);
        handled += tasks.run(turn);
        return handled + ((flags & TIME_EVENTS) != 0 ? timers.runDue(turn) : 0);
    }

    private void poll(int flags, StopSignal stop) {
        AeFiredEvents fired = IGNORE_FIRED;
        if ((flags & FILE_EVENTS) != 0) {
            files.dropFired();
            fired = files;
        }
        boolean mayWait = (flags & DONT_WAIT) == 0
                && !dontWait
                && tasks.isEmpty()
                && !beforeSleep.hasReadyActions()
                && ((flags & TIME_EVENTS) != 0 || files.size() > 0);
        try {
            if (mayWait) {
                sleep((flags & TIME_EVENTS) != 0 ? timers.nextExpiry() : Clock.NEVER, stop, fired);
            } else {
                poller.poll(0, fired);
            }
        } catch (IOException e) {
            throw new UncheckedIOException("cannot poll: " + e.getMessage(), e);
        } catch (OutOfMemoryError e) {
            // Waiting tasks may be what fills the heap, so they must run. A later poll reports what this one missed.
            if (tasks.isEmpty()) {
                throw e;
            }
        }
    }

    private void sleep(long deadline, StopSignal stop, AeFiredEvents fired) throws IOException {
        long now = clock.now();
        long until = beforeSleep.hasActions() ? Math.min(deadline, now + RETRY_NANOS) : deadline;
        if (until <= now) {
            poller.poll(0, fired);
            return;
        }
        meter.fallAsleep(now);
        try {
            waker.arm();
            // These are checked after arming the waker, so that whatever arrives later is sure to wake the poll.
            boolean hasWork = !tasks.isEmpty()
                    || stop.forbidsWait()
                    || Thread.currentThread().isInterrupted();
            poller.poll(hasWork ? 0 : until == Clock.NEVER ? -1 : until - now, fired);
        } finally {
            waker.disarm();
            stop.waitEnded();
            meter.wakeUp();
        }
    }
}
