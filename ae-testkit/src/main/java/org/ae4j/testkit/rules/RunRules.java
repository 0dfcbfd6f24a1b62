package org.ae4j.testkit.rules;

import static org.ae4j.Ae.ALL_EVENTS;
import static org.ae4j.Ae.NOMORE;
import static org.ae4j.Ae.READABLE;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;

/** P8 to P10: running, stopping and interrupting. */
public abstract class RunRules extends Rules {
    @Test
    void p8_thePassUnderWayFinishesAfterAStop() throws IOException {
        fillEveryPhase();
        loop.setBeforeSleepProc(calls.sleep("before", loop::stop));
        loop.run();
        calls.expect("run must make one whole pass", "before", "action", "after", "file", "task", "timer");
    }

    @Test
    void p8_runRepeatsPassesUntilStoppedAndCanRunAgain() {
        loop.setBeforeSleepProc(calls.sleep("before"));
        loop.createTimeEvent(0, calls.timer("timer", 0, () -> {
            if (calls.count("timer") == 2) {
                loop.stop();
            }
        }));
        for (int i = 0; i < 2; i++) {
            loop.run();
            calls.expect("each run must make passes until it is stopped", "before", "timer", "before", "timer");
        }
    }

    @Test
    void p8_actionsPendingAtTheStopRunAfterTheBeforeSleepProc() {
        loop.setBeforeSleepProc(calls.sleep("before"));
        loop.setAfterSleepProc(calls.sleep("after"));
        loop.createTimeEvent(0, calls.timer("timer", 0, () -> {
            loop.beforeNextSleep(calls.action("action"));
            loop.stop();
        }));
        loop.run();
        calls.expect(
                "only the before-sleep proc and the action may follow", "before", "after", "timer", "before", "action");
    }

    @Test
    void p9_aStopBeforeRunMakesItReturnAtOnce() {
        loop.createTimeEvent(0, calls.timer("timer", NOMORE, loop::stop));
        loop.stop();
        loop.stop();
        loop.run();
        calls.expect("a run that finds a stop pending must make no pass");
        loop.run();
        calls.expect("that run must have taken the stop", "timer");
    }

    @Test
    void p9_aStopEndsOneWaitAndStaysPending() {
        loop.stop();
        expectNoWait("with a new stop pending", ALL_EVENTS);
        expectSleep("once the stop has ended one wait");
        expectPrompt("the stop must stay pending until a run takes it", loop::run);
    }

    @Test
    void p9_aStopFromAnotherThreadEndsTheWait() {
        Worker runner = Worker.start(loop::run);
        Worker.soon(loop::stop);
        join(runner, "a stop from another thread to end run");
    }

    /** netty/netty#15922. */
    @Test
    void p9_aStopThatRacesWithTheWaitIsNeverLost() {
        int runs = 2_000;
        Semaphore aboutToWait = new Semaphore(0);
        Worker stopper = Worker.start(() -> {
            for (int i = 0; i < runs; i++) {
                aboutToWait.acquire();
                loop.stop();
            }
        });
        afterTest(() -> aboutToWait.release(runs));
        for (int i = 0; i < runs; i++) {
            int head = i % 200 * 10;
            loop.beforeNextSleep(() -> {
                aboutToWait.release();
                giveHeadStart(head);
            });
            loop.run();
        }
        join(stopper, "one stop for each run");
    }

    @Test
    void p10_anInterruptFromAnotherThreadEndsRun() {
        Worker runner = Worker.start(() -> {
            Worker.soon(Thread.currentThread()::interrupt);
            runUntilInterrupted();
        });
        join(runner, "an interrupt to end run");
        expectSleep("after an interrupted run");
    }

    @Test
    void p10_anInterruptBeforeRunEndsIt() {
        Thread.currentThread().interrupt();
        expectPrompt("an interrupted thread must not stay in run", this::runUntilInterrupted);
    }

    /** netty/netty#2426. */
    @Test
    void p10_theFlagIsClearDuringTheLastCalls() {
        loop.execute(() -> {
            loop.setBeforeSleepProc(l -> logInterruptFlag("before"));
            loop.beforeNextSleep(() -> logInterruptFlag("action"));
            Thread.currentThread().interrupt();
        });
        runUntilInterrupted();
        calls.expect("the last calls must see the interrupt flag clear", "before false", "action false");
    }

    @Test
    void p10_anInterruptClosesNoDescriptor() throws IOException {
        for (Pair pair : new Pair[] {fds.tcpPair(), fds.pipe()}) {
            loop.createFileEvent(pair.near(), READABLE, calls.file("read"));
            Thread.currentThread().interrupt();
            io.write(pair.far(), Descriptors.bytes("x"));
            pass();
            assertTrue(Thread.interrupted(), "I/O must leave the interrupt flag set");
            fds.expect(pair.near(), "x");
        }
    }

    private void runUntilInterrupted() {
        loop.run();
        assertTrue(Thread.interrupted(), "the interrupt flag must be set when run returns");
    }

    private void logInterruptFlag(String name) {
        calls.add(name + " " + Thread.currentThread().isInterrupted());
    }

    /** Moves the moment at which the stop arrives, from before the wait to inside it. */
    private static void giveHeadStart(int spins) {
        for (int i = 0; i < spins; i++) {
            Thread.onSpinWait();
        }
    }
}
