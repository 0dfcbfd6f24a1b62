package org.ae4j.testkit.sim;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.ae4j.Ae.READABLE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotSame;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Consumer;
import org.ae4j.Ae;
import org.ae4j.AeEventLoop;
import org.ae4j.testkit.SimBackend;
import org.ae4j.testkit.SimHost;
import org.junit.jupiter.api.Test;

class SimHostTest extends HostFixture {
    private final List<String> calls = new ArrayList<>();

    @Test
    void aCrashRunsNoneOfTheProgramsCode() {
        AeEventLoop loop = a.loop();
        loop.execute(() -> calls.add("task"));
        loop.beforeNextSleep(() -> calls.add("action"));
        loop.setBeforeSleepProc(same -> calls.add("before sleep"));
        loop.onClose(() -> calls.add("close action"));
        loop.createTimeEvent(1, (same, id, data) -> 1, null, (same, data) -> calls.add("finalizer"));
        a.crash();
        sim.advance(SECOND);
        loop.close();
        a.restart();
        sim.advance(SECOND);
        assertEquals(List.of(), calls);
        assertNotSame(loop, a.loop());
    }

    @Test
    void aHostThatEndsItselfStopsInTheMiddleOfItsCallback() {
        for (Consumer<SimHost> end : List.<Consumer<SimHost>>of(SimHost::crash, SimHost::kill, SimHost::restart)) {
            a.restart();
            AeEventLoop loop = a.loop();
            loop.createTimeEvent(
                    1,
                    (same, id, data) -> {
                        end.accept(a);
                        calls.add("went on");
                        return Ae.NOMORE;
                    },
                    null,
                    (same, data) -> calls.add("finalizer"));
            loop.after(ofMillis(1), () -> calls.add("next timer"));
            sim.advance(SECOND);
            calls.add(a.isUp() ? "up" : "down");
        }
        assertEquals(List.of("down", "down", "up"), calls);
    }

    @Test
    void aCrashThatAFutureSwallowsLetsNoOtherCallbackRun() {
        a.loop().execute(() -> {
            var unused = a.loop().scheduler().schedule(a::crash, 1, SECONDS);
            a.loop().after(SECOND, () -> calls.add("next timer"));
        });
        a.loop().onClose(() -> calls.add("close action"));
        sim.advance(ofSeconds(2));
        assertFalse(a.isUp());
        assertEquals(List.of(), calls);
    }

    @Test
    void aPausedHostRunsLateWhileItsKernelTakesData() throws IOException {
        b.loop().after(SECOND, () -> note("timer"));
        b.loop()
                .createFileEvent(
                        listener,
                        READABLE,
                        (loop, fd, data, mask) ->
                                unchecked(() -> note("read " + accept().read())).run());
        b.pause(ofSeconds(5));
        End client = dial();
        client.write("hello");
        assertEquals(0, client.io().unacknowledged(client.fd()));
        sim.advance(ofSeconds(9));
        assertEquals(List.of("read hello at 5000", "timer at 5000"), calls);
    }

    @Test
    void aStopClosesTheLoopAfterItsPassAndEndsTheProgram() {
        a.loop().onClose(() -> note("a closed"));
        a.loop().after(SECOND, a.loop()::stop);
        a.loop().after(SECOND, () -> note("same pass"));
        a.loop().after(ofSeconds(2), () -> note("later pass"));
        b.loop().onClose(() -> note("b closed"));
        sim.advance(ofSeconds(3));
        assertFalse(a.isUp());
        assertTrue(b.isUp());

        b.loop().stop();
        sim.advance(SECOND);
        assertFalse(b.isUp());
        assertEquals(List.of("same pass at 1000", "a closed at 1000", "b closed at 3000"), calls);
    }

    @Test
    void aRestartEndsAPause() {
        a.pause(ofSeconds(5));
        a.restart();
        a.loop().execute(() -> note("task"));
        sim.advance(ofSeconds(9));
        assertEquals(List.of("task at 0"), calls);
    }

    @Test
    void clocksRunAtTheirOwnRatesAndNeverJump() {
        long originOfA = a.loop().nanoTime(), originOfB = b.loop().nanoTime();
        a.loop().after(ofSeconds(10), () -> note("fast " + (a.loop().nanoTime() - originOfA)));
        b.loop().after(ofSeconds(10), () -> note("slow " + (b.loop().nanoTime() - originOfB)));
        sim.advance(ofSeconds(2));
        a.setClockRate(2);
        b.setClockRate(0.5);
        sim.advance(ofSeconds(99));
        assertEquals(List.of("fast 10000000000 at 6000", "slow 10000000000 at 18000"), calls);
    }

    @Test
    void aLoopGetsAPassOnlyWhenItHasWork() {
        sim.advance(SECOND);
        AeEventLoop idle = b.loop();
        long timer = idle.after(Duration.ofDays(1), () -> note("timer"));
        sim.advance(SECOND);
        long passes = idle.stats().passes();
        a.loop().every(ofMillis(1), () -> {});
        sim.advance(SECOND);
        sim.advance(SECOND);
        assertEquals(passes, idle.stats().passes());

        List<Runnable> ways = List.of(
                () -> idle.execute(() -> note("task")),
                () -> idle.beforeNextSleep(() -> note("action")),
                () -> idle.flushBeforeSleep(() -> note("flush")),
                () -> idle.after(ofMillis(5), () -> note("new timer")),
                () -> idle.resetTimeEvent(timer, 0, SECONDS));
        for (Runnable way : ways) {
            a.loop().execute(way);
            sim.advance(SECOND);
        }
        assertEquals(
                List.of("task at 4000", "action at 5000", "flush at 6000", "new timer at 7005", "timer at 8000"),
                calls);
    }

    @Test
    void anAfterSleepProcThatAlwaysResetsATimerLetsTheLoopSleep() {
        long watchdog = a.loop().after(ofSeconds(5), () -> note("watchdog"));
        a.loop().setAfterSleepProc(loop -> loop.resetTimeEvent(watchdog, 5, SECONDS));
        sim.advance(SECOND);
        assertTrue(a.loop().stats().passes() < 5);
    }

    @Test
    void runUntilStopsBetweenTwoPassesOfOneInstant() {
        a.loop().after(SECOND, () -> {
            note("timer");
            a.loop().beforeNextSleep(() -> note("action"));
        });
        assertTrue(sim.runUntil(() -> !calls.isEmpty(), ofSeconds(5)));
        assertEquals(List.of("timer at 1000"), calls);
        assertFalse(sim.runUntil(() -> calls.size() > 2, ofSeconds(5)));
        note("gave up");
        assertEquals(List.of("timer at 1000", "action at 1000", "gave up at 6000"), calls);
    }

    @Test
    void aCrashedHostsLoopSaysWhatBecameOfIt() throws IOException {
        AeEventLoop old = b.loop();
        sim.advance(SECOND);
        b.crash();
        String fate = "host b crashed at 1.000000 s";
        assertFails(IllegalStateException.class, fate, b::loop);
        assertFails(IllegalStateException.class, fate, () -> b.openFile("log"));
        b.restart();
        assertFails(IllegalStateException.class, fate, () -> old.after(SECOND, () -> {}));
        assertFails(IllegalStateException.class, fate, old::checkThread);
        assertFails(IllegalStateException.class, fate, () -> old.io().accept(listener));
        assertFails(RejectedExecutionException.class, fate, () -> old.execute(() -> {}));
        old.io().close(listener);
        assertEquals(new InetSocketAddress(PORT), b.loop().io().localAddress(listener));
    }

    @Test
    void aSetUpThatFailsLeavesItsHostDown() {
        IOException cause = new IOException("broken");
        SimHost flaky = sim.host("flaky", (host, loop) -> {
            loop.io().pipe();
            if (sim.nanoTime() > 0) {
                throw cause;
            }
        });
        sim.advance(SECOND);
        assertSame(
                cause,
                assertFails(IllegalStateException.class, "host flaky", flaky::restart)
                        .getCause());
        assertFalse(flaky.isUp());
        assertEquals(1, sim.openDescriptors());
    }

    @Test
    void misuseIsNamed() {
        assertFails(IllegalArgumentException.class, "named A already", () -> sim.host("A", IDLE));
        for (String name : List.of("", "localhost", "10.0.0.7", "a b", "::1")) {
            assertFails(IllegalArgumentException.class, "cannot be a host's name", () -> sim.host(name, IDLE));
        }
        assertFails(IllegalStateException.class, "must return", () -> sim.host("c", (host, loop) -> loop.run()));
        assertFails(IllegalStateException.class, "set-up", () -> sim.host("d", (host, loop) -> sim.advance(SECOND)));
        assertFails(IllegalArgumentException.class, "itself", () -> sim.partition(a, a));
        assertFails(IllegalArgumentException.class, "negative", () -> a.pause(ofSeconds(-1)));
        assertFails(IllegalArgumentException.class, "at least one", () -> sim.runChaos(List.of(), SECOND));
        assertThrows(IllegalArgumentException.class, () -> a.setClockRate(0));
        assertThrows(IllegalArgumentException.class, () -> a.setClockRate(Double.NaN));
        try (SimBackend other = new SimBackend()) {
            assertFails(IllegalArgumentException.class, "another simulation", () -> other.heal(a, b));
        }
    }

    @Test
    void chaosTouchesOnlyItsHostsAndLeavesThemUp() {
        List<String> trace = new ArrayList<>();
        SimBackend.forEachSeed(30, Set.of(), world -> {
            List<SimHost> victims = List.of(world.host("one", IDLE), world.host("two", IDLE));
            AeEventLoop spared = world.host("spared", IDLE).loop();
            world.traceTo(trace::add);
            world.runChaos(victims, ofSeconds(10));
            assertEquals(ofSeconds(10).toNanos(), world.nanoTime());
            victims.forEach(host -> host.loop().execute(() -> calls.add("ran")));
            spared.execute(() -> calls.add("ran"));
            world.advance(Duration.ZERO);
            assertEquals(3, calls.size());
            calls.clear();
        });
        for (String sign : List.of("was killed", "pauses", "is cut off", "can send to", "starts")) {
            assertTrue(trace.stream().anyMatch(line -> line.contains(sign)), sign);
        }
    }

    private void note(String what) {
        calls.add(what + " at " + sim.nanoTime() / 1_000_000);
    }
}
