package org.ae4j.tests.reliability;

import static java.util.concurrent.TimeUnit.MINUTES;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Runs a main class in a JVM of its own, which may crash, and whose resources nothing else touches. */
final class ChildJvm {
    private ChildJvm() {}

    /** Returns the output, if the status was 0. */
    static String run(Path directory, Class<?> main, String... options) throws IOException, InterruptedException {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "--enable-native-access=ALL-UNNAMED",
                "-XX:-CreateCoredumpOnCrash",
                "-cp",
                System.getProperty("java.class.path")));
        command.addAll(List.of(options));
        command.add(main.getName());
        Path output = directory.resolve("output");
        ProcessBuilder builder = new ProcessBuilder(command)
                .directory(directory.toFile())
                .redirectErrorStream(true)
                .redirectOutput(output.toFile());
        // glibc then overwrites memory as it frees it, so that a late use shows.
        builder.environment().put("MALLOC_PERTURB_", "90");
        Process child = builder.start();
        try {
            child.waitFor(10, MINUTES);
        } finally {
            child.destroyForcibly().waitFor();
        }
        assertEquals(0, child.exitValue(), Files.readString(output));
        return Files.readString(output);
    }
}
