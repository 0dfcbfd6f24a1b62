package org.ae4j.testkit.rules;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.ae4j.Ae.ALL_EVENTS;
import static org.ae4j.Ae.NOMORE;
import static org.ae4j.Ae.READABLE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.ae4j.AeTimeEvent;
import org.ae4j.testkit.Capability;
import org.junit.jupiter.api.Test;

/** T2 to T5, T9 and T12: when timers run. */
public abstract class TimerFiringRules extends Rules {
    @Test
    void t2_theDeadlineIsTheTimeOfTheCallPlusTheDelay() throws IOException {
        pass();
        elapse(2); // A loop that reused the time of its last pass would set too early a deadline.
        long before = loop.nanoTime();
        long id = loop.createTimeEvent(HOUR_MILLIS, calls.timer("timer"));
        long after = loop.nanoTime();
        long armedAt = deadlineOf(id) - MILLISECONDS.toNanos(HOUR_MILLIS);
        assertTrue(armedAt - before >= 0 && after - armedAt >= 0, "the delay must count from the call");
    }

    @Test
    void t2_aTimerNeverRunsEarly() {
        for (long micros : new long[] {1, 300, 999, 1_001, 2_500, 10_000}) {
            long due = loop.nanoTime() + MICROSECONDS.toNanos(micros);
            loop.createTimeEvent(micros, MICROSECONDS, calls.timer("timer", NOMORE, () -> expectPast(due)), null, null);
            passUntilCalled("timer");
            calls.expect("a timer that returns NOMORE must run once", "timer");
        }
    }

    @Test
    void t2_aTimerNeverRunsEarlyOnABusyLoop() {
        require(Capability.REAL_TIME);
        long due = loop.nanoTime() + MILLISECONDS.toNanos(5);
        loop.after(Duration.ofMillis(5), calls.action("timer", () -> expectPast(due)));
        loop.setDontWait(true);
        passUntilCalled("timer");
    }

    @Test
    void t2_aDelayOfZeroOrLessIsDueAtTheNextTimerPhase() {
        loop.createTimeEvent(0, calls.timer("zero"));
        loop.createTimeEvent(-1, calls.timer("negative"));
        loop.createTimeEvent(Long.MIN_VALUE, calls.timer("least"));
        calls.expect("a timer must not run inside the call that creates it");
        expectPass("a negative delay must count as zero", "zero", "negative", "least");
    }

    @Test
    void t3_aResultReArmsTheTimerUnderItsId() {
        long id = loop.createTimeEvent(
                0,
                (l, own, data) -> {
                    calls.add(own + " " + data);
                    return 0;
                },
                "data",
                null);
        for (int i = 0; i < 3; i++) {
            expectPass("a timer that returns 0 must run on each pass, with its id and data", id + " data");
        }
    }

    @Test
    void t3_theNewDelayCountsFromTheProcsReturn() {
        AtomicLong returned = new AtomicLong();
        long id = loop.createTimeEvent(0, calls.timer("slow", HOUR_MILLIS, () -> {
            elapse(3);
            returned.set(loop.nanoTime());
        }));
        expectPass("the timer is due", "slow");
        long armedAt = deadlineOf(id) - MILLISECONDS.toNanos(HOUR_MILLIS);
        assertTrue(
                armedAt - returned.get() >= 0 && loop.nanoTime() - armedAt >= 0,
                "the result must count in milliseconds from the proc's return");
    }

    /** redis/redis#15391. */
    @Test
    void t3_onceTheOnlyTimerHasEndedThePollWaitsWithNoLimit() throws IOException {
        require(Capability.REAL_TIME);
        Pair pair = fds.pair();
        loop.createFileEvent(pair.near(), READABLE, calls.file("read"));
        loop.createTimeEvent(1, calls.timer("timer", NOMORE, Step.NOTHING));
        passUntilCalled("timer");
        calls.take();
        expectWaitFor("read", ALL_EVENTS, writeFromElsewhere(pair));
    }

    @Test
    void t3_anyNegativeResultEndsTheTimer() {
        for (long result : new long[] {NOMORE, -2, Long.MIN_VALUE}) {
            long id = loop.createTimeEvent(0, calls.timer("timer", result, Step.NOTHING));
            expectPass("the timer is due", "timer");
            assertFalse(loop.deleteTimeEvent(id), () -> "a result of " + result + " must end the timer");
        }
        expectSleep("after its last timer has ended");
    }

    @Test
    void t4_dueTimersRunInDeadlineOrder() throws IOException {
        Random random = new Random(4);
        List<Long> ids = new ArrayList<>();
        for (int i = 0; i < 200; i++) {
            ids.add(loop.createTimeEvent(random.nextInt(5), (l, id, data) -> {
                calls.add(Long.toString(id));
                return NOMORE;
            }));
        }
        String[] expected = loop.listTimeEvents().stream()
                .sorted(Comparator.comparingLong(AeTimeEvent::deadlineNanos).thenComparing(t -> ids.indexOf(t.id())))
                .map(timer -> Long.toString(timer.id()))
                .toArray(String[]::new);
        assertEquals(ids.size(), expected.length, "every live timer must be listed");
        elapse(5);
        // On a slow machine, the timers' turn in a pass may end before all have run.
        passUntilCalled(expected[expected.length - 1]);
        calls.expect("due timers must run in deadline order, ties as they were armed", expected);
    }

    @Test
    void t4_equalDelaysRunInTheOrderArmed() {
        long first = loop.createTimeEvent(0, calls.timer("armed again"));
        loop.createTimeEvent(0, calls.timer("second"));
        loop.createTimeEvent(0, calls.timer("third"));
        loop.resetTimeEvent(first, 0, MILLISECONDS);
        expectPass("equal delays must run in the order armed", "second", "third", "armed again");
    }

    @Test
    void t5_aTimerArmedInTheTimerPhaseWaitsForTheNextPass() {
        long distant = loop.createTimeEvent(HOUR_MILLIS, calls.timer("reset"));
        loop.createTimeEvent(0, calls.timer("parent", NOMORE, () -> {
            loop.createTimeEvent(0, calls.timer("child"));
            loop.resetTimeEvent(distant, 0, MILLISECONDS);
        }));
        expectPass("a timer armed by a timer must wait for the next pass", "parent");
        expectPass("it must run in that pass", "child", "reset");
    }

    @Test
    void t5_aTimerRunsOncePerPassHoweverLateItIs() throws IOException {
        loop.every(Duration.ofMillis(1), calls.action("tick"));
        loop.createTimeEvent(2, calls.timer("slow", NOMORE, () -> elapse(3)));
        elapse(5);
        pass();
        assertEquals(1, calls.count("tick"), "a timer must run once in a pass, though it is due again");
    }

    @Test
    void t5_aTimerArmedEarlierInThePassRunsInIt() throws IOException {
        loop.setBeforeSleepProc(l -> l.createTimeEvent(0, calls.timer("before")));
        loop.setAfterSleepProc(l -> l.createTimeEvent(0, calls.timer("after")));
        loop.createFileEvent(
                fds.readyPair().near(), READABLE, (l, fd, data, mask) -> l.createTimeEvent(0, calls.timer("file")));
        loop.execute(() -> loop.createTimeEvent(0, calls.timer("task")));
        fullPass();
        calls.expect("timers armed before the timer phase must run in it", "before", "after", "file", "task");
    }

    @Test
    void t9_hugeDelaysAreAcceptedAndDoNotFire() {
        for (TimeUnit unit : TimeUnit.values()) {
            loop.createTimeEvent(Long.MAX_VALUE, unit, calls.timer("created"), null, null);
            loop.resetTimeEvent(loop.createTimeEvent(0, calls.timer("reset")), Long.MAX_VALUE, unit);
        }
        loop.after(ChronoUnit.FOREVER.getDuration(), calls.action("after"));
        loop.every(ChronoUnit.FOREVER.getDuration(), calls.action("every"));
        loop.createTimeEvent(0, calls.timer("once", Long.MAX_VALUE, Step.NOTHING));
        expectPass("no huge delay may fire", "once");
        expectSleep("with only huge delays pending");
    }

    /** redis/redis#12474, netty/netty#7365. */
    @Test
    void t9_aPollWithAHugeTimeoutWaitsAndSeesIo() throws IOException {
        require(Capability.REAL_TIME);
        Pair pair = fds.pair();
        loop.createFileEvent(pair.near(), READABLE, calls.file("read", () -> fds.drain(pair.near())));
        long fiveYears = Duration.ofDays(5 * 365).toMillis();
        for (long millis : new long[] {Duration.ofMinutes(40).toMillis(), 1L << 32, fiveYears, Long.MAX_VALUE}) {
            long id = loop.createTimeEvent(0, calls.timer("timer", millis, Step.NOTHING));
            expectPass("the timer is due", "timer");
            expectWaitFor("read", ALL_EVENTS, writeFromElsewhere(pair));
            loop.deleteTimeEvent(id);
        }
    }

    @Test
    void t12_aWaitTakesAHandfulOfPasses() {
        for (long micros : new long[] {200, 900, 1_900, 10_900, 70_000}) {
            loop.createTimeEvent(micros, MICROSECONDS, calls.timer("timer"), null, null);
            int passes = passUntilCalled("timer");
            assertTrue(
                    passes <= HANDFUL,
                    () -> "the loop must not spin, but " + micros + " us took " + passes + " passes");
            calls.take();
        }
    }

    /** redis/redis#8764. */
    @Test
    void t12_twentyPeriodsTakeAboutTwentyPasses() {
        loop.every(Duration.ofMillis(10), calls.action("tick"));
        int passes = passUntil("twenty ticks", () -> calls.count("tick") == 20);
        assertTrue(passes <= 60, () -> "the loop must not spin, but twenty periods took " + passes + " passes");
    }

    private void expectPast(long due) {
        long early = due - loop.nanoTime();
        assertTrue(early <= 0, () -> "a timer must never run early, but it did by " + early + " ns");
    }

    private long deadlineOf(long id) {
        return loop.listTimeEvents().stream()
                .filter(timer -> timer.id() == id)
                .findAny()
                .orElseThrow(() -> new AssertionError("a live timer must be listed under its id"))
                .deadlineNanos();
    }
}
