package org.ae4j.testkit.sim;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.ae4j.testkit.SimBackend;
import org.ae4j.testkit.SimHost;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** The same random calls on a host's file system and on a real directory. {@code -Dae.sim.seeds} makes more. */
@EnabledOnOs(value = OS.LINUX, disabledReason = "the simulation follows Linux")
class SameAsRealFilesTest {
    private static final List<String> NAMES = List.of("a", "b", "c", "a/a", "a/b", "b/a", "a/a/a", "a/../c", "./b");

    @Test
    void callsHaveTheSameResultsAndWhatIsForcedSurvives(@TempDir Path directory) {
        SimBackend.forEachSeed(20, Set.of(), sim -> {
            SimHost host = sim.host("db", HostFixture.IDLE);
            Path root = host.fileSystem().getPath("/");
            try (User real = new User(Files.createTempDirectory(directory, ""));
                    User simulated = new User(root)) {
                for (int step = 0; step < 200; step++) {
                    long seed = (sim.seed() * 1_000 + step) * 0x9E3779B97F4A7C15L;
                    assertEquals(real.act(new Random(seed)), simulated.act(new Random(seed)), "step " + step);
                    assertEquals(content(real.root), content(root), "after step " + step);
                }
                for (String name : content(root).keySet()) {
                    try (FileChannel file = FileChannel.open(root.resolve(name))) {
                        file.force(true);
                    }
                }
                host.crash();
                assertEquals(content(real.root), content(root));
            }
        });
    }

    @Test
    void pathsHaveTheSameSyntax() {
        List<String> texts = List.of(
                "",
                "/",
                ".",
                "..",
                "a",
                "/a",
                "a/",
                "a//b",
                "/a/b",
                "b",
                "/a/b/c",
                "ab",
                "../a",
                "a/..",
                "/..",
                "a/./b",
                "../..",
                "a/../../b",
                "/a/../c");
        try (SimBackend sim = new SimBackend()) {
            FileSystem simulated = sim.host("db", HostFixture.IDLE).fileSystem();
            for (String one : texts) {
                for (String other : texts) {
                    assertEquals(
                            syntax(FileSystems.getDefault(), one, other),
                            syntax(simulated, one, other),
                            "'" + one + "' and '" + other + "'");
                }
            }
        }
    }

    private static List<String> syntax(FileSystem system, String one, String other) {
        Path p = system.getPath(one);
        Path q = system.getPath(other);
        return Stream.<Callable<Object>>of(
                        () -> system.getPath(one, other),
                        () -> Arrays.asList(p.getRoot(), p.getParent(), p.getFileName(), p.normalize()),
                        () -> List.of(p.getNameCount(), p.isAbsolute(), p.startsWith(q), p.endsWith(q), p.equals(q)),
                        () -> List.of(p.resolve(q), p.resolveSibling(q), Integer.signum(p.compareTo(q))),
                        () -> p.getName(0),
                        () -> p.subpath(1, 2),
                        () -> p.relativize(q),
                        () -> system.getPathMatcher("glob:*/{a,b}").matches(p))
                .map(SameAsRealFilesTest::outcome)
                .toList();
    }

    private static String outcome(Callable<Object> call) {
        try {
            return String.valueOf(call.call());
        } catch (Exception e) {
            return e.getClass().getSimpleName();
        }
    }

    private static Map<String, String> content(Path root) throws IOException {
        Map<String, String> content = new TreeMap<>();
        try (Stream<Path> all = Files.walk(root)) {
            for (Path path : all.toList()) {
                content.put(
                        root.relativize(path).toString(),
                        Files.isDirectory(path) ? "directory" : HexFormat.of().formatHex(Files.readAllBytes(path)));
            }
        }
        return content;
    }

    /** Works in one directory, and keeps channels open while their files are renamed and deleted. */
    private static final class User implements AutoCloseable {
        private final Path root;
        private final List<FileChannel> channels = new ArrayList<>();

        User(Path root) {
            this.root = root;
        }

        String act(Random random) {
            String one = NAMES.get(random.nextInt(NAMES.size()));
            String other = NAMES.get(random.nextInt(NAMES.size()));
            int call = random.nextInt(channels.isEmpty() ? 14 : 22);
            String result = outcome(() -> call < 14
                    ? onPaths(call, root.resolve(one), root.resolve(other), random)
                    : onChannel(call - 14, channels.get(random.nextInt(channels.size())), random));
            // JDKs differ in which of the two they throw for a path that leads through a file.
            if (leadsThroughAFile(one) || leadsThroughAFile(other)) {
                result = result.replaceAll("NoSuchFile|NotDirectory", "FileSystem");
            }
            return "call " + call + " on " + one + " and " + other + ": " + result;
        }

        @Override
        public void close() throws IOException {
            for (FileChannel channel : channels) {
                channel.close();
            }
        }

        private boolean leadsThroughAFile(String name) {
            return Stream.of("a", "b", "a/a")
                    .anyMatch(start -> name.startsWith(start + "/") && Files.isRegularFile(root.resolve(start)));
        }

        private Object onPaths(int call, Path one, Path other, Random random) throws IOException {
            return switch (call) {
                case 0, 1 -> Files.createDirectory(one).equals(one);
                case 2 -> Files.writeString(one, "text " + random.nextInt()).equals(one);
                case 3 -> Files.deleteIfExists(one);
                case 4 -> Files.move(one, other).equals(other);
                case 5 -> Files.move(one, other, REPLACE_EXISTING).equals(other);
                case 6 -> Files.move(one, other, ATOMIC_MOVE).equals(other);
                case 7 -> Files.copy(one, other).equals(other);
                case 8 -> Files.copy(one, other, REPLACE_EXISTING).equals(other);
                case 9 -> Files.createLink(one, other).equals(one);
                case 10 ->
                    List.of(
                            Files.isDirectory(one) ? -1 : Files.size(one),
                            Files.isSameFile(one, other),
                            root.toRealPath().relativize(one.toRealPath()));
                case 11 -> list(one);
                default -> channels.add(FileChannel.open(one, someOptions(random)));
            };
        }

        private Object onChannel(int call, FileChannel channel, Random random) throws IOException {
            ByteBuffer bytes = ByteBuffer.allocate(Long.BYTES).putLong(0, random.nextLong());
            int at = random.nextInt(30);
            return switch (call) {
                case 0 -> List.of(channel.read(bytes), bytes.getLong(0));
                case 1 -> List.of(channel.read(bytes, at), bytes.getLong(0));
                case 2 -> List.of(channel.write(bytes), channel.position());
                case 3 -> channel.write(bytes, at);
                case 4 -> List.of(channel.truncate(at).size(), channel.position());
                case 5 -> channel.tryLock(at, 1 + random.nextInt(9), false).isValid();
                case 6 -> {
                    channel.force(false);
                    yield "forced";
                }
                default -> {
                    channel.close();
                    yield channels.remove(channel);
                }
            };
        }

        private static Set<String> list(Path directory) throws IOException {
            Set<String> names = new TreeSet<>();
            try (DirectoryStream<Path> entries = Files.newDirectoryStream(directory, "[ac]")) {
                entries.forEach(entry -> names.add(entry.getFileName().toString()));
            }
            return names;
        }

        private static OpenOption[] someOptions(Random random) {
            return Stream.of(StandardOpenOption.values())
                    .filter(option -> random.nextInt(option == StandardOpenOption.WRITE ? 2 : 4) == 0)
                    .toArray(OpenOption[]::new);
        }
    }
}
