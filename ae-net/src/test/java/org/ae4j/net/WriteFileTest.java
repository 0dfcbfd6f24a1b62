package org.ae4j.net;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What is special to files. {@link UncopiedOutputTest} has what they have in common with shared buffers. */
class WriteFileTest extends NetFixture {
    private static final String LOCKED = "An open file cannot be deleted or replaced";

    @TempDir
    Path directory;

    @Test
    void c27_anyPartOfAFileArrives() throws IOException {
        Pair pair = pair(ECHO);
        byte[] bytes = noise(3 * MIB);
        Path file = file("f", bytes);
        int end = bytes.length;
        for (int[] part : new int[][] {{0, 0}, {end, 0}, {0, 1}, {end - 1, 1}, {4097, 4095}, {1, 4096}, {3, end - 3}}) {
            pair.connection().writeFile(file, part[0], part[1]);
            assertEquals(part[1], pair.connection().unsentBytes());
            assertArrayEquals(
                    Arrays.copyOfRange(bytes, part[0], part[0] + part[1]),
                    pair.peer().receive(part[1]));
        }
        pair.connection().writeFile(file("empty", new byte[0]));
        pair.peer().expectEcho();
    }

    @Test
    void c27_aBadFileOrRangeThrowsAndLeavesTheConnectionAsItWas() throws IOException {
        Pair pair = pair(ECHO);
        AeConnection c = pair.connection();
        Path file = file("ten", noise(10));
        c.write(text("before "));
        assertMentions(
                "missing", assertThrows(NoSuchFileException.class, () -> c.writeFile(directory.resolve("missing"))));
        assertMentions("directory", assertThrows(IOException.class, () -> c.writeFile(directory)));
        for (long[] part :
                new long[][] {{0, 11}, {10, 1}, {11, 0}, {1, Long.MAX_VALUE}, {Long.MAX_VALUE, Long.MAX_VALUE}}) {
            assertMentions("10 bytes", assertThrows(IOException.class, () -> c.writeFile(file, part[0], part[1])));
        }
        assertThrows(IllegalArgumentException.class, () -> c.writeFile(file, -1, 1));
        assertThrows(IllegalArgumentException.class, () -> c.writeFile(file, 0, -1));
        assertThrows(NullPointerException.class, () -> c.writeFile(null));
        c.write(text("after"));
        await(c.whenSent());
        pair.peer().expect("before after");
        pair.peer().expectEcho();
    }

    @Test
    @DisabledOnOs(value = OS.WINDOWS, disabledReason = "It needs a FIFO")
    void c27_aFifoIsRefusedWithoutWaitingForAWriter() throws Exception {
        Pair pair = pair(ECHO);
        Path fifo = directory.resolve("fifo");
        assertEquals(0, new ProcessBuilder("mkfifo", fifo.toString()).start().waitFor());
        assertMentions(
                "regular",
                assertThrows(IOException.class, () -> pair.connection().writeFile(fifo)));
        pair.peer().expectEcho();
    }

    @ParameterizedTest
    @ValueSource(ints = {100, 20_000})
    void c27_anUnreadableFileThrowsAtTheCall(int size) throws IOException {
        Path file = file("secret", noise(size));
        assumeTrue(file.toFile().setReadable(false) && !Files.isReadable(file), "This user can read any file");
        Pair pair = pair(ECHO);
        assertMentions(
                "secret",
                assertThrows(IOException.class, () -> pair.connection().writeFile(file)));
        pair.peer().expectEcho();
    }

    @Test
    void c27_aFileOfAnotherFileSystemArrives() throws IOException {
        Pair pair = pair(ECHO);
        Path zip = directory.resolve("a.zip");
        try (FileSystem archive = FileSystems.newFileSystem(zip, Map.of("create", true))) {
            Files.write(archive.getPath("entry"), noise(500_000));
        }
        try (FileSystem archive = FileSystems.newFileSystem(zip)) {
            pair.connection().writeFile(archive.getPath("entry"));
            assertArrayEquals(noise(500_000), pair.peer().receive(500_000));
        }
    }

    @Test
    void c27_itCountsTowardsNoLimit() throws IOException {
        Pair pair = pair(NARROW.withMaxOutput(64 * KIB).withMaxTotal(256 * KIB), ECHO);
        pair.connection().writeFile(file("f", noise(2 * MIB)));
        pair.connection().write(ByteBuffer.wrap(noise(1000)));
        assertArrayEquals(concat(noise(2 * MIB), noise(1000)), pair.peer().receive(2 * MIB + 1000));
    }

    @Test
    void c27_positionsAndSizesPassFourGibibytes() throws IOException {
        Path file = directory.resolve("sparse");
        long position = (1L << 32) - 10_000;
        try (FileChannel channel = FileChannel.open(
                file, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE, StandardOpenOption.SPARSE)) {
            channel.write(ByteBuffer.wrap(noise(50_000)), position);
        }
        Pair pair = pair(ECHO);
        pair.connection().writeFile(file, position + 49_900, 100);
        assertArrayEquals(
                Arrays.copyOfRange(noise(50_000), 49_900, 50_000), pair.peer().receive(100));
        pair.connection().writeFile(file, position, 50_000);
        pair.connection().writeFile(file);
        assertEquals(position + 100_000, pair.connection().unsentBytes());
        assertArrayEquals(concat(noise(50_000), new byte[MIB]), pair.peer().receive(50_000 + MIB));
        assertEquals(position + 100_100 - spy.bytesWritten(), pair.connection().unsentBytes());
        assertFalse(pair.connection().isWritable());
    }

    @ParameterizedTest
    @CsvSource({"5000, 0", "5000, 4999", "2000000, 0", "2000000, 1999999"})
    void c27_aFileThatShrinksGivesACauseAndAReset(int size, int left) throws IOException {
        Pair pair = pair(ECHO);
        Path file = file("f", noise(size));
        pair.connection().write(ByteBuffer.wrap(noise(MIB)));
        pair.connection().writeFile(file);
        CompletableFuture<Void> sent = pair.connection().whenSent();
        pair.connection().close();
        passes(3);
        try (FileChannel channel = FileChannel.open(file, StandardOpenOption.WRITE)) {
            channel.truncate(left);
        }
        pair.peer().expectReset();
        assertMentions(file + " shrank", causeOf(pair));
        assertSame(pair.probe().cause, failureOf(sent));
        assertSleeps();
    }

    @ParameterizedTest
    @ValueSource(ints = {100, 20_000})
    void c27_aFileThatGrowsIsSentAtTheSizeThatItHad(int size) throws IOException {
        Pair pair = pair(ECHO);
        Path file = file("log", noise(size));
        pair.connection().writeFile(file);
        Files.write(file, noise(5), StandardOpenOption.APPEND);
        pair.connection().writeFile(file);
        pair.connection().close();
        assertArrayEquals(
                concat(noise(size), noise(size), noise(5)), pair.peer().receiveToEnd());
    }

    @ParameterizedTest
    @ValueSource(ints = {100, 20_000})
    @DisabledOnOs(value = OS.WINDOWS, disabledReason = LOCKED)
    void c27_anOpenFileOutlivesItsName(int size) throws IOException {
        Pair pair = pair(ECHO);
        Path file = file("f", noise(size));
        pair.connection().writeFile(file);
        Files.move(file("new", new byte[size]), file, StandardCopyOption.REPLACE_EXISTING);
        pair.connection().writeFile(file);
        Files.delete(file);
        assertArrayEquals(concat(noise(size), new byte[size]), pair.peer().receive(2 * size));
    }

    @Test
    void c27_aQueuedFileTakesOneDescriptorAndASmallOneNone() throws IOException {
        List<Pair> pairs = join(serve(NARROW, ECHO), 2);
        ByteArrayOutputStream expected = new ByteArrayOutputStream();
        for (int i = 0; i < 2000; i++) {
            byte[] bytes = noise(i % 10 == 0 ? 5000 + i : 1 + i);
            Path file = file("f" + i, bytes);
            expected.writeBytes(bytes);
            for (Pair pair : pairs) {
                pair.connection().writeFile(file);
            }
        }
        for (Pair pair : pairs) {
            assertTrue(Descriptors.under(directory) <= 200);
            assertArrayEquals(expected.toByteArray(), pair.peer().receive(expected.size()));
        }
        assertEquals(0, Descriptors.under(directory));
    }

    @ParameterizedTest
    @ValueSource(ints = {100, 20_000})
    void c27_anInterruptNeitherBreaksAFileNorIsLost(int size) throws IOException {
        Pair pair = pair(ECHO);
        pair.connection().writeFile(file("f", noise(size)));
        loop.setBeforeSleepProc(l -> Thread.currentThread().interrupt());
        passes(1);
        assertTrue(Thread.interrupted());
        loop.setBeforeSleepProc(null);
        assertArrayEquals(noise(size), pair.peer().receive(size));
    }

    @Test
    void c27_norDoesOneThatComesWhileTheFileIsRead() throws IOException {
        Pair pair = pair(DEEP, ECHO);
        byte[] content = noise(8 * MIB);
        pair.connection().writeFile(file("f", content));
        Thread owner = Thread.currentThread();
        AtomicBoolean done = new AtomicBoolean();
        Thread interrupter = new Thread(() -> {
            while (!done.get()) {
                owner.interrupt();
                LockSupport.parkNanos(50_000);
            }
        });
        interrupter.start();
        try {
            assertArrayEquals(content, pair.peer().receive(content.length));
        } finally {
            done.set(true);
            while (interrupter.isAlive()) {
                Thread.onSpinWait();
            }
            Thread.interrupted();
        }
    }

    private Path file(String name, byte[] bytes) throws IOException {
        return Files.write(directory.resolve(name), bytes);
    }
}
