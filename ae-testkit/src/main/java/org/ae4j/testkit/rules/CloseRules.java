package org.ae4j.testkit.rules;

import static org.ae4j.Ae.READABLE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.RejectedExecutionException;
import org.ae4j.AeCallbackException;
import org.ae4j.AeEventLoop;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

/** P16 and P17: closing a loop. */
public abstract class CloseRules extends Rules {
    @Test
    void p16_closeFinishesWhatWasAcceptedOnce() throws IOException {
        fillEveryPhase();
        loop.createTimeEvent(HOUR_MILLIS, calls.timer("distant"), null, calls.finalizer("finalizer"));
        loop.onClose(calls.action("close action"));
        loop.close();
        calls.expect(
                "close must make these calls and no other", "task", "before", "action", "close action", "finalizer");
        loop.close();
        calls.expect("a second close must do nothing");
    }

    @Test
    void p16_releasesComeLastWhateverWasThrown() {
        loop.onRelease(() -> {
            throw new ArithmeticException();
        });
        loop.onRelease(calls.action("release"));
        loop.onClose(calls.action("close action"));
        assertThrows(ArithmeticException.class, loop::close, "what a release throws must reach the caller");
        calls.expect("each release must run, after the callbacks", "close action", "release");
    }

    @Test
    void p16_closeGoesOnWhenProcsThrow() throws InterruptedException {
        Step fail = () -> {
            throw new IllegalStateException("thrown by the test");
        };
        for (int i = 0; i < 2; i++) {
            loop.execute(calls.action("task", fail));
            loop.beforeNextSleep(calls.action("action", fail));
            loop.onClose(calls.action("close action", fail));
            loop.createTimeEvent(0, calls.timer("timer"), null, calls.finalizer("finalizer", fail));
        }
        Throwable thrown = assertThrows(AeCallbackException.class, loop::close, "close must not swallow a failure");
        calls.expect(
                "close must run them all",
                "task",
                "task",
                "action",
                "action",
                "close action",
                "close action",
                "finalizer",
                "finalizer");
        assertEquals(8, countFailures(thrown), "each failure must be thrown or suppressed");
        assertTrue(loop.awaitClosed(Duration.ZERO), "the loop must be closed all the same");
    }

    @Test
    void p16_closeLeavesRegisteredFdsOpen() throws IOException {
        Pair pair = fds.pair();
        loop.createFileEvent(pair.near(), READABLE, calls.file("read"));
        expectPass("the fd is idle");
        AeEventLoop closed = loop;
        useLoop(builder -> builder);
        closed.close();
        fds.expectWorks(pair);
    }

    @Test
    void p16_closeReleasesThePoller() throws IOException {
        int before = Host.countDescriptors();
        for (int i = 0; i < 50; i++) {
            try (AeEventLoop other = newLoop()) {
                other.after(Duration.ofNanos(50_000), other::stop);
                other.run();
            }
        }
        int leaked = Host.countDescriptors() - before;
        assertTrue(leaked < 25, () -> "closed loops must hold no descriptor, but 50 of them hold " + leaked);
    }

    @Test
    void p16_closeFromAProcWaitsForTheEndOfThePass() throws IOException, InterruptedException {
        fillEveryPhase();
        loop.onClose(calls.action("close action"));
        loop.setAfterSleepProc(calls.sleep("after", loop::close));
        loop.run();
        calls.expect("the pass must end first", "before", "action", "after", "file", "task", "timer", "close action");
        assertTrue(loop.awaitClosed(Duration.ZERO), "the loop must be closed when run returns");
    }

    @Test
    void p16_closeFromAnotherThreadReturnsAtOnce() {
        loop.onClose(calls.action("close action"));
        loop.execute(() -> join(
                Worker.start(() -> {
                    loop.close();
                    calls.add("closed " + loop.awaitClosed(Duration.ofMillis(1)));
                }),
                "close to return while a proc runs"));
        expectPass("the loop must close when its pass ends, not before", "closed false", "close action");
    }

    @Test
    void p16_closeFromAnotherThreadEndsTheWait() throws InterruptedException {
        CountDownLatch running = new CountDownLatch(1);
        loop.beforeNextSleep(running::countDown);
        loop.onClose(calls.action("close action"));
        assertFalse(loop.awaitClosed(Duration.ZERO), "awaitClosed must return false for an open loop");
        Worker runner = Worker.start(loop::run);
        running.await();
        Worker.soon(loop::close);
        assertTrue(loop.awaitClosed(patience), "close from another thread must end the wait and close the loop");
        calls.expect("awaitClosed must wait for the close actions", "close action");
        join(runner, "run to return once the loop is closed");
    }

    @Test
    void p17_aClosedLoopRefusesNewWork() throws IOException {
        int fd = fds.pair().near();
        loop.close();
        assertThrows(
                RejectedExecutionException.class,
                () -> loop.execute(calls.action("task")),
                "a closed loop must reject a task");
        List<Executable> refused = List.of(
                () -> loop.createFileEvent(fd, READABLE, calls.file("file")),
                () -> loop.createTimeEvent(0, calls.timer("timer")),
                () -> loop.after(Duration.ZERO, calls.action("after")),
                () -> loop.every(Duration.ofSeconds(1), calls.action("every")),
                this::pass,
                loop::run);
        for (Executable call : refused) {
            assertThrows(IllegalStateException.class, call, "a closed loop must refuse to create an event or to run");
        }
    }

    @Test
    void p17_deletingAndStoppingDoNothingOnAClosedLoop() throws IOException {
        int fd = fds.pair().near();
        loop.createFileEvent(fd, READABLE, calls.file("file"));
        long id = loop.createTimeEvent(0, calls.timer("timer"));
        loop.close();
        loop.deleteFileEvent(fd, READABLE);
        loop.stop();
        assertFalse(loop.deleteTimeEvent(id), "a closed loop has no timer to delete");
    }

    @Test
    void p17_aClosedLoopStillClosesFds() throws IOException {
        Pair pair = fds.pair();
        loop.createFileEvent(pair.far(), READABLE, calls.file("file"));
        expectPass("the fd is idle");
        loop.close();
        fds.close(pair.far());
        useLoop(builder -> builder);
        fds.expectEnd(pair.near());
    }

    private static int countFailures(Throwable thrown) {
        int count = 1;
        for (Throwable suppressed : thrown.getSuppressed()) {
            count += countFailures(suppressed);
        }
        return count;
    }
}
