package org.ae4j.testkit.sim;

import static java.util.Objects.requireNonNull;
import static org.ae4j.Ae.ALL_EVENTS;
import static org.ae4j.Ae.CALL_AFTER_SLEEP;
import static org.ae4j.Ae.CALL_BEFORE_SLEEP;

import java.io.IOException;
import java.util.concurrent.RejectedExecutionException;
import org.ae4j.AeEventLoop;
import org.ae4j.AeIo;
import org.ae4j.AeTimeEvent;
import org.ae4j.spi.AeDrivenLoop;
import org.ae4j.spi.AeDrivenLoop.Use;
import org.ae4j.spi.AeFiredEvents;
import org.ae4j.spi.AePoller;
import org.jspecify.annotations.Nullable;

/**
 * One loop's poller. If the loop runs by itself, a poll that waits moves the clock. In a pass that the scheduler makes
 * by {@link #step}, the poll only notes how long it would have waited.
 */
final class SimPoller implements AePoller {
    private final SimProcess process;
    private final Machine machine;
    private final Timeline timeline;
    private final Scheduler scheduler;
    private final Scheduler.Turn turn = new Scheduler.Turn(this);
    private final Watches watches;
    private final AeIo io;
    private final Runnable pass = this::pass;

    private @Nullable AeEventLoop loop;
    private boolean woken;
    private boolean stepping;
    private long wakesAt;
    private boolean asleep;
    /** A callback has run since the poll. In an idle pass that is the after-sleep proc, which may have made work. */
    private boolean calledSincePoll;

    private boolean lookedAgain;
    private volatile boolean stopped;
    private boolean closed;
    private boolean abandoned;

    SimPoller(SimProcess process, Scheduler scheduler) {
        this.process = process;
        this.machine = process.machine();
        this.timeline = machine.network().timeline();
        this.scheduler = scheduler;
        this.watches = new Watches(() -> scheduler.enqueue(turn));
        this.io = new SimIo(process);
    }

    @Override
    public void attach(AeEventLoop loop) {
        this.loop = loop;
        ((AeDrivenLoop) loop).setGate(this::admit);
        scheduler.add(turn);
    }

    @Override
    public void update(int fd, int oldMask, int newMask) throws IOException {
        synchronized (timeline) {
            if ((newMask & ~oldMask) != 0) {
                process.checkAlive();
                watches.set(fd, machine.handles().get("watch", fd, Endpoint.class), newMask);
            } else {
                watches.narrow(fd, newMask);
            }
        }
    }

    @Override
    public void poll(long timeoutNanos, AeFiredEvents fired) {
        process.checkAlive();
        if (!stepping) {
            scheduler.checkUnlessDriving();
        }
        synchronized (timeline) {
            if (stepping) {
                // Only the step's own poll skips its wait. A nested pass that waits must move the clock, or it would
                // never end.
                stepping = false;
                calledSincePoll = false;
                wakesAt = timeline.after(machine.clock().trueLength(timeoutNanos));
                scheduler.polled(turn);
            } else {
                // The scheduler cannot know what a pass that it did not make has left to do.
                scheduler.enqueue(turn);
                if (timeoutNanos == 0 || hasNews()) {
                    chargeBusyPass();
                } else {
                    process.waits();
                    sleep(timeoutNanos);
                }
            }
            woken = false;
            watches.report(machine.network().dice(), fired);
        }
    }

    @Override
    public void wakeup() {
        synchronized (timeline) {
            woken = true;
            timeline.notifyAll();
        }
    }

    @Override
    public AeIo io() {
        return io;
    }

    @Override
    public void close() {
        synchronized (timeline) {
            watches.clear();
        }
        closed = true;
        scheduler.remove(turn);
        process.loopClosed();
    }

    AeEventLoop loop() {
        return requireNonNull(loop, "a poller that wraps the simulation's must pass attach on");
    }

    Scheduler.Turn turn() {
        return turn;
    }

    /** Closes the loop of a process that has ended. None of its callbacks runs, and any later use says how it ended. */
    void abandon() {
        if (!closed) {
            abandoned = true;
            try {
                loop().close();
            } catch (SimProcess.Ended refusal) {
                // That only says that callbacks were left. What a library's release has thrown comes with it.
                for (Throwable other : refusal.getSuppressed()) {
                    if (!(other instanceof SimProcess.Ended)) {
                        throw new AssertionError(other);
                    }
                }
            }
        }
    }

    /** Makes one pass that takes no time, unless the process is paused, and says when the next is due. */
    void step() {
        if (process.pausedUntil() > timeline.now()) {
            synchronized (timeline) {
                scheduler.polled(turn);
                scheduler.setAlarm(turn, process.pausedUntil());
            }
        } else {
            process.execute(pass);
        }
    }

    /**
     * The time of the loop's next timer. It is slow to find, but a busy loop's time-out is always zero, and so does not
     * show it.
     */
    long nextTimer() {
        long now = machine.clock().now();
        return loop().listTimeEvents().stream()
                .mapToLong(AeTimeEvent::deadlineNanos)
                .filter(deadline -> deadline - now > 0 && deadline != Timeline.NEVER)
                .map(deadline -> timeline.after(machine.clock().trueLength(deadline - now)))
                .findFirst()
                .orElse(Timeline.NEVER);
    }

    private void admit(Use use) {
        if (abandoned) {
            refuse(use);
        } else if (use == Use.CALLBACK) {
            calledSincePoll = true;
        } else if (process.isInBackground() && (use == Use.LOOK || use == Use.CHANGE)) {
            throw new IllegalStateException("a background task of host " + machine.name()
                    + " stands for another thread than the loop's: hand the loop the work with execute");
        } else if (use != Use.LOOK) {
            if (use == Use.STOP) {
                stopped = true;
            }
            if (!loop().inEventLoop()) {
                scheduler.wake(turn);
            }
        }
    }

    private void refuse(Use use) {
        switch (use) {
            case CALLBACK -> throw new SimProcess.Ended(process.fate());
            case TASK -> throw new RejectedExecutionException(process.fate());
            case LOOK, CHANGE -> process.checkAlive();
            case STOP -> {}
        }
    }

    private void pass() {
        if (asleep) {
            machine.network().trace().add(machine.name(), "wakes", "");
        }
        asleep = false;
        stepping = true;
        try {
            boolean idle = loop().processEvents(ALL_EVENTS | CALL_BEFORE_SLEEP | CALL_AFTER_SLEEP) == 0
                    && wakesAt > timeline.now();
            // An after-sleep proc earns only one more pass, or it would keep the loop awake.
            lookedAgain = idle && calledSincePoll && !lookedAgain;
            asleep = idle && !lookedAgain;
            if (stopped) {
                process.loopStopped();
            }
        } finally {
            if (stepping) {
                stepping = false;
                synchronized (timeline) {
                    scheduler.polled(turn);
                }
            }
            if (asleep) {
                scheduler.setAlarm(turn, wakesAt);
            } else {
                scheduler.wake(turn);
            }
        }
    }

    private void chargeBusyPass() {
        long cost = timeline.chargeBusyPass();
        if (cost > 0) {
            timeline.moveTowards(Math.min(timeline.after(cost), nextTimer()));
        }
    }

    private void sleep(long timeoutNanos) {
        try {
            timeline.await(this::hasNews, machine.clock().trueLength(timeoutNanos));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private boolean hasNews() {
        return woken || watches.anyReady();
    }
}
