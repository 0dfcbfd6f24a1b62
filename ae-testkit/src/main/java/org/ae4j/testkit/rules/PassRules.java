package org.ae4j.testkit.rules;

import static org.ae4j.Ae.CALL_AFTER_SLEEP;
import static org.ae4j.Ae.CALL_BEFORE_SLEEP;
import static org.ae4j.Ae.DONT_WAIT;
import static org.ae4j.Ae.FILE_EVENTS;
import static org.ae4j.Ae.NOMORE;
import static org.ae4j.Ae.READABLE;
import static org.ae4j.Ae.TIME_EVENTS;
import static org.ae4j.Ae.WRITABLE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.ae4j.Ae;
import org.junit.jupiter.api.Test;

/** P1 to P3, P6, P7, P12, P13 and P15: what a pass does. */
public abstract class PassRules extends Rules {
    @Test
    void p1_aPassWithNoKindOfEventDoesNothing() throws IOException {
        fillEveryPhase();
        for (int flags : new int[] {0, DONT_WAIT, SLEEP_PROCS}) {
            assertEquals(0, loop.processEvents(flags), "a pass with no kind of event must return 0");
        }
        calls.expect("a pass with no kind of event must call nothing");
    }

    @Test
    void p2_thePhasesRunInOrder() throws IOException {
        fillEveryPhase();
        loop.flushBeforeSleep(calls.action("flush"));
        fullPass();
        calls.expect(
                "the phases must run in this order", "before", "flush", "action", "after", "file", "task", "timer");
    }

    @Test
    void p2_thePollComesAfterTheActionsAndBeforeTheAfterSleepProc() throws IOException {
        Pair early = fds.pair();
        Pair late = fds.pair();
        loop.createFileEvent(early.near(), READABLE, calls.file("early"));
        loop.createFileEvent(late.near(), READABLE, calls.file("late"));
        loop.beforeNextSleep(calls.action("action", () -> fds.send(early, "x")));
        loop.setAfterSleepProc(calls.sleep("after", () -> fds.send(late, "x")));
        fullPass();
        calls.expect("the poll must see only what became ready before it", "action", "after", "early");
    }

    @Test
    void p3_eachSleepProcRunsOnlyUnderItsFlag() {
        loop.setBeforeSleepProc(calls.sleep("before"));
        loop.setAfterSleepProc(calls.sleep("after"));
        for (int kind : new int[] {FILE_EVENTS, TIME_EVENTS}) {
            expectPass(kind, "without their flags the sleep procs must not run");
            expectPass(kind | CALL_BEFORE_SLEEP, "only the before-sleep proc has its flag", "before");
            expectPass(kind | CALL_AFTER_SLEEP, "only the after-sleep proc has its flag", "after");
            expectPass(kind | SLEEP_PROCS, "each sleep proc must run once", "before", "after");
        }
        loop.setBeforeSleepProc(null);
        loop.setAfterSleepProc(null);
        expectPass(Ae.ALL_EVENTS | SLEEP_PROCS, "null must clear a sleep proc");
    }

    @Test
    void p3_actionsAndTasksNeedNoFlag() {
        for (int kind : new int[] {FILE_EVENTS, TIME_EVENTS}) {
            loop.execute(calls.action("task"));
            loop.beforeNextSleep(calls.action("first"));
            loop.beforeNextSleep(calls.action("second"));
            expectPass(kind, "actions and tasks must run in any pass", "first", "second", "task");
            expectPass(kind, "actions and tasks must run once");
        }
    }

    @Test
    void p6_eachKindOfEventRunsOnlyUnderItsFlag() throws IOException {
        loop.createFileEvent(fds.readyPair().near(), READABLE, calls.file("file"));
        loop.createTimeEvent(0, calls.timer("timer", 0, Step.NOTHING));
        expectPass(FILE_EVENTS, "a file-only pass must run no timer", "file");
        expectPass(TIME_EVENTS, "a time-only pass must run no file proc", "timer");
        expectPass(FILE_EVENTS, "a time-only pass must lose no readiness", "file");
    }

    @Test
    void p7_aPassCountsFdsTimersAndTasks() throws IOException {
        assertEquals(0, pass(), "an idle pass must return 0");
        fillEveryPhase();
        int twice = fds.readyPair().near();
        loop.createFileEvent(twice, READABLE, calls.file("read"));
        loop.createFileEvent(twice, WRITABLE, calls.file("write"));
        loop.createFileEvent(fds.pair().near(), READABLE, calls.file("idle"));
        loop.createTimeEvent(0, calls.timer("timer"), null, calls.finalizer("finalizer"));
        loop.execute(calls.action("task"));
        assertEquals(6, fullPass(), "two fds (one of them called twice), two timers and two tasks must count as six");
    }

    @Test
    void p7_aReadyFdThatGetsNoCallIsNotCounted() throws IOException {
        int fd = fds.readyPair().near();
        loop.createFileEvent(fd, READABLE, calls.file("read"));
        loop.setAfterSleepProc(l -> l.deleteFileEvent(fd, READABLE));
        assertEquals(0, fullPass(), "an fd that was deleted before its call must not count");
    }

    @Test
    void p12_aNestedPassDoesNotReenterARunningTimer() {
        loop.createTimeEvent(0, (l, id, data) -> {
            calls.add("outer starts");
            l.resetTimeEvent(id, 0, TimeUnit.SECONDS);
            pass();
            l.deleteTimeEvent(id);
            calls.add("outer ends");
            return NOMORE;
        });
        loop.createTimeEvent(0, calls.timer("other"));
        expectPass("a nested pass must run other timers only, and once", "outer starts", "other", "outer ends");
    }

    @Test
    void p12_aNestedPassDoesNotReenterARunningSleepProc() {
        loop.setBeforeSleepProc(calls.sleep("before", this::fullPass));
        fullPass();
        calls.expect("a nested pass must not re-enter the before-sleep proc", "before");

        loop.setBeforeSleepProc(null);
        loop.setAfterSleepProc(calls.sleep("after", this::fullPass));
        fullPass();
        calls.expect("a nested pass must not re-enter the after-sleep proc", "after");
    }

    @Test
    void p12_aNestedFilePassMakesTheOuterOneDropItsEvents() throws IOException {
        twoReadersThatNest(FILE_EVENTS);
        expectPass("the event that the nested pass delivered must not come again", "read", "read", "back", "back");
    }

    @Test
    void p12_aNestedTimePassLeavesTheOuterOneItsEvents() throws IOException {
        twoReadersThatNest(TIME_EVENTS);
        expectPass("the outer pass must go on to its second fd", "read", "back", "read", "back");
    }

    @Test
    void p12_aNestedRunIsRefused() {
        Runnable nest = calls.action(
                "nest", () -> assertThrows(IllegalStateException.class, loop::run, "a nested run must be refused"));
        loop.execute(nest);
        expectPass("the task runs", "nest");

        loop.execute(nest);
        loop.execute(loop::stop);
        loop.run();
        calls.expect("the task runs", "nest");
    }

    @Test
    void p13_endlessWorkOfEachKindStarvesNoOther() throws IOException {
        loop.createFileEvent(fds.readyPair().near(), READABLE, calls.file("file"));
        loop.createTimeEvent(0, calls.timer("timer", 0, Step.NOTHING));
        resubmit("new timer", again -> loop.after(Duration.ZERO, again));
        resubmit("task", loop::execute);
        resubmit("action", loop::beforeNextSleep);
        for (int i = 0; i < 10; i++) {
            loop.processEvents(Ae.ALL_EVENTS);
            List<String> called = calls.take();
            assertTrue(
                    called.containsAll(List.of("file", "timer", "new timer", "task", "action")),
                    () -> "each pass must end, and run work of every kind, but one ran " + called);
        }
        calls.add("enough");
    }

    @Test
    void p15_aSetThatIsTooSmallIsRefused() throws IOException {
        int fd = fds.readyPair().near();
        loop.createFileEvent(fd, READABLE, calls.file("read"));
        assertTrue(loop.resizeSetSize(fd + 1), "a size that just holds the highest fd must be accepted");
        assertFalse(loop.resizeSetSize(fd), "a size that leaves out a registered fd must be refused");
        assertEquals(fd + 1, loop.getSetSize(), "a refused resize must change nothing");
        expectPass("the fd must still be watched", "read");

        loop.deleteFileEvent(fd, READABLE);
        assertTrue(loop.resizeSetSize(fd), "the size must be accepted once the fd is deleted");
    }

    /** redis/redis#6964. */
    @Test
    void p15_aProcMayGrowTheSet() throws IOException {
        List<Pair> ready = List.of(fds.readyPair(), fds.readyPair(), fds.readyPair());
        int size = ready.stream().mapToInt(Pair::near).max().orElseThrow() + 1;
        loop.resizeSetSize(size);
        for (Pair pair : ready) {
            loop.createFileEvent(pair.near(), WRITABLE, calls.file("write"));
            loop.createFileEvent(pair.near(), READABLE, calls.file("read", () -> {
                assertTrue(loop.resizeSetSize(size * 100), "growing must succeed");
                loop.createFileEvent(fds.highPair().near(), READABLE, calls.file("idle"));
            }));
        }
        expectPass("the rest of the batch must run", "read", "write", "read", "write", "read", "write");
    }

    @Test
    void p15_aProcMayShrinkTheSetPastAnFdOfTheBatch() throws IOException {
        int fd = fds.readyPair().near();
        loop.createFileEvent(fd, WRITABLE, calls.file("write"));
        loop.createFileEvent(fd, READABLE, calls.file("read", () -> {
            loop.deleteFileEvent(fd, BOTH);
            assertTrue(loop.resizeSetSize(1), "shrinking an empty set must succeed");
        }));
        expectPass("the pass must end normally", "read");
    }

    /** A table of this size cannot be allocated at all. */
    @Test
    void p15_memoryDoesNotFollowTheSetSize() throws IOException {
        useLoop(builder -> builder.setSize(Integer.MAX_VALUE - 1));
        assertTrue(loop.resizeSetSize(Integer.MAX_VALUE), "the largest size must be accepted");
        loop.createFileEvent(fds.readyPair().near(), READABLE, calls.file("read"));
        expectPass("a loop with the largest set must work", "read");
    }

    private void expectPass(int flags, String rule, String... names) {
        loop.processEvents(flags | DONT_WAIT);
        calls.expect(rule, names);
    }

    private void twoReadersThatNest(int flags) throws IOException {
        for (int i = 0; i < 2; i++) {
            int fd = fds.readyPair().near();
            loop.createFileEvent(fd, READABLE, calls.file("read", () -> {
                fds.drain(fd);
                loop.processEvents(flags | DONT_WAIT);
                calls.add("back");
            }));
        }
    }

    private void resubmit(String name, Consumer<Runnable> submit) {
        submit.accept(calls.action(name, () -> {
            if (!calls.has("enough")) {
                resubmit(name, submit);
            }
        }));
    }
}
