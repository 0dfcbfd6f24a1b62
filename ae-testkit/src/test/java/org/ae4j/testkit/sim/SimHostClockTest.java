package org.ae4j.testkit.sim;

import static java.time.Duration.ofSeconds;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.time.Duration;
import java.time.Instant;
import java.util.LongSummaryStatistics;
import java.util.Set;
import org.ae4j.testkit.Fault;
import org.ae4j.testkit.SimBackend;
import org.ae4j.testkit.SimHost;
import org.junit.jupiter.api.Test;

/** A host's clocks and random numbers. */
class SimHostClockTest extends HostFixture {
    private static final Instant START = Instant.parse("2030-01-01T00:00:00Z");

    @Test
    void eachBootHasItsOwnOriginWhichAKillKeeps() {
        long first = a.loop().nanoTime();
        assertNotEquals(first, b.loop().nanoTime());
        a.kill();
        a.restart();
        assertEquals(first, a.loop().nanoTime());
        a.restart();
        assertNotEquals(first, a.loop().nanoTime());
    }

    @Test
    void withoutDriftWallClocksAgreeAcrossRestarts() {
        sim.advance(SECOND);
        a.restart();
        sim.advance(SECOND);
        assertEquals(START.plusSeconds(2), a.wallClock().instant());
        assertEquals(START.plusSeconds(2), b.wallClock().instant());
    }

    @Test
    void driftStaysWithinItsBoundsAndReachesThemUntilItIsTurnedOff() {
        LongSummaryStatistics timerMillis = new LongSummaryStatistics(), skewMillis = new LongSummaryStatistics();
        SimBackend.forEachSeed(40, Set.of(Fault.CLOCK_DRIFT), world -> {
            SimHost host = world.host("db", IDLE);
            skewMillis.accept(
                    Duration.between(START, host.wallClock().instant()).toMillis());
            timerMillis.accept(millisOfATimer(world, host));
            world.setFaults(Set.of());
            assertEquals(99_000, millisOfATimer(world, host));
        });
        assertEquals(90_000, timerMillis.getMin());
        assertEquals(110_000, timerMillis.getMax());
        assertTrue(skewMillis.getMin() >= -1_000 && skewMillis.getMin() < 0, skewMillis::toString);
        assertTrue(skewMillis.getMax() <= 1_000 && skewMillis.getMax() > 0, skewMillis::toString);
    }

    private static long millisOfATimer(SimBackend world, SimHost host) {
        long start = world.nanoTime();
        boolean[] fired = {false};
        host.loop().after(ofSeconds(99), () -> fired[0] = true);
        assertTrue(world.runUntil(() -> fired[0], ofSeconds(200)));
        return Math.round((world.nanoTime() - start) / 1e6);
    }

    @Test
    void randomNumbersReplayAndDifferByHostRestartAndSeed() {
        long first = a.random().nextLong();
        try (SimBackend same = new SimBackend();
                SimBackend other = new SimBackend(1, Set.of())) {
            assertEquals(first, same.host("a", IDLE).random().nextLong());
            assertNotEquals(first, other.host("a", IDLE).random().nextLong());
        }
        assertNotEquals(first, b.random().nextLong());
        a.restart();
        assertNotEquals(first, a.random().nextLong());
    }
}
