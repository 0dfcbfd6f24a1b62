package org.ae4j.testkit.sim;

import static java.nio.ByteBuffer.allocate;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assertions.fail;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.ae4j.testkit.Fault;
import org.ae4j.testkit.SimBackend;
import org.ae4j.testkit.SimHost;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.ThrowingConsumer;

/** The plan of chaos, and how a failure is shrunk. */
class SimChaosTest extends HostFixture {
    private static final Set<Fault> FAULTS = EnumSet.of(Fault.LATENCY, Fault.CLOCK_DRIFT, Fault.SHUFFLED_READINESS);

    @BeforeEach
    void letShrinkingFinishOnASlowMachine() {
        System.setProperty("ae.sim.shrink", "600");
    }

    @AfterEach
    void clearProperties() {
        List.of("seed", "only", "shrink").forEach(name -> System.clearProperty("ae.sim." + name));
    }

    @Test
    void chaosCrashesInEveryForceAndBeforeEveryWriteOfACallbackAndOfASetUp() {
        Set<String> places = new TreeSet<>();
        SimBackend.forEachSeed(150, Set.of(), world -> {
            String[] at = {"idle"};
            SimHost db = world.host("db", (host, loop) -> {
                places.add(at[0]);
                FileChannel file = host.openFile("data");
                checkpoint(file, "set-up", at);
                loop.every(ofMillis(200), unchecked(() -> checkpoint(file, "timer", at)));
            });
            world.runChaos(List.of(db), ofSeconds(10));
        });
        assertEquals(1 + 2 * 2 * 5, places.size(), places::toString);
    }

    private static void checkpoint(FileChannel file, String caller, String[] at) throws IOException {
        for (int i = 0; i < 5; i++) {
            at[0] = caller + " write " + i;
            file.write(allocate(1), 0);
            at[0] = caller + " force " + i;
            file.force(false);
        }
        at[0] = "idle";
    }

    @Test
    void whatTheProgramDoesMovesNoDisruption() {
        for (long seed = 1; seed <= 30; seed++) {
            assertEquals(eventsOfAnIdleHost(seed, 1), eventsOfAnIdleHost(seed, 2));
        }
    }

    private static List<String> eventsOfAnIdleHost(long seed, int forces) {
        List<String> events = new ArrayList<>();
        // A slow force in the set-up would put off the start of the chaos.
        try (SimBackend world = new SimBackend(seed, EnumSet.complementOf(EnumSet.of(Fault.SLOW_DISK)))) {
            world.traceTo(events::add);
            world.host("db", (host, loop) -> {
                for (int i = 0; i < forces; i++) {
                    host.openFile("log").force(false);
                    host.random().nextLong();
                }
            });
            world.runChaos(List.of(world.host("idle", IDLE)), ofSeconds(10));
        }
        return events.stream()
                .filter(line -> line.matches(".* idle +(?!wakes).*"))
                .toList();
    }

    /** It fails if the host was killed twice, once the chaos is over. */
    private static void failsAfterTwoKills(SimBackend world) {
        List<String> kills = new ArrayList<>();
        world.traceTo(line -> {
            if (line.endsWith("was killed")) {
                kills.add(line);
            }
        });
        world.runChaos(List.of(world.host("db", IDLE)), ofSeconds(10));
        assertTrue(kills.size() < 2, "it was killed " + kills.size() + " times");
    }

    @Test
    void aFailureIsShrunkToWhatItNeedsAndTheCommandReplaysThat() {
        String report = report(SimChaosTest::failsAfterTwoKills);
        assertTrue(report.contains(" disruptions to 2, with the faults []:\n"), report);
        assertEquals(
                2,
                report.lines().filter(line -> line.contains(": kill db for ")).count(),
                report);

        Matcher command = Pattern.compile("seed=(\\d+) -Dae.sim.only=(\\S+)").matcher(report);
        assertTrue(command.find(), report);
        System.setProperty("ae.sim.seed", command.group(1));
        System.setProperty("ae.sim.only", command.group(2));
        String replay = report(SimChaosTest::failsAfterTwoKills);
        assertEquals(report.substring(report.indexOf("Last events")), replay.substring(replay.indexOf("Last events")));
    }

    @Test
    void shrinkingKeepsAFaultThatIsNeeded() {
        String report = report(world -> {
            SimHost db = world.host("db", IDLE);
            world.runChaos(List.of(db), ofSeconds(10));
            long before = db.loop().nanoTime();
            world.advance(SECOND);
            assertEquals(SECOND.toNanos(), db.loop().nanoTime() - before);
        });
        assertTrue(report.contains(" to 0, with the faults [CLOCK_DRIFT].\n"), report);
    }

    @Test
    void shrinkingDoesNotSlipIntoAnotherFailure() {
        int[] starts = {0};
        String report = report(world -> {
            starts[0] = 0;
            world.runChaos(List.of(world.host("db", (host, loop) -> starts[0]++)), ofSeconds(10));
            fail(starts[0] > 3 ? "many starts" : "few starts");
        });
        assertTrue(report.contains("That run fails with: org.opentest4j.AssertionFailedError: many starts"), report);
    }

    @Test
    void aRunThatNeverEndsWithoutItsDisruptionsDoesNotHangShrinking() {
        String report = report(world -> {
            int[] starts = {0};
            world.runChaos(List.of(world.host("db", (host, loop) -> starts[0]++)), ofSeconds(10));
            while (starts[0] == 1 && world.seed() == 3) {
                world.advance(SECOND);
            }
            assertTrue(world.seed() < 3);
        });
        assertTrue(report.contains(" disruptions to 1, "), report);
    }

    @Test
    void shrinkingCanBeTurnedOffAndABadSelectionIsNamed() {
        System.setProperty("ae.sim.shrink", "0");
        String report = report(SimChaosTest::failsAfterTwoKills);
        assertFalse(report.contains("Shrunk"));
        assertTrue(report.contains(", with the faults [") && report.contains(": kill db for "), report);
        System.setProperty("ae.sim.only", "1,LATE");
        assertFails(
                IllegalArgumentException.class, "ae.sim.only", () -> SimBackend.forEachSeed(1, FAULTS, world -> {}));
    }

    @Test
    void notesPushNoCrashOutOfTheReport() {
        String report = report(world -> {
            SimHost db = world.host("db", IDLE);
            db.crash();
            for (int i = 0; i < 500; i++) {
                db.note("chatter");
                world.note("more chatter");
            }
            fail("broken");
        });
        assertTrue(report.contains("db       crashed\n"), report);
    }

    private static String report(ThrowingConsumer<SimBackend> test) {
        AssertionError failure = assertThrows(AssertionError.class, () -> SimBackend.forEachSeed(50, FAULTS, test));
        assertNotNull(failure.getCause());
        return String.valueOf(failure.getMessage());
    }
}
