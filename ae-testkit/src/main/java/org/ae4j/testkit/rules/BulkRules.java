package org.ae4j.testkit.rules;

import static org.ae4j.Ae.READABLE;
import static org.ae4j.testkit.rules.Descriptors.ANY_PORT;
import static org.ae4j.testkit.rules.Descriptors.bytes;
import static org.ae4j.testkit.rules.Descriptors.textIn;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.ReadOnlyBufferException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.ae4j.AeEventLoop;
import org.junit.jupiter.api.Test;

/** I13 and I15: writing from several buffers, and from one socket to another. */
public abstract class BulkRules extends Rules {
    @Test
    void i13_aGatheringWriteTakesEveryKindOfBufferInOrder() throws IOException {
        for (Pair pair : List.of(fds.tcpPair(), fds.pair(), fds.pipe())) {
            List<ByteBuffer> parts = new ArrayList<>();
            for (int kind = 0; kind < Buffers.readable("").size(); kind++) {
                parts.add(Buffers.readable("part" + kind).get(kind));
                parts.add(Buffers.readable("").get(kind));
            }
            expectGathered(pair, parts.toArray(ByteBuffer[]::new));
            for (int i = 0; i < parts.size(); i += 2) {
                Buffers.expectMoved(parts.get(i), 5, "part" + i / 2);
            }
        }
    }

    @Test
    void i13_onlyTheBuffersInTheRangeAreWritten() throws IOException {
        Pair pair = fds.pair();
        String letters = "abcd";
        for (int offset = 0; offset <= letters.length(); offset++) {
            for (int end = offset; end <= letters.length(); end++) {
                ByteBuffer[] parts = {bytes("a"), bytes("b"), bytes("c"), bytes("d")};
                assertEquals(end - offset, io.write(pair.far(), parts, offset, end - offset), "the count of bytes");
                for (int i = 0; i < parts.length; i++) {
                    assertEquals(i < offset || i >= end, parts[i].hasRemaining(), "only those in the range may move");
                }
                fds.send(pair, ".");
                fds.expect(pair.near(), letters.substring(offset, end) + ".");
            }
        }
    }

    @Test
    void i13_aRangeOutsideTheArrayIsRefusedAndNothingIsWritten() throws IOException {
        Pair pair = fds.pair();
        ByteBuffer[] parts = {bytes("a"), bytes("b")};
        for (int[] range : new int[][] {{-1, 1}, {0, -1}, {1, 2}, {3, 0}, {1, Integer.MAX_VALUE}}) {
            assertThrows(IndexOutOfBoundsException.class, () -> io.write(pair.far(), parts, range[0], range[1]));
        }
        fds.expectWorks(pair);
    }

    /** A system call takes at most 1,024 buffers. */
    @Test
    void i13_thousandsOfBuffersLoseNothing() throws IOException {
        ByteBuffer direct = ByteBuffer.allocateDirect(7500).put(Payload.random(0, 7500));
        for (ByteBuffer whole : List.of(direct, Payload.random(0, 7500))) {
            expectGathered(
                    fds.tcpPair(),
                    IntStream.range(0, 2500)
                            .mapToObj(i -> whole.slice(3 * i, 3))
                            .toArray(ByteBuffer[]::new));
        }
    }

    @Test
    void i13_shortWritesOfLargeBuffersLoseNothing() throws IOException {
        for (Pair pair : List.of(fds.narrowTcpPair(), fds.pair(), fds.pipe())) {
            List<ByteBuffer> parts = new ArrayList<>();
            for (int size : Payload.SIZES) {
                parts.add(Payload.random(size, size));
                parts.add(ByteBuffer.allocateDirect(size)
                        .put(Payload.random(2 * size, size))
                        .flip());
            }
            parts.addAll(List.of(Payload.random(3, 300_001), Payload.random(5, 9)));
            expectGathered(pair, parts.toArray(ByteBuffer[]::new));
        }
    }

    @Test
    void i13_aFewSmallBuffersGoInOneCall() throws IOException {
        Pair pair = fds.pair();
        ByteBuffer[] parts = Buffers.readable("ab").toArray(ByteBuffer[]::new);
        assertEquals(2L * parts.length, io.write(pair.far(), parts, 0, parts.length), "an idle socket takes them all");
        fds.expect(pair.near(), "ab".repeat(parts.length));
    }

    @Test
    void i13_aGatheringWriteBlocksAndFailsLikeAnyOther() throws IOException {
        Pair pair = fds.pair();
        ByteBuffer[] parts = {bytes("a"), bytes("b")};
        fds.block(pair.far());
        assertEquals(0, io.write(pair.far(), parts, 0, 2), "a write that would block must return 0");
        int ended = fds.tcpPair().near();
        io.shutdownOutput(ended);
        for (int fd : new int[] {ended, fds.listen(ANY_PORT), fds.closedFd(), -1}) {
            assertThrows(IOException.class, () -> io.write(fd, parts, 0, 2), "the fd takes no output");
        }
        assertTrue(parts[0].hasRemaining() && parts[1].hasRemaining(), "a write of nothing must move no position");
    }

    @Test
    void i15_transferPassesOnEveryByteInOrder() throws IOException {
        for (int size : Payload.SIZES) {
            for (ByteBuffer rest : List.of(ByteBuffer.allocate(70_000), ByteBuffer.allocateDirect(200_000))) {
                expectTransferred(fds.tcpPair(), fds.narrowTcpPair(), Payload.random(7, size), rest);
            }
        }
        expectTransferred(fds.pair(), fds.tcpPair(), Payload.random(0, 100_000), ByteBuffer.allocate(40_000));
        expectTransferred(fds.tcpPair(), fds.pair(), Payload.random(0, 100_000), ByteBuffer.allocate(40_000));
    }

    @Test
    void i15_transferReadsNoMoreThanTheRestCouldHold() throws IOException {
        Pair source = fds.tcpPair();
        int full = fds.pair().far();
        fds.block(full);
        // A socket that refuses a write may still add transferred pages to its last packet: 500 KiB on Linux 6.1.
        for (ByteBuffer left = ByteBuffer.allocate(4096); left.position() == 0; ) {
            fds.send(source, "x".repeat(left.capacity()));
            io.transfer(source.near(), full, left);
        }
        fds.drain(source.near());
        for (ByteBuffer rest : Buffers.writable("...")) {
            fds.send(source, "abcde");
            assertEquals(3, io.transfer(source.near(), full, rest), "transfer must stop at the room in the buffer");
            Buffers.expectMoved(rest, 3, "abc");
            assertEquals(0, io.transfer(source.near(), full, rest), "with no room it must return 0, not the end");
            fds.expect(source.near(), "de");
        }
    }

    @Test
    void i15_aTargetWithRoomGetsTheBytesUnlessTheBackendCannotPassThemOn() throws IOException {
        Pair source = fds.tcpPair();
        Pair target = fds.tcpPair();
        ByteBuffer rest = ByteBuffer.allocate(100_000);
        fds.send(source, "text");
        assertEquals(4, io.transfer(source.near(), target.far(), rest), "transfer must return the count that it read");
        if (claimsEveryMethodOnLinux()) {
            assertEquals("", textIn(rest), "a backend that implements transfer must pass on what the target takes");
        }
        io.write(target.far(), rest.flip());
        fds.expect(target.near(), "text");
    }

    /** C leaves the last error's number in place after a call that succeeds. */
    @Test
    void i15_anEarlierFailureIsNotTakenForThatOfTheTransfer() throws IOException {
        Pair source = fds.tcpPair();
        int target = fds.tcpPair().far();
        ByteBuffer rest = ByteBuffer.allocate(100_000);
        io.shutdownOutput(source.far());
        fds.await(source.near(), READABLE);
        int closed = fds.closedFd();
        assertThrows(IOException.class, () -> io.localAddress(closed), "the fd is not open");
        assertEquals(-1, io.transfer(source.near(), target, rest), "it must return -1 at the end");
    }

    @Test
    void i15_whatAFailedTargetCannotTakeIsLeftInTheRest() throws IOException {
        Pair source = fds.tcpPair();
        Pair failed = fds.tcpPair();
        fds.reset(failed);
        ByteBuffer rest = ByteBuffer.allocate(100_000);
        for (String text : List.of("first", "second")) {
            fds.send(source, text);
            assertEquals(text.length(), io.transfer(source.near(), failed.near(), rest.clear()), "the bytes read");
            assertEquals(text, textIn(rest), "what the target did not take must be in the buffer");
        }
        expectTransferred(source, fds.tcpPair(), bytes("and nothing stale"), rest);
    }

    @Test
    void i15_transferReportsItsSourceAsReadDoes() throws IOException {
        Pair target = fds.tcpPair();
        Pair ending = fds.tcpPair();
        ByteBuffer rest = ByteBuffer.allocate(100_000);
        assertEquals(0, io.transfer(ending.near(), target.far(), rest), "it must return 0 if it would block");
        io.shutdownOutput(ending.far());
        fds.await(ending.near(), READABLE);
        assertEquals(-1, io.transfer(ending.near(), target.far(), rest), "it must return -1 at the end");

        Pair reset = fds.tcpPair();
        fds.reset(reset);
        assertThrows(SocketException.class, () -> io.transfer(reset.near(), target.far(), rest), "a reset is no end");
        int closed = fds.closedFd();
        assertThrows(IOException.class, () -> io.transfer(closed, target.far(), rest), "the source is not open");
        assertEquals(0, rest.position(), "with nothing read, the position must not move");
        fds.expectWorks(target);
    }

    @Test
    void i15_aReadOnlyRestIsRefusedAndNothingIsLost() throws IOException {
        int source = fds.readyPair().near();
        int target = fds.pair().far();
        ByteBuffer readOnly = ByteBuffer.allocate(8).asReadOnlyBuffer();
        assertThrows(ReadOnlyBufferException.class, () -> io.transfer(source, target, readOnly), "it must be refused");
        fds.expect(source, "x");
    }

    @Test
    void i15_whatTransferOpensIsClosedWithTheLoop() throws IOException {
        Pair source = fds.tcpPair();
        Pair target = fds.tcpPair();
        expectNoLeak("a loop that has transferred must release what that took", () -> {
            try (AeEventLoop other = newLoop()) {
                for (int i = 0; i < 2; i++) {
                    fds.send(source, "x");
                    other.io().transfer(source.near(), target.far(), ByteBuffer.allocate(100_000));
                }
            }
        });
    }

    private void expectGathered(Pair pair, ByteBuffer[] parts) throws IOException {
        new Payload(parts).expectAt(io, pair.near(), patience, () -> {
            long before = remainingIn(parts);
            long count = io.write(pair.far(), parts, 0, parts.length);
            assertEquals(before - remainingIn(parts), count, "the positions must move by the count");
        });
        assertEquals(0, remainingIn(parts), "each buffer that was sent must be used up");
    }

    private static long remainingIn(ByteBuffer[] parts) {
        return Arrays.stream(parts).mapToLong(ByteBuffer::remaining).sum();
    }

    /** Plays a proxy, which writes what is left in the buffer before it transfers more. */
    private void expectTransferred(Pair source, Pair target, ByteBuffer data, ByteBuffer rest) throws IOException {
        int size = data.remaining();
        AtomicInteger counted = new AtomicInteger();
        rest.limit(0);
        new Payload(data).expectAt(io, target.near(), patience, () -> {
            io.write(source.far(), data);
            if (!rest.hasRemaining()) {
                counted.addAndGet(io.transfer(source.near(), target.far(), rest.clear()));
                rest.flip();
            }
            io.write(target.far(), rest);
        });
        assertEquals(size, counted.get(), "transfer must return the count of all that it read");
    }
}
