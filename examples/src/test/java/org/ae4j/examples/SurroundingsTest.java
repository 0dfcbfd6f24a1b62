package org.ae4j.examples;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import com.kenai.jffi.internal.StubLoader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.zip.CRC32;
import org.ae4j.Ae;
import org.ae4j.AeEventLoop;
import org.ae4j.support.ChildJvm;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** Faults of other event loops that show only in a process that was started in a certain way. */
class SurroundingsTest {
    private static final String QUICK_START = "-XX:TieredStopAtLevel=1";

    @TempDir
    Path directory;

    /** libuv/libuv#281. On nio, where 0 is no handle, it must fail instead of watching something else. */
    @OnEachBackend
    void standardInputFromAFileIsReadToItsEnd(String backend) throws Exception {
        byte[] bytes = new byte[100_000];
        new Random(281).nextBytes(bytes);
        Files.write(directory.resolve("input"), bytes);
        CRC32 sum = new CRC32();
        sum.update(bytes);

        try (Program child =
                Program.after("exec <input", directory, ChildJvm.command(Sum.class, QUICK_START), backend)) {
            boolean nio = backend.equals("nio");
            assertEquals(nio ? 1 : 0, child.awaitExit(), child.output());
            assertTrue(child.output().contains(nio ? "UncheckedIOException" : "sum " + sum.getValue()), child.output());
        }
    }

    /** jnr/jffi#46. */
    @Test
    void whenJffiCannotBeUnpackedNioTakesOver() throws Exception {
        Path notADirectory = Files.createFile(directory.resolve("file"));
        assertNioTakesOver("-Djffi.extract.dir=" + notADirectory, "Not a directory.*-Djffi.extract.dir");
    }

    /** jnr/jffi#138. A damaged copy is found first, and the system refuses it as it does one on a noexec mount. */
    @Test
    @EnabledOnOs(OS.LINUX)
    void whenJffiCannotBeLoadedNioTakesOver() throws Exception {
        Path shadow = Files.createDirectories(directory.resolve("jni").resolve(StubLoader.getPlatformName()));
        Files.write(shadow.resolve("libjffi-1.2.so"), new byte[1000]);
        assertNioTakesOver("-Xbootclasspath/a:" + directory, "invalid ELF header.*-Djffi.extract.dir");
    }

    @Test
    @EnabledForJreRange(minVersion = 24, disabledReason = "earlier JDKs cannot deny native access")
    void whenNativeAccessIsDeniedNioTakesOver() throws Exception {
        assertNioTakesOver("--illegal-native-access=deny", "Illegal native access.*--enable-native-access");
    }

    private void assertNioTakesOver(String option, String causeAndRemedy) throws Exception {
        assumeFalse(Ae.getApiName().equals("nio"), "no native backend runs here");
        List<String> java = ChildJvm.command(Choice.class, QUICK_START, option);
        java.removeIf(argument -> argument.startsWith("--enable-native-access"));
        try (Program child = Program.after("true", directory, java, Ae.getApiName())) {
            assertEquals(0, child.awaitExit(), child.output());
            String why = ".*cannot load jffi's native library .*" + causeAndRemedy + ".*";
            assertEquals(
                    1,
                    child.output()
                            .lines()
                            .filter(line -> line.matches(".*using the backend 'nio'" + why))
                            .count(),
                    child.output());
            assertTrue(
                    child.output().matches("(?s:.*)ran on nio\nlisted: " + why + "\nby name: " + why + "\n"),
                    child.output());
        }
    }

    static final class Sum {
        public static void main(String[] arguments) {
            CRC32 sum = new CRC32();
            ByteBuffer buffer = ByteBuffer.allocate(1000);
            try (AeEventLoop loop = Ae.builder().backend(arguments[0]).build()) {
                loop.createFileEvent(0, Ae.READABLE, (l, fd, data, mask) -> {
                    try {
                        if (loop.io().read(fd, buffer.clear()) < 0) {
                            loop.stop();
                        }
                        sum.update(buffer.flip());
                    } catch (IOException e) {
                        throw new UncheckedIOException(e);
                    }
                });
                loop.run();
            }
            System.out.println("sum " + sum.getValue());
        }
    }

    static final class Choice {
        public static void main(String[] arguments) {
            try (AeEventLoop loop = Ae.createEventLoop()) {
                loop.execute(loop::stop);
                loop.run();
                System.out.println("ran on " + loop.getApiName());
            }
            // Each of these is a later attempt to load, of which the JVM says only that a class is not initialised.
            Ae.backends().stream()
                    .filter(backend -> backend.name().equals(arguments[0]))
                    .forEach(backend -> System.out.println(
                            "listed: " + backend.whyUnavailable().orElseThrow()));
            try {
                Ae.builder().backend(arguments[0]).build().close();
            } catch (IllegalStateException e) {
                System.out.println("by name: " + e.getMessage());
            }
        }
    }
}
