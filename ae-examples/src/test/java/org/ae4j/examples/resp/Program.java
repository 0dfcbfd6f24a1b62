package org.ae4j.examples.resp;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.ae4j.examples.resp.Wire.PATIENCE_MILLIS;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.ae4j.examples.Main;

/** A child process, whose output goes to a file in its working directory. */
final class Program implements AutoCloseable {
    final Process process;
    private final Path output;

    private Program(Path directory, List<String> start, String... arguments) throws IOException {
        List<String> command = new ArrayList<>(start);
        command.addAll(List.of(arguments));
        output = Files.createTempFile(directory, "output", ".txt");
        process = new ProcessBuilder(command)
                .directory(directory.toFile())
                .redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
    }

    /** Skips the test if the program is not installed. */
    static Program installed(Path directory, String name, String... arguments) throws IOException {
        assumeTrue(
                Stream.of(System.getenv("PATH").split(File.pathSeparator))
                        .anyMatch(path -> Files.isExecutable(Path.of(path, name))),
                name + " is not installed");
        return new Program(directory, List.of(name), arguments);
    }

    static Program demo(Path directory, String heap, String... arguments) throws IOException {
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        String classPath = System.getProperty("java.class.path");
        return new Program(
                directory,
                List.of(java, "-Xmx" + heap, "-XX:+UseG1GC", "-cp", classPath, Main.class.getName()),
                arguments);
    }

    String output() throws IOException {
        return Files.readString(output, ISO_8859_1);
    }

    Matcher awaitOutput(String regex) throws IOException, InterruptedException {
        for (int waited = 0; ; waited += 10) {
            boolean alive = process.isAlive();
            Matcher matcher = Pattern.compile(regex).matcher(output());
            if (matcher.find()) {
                return matcher;
            }
            assertTrue(alive && waited < PATIENCE_MILLIS, "no '" + regex + "' in: " + output());
            Thread.sleep(10);
        }
    }

    int awaitExit() throws InterruptedException {
        assertTrue(process.waitFor(PATIENCE_MILLIS, MILLISECONDS), "it is still running");
        return process.exitValue();
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }
}
