package org.ae4j.examples;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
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
import org.ae4j.support.ChildJvm;

/** A child process, whose output goes to a file in its working directory. */
public final class Program implements AutoCloseable {
    private static final int PATIENCE_MILLIS = 60_000;

    public final Process process;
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
    public static Program installed(Path directory, String name, String... arguments) throws IOException {
        assumeTrue(
                Stream.of(System.getenv("PATH").split(File.pathSeparator))
                        .anyMatch(path -> new File(path, name).canExecute()),
                name + " is not installed");
        return new Program(directory, List.of(name), arguments);
    }

    public static Program demo(Path directory, String heap, String... arguments) throws IOException {
        List<String> java = ChildJvm.command(Main.class, "-Xmx" + heap, "-XX:+UseG1GC", "-XX:TieredStopAtLevel=1");
        return new Program(directory, java, arguments);
    }

    /** Runs a command once a shell has set the scene, as with {@code ulimit -n 64} or {@code exec <file}. */
    public static Program after(String setUp, Path directory, List<String> command, String... arguments)
            throws IOException {
        assumeTrue(Files.isExecutable(Path.of("/bin/sh")), "there is no shell");
        List<String> start = new ArrayList<>(List.of("/bin/sh", "-c", setUp + " && exec \"$@\"", "sh"));
        start.addAll(command);
        return new Program(directory, start, arguments);
    }

    public String output() throws IOException {
        return Files.readString(output, ISO_8859_1);
    }

    public Matcher awaitOutput(String regex) throws IOException, InterruptedException {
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

    public int awaitExit() throws InterruptedException {
        assertTrue(process.waitFor(PATIENCE_MILLIS, MILLISECONDS), "it is still running");
        return process.exitValue();
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }
}
