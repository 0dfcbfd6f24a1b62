package org.ae4j.net;

import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The peer gets the bytes that a file had at the call, whatever becomes of the file and whatever kind it is. */
class ChangingFilesTest extends TlsFixture {
    private static final int MANY = 70, PART = 5000;

    @TempDir
    Path directory;

    static Stream<?> backends() {
        return withOneEngine();
    }

    @Test
    void c27_aLogThatGrowsBetweenDownloadsTakesOneDescriptorAndEachIsWhole() throws IOException {
        Pair pair = withABacklog();
        Path log = Files.write(directory.resolve("log"), noise(PART));
        ByteArrayOutputStream expected = new ByteArrayOutputStream();
        for (int i = 0; i < MANY; i++) {
            pair.connection().writeFile(log);
            expected.writeBytes(Files.readAllBytes(log));
            Files.writeString(log, "line " + i + "\n", APPEND);
        }
        long descriptors = OS.LINUX.isCurrentOs() ? Descriptors.under(directory) : 1;
        expectAfterTheBacklog(pair, expected.toByteArray());
        assertEquals(1, descriptors);
    }

    @ParameterizedTest
    @ValueSource(strings = {"append", "rename", "delete", "replace"})
    void c27_filesMayChangeFromTheCallOn(String change) throws IOException {
        Pair pair = withABacklog();
        ByteArrayOutputStream expected = new ByteArrayOutputStream();
        for (int i = 0; i < MANY; i++) {
            Path file = Files.write(directory.resolve("f" + i), noise(PART + i));
            pair.connection().writeFile(file);
            expected.writeBytes(noise(PART + i));
            change(file, change);
        }
        expectAfterTheBacklog(pair, expected.toByteArray());
    }

    @ParameterizedTest
    @ValueSource(strings = {"rename", "delete", "replace"})
    void c27_soMayOneThatIsBeingEncrypted(String change) throws IOException {
        Pair pair = tlsPair(ECHO);
        Path file = Files.write(directory.resolve("f"), noise(PART));
        pair.connection().writeFile(file);
        change(file, change);
        assertArrayEquals(noise(PART), pair.peer().receive(PART));
    }

    private void change(Path file, String how) throws IOException {
        switch (how) {
            case "append" -> Files.writeString(file, "more", APPEND);
            case "rename" -> Files.move(file, Path.of(file + ".old"));
            case "delete" -> Files.delete(file);
            default -> Files.move(Files.write(directory.resolve("new"), new byte[PART]), file, REPLACE_EXISTING);
        }
    }

    @Test
    void c27_aNameThatIsQueuedTwiceGivesEachOfItsFiles() throws IOException {
        Pair pair = withABacklog();
        Path file = Files.write(directory.resolve("f"), noise(PART));
        pair.connection().writeFile(file);
        change(file, "replace");
        pair.connection().writeFile(file);
        expectAfterTheBacklog(pair, concat(noise(PART), new byte[PART]));
    }

    @Test
    void c27_downloadsThatHaveBegunNeedNoNewDescriptor() throws IOException {
        Pair pair = withABacklog();
        ByteArrayOutputStream expected = new ByteArrayOutputStream();
        for (int i = 0; i < MANY; i++) {
            pair.connection().writeFile(Files.write(directory.resolve("f" + i), noise(PART + i)));
            expected.writeBytes(noise(PART + i));
        }
        spy.intercept("openFile", (args, real) -> {
            throw new FileSystemException(args[0].toString(), null, "Too many open files");
        });
        expectAfterTheBacklog(pair, expected.toByteArray());
    }

    @ParameterizedTest
    @CsvSource({"32768,false", "32768,true", "1000000,false"})
    void c27_aFileMayBeOverwrittenOnceWhenSentIsDone(int size, boolean unix) throws IOException {
        SocketAddress address = unix ? UnixDomainSocketAddress.of(directory.resolve("s")) : ANY_PORT;
        Pair pair = join(AeServer.builder(loop).listen(address, () -> probe(ECHO)));
        Path file = Files.write(directory.resolve("spool"), noise(size));
        pair.connection().writeFile(file);
        CompletableFuture<Void> overwritten = pair.connection()
                .whenSent()
                .thenRun(() -> assertDoesNotThrow(() -> Files.write(file, new byte[size], WRITE)));
        passes(10);
        assertArrayEquals(noise(size), pair.peer().receive(size));
        await(overwritten);
    }

    @Test
    void c27_aFileThatSendfileRefusesIsCopied() throws IOException {
        Path file = Path.of("/proc/config.gz");
        assumeTrue(Files.isReadable(file), "It needs " + file);
        Pair pair = pair(ECHO);
        pair.connection().write(text("head"));
        pair.connection().writeFile(file);
        pair.connection().close();
        pair.peer().expect("head");
        assertArrayEquals(Files.readAllBytes(file), pair.peer().receiveToEnd());
    }

    /** The first gives its size as 0, and the second as a whole page. */
    @ParameterizedTest
    @ValueSource(strings = {"/proc/version", "/sys/devices/system/cpu/possible"})
    void c27_aFileWithAFalseSizeIsSentOrElseRefusedAtTheCall(Path file) throws IOException {
        assumeTrue(Files.isReadable(file), "It needs " + file);
        Pair pair = pair(ECHO);
        byte[] expected = Files.readAllBytes(file);
        try {
            pair.connection().writeFile(file);
        } catch (IOException refused) {
            expected = new byte[0];
        }
        pair.connection().write(text("tail"));
        pair.connection().close();
        assertArrayEquals(concat(expected, text("tail").array()), pair.peer().receiveToEnd());
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void c27_aFileForASlowPeerIsReadAboutOnce(boolean tls) throws IOException {
        int size = 256 * KIB;
        Path file = Files.write(directory.resolve("f"), noise(size));
        Pair pair = join(tls, serve(tls, NARROW, ECHO));
        spy.intercept("write", ChangingFilesTest::writeALittle);
        long read = 0;
        // Only the second round counts, since the first also reads class files.
        for (int round = 0; round < 2; round++) {
            long before = bytesReadByThisThread();
            pair.connection().writeFile(file);
            assertArrayEquals(noise(size), pair.peer().receive(size));
            read = bytesReadByThisThread() - before;
        }
        // The peer is on this thread too, and reads each byte once.
        assertTrue(read < 4L * size, "each byte was read " + read / size + " times");
    }

    /** The kernel takes this little at a time for a slow link. */
    private static Object writeALittle(Object[] args, SpyBackend.RealCall real) throws Throwable {
        ByteBuffer[] buffers = args[1] instanceof ByteBuffer[] many
                ? Arrays.copyOfRange(many, (Integer) args[2], (Integer) args[2] + (Integer) args[3])
                : new ByteBuffer[] {(ByteBuffer) args[1]};
        int[] limits = Stream.of(buffers).mapToInt(ByteBuffer::limit).toArray();
        int room = 3 * KIB;
        for (ByteBuffer buffer : buffers) {
            room -= buffer.limit(Math.min(buffer.limit(), buffer.position() + room))
                    .remaining();
        }
        try {
            return real.proceed();
        } finally {
            for (int i = 0; i < buffers.length; i++) {
                buffers[i].limit(limits[i]);
            }
        }
    }

    private static long bytesReadByThisThread() throws IOException {
        Path counts = Path.of("/proc/thread-self/io");
        assumeTrue(Files.isReadable(counts), "It needs " + counts);
        return Long.parseLong(Files.readAllLines(counts).get(0).replace("rchar: ", ""));
    }

    /** What is written next has to wait until the peer reads. */
    private Pair withABacklog() throws IOException {
        Pair pair = pair(ECHO);
        pair.connection().write(ByteBuffer.allocate(MIB));
        return pair;
    }

    private static void expectAfterTheBacklog(Pair pair, byte[] expected) throws IOException {
        pair.peer().receive(MIB);
        assertArrayEquals(expected, pair.peer().receive(expected.length));
    }
}
