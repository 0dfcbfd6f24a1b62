package org.ae4j.testkit.rules;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.ae4j.Ae.NOMORE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.ref.WeakReference;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import org.ae4j.AeTimeEvent;
import org.ae4j.AeTimeProc;
import org.junit.jupiter.api.Test;

/** T1, T6 to T8, T10 and T11: creating, resetting and ending timers. */
public abstract class TimerLifeRules extends Rules {
    @Test
    void t1_idsAreNonNegativeAndNeverReused() {
        Set<Long> seen = new HashSet<>();
        for (int i = 0; i < 5_000; i++) {
            long id = loop.createTimeEvent(0, (l, own, data) -> NOMORE);
            assertTrue(id >= 0 && seen.add(id), () -> "an id must be non-negative and new, but got " + id);
            if (i % 10 == 0) {
                pass();
            } else {
                loop.deleteTimeEvent(id);
            }
        }
    }

    @Test
    void t6_deleteReturnsTrueOnceAndTheProcNeverStarts() {
        long id = loop.createTimeEvent(0, calls.timer("deleted"));
        assertTrue(loop.deleteTimeEvent(id), "deleting a live timer must return true");
        assertFalse(loop.deleteTimeEvent(id), "deleting it again must return false");
        expectPass("a deleted timer must not run");
    }

    @Test
    void t6_aDueTimerDeletedByAnEarlierOneDoesNotRun() {
        long second = loop.createTimeEvent(HOUR_MILLIS, calls.timer("second"));
        loop.createTimeEvent(0, calls.timer("first", NOMORE, () -> loop.deleteTimeEvent(second)));
        loop.resetTimeEvent(second, 0, MILLISECONDS);
        expectPass("a timer deleted earlier in the timer phase must not run", "first");
    }

    @Test
    void t6_noOtherIdHitsALiveTimer() {
        long ended = loop.createTimeEvent(0, calls.timer("ended"));
        expectPass("the timer is due", "ended");
        long deleted = loop.createTimeEvent(0, calls.timer("deleted"));
        loop.deleteTimeEvent(deleted);
        long live = loop.createTimeEvent(0, calls.timer("live"));

        for (long id :
                new long[] {ended, deleted, live + 1, live + (1L << 32), ~live, Long.MIN_VALUE, Long.MAX_VALUE}) {
            assertFalse(loop.deleteTimeEvent(id), () -> "deleting must return false for " + id + ", which is not live");
            assertFalse(loop.resetTimeEvent(id, 1, HOURS), () -> "resetting must return false for " + id);
        }
        expectPass("the live timer must be untouched", "live");
    }

    @Test
    void t7_aProcThatDeletesItsOwnTimerEndsItWhateverItReturns() {
        loop.createTimeEvent(0, (l, id, data) -> {
            calls.add("deleted " + l.deleteTimeEvent(id) + ", then " + l.deleteTimeEvent(id));
            l.createTimeEvent(0, calls.timer("successor"));
            return 0;
        });
        expectPass("a running timer can be deleted once", "deleted true, then false");
        expectPass("the deletion must win over the result", "successor");
        expectPass("the result must not re-arm any timer");
    }

    @Test
    void t8_theFinalizerRunsInsideDelete() {
        long id = loop.createTimeEvent(0, calls.timer("proc"), "data", (l, data) -> calls.add("finalized " + data));
        loop.deleteTimeEvent(id);
        calls.expect("the finalizer must run inside deleteTimeEvent, with the client data", "finalized data");
        expectNoMoreFinalizers(id);
    }

    @Test
    void t8_theFinalizerRunsAsSoonAsTheProcEndsTheTimer() {
        long id = loop.createTimeEvent(0, calls.timer("proc"), null, calls.finalizer("finalizer"));
        loop.createTimeEvent(0, calls.timer("next"));
        expectPass("the finalizer must run before the next timer", "proc", "finalizer", "next");
        expectNoMoreFinalizers(id);
    }

    @Test
    void t8_theFinalizerOfARunningTimerWaitsForItsProc() {
        AeTimeProc proc = (l, own, data) -> {
            l.deleteTimeEvent(own);
            calls.add("proc over");
            return NOMORE;
        };
        long id = loop.createTimeEvent(0, proc, null, calls.finalizer("finalizer"));
        expectPass("the finalizer must run once, after the proc", "proc over", "finalizer");
        expectNoMoreFinalizers(id);
    }

    @Test
    void t8_theFinalizerOfALiveTimerRunsInClose() {
        long id = loop.createTimeEvent(0, calls.timer("proc", 0, Step.NOTHING), null, calls.finalizer("finalizer"));
        expectPass("a timer that is re-armed must not be finalized", "proc");
        loop.close();
        calls.expect("close must run the finalizer and not the proc", "finalizer");
        expectNoMoreFinalizers(id);
    }

    @Test
    void t10_resetMovesTheDeadlineAndKeepsTheId() {
        long id = loop.createTimeEvent(0, calls.timer("timer"));
        assertTrue(loop.resetTimeEvent(id, 1, HOURS), "resetting a live timer must return true");
        expectPass("a timer that was put off must not run");
        assertEquals(List.of(id), liveIds(), "the timer must keep its id");
        assertTrue(loop.resetTimeEvent(id, 0, HOURS), "resetting it again must return true");
        expectPass("a timer that was brought forward must run", "timer");
    }

    @Test
    void t10_resettingARunningTimerWinsOverItsResult() {
        loop.createTimeEvent(0, (l, id, data) -> {
            calls.add("brought forward " + l.resetTimeEvent(id, 0, HOURS));
            return NOMORE;
        });
        loop.createTimeEvent(0, (l, id, data) -> {
            calls.add("put off " + l.resetTimeEvent(id, 1, HOURS));
            return 0;
        });
        expectPass("a running timer can be reset", "brought forward true", "put off true");
        expectPass("the reset must win over the result", "brought forward true");
    }

    /** At linear cost this takes ten thousand million steps, and the watchdog ends it. */
    @Test
    void t11_manyTimersStayCheap() {
        Random random = new Random(11);
        AeTimeProc proc = calls.timer("distant");
        long[] ids = new long[100_000];
        for (int i = 0; i < ids.length; i++) {
            ids[i] = loop.createTimeEvent(HOUR_MILLIS + random.nextInt(1_000_000), proc);
        }
        for (int i = 0; i < ids.length; i++) {
            assertTrue(
                    loop.resetTimeEvent(ids[i], HOUR_MILLIS + random.nextInt(1_000_000), MILLISECONDS),
                    "each of many timers must be found");
            if (i % 10 == 0) {
                pass();
            }
        }
        for (long id : ids) {
            assertTrue(loop.deleteTimeEvent(id), "each of many timers must be found");
        }
        calls.expect("no distant timer may run");
    }

    @Test
    void t11_aDeletedTimerHoldsNoMemory() {
        WeakReference<Object> data = dataOfADeletedTimer();
        pass();
        assertEquals(List.of(), liveIds(), "a deleted timer must not be listed");
        for (int i = 0; i < 10 && data.get() != null; i++) {
            System.gc();
        }
        assertNull(data.get(), "the client data of a deleted timer must be free for the collector");
    }

    private WeakReference<Object> dataOfADeletedTimer() {
        Object data = new Object();
        loop.deleteTimeEvent(loop.createTimeEvent(HOUR_MILLIS, calls.timer("deleted"), data, null));
        return new WeakReference<>(data);
    }

    private List<Long> liveIds() {
        return loop.listTimeEvents().stream().map(AeTimeEvent::id).toList();
    }

    private void expectNoMoreFinalizers(long id) {
        loop.deleteTimeEvent(id);
        loop.close();
        calls.expect("a finalizer must run exactly once");
    }
}
