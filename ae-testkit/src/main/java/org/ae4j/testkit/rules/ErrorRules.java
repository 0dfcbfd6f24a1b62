package org.ae4j.testkit.rules;

import static org.ae4j.Ae.NOMORE;
import static org.ae4j.Ae.NONE;
import static org.ae4j.Ae.READABLE;
import static org.ae4j.Ae.WRITABLE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.ae4j.AeCallbackException;
import org.ae4j.AeCallbackException.Kind;
import org.ae4j.AeFileProc;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

/** P14 and P20: what happens when a proc throws. */
public abstract class ErrorRules extends Rules {
    private final RuntimeException failure = new IllegalStateException("thrown by the test");
    private final Step fail = () -> {
        throw failure;
    };
    private final List<AeCallbackException> reported = new ArrayList<>();

    @Test
    void p14_aFileProcThatThrowsLosesTheDirectionItWasCalledFor() throws IOException {
        useErrorProc();
        Pair pair = fds.readyPair();
        loop.createFileEvent(pair.near(), READABLE, calls.file("read", fail), "data");
        loop.createFileEvent(pair.near(), WRITABLE, calls.file("write"));
        expectPass("the pass must go on after the error proc", "read", "FILE", "write");
        expectReported(Kind.FILE, pair.near(), -1, "data");
        assertEquals(WRITABLE, loop.getFileEvents(pair.near()), "only the direction that threw must be deleted");
        fds.expect(pair.near(), "x");
    }

    @Test
    void p14_oneProcForBothDirectionsLosesThoseThatWereReady() throws IOException {
        useErrorProc();
        int writable = fds.pair().near();
        int both = fds.readyPair().near();
        loop.createFileEvent(writable, BOTH, calls.file("proc", fail));
        loop.createFileEvent(both, BOTH, calls.file("proc", fail));
        expectPass("each failure must be reported", "proc", "FILE", "proc", "FILE");
        assertEquals(READABLE, loop.getFileEvents(writable), "a direction that was not called must stay");
        assertEquals(NONE, loop.getFileEvents(both), "both directions that were called must be deleted");
        expectSleep("once the failed directions are deleted");
    }

    @Test
    void p14_aFileProcThatThrowsKeepsWhatItRegisteredOnTheReusedNumber() throws IOException {
        useErrorProc();
        int fd = fds.readyPair().near();
        AeFileProc[] itself = new AeFileProc[1];
        itself[0] = calls.file("reconnect", () -> {
            fds.close(fd);
            loop.createFileEvent(fds.pairNumbered(fd).near(), READABLE, itself[0]);
            pass();
            throw failure;
        });
        loop.createFileEvent(fd, READABLE, itself[0]);
        expectPass("the failure must be reported", "reconnect", "FILE");
        assertEquals(READABLE, loop.getFileEvents(fd), "the new socket's registration was not the one called");
    }

    @Test
    void p14_aFileProcThatThrowsLosesItsDirectionEvenIfItRegisteredAgain() throws IOException {
        useErrorProc();
        int fd = fds.readyPair().near();
        AeFileProc[] itself = new AeFileProc[1];
        itself[0] = calls.file("resume", () -> {
            loop.deleteFileEvent(fd, READABLE);
            loop.createFileEvent(fd, READABLE, itself[0]);
            throw failure;
        });
        loop.createFileEvent(fd, READABLE, itself[0]);
        expectPass("the failure must be reported", "resume", "FILE");
        expectSleep("once a proc has thrown on a socket that is still ready");
    }

    @Test
    void p14_aTimerThatThrowsEnds() {
        useErrorProc();
        long id = loop.createTimeEvent(0, calls.timer("timer", 0, fail), "data", calls.finalizer("finalizer"));
        pass();
        calls.expectInAnyOrder("the timer must be reported and finalized", List.of("timer", "TIMER", "finalizer"));
        expectReported(Kind.TIMER, -1, id, "data");
        assertFalse(loop.deleteTimeEvent(id), "a timer that threw must have ended");
    }

    @Test
    void p14_aFinalizersExceptionIsReported() {
        useErrorProc();
        long id = loop.createTimeEvent(0, calls.timer("timer"), "data", calls.finalizer("finalizer", fail));
        loop.deleteTimeEvent(id);
        expectReported(Kind.FINALIZER, -1, id, "data");
    }

    @Test
    void p14_aTasksOrActionsExceptionIsReportedAndTheRestRun() {
        useErrorProc();
        loop.beforeNextSleep(calls.action("bad", fail));
        loop.beforeNextSleep(calls.action("good"));
        expectPass("the next action must run", "bad", "ACTION", "good");
        expectReported(Kind.ACTION, -1, -1, null);

        loop.execute(calls.action("bad", fail));
        loop.execute(calls.action("good"));
        expectPass("the next task must run", "bad", "TASK", "good");
        expectReported(Kind.TASK, -1, -1, null);

        loop.onClose(calls.action("bad", fail));
        loop.close();
        expectReported(Kind.CLOSE_ACTION, -1, -1, null);
    }

    @Test
    void p14_anAfterSleepProcThatThrowsStaysInstalled() {
        useErrorProc();
        loop.setAfterSleepProc(calls.sleep("after", fail));
        for (int i = 0; i < 2; i++) {
            fullPass();
            expectReported(Kind.AFTER_SLEEP, -1, -1, null);
        }
    }

    @Test
    void p14_aBeforeSleepProcThatThrowsStaysInstalledAndHoldsBackTheActions() {
        useErrorProc();
        loop.setBeforeSleepProc(calls.sleep("fsync", fail));
        loop.beforeNextSleep(calls.action("reply"));
        for (int i = 0; i < 2; i++) {
            fullPass();
            calls.expect("no action may follow a before-sleep proc that threw", "fsync", "BEFORE_SLEEP");
            expectReported(Kind.BEFORE_SLEEP, -1, -1, null);
        }
        loop.setBeforeSleepProc(calls.sleep("fsync"));
        fullPass();
        calls.expect("the action must run once the before-sleep proc succeeds", "fsync", "reply");
    }

    @Test
    void p14_actionsAreHeldBackInANestedPassToo() {
        useErrorProc();
        loop.setBeforeSleepProc(calls.sleep("before", fail));
        loop.beforeNextSleep(calls.action("action"));
        loop.execute(calls.action("task", this::pass));
        fullPass();
        calls.expect("a nested pass must not run the actions that are held back", "before", "BEFORE_SLEEP", "task");
        loop.setBeforeSleepProc(calls.sleep("before"));
        loop.execute(calls.action("task", this::pass));
        fullPass();
        calls.expect("the actions must run once the before-sleep proc has returned", "before", "action", "task");
    }

    @Test
    void p14_actionsAreHeldBackAtAStopAndInCloseToo() {
        useErrorProc();
        loop.setBeforeSleepProc(calls.sleep("fsync", fail));
        loop.beforeNextSleep(calls.action("reply"));
        loop.execute(loop::stop);
        loop.run();
        loop.close();
        assertFalse(calls.has("reply"), "no action may follow a before-sleep proc that threw");
    }

    @Test
    void p20_failureActionsRunBeforeEachReport() {
        useErrorProc();
        loop.onBeforeSleepFailure(calls.action("first"));
        loop.onBeforeSleepFailure(calls.action("second"));
        loop.setBeforeSleepProc(calls.sleep("fsync", fail));
        for (int i = 0; i < 2; i++) {
            fullPass();
            calls.expect("the actions must run at every failure", "fsync", "first", "second", "BEFORE_SLEEP");
        }
        loop.flushBeforeSleep(calls.action("reply"));
        loop.stop();
        loop.run();
        calls.expect("they must run for the last call of a stop", "fsync", "first", "second", "BEFORE_SLEEP");
        loop.close();
        calls.expect("they must run for the last call of a close", "fsync", "first", "second", "BEFORE_SLEEP");
    }

    @Test
    void p20_failureActionsRunBeforeAFailurePropagates() {
        loop.onBeforeSleepFailure(calls.action("drop"));
        loop.setBeforeSleepProc(calls.sleep("fsync", fail));
        expectThrown(Kind.BEFORE_SLEEP, this::fullPass);
        calls.expect("the action must run with no error proc", "fsync", "drop");
        loop.setBeforeSleepProc(calls.sleep("fsync", () -> {
            throw new InternalError("thrown by the test");
        }));
        assertThrows(InternalError.class, this::fullPass, "an Error must propagate");
        calls.expect("the action must run for an Error", "fsync", "drop");
    }

    @Test
    void p20_nothingElseRunsAFailureAction() {
        useErrorProc();
        loop.onBeforeSleepFailure(calls.action("drop"));
        loop.setBeforeSleepProc(calls.sleep("fsync", this::fullPass));
        pass();
        fullPass();
        calls.expect("a pass that skips the proc, or that the proc has started, is no failure", "fsync");
        loop.setBeforeSleepProc(null);
        loop.setAfterSleepProc(calls.sleep("after", fail));
        fullPass();
        calls.expect("the after-sleep proc's failure must not run the action", "after", "AFTER_SLEEP");
    }

    @Test
    void p20_aFailureActionThatThrowsStopsNoOtherAndIsNotSwallowed() {
        useErrorProc();
        RuntimeException ofAction = new ArithmeticException();
        loop.onBeforeSleepFailure(() -> {
            throw ofAction;
        });
        loop.onBeforeSleepFailure(calls.action("drop", fail));
        loop.setBeforeSleepProc(calls.sleep("fsync", fail));
        fullPass();
        calls.expect("the other action must run", "fsync", "drop", "BEFORE_SLEEP");
        assertEquals(List.of(ofAction), List.of(failure.getSuppressed()), "the proc's failure must carry the action's");
        loop.onBeforeSleepFailure(() -> {
            throw new InternalError("thrown by the test");
        });
        assertThrows(InternalError.class, this::fullPass, "an action's Error must propagate");
    }

    @Test
    void p14_withNoErrorProcTheCallerGetsTheException() {
        loop.execute(calls.action("task", fail));
        expectThrown(Kind.TASK, this::pass);
        loop.createTimeEvent(0, calls.timer("timer", NOMORE, fail));
        expectThrown(Kind.TIMER, loop::run);
        long id = loop.createTimeEvent(0, calls.timer("timer"), null, calls.finalizer("finalizer", fail));
        expectThrown(Kind.FINALIZER, () -> loop.deleteTimeEvent(id));
        loop.onClose(calls.action("close action", fail));
        expectThrown(Kind.CLOSE_ACTION, loop::close);
    }

    @Test
    void p14_laterPassesDeliverEverythingElse() throws IOException {
        for (Step outcome : List.of(fail, Step.NOTHING)) {
            int fd = fds.readyPair().near();
            loop.createFileEvent(fd, READABLE, calls.file("file", () -> {
                fds.drain(fd);
                outcome.run();
            }));
            loop.beforeNextSleep(calls.action("action", outcome));
            loop.execute(calls.action("task", outcome));
            loop.createTimeEvent(0, calls.timer("timer", NOMORE, outcome));
        }
        for (Kind kind : List.of(Kind.ACTION, Kind.FILE, Kind.TASK, Kind.TIMER)) {
            expectThrown(kind, this::pass);
        }
        pass();
        calls.expectInAnyOrder(
                "each proc must run exactly once",
                List.of("action", "action", "file", "file", "task", "task", "timer", "timer"));
        expectSleep("once everything is delivered");
    }

    @Test
    void p14_anErrorPropagatesPastTheErrorProc() throws IOException {
        useErrorProc();
        Error error = new InternalError("thrown by the test");
        Step fatal = () -> {
            throw error;
        };
        int fd = fds.readyPair().near();
        List<Runnable> sources = List.of(
                () -> loop.beforeNextSleep(calls.action("action", fatal)),
                () -> loop.execute(calls.action("task", fatal)),
                () -> loop.createTimeEvent(0, calls.timer("timer", 0, fatal)),
                () -> loop.createFileEvent(fd, READABLE, calls.file("file", fatal)));
        for (Runnable source : sources) {
            source.run();
            assertSame(error, assertThrows(Error.class, this::pass, "an Error must propagate"), "and not be wrapped");
        }
        loop.deleteFileEvent(fd, READABLE);
        calls.expect("the error proc must not be given an Error", "action", "task", "timer", "file");
        expectSleep("after an Error");
    }

    @Test
    void p14_whatTheErrorProcThrowsIsNotSwallowed() {
        useLoop(builder -> builder.onError((l, error) -> {
            throw error;
        }));
        loop.execute(calls.action("task", fail));
        expectThrown(Kind.TASK, this::pass);
    }

    @Test
    void p14_aFailureThatEndsANestedPassSilencesNoFd() throws IOException {
        // Which fd a poll lists first is the backend's choice, so the roles are given out as they are called.
        List<Integer> called = new ArrayList<>();
        for (int i = 0; i < 3; i++) {
            int fd = fds.readyPair().near();
            loop.createFileEvent(fd, WRITABLE, calls.file("write"));
            loop.createFileEvent(fd, READABLE, calls.file("read", () -> {
                fds.drain(fd);
                called.add(fd);
                if (called.size() == 1) {
                    expectThrown(Kind.FILE, this::pass);
                } else if (called.size() == 2) {
                    fail.run();
                }
            }));
        }
        passUntil("a call of each read proc", () -> called.size() == 3);
        calls.take();
        expectPass("the fd whose read proc threw must keep its other direction", "write", "write", "write");
    }

    private void useErrorProc() {
        useLoop(builder -> builder.onError((l, error) -> {
            assertSame(loop, l, "the error proc must be given its loop");
            calls.add(error.kind().name());
            reported.add(error);
        }));
    }

    private void expectReported(Kind kind, int fd, long timerId, @Nullable Object clientData) {
        assertEquals(1, reported.size(), "the error proc must be called once for each exception");
        AeCallbackException error = reported.remove(0);
        assertEquals(
                Arrays.asList(kind, fd, timerId, clientData, failure),
                Arrays.asList(error.kind(), error.fd(), error.timerId(), error.clientData(), error.getCause()),
                "the report must hold the kind, fd, timer id, client data and cause");
    }

    private void expectThrown(Kind kind, Executable call) {
        AeCallbackException error =
                assertThrows(AeCallbackException.class, call, () -> "the caller must get the failure of a " + kind);
        assertEquals(kind, error.kind(), "the exception must say what threw");
        assertSame(failure, error.getCause(), "the exception must hold its cause");
    }
}
