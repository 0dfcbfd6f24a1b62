package org.ae4j.testkit.rules;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.SPARSE;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.ae4j.testkit.rules.Descriptors.bytes;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ReadOnlyBufferException;
import java.nio.channels.FileChannel;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import org.ae4j.testkit.Capability;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** I14: sending and reading files, from the disk and from memory. */
@SuppressWarnings("NullAway.Init") // JUnit fills in the directory before each test
public abstract class FileRules extends Rules {
    private static final String DIGITS = "0123456789";

    @TempDir
    private Path directory;

    @Test
    void i14_sendFileSendsTheHeadAndThenTheRange() throws IOException {
        int file = open(fileWith(0, bytes(DIGITS)));
        for (Pair pair : List.of(fds.tcpPair(), fds.pair())) {
            for (ByteBuffer head : Buffers.readable("head")) {
                assertEquals(3, io.sendFile(pair.far(), head, file, 2, 3), "the count must leave out the head");
                Buffers.expectMoved(head, 4, "head");
                fds.expect(pair.near(), "head234");
            }
            fds.expectWorks(pair);
        }
    }

    @Test
    void i14_rangesOfEverySizeArriveFromAFile() throws IOException {
        expectRangesArrive(open(fileWith(0, Payload.random(0, 700_000))));
    }

    @Test
    void i14_rangesOfEverySizeArriveFromMemory() throws IOException {
        expectRangesArrive(inMemory(Payload.random(0, 700_000)));
    }

    @Test
    void i14_aPositionBeyondFourGibibytesIsNotCutShort() throws IOException {
        assumeTrue(Host.isLinux(), "only Linux is known to keep a file with a large hole small");
        long position = (1L << 32) + 5;
        int file = open(fileWith(position, bytes(DIGITS)));
        expectSent(fds.tcpPair(), bytes(""), file, position + 1, bytes("123"));
    }

    @Test
    void i14_theEndOfTheFileIsReported() throws IOException {
        int file = open(fileWith(0, bytes(DIGITS)));
        Pair pair = fds.tcpPair();
        for (long count : new long[] {4, 1L << 31, 1L << 32, Long.MAX_VALUE - 7}) {
            assertEquals(3, io.sendFile(pair.far(), bytes(""), file, 7, count), "it must stop at the file's end");
            fds.expect(pair.near(), "789");
        }
        for (long position : new long[] {10, 11, 1L << 32}) {
            assertEquals(-1, io.sendFile(pair.far(), bytes("head"), file, position, 1), "the file has ended");
            fds.expect(pair.near(), "head");
        }
        assertEquals(0, io.sendFile(pair.far(), bytes("head"), file, 0, 0), "a count of 0 is not the file's end");
        fds.expect(pair.near(), "head");
        fds.expectWorks(pair);
    }

    @Test
    void i14_noByteOfTheFileOvertakesTheHead() throws IOException {
        int file = open(fileWith(0, bytes(DIGITS)));
        for (Pair pair : List.of(fds.narrowTcpPair(), fds.pair())) {
            expectSent(pair, Payload.random(0, 600_000), file, 0, bytes(DIGITS));
        }
    }

    @Test
    void i14_sendFileBlocksAndFailsLikeAWrite() throws IOException {
        int file = open(fileWith(0, bytes(DIGITS)));
        int full = fds.pair().far();
        fds.block(full);
        // A socket that refuses a write may still add a few of a file's pages to its last packet.
        for (int i = 0; io.sendFile(full, bytes(""), file, 0, 10) > 0; i++) {
            assertTrue(i < 10_000, "a full socket must soon take no more");
        }
        int ended = fds.tcpPair().far();
        io.shutdownOutput(ended);
        for (String text : List.of("", "head")) {
            ByteBuffer head = bytes(text);
            assertEquals(0, io.sendFile(full, head, file, 0, 10), "it must return 0 if it would block");
            for (int fd : new int[] {ended, fds.closedFd(), -1}) {
                assertThrows(IOException.class, () -> io.sendFile(fd, head, file, 0, 10), "the fd takes no output");
            }
            assertEquals(0, head.position(), "a head that was not sent must not move");
        }
        int socket = fds.tcpPair().far();
        int closed = fds.closedFd();
        assertThrows(IOException.class, () -> io.sendFile(socket, bytes(""), closed, 0, 1), "the file is not open");
    }

    @Test
    void i14_readFileFillsAnyBufferFromAPosition() throws IOException {
        for (int file : new int[] {open(fileWith(0, bytes(DIGITS))), inMemory(bytes(DIGITS))}) {
            for (ByteBuffer into : Buffers.writable(".....")) {
                assertEquals(3, read(file, 7, into), "it must stop at the file's end");
                Buffers.expectMoved(into, 3, "789..");
                assertEquals(2, read(file, 1, into), "it must stop at the buffer's limit");
                assertEquals(0, read(file, 10, into), "a full buffer is not the file's end");
                Buffers.expectMoved(into, 5, "78912");
            }
        }
    }

    @Test
    void i14_readFileReadsALargeRange() throws IOException {
        int file = open(fileWith(0, Payload.random(0, 700_000)));
        for (ByteBuffer into : List.of(ByteBuffer.allocate(600_000), ByteBuffer.allocateDirect(600_000))) {
            while (into.hasRemaining()) {
                assertTrue(read(file, 5L + into.position(), into) > 0, "the file has more");
            }
            assertEquals(-1, Payload.random(5, 600_000).mismatch(into.flip()), "the first byte that differs");
        }
    }

    @Test
    void i14_readFileReportsTheEndAndRefusesBadArguments() throws IOException {
        int file = open(fileWith(0, bytes(DIGITS)));
        ByteBuffer into = ByteBuffer.allocate(4);
        for (long position : new long[] {10, 11, 1L << 32, Long.MAX_VALUE - 1, Long.MAX_VALUE}) {
            assertEquals(-1, read(file, position, into), "the file has ended");
        }
        assertThrows(IllegalArgumentException.class, () -> io.readFile(file, -1, into), "the position is negative");
        assertThrows(
                ReadOnlyBufferException.class, () -> io.readFile(file, 0, into.asReadOnlyBuffer()), "it is read-only");
        for (int fd : new int[] {fds.pair().near(), fds.closedFd(), -1}) {
            assertThrows(IOException.class, () -> io.readFile(fd, 0, into), "the fd is not an open file");
        }
        assertEquals(0, into.position(), "a buffer that took nothing must not move");
    }

    @Test
    void i14_anInterruptDoesNotAffectReadFile() throws IOException {
        int file = open(fileWith(0, bytes(DIGITS)));
        Thread.currentThread().interrupt();
        try {
            assertEquals(4, read(file, 0, ByteBuffer.allocate(4)), "an interrupted thread must read as any other");
            assertTrue(Thread.currentThread().isInterrupted(), "the flag must stay set");
        } finally {
            Thread.interrupted();
        }
    }

    @Test
    void i14_norDoesItAffectSendFile() throws IOException {
        int file = open(fileWith(0, Payload.random(0, 100_000)));
        for (int count : new int[] {10, 100_000}) {
            Pair pair = fds.tcpPair();
            long sent;
            Thread.currentThread().interrupt();
            try {
                sent = io.sendFile(pair.far(), bytes(""), file, 0, count);
                assertTrue(Thread.currentThread().isInterrupted(), "the flag must stay set");
            } finally {
                Thread.interrupted();
            }
            assertTrue(sent > 0, "an interrupted thread must send as any other");
            new Payload(Payload.random(0, (int) sent)).expectAt(io, pair.near(), patience, () -> {});
        }
    }

    @Test
    void i14_onlyARegularFileOpens() throws IOException {
        open(fileWith(0, bytes(DIGITS)));
        assertThrows(NoSuchFileException.class, () -> open(directory.resolve("missing")), "the file is not there");
        assertThrows(IOException.class, () -> open(directory), "a directory must be refused");
    }

    @Test
    void i14_aMemoryFileIsACopyOfWhatRemainsInAnyBuffer() throws IOException {
        Pair pair = fds.tcpPair();
        for (ByteBuffer content : Buffers.readable("hello")) {
            int file = inMemory(content);
            Buffers.expectMoved(content, 0, "hello");
            assertEquals(5, io.sendFile(pair.far(), bytes(""), file, 0, 99), "the file must hold what remained");
            fds.expect(pair.near(), "hello");
        }
        for (ByteBuffer content : Buffers.writable("old")) {
            int file = inMemory(content);
            content.put(bytes("new"));
            expectSent(pair, bytes(""), file, 0, bytes("old"));
        }
        assertEquals(-1, io.sendFile(pair.far(), bytes(""), inMemory(bytes("")), 0, 1), "an empty file ends at once");
    }

    @Test
    void i14_whatWasSentOutlivesTheFile() throws IOException {
        Pair pair = fds.tcpPair();
        for (String text : List.of("first", "other")) {
            int file = inMemory(bytes(text));
            assertEquals(5, io.sendFile(pair.far(), bytes(""), file, 0, 5), "a small file must be sent whole");
            fds.close(file);
        }
        fds.expect(pair.near(), "firstother");
    }

    @Test
    void i14_aFileIsNeitherInheritedNorLeaked() throws IOException {
        Path path = fileWith(0, bytes(DIGITS));
        if (supports(Capability.OS_DESCRIPTORS)) {
            assertTrue(Host.closesOnExec(open(path)), "a file must be close-on-exec");
        }
        expectNoLeak("closing a file must release it", () -> {
            fds.close(open(path));
            assertThrows(IOException.class, () -> io.openFile(directory), "it is a directory");
        });
    }

    @Test
    void i14_norIsAMemoryFile() throws IOException {
        if (supports(Capability.OS_DESCRIPTORS)) {
            assertTrue(Host.closesOnExec(inMemory(bytes(DIGITS))), "a memory file must be close-on-exec");
        }
        expectNoLeak("closing a memory file must release it", () -> fds.close(inMemory(bytes(DIGITS))));
    }

    private void expectRangesArrive(int file) throws IOException {
        for (Pair pair : List.of(fds.narrowTcpPair(), fds.pair())) {
            for (int size : Payload.SIZES) {
                expectSent(pair, bytes(""), file, size, Payload.random(size, size));
                expectSent(pair, bytes("head"), file, 0, Payload.random(0, size));
            }
        }
    }

    private void expectSent(Pair pair, ByteBuffer head, int file, long position, ByteBuffer range) throws IOException {
        new Payload(head, range).expectAt(io, pair.near(), patience, () -> {
            if (range.hasRemaining()) {
                long count = io.sendFile(pair.far(), head, file, position + range.position(), range.remaining());
                assertTrue(count >= 0 && count <= range.remaining(), () -> "sendFile must keep to its count: " + count);
                range.position(range.position() + (int) count);
            }
        });
        assertEquals(0, head.remaining() + range.remaining(), "sendFile must count all that it sends");
    }

    /** The name has characters that mean something else in a URI. */
    private Path fileWith(long position, ByteBuffer content) throws IOException {
        Path file = directory.resolve("a+b %41");
        try (FileChannel channel = FileChannel.open(file, CREATE_NEW, WRITE, SPARSE)) {
            channel.position(position);
            while (content.hasRemaining()) {
                channel.write(content);
            }
        }
        return file;
    }

    private int open(Path path) throws IOException {
        return fds.own(requireImplemented(() -> io.openFile(path)));
    }

    private int read(int file, long position, ByteBuffer into) throws IOException {
        return requireImplemented(() -> io.readFile(file, position, into));
    }

    private int inMemory(ByteBuffer content) throws IOException {
        return fds.own(requireImplemented(() -> io.memoryFile(content)));
    }
}
