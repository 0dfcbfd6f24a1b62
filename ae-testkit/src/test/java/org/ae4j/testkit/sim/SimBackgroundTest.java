package org.ae4j.testkit.sim;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofNanos;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.Executor;
import org.ae4j.testkit.Fault;
import org.ae4j.testkit.SimBackend;
import org.ae4j.testkit.SimHost;
import org.junit.jupiter.api.Test;

/** Work off the loop, and forces that take time. */
class SimBackgroundTest extends HostFixture {
    private final List<String> events = new ArrayList<>();

    @Test
    void tasksRunInOrderAndLaterAndOffTheLoop() {
        Thread test = Thread.currentThread();
        for (String name : List.of("1", "2", "3")) {
            a.background().execute(() -> {
                assertSame(test, Thread.currentThread());
                assertFalse(a.loop().inEventLoop());
                assertTrue(sim.nanoTime() > 0);
                a.loop().execute(() -> events.add(name));
            });
        }
        sim.advance(SECOND);
        assertEquals(List.of("1", "2", "3"), events);
    }

    @Test
    void tasksWaitForAPauseAndDieWithTheirProgram() {
        Executor old = a.background();
        old.execute(() -> events.add("dropped"));
        a.restart();
        assertFails(IllegalStateException.class, "host a crashed", () -> old.execute(() -> {}));
        a.background().execute(() -> events.add("at " + sim.nanoTime()));
        a.pause(SECOND);
        sim.advance(SECOND.multipliedBy(2));
        assertEquals(List.of("at 1000000000"), events);
    }

    @Test
    void whatATaskThrowsFailsTheTest() {
        a.background().execute(() -> assertEquals(1, 2));
        assertThrows(AssertionError.class, () -> sim.advance(SECOND));
    }

    @Test
    void aSlowForceHoldsUpItsOwnLoopAndNoOther() {
        FileChannel file = slowFile(sim, a);
        a.loop().execute(unchecked(() -> {
            a.loop().after(ofNanos(1), () -> events.add("own timer"));
            file.force(false);
            events.add("forced");
        }));
        b.loop().after(ofNanos(50), () -> {
            events.add("other at " + sim.nanoTime());
            a.loop().execute(() -> events.add("own task"));
        });
        sim.advance(SECOND);
        assertEquals(List.of("other at 50", "forced"), events.subList(0, 2));
        assertEquals(Set.of("own task", "own timer"), Set.copyOf(events.subList(2, events.size())));
        assertEquals(SECOND.toNanos(), sim.nanoTime());
    }

    @Test
    void aSlowForceTakesTimeOutsideARunToo() throws IOException {
        slowFile(sim, a).force(false);
        assertTrue(sim.nanoTime() > 0);
    }

    @Test
    void aForceDoesNotCoverWhatTheLoopWritesMeanwhile() {
        Set<Integer> sizes = new TreeSet<>();
        SimBackend.forEachSeed(20, Set.of(), world -> {
            SimHost host = world.host("db", IDLE);
            FileChannel file = slowFile(world, host);
            file.write(bytes("1"));
            host.background().execute(unchecked(() -> {
                host.loop().execute(unchecked(() -> file.write(bytes("2"))));
                file.force(false);
                assertEquals(2, file.size());
            }));
            world.advance(SECOND);
            host.crash();
            sizes.add(host.readFile("log").length);
        });
        assertEquals(Set.of(1, 2), sizes);
    }

    @Test
    void chaosCrashesJustAfterABackgroundForceHasBeenAnnounced() {
        SimBackend.forEachSeed(1, Set.of(), world -> {
            SimHost host = world.host("db", IDLE);
            FileChannel file = host.openFile("log");
            ((Host) host).crashAfterNextForce();
            host.background().execute(unchecked(() -> {
                file.force(false);
                host.loop().execute(() -> events.add("announced"));
            }));
            world.advance(SECOND);
            assertFalse(host.isUp());
        });
        assertEquals(List.of("announced"), events);
    }

    @Test
    void aRestartDuringAForceUnwindsItFirst() {
        SimHost host = sim.host("db", (self, loop) -> events.add("starts"));
        FileChannel file = slowFile(sim, host);
        host.loop().execute(unchecked(() -> {
            try {
                file.force(false);
                events.add("forced");
            } finally {
                events.add("unwound");
            }
        }));
        b.loop().after(ofNanos(50), () -> {
            host.restart();
            events.add("asked");
        });
        sim.advance(SECOND);
        assertEquals(List.of("starts", "asked", "unwound", "starts"), events);
    }

    @Test
    void aProgramInAForceCannotSwallowAnothersFailure() {
        FileChannel file = slowFile(sim, a);
        a.loop().execute(() -> {
            try {
                file.force(false);
            } catch (IOException | RuntimeException | Error e) {
                events.add("caught " + e);
            }
        });
        b.loop().after(ofNanos(50), () -> assertEquals(1, 2));
        assertThrows(AssertionError.class, () -> sim.advance(ofMillis(500)));
        assertEquals(List.of(), events);
    }

    @Test
    void aRunEndsThoughEachForceLeadsToAnother() {
        forceForEver(a);
        sim.advance(SECOND);
        assertEquals(SECOND.toNanos(), sim.nanoTime());
        assertTrue(events.size() < 10_000, "forces took no time");
    }

    @Test
    void aBusyForcerDoesNotFreezeAForceThatBeganEarlier() {
        long[] endedAt = {0};
        FileChannel file = slowFile(sim, b);
        b.loop().execute(unchecked(() -> {
            forceForEver(a);
            file.force(false);
            endedAt[0] = sim.nanoTime();
        }));
        sim.advance(SECOND);
        assertTrue(endedAt[0] > 0 && endedAt[0] <= ofMillis(200).toNanos(), () -> "it ended at " + endedAt[0]);
    }

    @Test
    void anInvariantRunsDuringAForce() {
        forceOnce(() -> events.add("meanwhile"));
        sim.invariant(() -> assertFalse(events.equals(List.of("meanwhile")), "it was seen"));
        assertFails(AssertionError.class, "it was seen", () -> sim.advance(SECOND));
    }

    @Test
    void aConditionIsTestedDuringAForce() {
        forceOnce(() -> events.add("meanwhile"));
        assertTrue(sim.runUntil(() -> events.equals(List.of("meanwhile")), SECOND));
        assertEquals(50, sim.nanoTime());
    }

    @Test
    void aPauseDuringAForceHoldsUpItsCaller() {
        forceOnce(() -> a.pause(SECOND));
        sim.advance(SECOND.multipliedBy(2));
        assertEquals(List.of("forced at 1000000050"), events);
    }

    @Test
    void aTaskMayNotUseTheLoopAsItsThreadDoes() {
        a.background().execute(() -> {
            assertFails(IllegalStateException.class, "with execute", a.loop()::checkThread);
            assertFails(
                    IllegalStateException.class, "with execute", () -> a.loop().after(SECOND, () -> {}));
            a.loop().execute(() -> a.loop().after(ofMillis(1), () -> events.add("timer")));
        });
        sim.advance(SECOND);
        assertEquals(List.of("timer"), events);
    }

    private void forceOnce(Runnable meanwhile) {
        FileChannel file = slowFile(sim, a);
        a.loop().execute(unchecked(() -> {
            file.force(false);
            events.add("forced at " + sim.nanoTime());
        }));
        b.loop().after(ofNanos(50), meanwhile);
    }

    private void forceForEver(SimHost host) {
        FileChannel file = slowFile(sim, host);
        host.loop().execute(unchecked(() -> {
            file.force(false);
            file.close();
            events.add("forced");
            forceForEver(host);
        }));
    }

    private static FileChannel slowFile(SimBackend sim, SimHost host) {
        sim.setFaults(Set.of(Fault.SLOW_DISK));
        return host.openFile("log");
    }
}
