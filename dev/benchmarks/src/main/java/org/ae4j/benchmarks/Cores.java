package org.ae4j.benchmarks;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * Keeps the server's core awake, and tells how much of the two cores went unused. On a busy host, halting a virtual core
 * can triple a server's CPU time.
 */
final class Cores implements AutoCloseable {
    /** The column of {@code /proc/stat} with the time that the host gave to others, and its unit. */
    private static final int STOLEN = 8;

    private static final double TICKS_A_SECOND = 100;

    /** Seconds so far: by the clock, and those for which the server's core was idle or the host had taken either. */
    record Reading(double wall, double unused) {
        /** In cores. */
        double unusedSince(Reading earlier) {
            return (unused - earlier.unused) / (wall - earlier.wall);
        }
    }

    private final List<String> names;
    private final Path idleSeconds;
    private final Child spinner;

    Cores(Lab lab) throws IOException, InterruptedException {
        names = List.of("cpu" + lab.serverCore, "cpu" + lab.loadCore);
        idleSeconds = Path.of(lab.directory(), "idle-seconds");
        spinner = lab.startOn(lab.serverCore, List.of(lab.program("keep-awake"), idleSeconds.toString()));
        spinner.await("Ready");
    }

    Reading read() throws IOException {
        double stolen = Files.readAllLines(Path.of("/proc/stat")).stream()
                .map(line -> line.split(" ", -1))
                .filter(words -> names.contains(words[0]))
                .mapToDouble(words -> Long.parseLong(words[STOLEN]) / TICKS_A_SECOND)
                .sum();
        double idle = ByteBuffer.wrap(Files.readAllBytes(idleSeconds))
                .order(ByteOrder.nativeOrder())
                .getDouble();
        return new Reading(System.nanoTime() / 1e9, idle + stolen);
    }

    @Override
    public void close() {
        spinner.close();
    }
}
