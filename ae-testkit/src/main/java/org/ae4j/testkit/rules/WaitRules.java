package org.ae4j.testkit.rules;

import static org.ae4j.Ae.ALL_EVENTS;
import static org.ae4j.Ae.CALL_BEFORE_SLEEP;
import static org.ae4j.Ae.DONT_WAIT;
import static org.ae4j.Ae.FILE_EVENTS;
import static org.ae4j.Ae.READABLE;
import static org.ae4j.Ae.TIME_EVENTS;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import org.ae4j.testkit.Capability;
import org.junit.jupiter.api.Test;

/** P4, P5 and P11: whether the poll waits, and for how long. */
public abstract class WaitRules extends Rules {
    @Test
    void p4_anFdRegisteredBeforeTheSleepIsPolled() throws IOException {
        int fd = fds.readyPair().near();
        for (Consumer<Runnable> beforeSleep : waysToRunBeforeSleep()) {
            expectEndsWait(beforeSleep, "a ready fd", () -> loop.createFileEvent(fd, READABLE, calls.file("read")));
            calls.expect("the fd must be called in the same pass", "read");
            loop.deleteFileEvent(fd, READABLE);
        }
    }

    @Test
    void p4_aTimerCreatedBeforeTheSleepBoundsIt() {
        for (Consumer<Runnable> beforeSleep : waysToRunBeforeSleep()) {
            expectEndsWait(beforeSleep, "a near timer", () -> loop.createTimeEvent(1, calls.timer("timer")));
            passUntilCalled("timer");
            calls.take();
        }
    }

    @Test
    void p4_dontWaitOrStopBeforeTheSleepPreventsIt() {
        for (Consumer<Runnable> beforeSleep : waysToRunBeforeSleep()) {
            expectEndsWait(beforeSleep, "dont-wait", () -> loop.setDontWait(true));
            loop.setDontWait(false);
            expectEndsWait(beforeSleep, "a stop", loop::stop);
            loop.run(); // This clears the pending stop.
        }
    }

    @Test
    void p4_anActionQueuedByAnActionRunsInTheNextPass() {
        loop.beforeNextSleep(calls.action("first", () -> loop.beforeNextSleep(calls.action("second"))));
        expectNoWait("with an action pending", ALL_EVENTS);
        calls.expect("an action queued by an action must not run in the same pass", "first");
        expectPass("it must run in the next", "second");
    }

    @Test
    void p4_anActionQueuedByTheBeforeSleepProcRunsInTheSamePass() {
        loop.setBeforeSleepProc(l -> l.beforeNextSleep(calls.action("action")));
        fullPass();
        calls.expect("actions must run after the before-sleep proc, its own among them", "action");
    }

    @Test
    void p5_noWaitUnderDontWait() throws IOException {
        watchIdleFd();
        expectNoWait("under DONT_WAIT", ALL_EVENTS | DONT_WAIT);
        loop.setDontWait(true);
        expectNoWait("after setDontWait(true)", ALL_EVENTS);
        expectNoWait("after setDontWait(true), in a later pass", ALL_EVENTS);
        loop.setDontWait(false);
        expectSleep("after setDontWait(false)");
    }

    @Test
    void p5_noWaitWithATaskPending() throws IOException {
        watchIdleFd();
        loop.execute(calls.action("task"));
        expectNoWait("with a task pending", ALL_EVENTS);
        calls.expect("the task must run", "task");
    }

    @Test
    void p5_noWaitWhileTheThreadIsInterrupted() throws IOException {
        watchIdleFd();
        Thread.currentThread().interrupt();
        expectNoWait("while the interrupt flag is set", ALL_EVENTS);
        expectNoWait("while the interrupt flag stays set", ALL_EVENTS);
        assertTrue(Thread.interrupted(), "a pass must leave the interrupt flag set");
        expectSleep("once the interrupt flag is clear");
    }

    @Test
    void p5_noWaitInAFileOnlyPassWithNoFd() throws IOException {
        expectNoWait("in a file-only pass with no fd", FILE_EVENTS);
        loop.deleteFileEvent(watchIdleFd().near(), READABLE);
        expectNoWait("in a file-only pass once the last fd is deleted", FILE_EVENTS);
    }

    @Test
    void p5_thePollWaitsForReadiness() throws IOException {
        require(Capability.REAL_TIME);
        expectWaitFor("read", ALL_EVENTS, writeFromElsewhere(watchIdleFd()));
    }

    @Test
    void p5_thePollWaitsForAWakeUp() {
        expectWaitFor("task", ALL_EVENTS, () -> loop.execute(calls.action("task")));
        expectWaitFor("task", TIME_EVENTS, () -> loop.execute(calls.action("task")));
        expectSleep("once the wake-ups are over");
    }

    @Test
    void p5_aFileOnlyPassWaitsThoughATimerIsDue() throws IOException {
        watchIdleFd();
        loop.createTimeEvent(0, calls.timer("timer"));
        expectWaitFor("task", FILE_EVENTS, () -> loop.execute(calls.action("task")));
    }

    @Test
    void p5_theWaitEndsAtTheEarliestDeadline() throws IOException {
        watchIdleFd();
        for (int flags : new int[] {ALL_EVENTS, TIME_EVENTS}) {
            loop.createTimeEvent(HOUR_MILLIS, calls.timer("distant"));
            loop.createTimeEvent(5, calls.timer("near"));
            expectPrompt("the poll must end by the earliest deadline", () -> {
                while (!calls.has("near")) {
                    loop.processEvents(flags);
                }
            });
            calls.expect("only the near timer is due", "near");
        }
    }

    /** netty/netty#14368. The signals go on until the timer has run, so a wait that they restart never ends. */
    @Test
    void p11_signalsNeitherHastenNorDelayATimer() throws IOException {
        require(Capability.SIGNALS);
        afterTest(Host.signalThisThread()::destroy);
        Duration delay = Duration.ofMillis(200);
        long start = loop.nanoTime();
        loop.after(delay, calls.action("timer"));
        passUntilCalled("timer");
        assertTrue(loop.nanoTime() - start >= delay.toNanos(), "a signal must not make a timer early");
    }

    private Pair watchIdleFd() throws IOException {
        Pair pair = fds.pair();
        loop.createFileEvent(pair.near(), READABLE, calls.file("read"));
        return pair;
    }

    private List<Consumer<Runnable>> waysToRunBeforeSleep() {
        return List.of(change -> loop.setBeforeSleepProc(l -> change.run()), loop::beforeNextSleep);
    }

    private void expectEndsWait(Consumer<Runnable> beforeSleep, String what, Runnable change) {
        beforeSleep.accept(change);
        expectNoWait("for long when " + what + " came just before it", ALL_EVENTS | CALL_BEFORE_SLEEP);
        loop.setBeforeSleepProc(null);
    }
}
