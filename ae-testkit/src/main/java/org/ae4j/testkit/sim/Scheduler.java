package org.ae4j.testkit.sim;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Gives passes to the loops that have work, in rounds, and moves the clock when none has. It never visits a loop that
 * sleeps. Any thread may wake a loop.
 */
final class Scheduler {
    /** One loop's place in the queues. */
    static final class Turn implements Comparable<Turn> {
        private final SimPoller poller;
        private long order;
        /**
         * True while the loop is queued for a pass, or is in one and has not polled yet. New work then needs no further
         * pass.
         */
        private boolean due;

        private boolean open;
        private long alarm = Timeline.NEVER;
        private boolean inPass;
        /** Its turn came while a slow force held up its pass. */
        private boolean missed;

        Turn(SimPoller poller) {
            this.poller = poller;
        }

        @Override
        public int compareTo(Turn other) {
            return alarm != other.alarm ? Long.compare(alarm, other.alarm) : Long.compare(order, other.order);
        }
    }

    /** One call of {@link #runUntil}. */
    private static final class Run {
        private final BooleanSupplier condition;
        private final long end;
        private boolean held;
        /** A force has ended early. Any further one would take no time, so no further pass may start. */
        private boolean cutShort;

        Run(BooleanSupplier condition, long end) {
            this.condition = condition;
            this.end = end;
        }

        /** Whether the condition holds, or did during a force. */
        boolean hasHeld() {
            held = held || condition.getAsBoolean();
            return held;
        }
    }

    private final Timeline timeline;
    private final Dice dice;
    private final Checks checks;
    private final Set<Turn> open = new LinkedHashSet<>();
    /**
     * The loops by the time of their next timer. One that is woken early stays in, since it usually sleeps until the
     * same time again.
     */
    private final TreeSet<Turn> alarms = new TreeSet<>();

    private final Queue<Runnable> dueTasks = new ArrayDeque<>();

    private List<Turn> round = new ArrayList<>();
    private List<Turn> nextRound = new ArrayList<>();
    private int taken;
    private long opened;
    private long nextAlarm = Timeline.NEVER;
    private volatile boolean inProgram;
    private volatile Thread driver = Thread.currentThread();
    /** The run under way, or null outside a run and in a set-up. */
    private @Nullable Run run;

    Scheduler(Timeline timeline, Dice dice, Checks checks) {
        this.checks = checks;
        this.timeline = timeline;
        this.dice = dice;
    }

    void add(Turn turn) {
        synchronized (timeline) {
            turn.order = opened++;
            turn.open = true;
            open.add(turn);
            wake(turn);
        }
    }

    void remove(Turn turn) {
        synchronized (timeline) {
            setAlarm(turn, Timeline.NEVER);
            turn.open = false;
            open.remove(turn);
        }
    }

    List<SimPoller> openPollers() {
        synchronized (timeline) {
            return open.stream().map(turn -> turn.poller).toList();
        }
    }

    void wake(Turn turn) {
        synchronized (timeline) {
            enqueue(turn);
        }
    }

    /** As {@link #wake}, for a caller that has the monitor. */
    void enqueue(Turn turn) {
        if (!turn.due && turn.open) {
            turn.due = true;
            nextRound.add(turn);
        }
    }

    /**
     * Notes that the loop has polled, so that later work needs another pass. The caller holds the timeline's monitor.
     */
    void polled(Turn turn) {
        turn.due = false;
    }

    void setAlarm(Turn turn, long time) {
        if (turn.alarm == time || !turn.open) {
            return;
        }
        synchronized (timeline) {
            if (turn.alarm != Timeline.NEVER) {
                alarms.remove(turn);
            }
            turn.alarm = time;
            if (time != Timeline.NEVER) {
                alarms.add(turn);
            }
            nextAlarm = alarms.isEmpty() ? Timeline.NEVER : alarms.first().alarm;
        }
    }

    /** Runs a program's code, during which any attempt to advance the simulation throws. */
    void withoutDriving(Runnable code) {
        adoptThread();
        boolean before = inProgram;
        Run outer = run;
        inProgram = true;
        run = null;
        try {
            code.run();
        } finally {
            inProgram = before;
            run = outer;
        }
    }

    boolean runUntil(BooleanSupplier condition, long nanos) {
        checkNoLoopRuns();
        // The end must come before NEVER, which is the deadline of timers that must not fire.
        long end = Math.min(timeline.after(nanos), Timeline.NEVER - 1);
        adoptThread();
        inProgram = true;
        Run current = new Run(condition, end);
        run = current;
        try {
            // The test's own code may have broken an invariant since the last run.
            checks.testInvariants();
            checks.throwFailure();
            while (!current.hasHeld()) {
                boolean hasTime = step(end);
                checks.throwFailure();
                if (!hasTime || current.cutShort) {
                    return current.hasHeld();
                }
            }
            return true;
        } finally {
            inProgram = false;
            run = null;
        }
    }

    /** Runs a task between two passes, at a time that is later than now. */
    void runAt(long time, Runnable task) {
        synchronized (timeline) {
            timeline.schedule(time, () -> dueTasks.add(task));
        }
    }

    /**
     * Lets time go by in the middle of a program's call, and for as long as the program is paused, while everything else
     * runs on top of it. That stops when the run under way does. Outside a run, nothing else may run, and only the clock
     * moves.
     */
    void block(long nanos, SimProcess process) {
        long done = Math.min(timeline.after(nanos), Timeline.NEVER - 1);
        Run current = run;
        if (current == null) {
            synchronized (timeline) {
                while (timeline.now() < done) {
                    timeline.moveTowards(done);
                }
            }
            return;
        }
        try {
            while (checks.failed() == null && process.isAlive()) {
                long end = Math.max(done, process.pausedUntil());
                if (timeline.now() >= end) {
                    return;
                }
                if (timeline.now() >= current.end || current.hasHeld()) {
                    current.cutShort = true;
                    return;
                }
                step(Math.min(end, current.end));
            }
        } catch (RuntimeException | Error e) {
            // It is not the blocked program's to catch.
            checks.fail(e);
        }
    }

    /** Makes the calling thread the simulation's, unless another is running it. A test may hand it on between runs. */
    void adoptThread() {
        if (!inProgram) {
            driver = Thread.currentThread();
        }
    }

    /** Throws on any thread but the simulation's. It also fails the run, since an executor would swallow the exception. */
    void checkThread(String host) {
        Thread caller = Thread.currentThread();
        if (caller != driver) {
            IllegalStateException trespass =
                    new IllegalStateException("the thread '" + caller.getName() + "' used host "
                            + host + ", but a seed replays only if the simulation's thread '" + driver.getName()
                            + "' does everything: give the work to host.background()");
            checks.fail(trespass);
            throw trespass;
        }
    }

    /** Runs one task or pass, or starts a round. Returns false once the time is up. */
    private boolean step(long end) {
        Runnable task = dueTasks.poll();
        if (task != null) {
            task.run();
            checks.testInvariants();
            return true;
        }
        Turn turn = nextOfRound();
        if (turn == null) {
            return startRound(end);
        }
        if (turn.inPass) {
            turn.missed = true;
        } else {
            pass(turn);
            checks.testInvariants();
        }
        return true;
    }

    private void pass(Turn turn) {
        turn.inPass = true;
        try {
            turn.poller.step();
        } finally {
            turn.inPass = false;
            if (turn.missed) {
                turn.missed = false;
                synchronized (timeline) {
                    turn.due = true;
                    nextRound.add(turn);
                }
            }
        }
    }

    /** A loop that runs by itself calls this between its passes. */
    void checkUnlessDriving() {
        if (!inProgram) {
            checks.testInvariants();
            checks.throwFailure();
        }
    }

    private void checkNoLoopRuns() {
        synchronized (timeline) {
            // A loop that runs by itself is always due.
            if (inProgram || isAnyRunning(round) || isAnyRunning(nextRound)) {
                throw new IllegalStateException("the simulation cannot be advanced from a callback or a set-up");
            }
        }
    }

    private static boolean isAnyRunning(List<Turn> turns) {
        return turns.stream().anyMatch(turn -> turn.poller.loop().inEventLoop());
    }

    /** Only the driving thread touches the round under way. */
    private @Nullable Turn nextOfRound() {
        while (taken < round.size()) {
            Turn turn = round.get(taken++);
            if (turn.open) {
                return turn;
            }
        }
        return null;
    }

    /**
     * Starts the next round. It first moves the clock if no loop has work, or if the loops have been busy for too many
     * rounds. Returns false once the time is up.
     */
    private boolean startRound(long end) {
        synchronized (timeline) {
            timeline.deliver();
            ringAlarms();
            long until = nextRound.isEmpty() ? rest() : chargeRound();
            if (until > timeline.now()) {
                if (timeline.now() >= end) {
                    return false;
                }
                timeline.moveTowards(Math.min(Math.min(until, end), nextAlarm));
                ringAlarms();
            }
            List<Turn> done = round;
            done.clear();
            round = nextRound;
            nextRound = done;
            taken = 0;
            dice.shuffle(round);
            return true;
        }
    }

    private long rest() {
        timeline.rest();
        return Timeline.NEVER;
    }

    /** Returns when the next of an unbroken series of rounds may start. That is never later than a timer's deadline. */
    private long chargeRound() {
        long cost = timeline.chargeBusyPass();
        long until = timeline.after(cost);
        if (cost > 0) {
            for (Turn turn : nextRound) {
                until = Math.min(until, turn.poller.nextTimer());
            }
        }
        return until;
    }

    private void ringAlarms() {
        while (nextAlarm <= timeline.now() && !alarms.isEmpty()) {
            Turn turn = alarms.first();
            setAlarm(turn, Timeline.NEVER);
            enqueue(turn);
        }
    }
}
