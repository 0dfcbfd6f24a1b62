package org.ae4j.testkit.sim;

import static java.time.Duration.ofMillis;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assertions.fail;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.ae4j.testkit.Fault;
import org.ae4j.testkit.SimBackend;
import org.ae4j.testkit.SimHost;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SimTraceTest extends HostFixture {
    @Test
    void aFailureShowsItsReplayCommandItsLastEventsAndOlderCrashes() {
        AssertionError failure = assertFails(
                AssertionError.class,
                "seed 1 failed",
                () -> SimBackend.forEachSeed(5, Set.of(), world -> {
                    SimHost db = world.host("db", (host, loop) -> loop.every(ofMillis(1), () -> {}));
                    world.advance(SECOND);
                    db.restart();
                    world.advance(SECOND);
                    fail("broken");
                }));
        String message = String.valueOf(failure.getMessage());
        assertTrue(message.contains("mvn test -Dtest='SimTraceTest#aFailureShowsItsReplayCommand"), message);
        assertTrue(message.contains("   1.000000000 db       crashed\n"), message);
        assertTrue(message.endsWith("   2.000000000 db       wakes (the last of 32 in a row)"), message);
        assertTrue(message.lines().count() < 50, message);
    }

    @Test
    void thePropertiesGiveTheNumberOfSeedsAndAFileForTheLastTrace(@TempDir Path directory) throws IOException {
        Path file = directory.resolve("trace.txt");
        try {
            System.setProperty("ae.sim.seeds", "7");
            System.setProperty("ae.sim.trace", file.toString());
            SimBackend.forEachSeed(
                    2,
                    Set.of(),
                    world -> world.host(
                            "db", (host, loop) -> host.openFile("log").write(bytes(world.seed() + "\n"))));
        } finally {
            System.clearProperty("ae.sim.seeds");
            System.clearProperty("ae.sim.trace");
        }
        assertEquals(
                List.of("   0.000000000 db       starts", "   0.000000000 db       writes to file log: 2 B \"7\\n\""),
                Files.readAllLines(file).subList(0, 2));
    }

    @Test
    void theTraceEndsAtTheFailureAndNamesADiskFault() {
        List<String> trace = new ArrayList<>();
        assertThrows(
                AssertionError.class,
                () -> SimBackend.forEachSeed(50, Set.of(Fault.FAILED_FORCE), world -> {
                    world.traceTo(trace::add);
                    FileChannel file = world.host("db", IDLE).openFile("log");
                    try {
                        for (int i = 0; i < 100; i++) {
                            file.force(false);
                        }
                    } catch (IOException e) {
                        world.fail(e);
                    }
                }));
        String text = String.join("\n", trace);
        assertTrue(text.contains("fails with java.io.IOException: force log: Input/output error"), text);
        assertFalse(text.matches("(?s).*fails with [^\n]*\n[^\n]*closes the simulation.*"), text);
    }

    @Test
    void runningTwiceNamesTheFirstEventThatDiffers() {
        int[] leaked = {0};
        AssertionError failure = assertFails(
                AssertionError.class,
                "Event 2 is the first that differs",
                () -> SimBackend.forEachSeedTwice(
                        3,
                        Set.of(),
                        world -> world.host(
                                "db",
                                (host, loop) -> host.openFile("log").write(bytes("x".repeat(99) + leaked[0]++)))));
        assertTrue(String.valueOf(failure.getMessage()).contains("-Dae.sim.twice=true"));
    }
}
