package org.ae4j.testkit.sim;

import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofNanos;
import static java.time.Duration.ofSeconds;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import org.ae4j.Ae;
import org.ae4j.AeCallbackException;
import org.ae4j.AeEventLoop;
import org.ae4j.testkit.SimBackend;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class SimClockTest {
    private final SimBackend sim = new SimBackend();
    private final AeEventLoop first = Ae.builder().backend(sim).build();
    private final AeEventLoop second = Ae.builder().backend(sim).build();
    private final List<Duration> times = new ArrayList<>();

    @AfterEach
    void close() {
        sim.close();
    }

    @Test
    void itIsNeverDiscovered() {
        assertFalse(Ae.backends().stream().anyMatch(status -> status.name().equals(sim.name())));
    }

    @Test
    void anIdleRunJumpsToTheNextDeadline() {
        first.after(ofDays(365), first::stop);
        first.after(ofNanos(1), this::noteTime);
        first.run();
        noteTime();
        expectTimes(ofNanos(1), ofDays(365));
    }

    @Test
    void advanceRunsTheTimersOfEveryLoopOnTimeUpToItsEnd() {
        first.every(ofHours(10), this::noteTime);
        second.after(ofHours(15).plusNanos(1), this::noteTime);
        second.after(ofHours(30).plusNanos(1), this::noteTime);
        sim.advance(ofHours(30));
        expectTimes(ofHours(10), ofHours(15).plusNanos(1), ofHours(20), ofHours(30));
        assertEquals(ofHours(30).toNanos(), sim.nanoTime());
    }

    @Test
    void whatASleepProcGivesAnotherLoopTakesNoTime() {
        second.after(ofSeconds(1), () -> second.beforeNextSleep(() -> first.execute(this::noteTime)));
        sim.advance(ofSeconds(5));
        expectTimes(ofSeconds(1));
    }

    @Test
    void aTimerFromTheAfterSleepProcIsOnTime() {
        first.setBeforeSleepProc(loop -> loop.setAfterSleepProc(same -> {
            loop.after(ofMillis(3), this::noteTime);
            loop.setBeforeSleepProc(null);
            loop.setAfterSleepProc(null);
        }));
        sim.advance(ofSeconds(5));
        expectTimes(ofMillis(3));
    }

    @Test
    void aBusyLoopNeitherStopsAdvanceNorMakesATimerLate() {
        keepBusy(first);
        first.after(ofHours(1).plusNanos(7), this::noteTime);
        second.after(ofHours(2).plusNanos(9), this::noteTime);
        sim.advance(ofDays(1));
        expectTimes(ofHours(1).plusNanos(7), ofHours(2).plusNanos(9));
        assertEquals(ofDays(1).toNanos(), sim.nanoTime());
    }

    @Test
    void aBusyRunReachesItsTimers() {
        keepBusy(first);
        first.after(ofDays(1), first::stop);
        first.run();
        assertEquals(ofDays(1).toNanos(), sim.nanoTime());
    }

    @Test
    void aNestedPassThatWaitsMovesTheClock() {
        first.execute(() -> {
            first.after(ofSeconds(2), this::noteTime);
            while (times.isEmpty()) {
                first.processEvents(Ae.ALL_EVENTS);
            }
        });
        sim.advance(ofSeconds(1));
        expectTimes(ofSeconds(2));
    }

    @Test
    void aLoopMayBeClosedByAnotherDuringAdvance() {
        first.after(ofSeconds(1), second::close);
        second.onClose(this::noteTime);
        sim.advance(ofSeconds(2));
        expectTimes(ofSeconds(1));
    }

    @Test
    void aHugeAdvanceFiresNoEndlessTimer() {
        first.createTimeEvent(Long.MAX_VALUE, (loop, id, data) -> {
            throw new AssertionError("it must not fire");
        });
        first.after(ofDays(36_500), this::noteTime);
        sim.advance(ChronoUnit.FOREVER.getDuration());
        expectTimes(ofDays(36_500));
    }

    @Test
    void misuseIsRefusedAndTheSimulationGoesOn() {
        assertThrows(IllegalArgumentException.class, () -> sim.advance(ofNanos(-1)));
        first.execute(() -> sim.advance(ofSeconds(1)));
        assertInstanceOf(
                IllegalStateException.class,
                assertThrows(AeCallbackException.class, () -> sim.advance(ofSeconds(1)))
                        .getCause());
        first.after(ofSeconds(1), this::noteTime);
        sim.advance(ofSeconds(1));
        expectTimes(ofSeconds(1));
    }

    private static void keepBusy(AeEventLoop loop) {
        loop.execute(() -> loop.createTimeEvent(0, (same, id, data) -> 0));
    }

    private void noteTime() {
        times.add(ofNanos(sim.nanoTime()));
    }

    private void expectTimes(Duration... expected) {
        assertEquals(List.of(expected), times);
    }
}
