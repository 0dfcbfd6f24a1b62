package org.ae4j.testkit.rules;

import static org.ae4j.Ae.ALL_EVENTS;
import static org.ae4j.Ae.NONE;
import static org.ae4j.Ae.READABLE;
import static org.ae4j.Ae.WRITABLE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.ae4j.AeEventLoop;
import org.ae4j.testkit.Capability;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

/** X: other threads. */
public abstract class ThreadRules extends Rules {
    @Test
    void x1_tasksRunOnceOnTheLoopsThreadInTheirSubmittersOrder() {
        int tasks = 2_000;
        int[] done = new int[3];
        Thread owner = Thread.currentThread();
        List<Worker> submitters = new ArrayList<>();
        for (int i = 0; i < done.length; i++) {
            int submitter = i;
            submitters.add(Worker.start(() -> {
                for (int j = 0; j < tasks; j++) {
                    int task = j;
                    loop.execute(() -> {
                        assertSame(owner, Thread.currentThread(), "a task must run on the loop's thread");
                        assertEquals(done[submitter]++, task, "tasks must run once each, in their submitter's order");
                    });
                }
            }));
        }
        for (int ran = 0; ran < tasks * done.length; ) {
            ran += loop.processEvents(ALL_EVENTS);
        }
        submitters.forEach(submitter -> join(submitter, "execute not to block"));
        assertEquals(0, pass(), "no task may run twice");
    }

    @Test
    void x1_everyTaskWakesThePoll() throws InterruptedException {
        Worker runner = Worker.start(loop::run);
        Semaphore ran = new Semaphore(0);
        for (int i = 0; i < 1_000; i++) {
            if (i < 3) {
                Thread.sleep(5); // These tasks arrive during the wait. The others race with its start.
            }
            loop.execute(ran::release);
            assertTrue(ran.tryAcquire(patience.toNanos(), TimeUnit.NANOSECONDS), "a task must wake the poll");
        }
        loop.stop();
        join(runner, "a stop to end run");
        expectSleep("once the wake-ups are over");
    }

    @Test
    void x1_aTaskWakesAPollThatWaitsForATimer() {
        require(Capability.REAL_TIME);
        loop.createTimeEvent(HOUR_MILLIS, calls.timer("distant"));
        expectWaitFor("task", ALL_EVENTS, () -> loop.execute(calls.action("task")));
    }

    @Test
    void x1_aTaskThatRacesWithCloseRunsOrIsRejected() throws InterruptedException {
        for (int round = 0; round < 30; round++) {
            AeEventLoop racing = closeAfterTest(newLoop());
            AtomicInteger owed = new AtomicInteger();
            CountDownLatch started = new CountDownLatch(1);
            Worker submitter = Worker.start(() -> {
                started.countDown();
                for (int i = 0; i < 1_000 && accepts(racing, owed::decrementAndGet); i++) {
                    owed.incrementAndGet();
                }
            });
            started.await();
            racing.close();
            join(submitter, "execute not to block");
            assertEquals(0, owed.get(), "each task that execute accepted, and no other, must have run");
        }
    }

    @Test
    void x2_anotherThreadMayNotChangeARunningLoop() throws IOException {
        int fd = fds.pair().near();
        loop.createFileEvent(fd, READABLE, calls.file("read"));
        long id = loop.createTimeEvent(HOUR_MILLIS, calls.timer("distant"));
        Map<String, Executable> changes = Map.ofEntries(
                Map.entry("createFileEvent", () -> loop.createFileEvent(fd, WRITABLE, calls.file("write"))),
                Map.entry("deleteFileEvent", () -> loop.deleteFileEvent(fd, READABLE)),
                Map.entry("createTimeEvent", () -> loop.createTimeEvent(0, calls.timer("timer"))),
                Map.entry("resetTimeEvent", () -> loop.resetTimeEvent(id, 0, TimeUnit.SECONDS)),
                Map.entry("deleteTimeEvent", () -> loop.deleteTimeEvent(id)),
                Map.entry("after", () -> loop.after(Duration.ZERO, calls.action("after"))),
                Map.entry("every", () -> loop.every(Duration.ofMillis(1), calls.action("every"))),
                Map.entry("beforeNextSleep", () -> loop.beforeNextSleep(calls.action("action"))),
                Map.entry("flushBeforeSleep", () -> loop.flushBeforeSleep(calls.action("flush"))),
                Map.entry("attachment", () -> loop.attachment(String.class, unused -> "attached")),
                Map.entry("checkThread", loop::checkThread),
                Map.entry("setBeforeSleepProc", () -> loop.setBeforeSleepProc(calls.sleep("before"))),
                Map.entry("setAfterSleepProc", () -> loop.setAfterSleepProc(calls.sleep("after"))),
                Map.entry("setDontWait", () -> loop.setDontWait(true)),
                Map.entry("resizeSetSize", () -> loop.resizeSetSize(fd + 1)),
                Map.entry("onBeforeSleepFailure", () -> loop.onBeforeSleepFailure(calls.action("drop"))),
                Map.entry("onClose", () -> loop.onClose(calls.action("close action"))),
                Map.entry("processEvents", this::pass),
                Map.entry("run", loop::run),
                Map.entry("io().close", () -> io.close(fd)));
        loop.execute(calls.action("task", () -> elsewhere(() -> changes.forEach(ThreadRules::expectRefused))));
        expectPass("a refused call must change nothing", "task");
        assertEquals(READABLE, loop.getFileEvents(fd), "a refused call must leave the fd registered");
        assertTrue(loop.deleteTimeEvent(id), "a refused call must leave the timer alive");
        expectSleep("after refused calls");
    }

    @Test
    void x2_checkThreadPassesWhoeverMayUseTheLoop() {
        Runnable check = () -> {
            loop.checkThread();
            calls.add("passed");
        };
        elsewhere(check::run);
        loop.execute(check);
        expectPass("any thread may use an idle loop, and its owner a running one", "passed", "passed");
    }

    @Test
    void x2_anIdleLoopMayPassFromThreadToThread() throws IOException {
        int fd = fds.readyPair().near();
        expectPass("the loop is idle");
        elsewhere(() -> loop.createFileEvent(fd, READABLE, calls.file("read")));
        elsewhere(() -> expectPass("another thread may make a pass", "read"));
        expectPass("the first thread may make one again", "read");
    }

    /** netty/netty#9362. The sockets opened just after a close are given the numbers that the poller had. */
    @Test
    void x3_aWakeUpThatRacesWithCloseReachesNoOtherSocket() throws IOException, InterruptedException {
        for (int round = 0; round < 50; round++) {
            AeEventLoop racing = closeAfterTest(newLoop());
            CountDownLatch running = new CountDownLatch(1);
            racing.beforeNextSleep(running::countDown);
            Worker runner = Worker.start(racing::run);
            running.await();
            Worker waker = Worker.start(() -> {
                for (int i = 0; i < 200 && accepts(racing, () -> {}); i++) {
                    LockSupport.parkNanos(
                            1); // Gives the loop time to wait again, since only then does it need a wake-up.
                }
                racing.stop();
            });
            racing.close();
            assertTrue(racing.awaitClosed(patience), "the loop must close");
            List<Pair> successors = List.of(fds.pair(), fds.pair(), fds.pair());
            racing.stop();
            join(waker, "execute and stop not to block");
            join(runner, "run to return");
            for (Pair pair : successors) {
                int stray = io.await(pair.near(), READABLE, 0) | io.await(pair.far(), READABLE, 0);
                assertEquals(NONE, stray, "no socket may receive a closed loop's wake-up");
                fds.close(pair);
            }
        }
    }

    @Test
    void x4_inEventLoopIsTrueOnlyForTheThreadInsideTheLoop() {
        Runnable ask = () -> {
            calls.add("inside " + loop.inEventLoop());
            elsewhere(() -> calls.add("elsewhere " + loop.inEventLoop()));
            loop.stop();
        };
        for (Runnable enter : List.<Runnable>of(loop::run, this::pass, loop::close)) {
            assertFalse(loop.inEventLoop(), "inEventLoop must be false outside run, processEvents and close");
            loop.execute(ask);
            enter.run();
            calls.expect("inEventLoop must be true for that thread alone", "inside true", "elsewhere false");
        }
        assertFalse(loop.inEventLoop(), "inEventLoop must be false once the loop is closed");
    }

    @Test
    void x5_aVirtualThreadMayNotWait() throws Exception {
        assumeTrue(Runtime.version().feature() >= 21, "this JDK has no virtual threads");
        loop.createTimeEvent(HOUR_MILLIS, calls.timer("distant"));
        FutureTask<Integer> attempts = new FutureTask<>(() -> {
            assertThrows(IllegalStateException.class, loop::run, "a virtual thread must not run the loop");
            assertThrows(
                    IllegalStateException.class,
                    () -> loop.processEvents(ALL_EVENTS),
                    "a virtual thread must not make a pass that may wait");
            loop.execute(calls.action("task"));
            return pass();
        });
        // By reflection, since the kit is compiled for Java 17.
        Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, attempts);
        assertEquals(1, attempts.get(), "a virtual thread may make a pass that does not wait");
    }

    private void elsewhere(Executable work) {
        join(Worker.start(work), "the other thread's call to return");
    }

    private static void expectRefused(String method, Executable call) {
        String message = assertThrows(
                        IllegalStateException.class, call, method + " from another thread must be refused")
                .getMessage();
        assertTrue(String.valueOf(message).contains("execute"), () -> "the refusal must name execute: " + message);
    }

    private static boolean accepts(AeEventLoop target, Runnable task) {
        try {
            target.execute(task);
            return true;
        } catch (RejectedExecutionException closed) {
            return false;
        }
    }
}
