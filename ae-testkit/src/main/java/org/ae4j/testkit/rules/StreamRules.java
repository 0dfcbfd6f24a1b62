package org.ae4j.testkit.rules;

import static org.ae4j.Ae.READABLE;
import static org.ae4j.Ae.WRITABLE;
import static org.ae4j.testkit.rules.Descriptors.ANY_PORT;
import static org.ae4j.testkit.rules.Descriptors.bytes;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.BindException;
import java.net.ConnectException;
import java.net.NoRouteToHostException;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.ReadOnlyBufferException;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.ae4j.Ae;
import org.ae4j.AeIo;
import org.ae4j.testkit.Capability;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

/** I1 to I3: reading, writing and their failures. */
public abstract class StreamRules extends Rules {
    @Test
    void i1_noDescriptorBlocks() throws IOException {
        int listener = fds.listen(ANY_PORT);
        assertEquals(AeIo.NO_CONNECTION, io.accept(listener), "accept must return at once when nobody is waiting");
        Pair tcp = fds.connection(listener);
        Pair local = fds.pair();
        for (Pair pair :
                List.of(tcp, tcp.reversed(), acceptedWithConsumer(listener), local, local.reversed(), fds.pipe())) {
            assertEquals(0, io.read(pair.near(), ByteBuffer.allocate(1)), "a read that would block must return 0");
            fds.fill(pair.far());
        }
    }

    @Test
    void i1_noDescriptorIsInheritedByAChildProcess() throws IOException {
        require(Capability.OS_DESCRIPTORS);
        int listener = fds.listen(ANY_PORT);
        assertTrue(Host.closesOnExec(listener), "a listener must be close-on-exec");
        for (Pair pair : List.of(fds.connection(listener), acceptedWithConsumer(listener), fds.pair(), fds.pipe())) {
            assertTrue(
                    Host.closesOnExec(pair.near()) && Host.closesOnExec(pair.far()),
                    "each end of a connection, socket pair or pipe must be close-on-exec");
        }
    }

    @Test
    void i1_aListenerRebindsAtOnceAfterARestart() throws IOException {
        int listener = fds.listen(ANY_PORT);
        SocketAddress address = io.localAddress(listener);
        Pair pair = fds.connection(listener);
        fds.close(pair.near()); // The side that closes first is left in TIME_WAIT.
        fds.expectEnd(pair.far());
        fds.close(pair.far());
        fds.close(listener);
        fds.expectWorks(fds.connection(fds.listen(address)));
    }

    @Test
    void i1_aPositiveLingerIsRefused() throws IOException {
        int listener = fds.listen(ANY_PORT);
        int fd = fds.connection(listener).near();
        List<Executable> attempts = List.of(
                () -> io.setOption(fd, StandardSocketOptions.SO_LINGER, 1),
                () -> io.listen(ANY_PORT, 1, Map.of(StandardSocketOptions.SO_LINGER, 1)),
                () -> io.connect(io.localAddress(listener), null, Map.of(StandardSocketOptions.SO_LINGER, 1)));
        for (Executable attempt : attempts) {
            assertThrows(IllegalArgumentException.class, attempt, "a positive SO_LINGER must be refused");
        }
    }

    @Test
    void i2_writeTakesEveryKindOfBuffer() throws IOException {
        for (Pair pair : List.of(fds.pair(), fds.pipe())) {
            for (ByteBuffer from : Buffers.readable("hello")) {
                assertEquals(5, io.write(pair.far(), from), () -> "write must take what remains in " + from);
                Buffers.expectMoved(from, 5, "hello");
                assertEquals(0, io.write(pair.far(), from), "a write with nothing remaining must return 0");
                fds.expect(pair.near(), "hello");
            }
        }
    }

    @Test
    void i2_readFillsEveryKindOfBufferUpToItsLimit() throws IOException {
        Pair pair = fds.pair();
        for (ByteBuffer into : Buffers.writable(".....")) {
            fds.send(pair, "ab");
            assertEquals(2, io.read(pair.near(), into), "read must return the count of bytes");
            Buffers.expectMoved(into, 2, "ab...");

            fds.send(pair, "cdefg");
            assertEquals(3, io.read(pair.near(), into), "read must stop at the limit");
            assertEquals(0, io.read(pair.near(), into), "a read into a full buffer must return 0, not the end");
            Buffers.expectMoved(into, 5, "abcde");
            fds.expect(pair.near(), "fg");
        }
    }

    @Test
    void i2_aReadOnlyBufferIsRefusedAndNothingIsLost() throws IOException {
        int fd = fds.readyPair().near();
        for (ByteBuffer into : Buffers.writable(".")) {
            assertThrows(
                    ReadOnlyBufferException.class,
                    () -> io.read(fd, into.asReadOnlyBuffer()),
                    "a read into a read-only buffer must be refused");
            Buffers.expectMoved(into, 0, ".");
        }
        fds.expect(fd, "x");
    }

    @Test
    void i2_partialTransfersOfLargeBuffersLoseNothing() throws IOException {
        byte[] data = new byte[1 << 20];
        new Random(2).nextBytes(data);
        Pair pair = fds.pair();
        ByteBuffer heap = ByteBuffer.wrap(data);
        ByteBuffer direct = ByteBuffer.allocateDirect(data.length);
        ByteBuffer back = ByteBuffer.allocate(data.length);
        transfer(pair, heap, direct);
        transfer(pair, direct.flip(), back);
        assertEquals(
                -1, heap.flip().mismatch(back.flip()), "the bytes read must be those written; the first that differs");
    }

    @Test
    void i2_everyKindOfBufferWorksAtEverySize() throws IOException {
        List<Pair> pairs = List.of(fds.narrowTcpPair(), fds.pair(), fds.pipe());
        for (int size : Payload.SIZES) {
            ByteBuffer content = Payload.random(size, size);
            for (Pair pair : pairs) {
                List<ByteBuffer> sources = Buffers.writable(content);
                List<ByteBuffer> targets = Buffers.writable(ByteBuffer.allocate(size));
                for (int kind = 0; kind < sources.size(); kind++) {
                    transfer(pair, sources.get(kind), targets.get(kind));
                    Buffers.expectMoved(sources.get(kind), size, content);
                    Buffers.expectMoved(targets.get(kind), size, content);
                }
            }
        }
    }

    /** A backend that remembers the addresses of direct buffers must tell apart those that are equal. */
    @Test
    void i2_equalBuffersThatTakeTurnsKeepTheirOwnBytes() throws IOException {
        Pair pair = fds.pair();
        List<ByteBuffer> buffers =
                Stream.generate(() -> ByteBuffer.allocateDirect(1)).limit(10).toList();
        for (int round = 0; round < 3; round++) {
            for (ByteBuffer buffer : buffers) {
                fds.send(pair, "x");
                io.read(pair.near(), buffer.clear().put(0, (byte) 0));
                assertEquals("x", Descriptors.textIn(buffer), "a read must fill the buffer that it was given");
            }
        }
    }

    @Test
    void i3_shutdownOutputEndsOneDirectionOnly() throws IOException {
        for (Pair pair : List.of(fds.tcpPair(), fds.tcpPair().reversed(), fds.pair())) {
            fds.send(pair, "last");
            io.shutdownOutput(pair.far());
            assertThrows(IOException.class, () -> io.write(pair.far(), bytes("x")), "nothing may follow the end");
            fds.expect(pair.near(), "last");
            fds.expectEnd(pair.near());
            fds.expectEnd(pair.near());
            assertEquals(0, io.read(pair.far(), ByteBuffer.allocate(1)), "the other direction must not end");
            fds.send(pair.reversed(), "reply");
            fds.expect(pair.far(), "reply");
        }
    }

    @Test
    void i3_aPipeFlowsOneWay() throws IOException {
        Pair pipe = fds.pipe();
        assertEquals(Ae.WRITABLE, io.await(pipe.far(), BOTH, 0), "a pipe's second fd must be its write end");
        assertEquals(Ae.NONE, io.await(pipe.near(), READABLE, 0), "an empty pipe must not be readable");
        requireLinuxHabits("has pipes that flow one way only");
        expectEachFails(
                "the wrong end of a pipe",
                Map.of(
                        "read", () -> io.read(pipe.far(), ByteBuffer.allocate(1)),
                        "write", () -> io.write(pipe.near(), bytes("x"))));
    }

    @Test
    void i3_anAddressInUseIsABindException() throws IOException {
        SocketAddress taken = io.localAddress(fds.listen(ANY_PORT));
        Failures.expectNames(
                assertThrows(BindException.class, () -> fds.listen(taken), "a port in use must be refused"),
                "bind|listen",
                "in use");
    }

    @Test
    void i3_aRefusalIsAConnectException() throws IOException {
        SocketAddress nobody = fds.refusingAddress();
        Executable connect = () -> fds.tryToConnect(nobody);
        Failures.expectNames(
                assertThrows(ConnectException.class, connect, "the refusal must be thrown"), "connect", "refused");
    }

    @Test
    void i3_aResetIsASocketException() throws IOException {
        Pair pair = fds.tcpPair();
        fds.reset(pair);
        Executable read = () -> io.read(pair.near(), ByteBuffer.allocate(1));
        SocketException reset = assertThrows(SocketException.class, read, "a reset must not look like an end");
        Failures.expectNames(reset, "read|recv", "reset");
        assertFalse(
                reset instanceof BindException || reset instanceof NoRouteToHostException,
                () -> "a reset must not look like another failure, but it is " + reset);
    }

    /** tokio-rs/mio#577. */
    @Test
    void i3_writingToAPeerThatHasGoneThrows() throws IOException {
        for (Pair pair : List.of(fds.tcpPair(), fds.pair(), fds.pipe())) {
            fds.close(pair.near());
            Executable write = () -> {
                // The first writes may be taken, before the peer's system has answered.
                for (int i = 0; i < patience.toMillis(); i++) {
                    io.write(pair.far(), bytes("x"));
                    elapse(1);
                }
            };
            Failures.expectNames(
                    assertThrows(IOException.class, write, "a write to a peer that has gone must fail"),
                    "write|send",
                    "pipe|reset|abort");
        }
    }

    @Test
    void i3_anFdThatIsNotOpenIsAnIoException() throws IOException {
        for (int fd : new int[] {fds.closedFd(), -1, Integer.MIN_VALUE, Integer.MAX_VALUE}) {
            expectEachFails("fd " + fd + ", which is not open", socketCalls(fd));
            expectEachFails(
                    "fd " + fd + ", which is not open",
                    Map.of(
                            "read", () -> io.read(fd, ByteBuffer.allocate(1)),
                            "write", () -> io.write(fd, bytes("x")),
                            "await", () -> io.await(fd, READABLE, 0)));
            io.close(fd);
        }
    }

    @Test
    void i3_anFdOfTheWrongKindIsAnIoException() throws IOException {
        Pair pipe = fds.pipe();
        int listener = fds.listen(ANY_PORT);
        int connected = fds.connection(listener).near();
        expectEachFails(
                "an fd of the wrong kind",
                Map.of(
                        "accept", () -> io.accept(connected),
                        "read", () -> io.read(listener, ByteBuffer.allocate(1)),
                        "write", () -> io.write(listener, bytes("x")),
                        "remoteAddress", () -> io.remoteAddress(listener)));
        expectEachFails("a pipe", socketCalls(pipe.near()));
    }

    @Test
    void i3_aFailedCallLeaksNoDescriptor() throws IOException {
        SocketAddress taken = io.localAddress(fds.listen(ANY_PORT));
        List<Executable> failing = List.of(
                () -> io.listen(taken, 1),
                () -> io.connect(taken, taken, Map.of()),
                () -> io.listen(ANY_PORT, 1, Map.of(StandardSocketOptions.SO_LINGER, 1)),
                () -> io.listen(ANY_PORT, 1, Map.of(StandardSocketOptions.SO_RCVBUF, "not a number")),
                () -> io.connect(taken, null, Map.of(OptionRules.UNLISTED, 0)));
        expectNoLeak(
                "a failed call must close what it opened",
                () -> failing.forEach(
                        call -> assertThrows(Exception.class, call, "a bad address or option must be refused")));
    }

    private Pair acceptedWithConsumer(int listener) throws IOException {
        int client = fds.connect(listener);
        fds.awaitConnected(client);
        fds.await(listener, READABLE);
        return new Pair(fds.own(io.accept(listener, peer -> {})), client);
    }

    private Map<String, Executable> socketCalls(int fd) {
        return Map.of(
                "accept", () -> io.accept(fd),
                "finishConnect", () -> io.finishConnect(fd),
                "shutdownOutput", () -> io.shutdownOutput(fd),
                "accept with a consumer", () -> io.accept(fd, peer -> {}),
                "setOption", () -> io.setOption(fd, StandardSocketOptions.SO_RCVBUF, 8192),
                "localAddress", () -> io.localAddress(fd),
                "remoteAddress", () -> io.remoteAddress(fd));
    }

    private static void expectEachFails(String target, Map<String, Executable> attempts) {
        attempts.forEach((method, call) -> assertThrows(IOException.class, call, method + " must fail on " + target));
    }

    private void transfer(Pair pair, ByteBuffer from, ByteBuffer into) throws IOException {
        while (into.hasRemaining()) {
            if (from.remaining() == into.remaining()) {
                // Bytes that have been read still fill a TCP sender's buffer until they are acknowledged.
                fds.await(pair.far(), WRITABLE);
            }
            int start = from.position();
            int written = io.write(pair.far(), from);
            assertEquals(start + written, from.position(), "write must move the position by what it took");
            fds.await(pair.near(), READABLE);
            int room = into.remaining();
            int read = io.read(pair.near(), into);
            assertTrue(read > 0, "a readable socket must give bytes");
            assertEquals(room - read, into.remaining(), "read must move the position by what it gave");
        }
    }
}
