package org.ae4j.net;

import static java.time.Duration.ofMillis;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What has arrived reaches the handler. */
class InputTest extends NetFixture {
    @Test
    void c6_anUploaderGetsTheAnswerOfAServerThatHangsUp() throws IOException {
        BareListener listener = listener(ANY_PORT, 4);
        Probe client = probe(DISCARD);
        await(AeClient.connect(loop, listener.address(), LONG, client)).write(ByteBuffer.allocate(16 * MIB));
        Peer server = listener.accept();
        server.send("DENIED");
        elapse(ofMillis(500));
        server.close();
        until(client::isClosed);
        assertEquals(6, client.consumed);
        assertInstanceOf(SocketException.class, client.cause);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, MIB})
    void c6_inputComesBeforeAResetEvenIfAWriteFindsIt(int output) throws IOException {
        assumeInputOutlivesAReset();
        Pair pair = pair(DISCARD);
        pair.peer().send(noise(20_000));
        pair.peer().reset();
        pair.connection().write(ByteBuffer.allocate(output));
        assertInstanceOf(SocketException.class, causeOf(pair));
        assertEquals(20_000, pair.probe().consumed);
        assertEquals(List.of("open", "data", "close"), pair.probe().events);
    }

    @Test
    void c6_inputComesBeforeTheResetOfAPeerThatHadEnded() throws IOException {
        assumeInputOutlivesAReset();
        Pair pair = pair(DISCARD);
        pair.connection().write(ByteBuffer.allocate(MIB));
        passes(5);
        pair.peer().send("last words");
        pair.peer().end();
        pair.peer().reset();
        assertInstanceOf(SocketException.class, causeOf(pair));
        assertEquals(10, pair.probe().consumed);
    }

    @Test
    void c6_aPausedHandlerGetsItsInputWhenItResumes() throws IOException {
        Pair pair = failedWhilePaused();
        elapse(CLOSE_TIMEOUT.minusSeconds(5));
        assertEquals(List.of("open"), pair.probe().events);
        assertSleeps();
        pair.connection().resumeReading();
        assertInstanceOf(SocketException.class, causeOf(pair));
        assertEquals(10, pair.probe().consumed);
    }

    @Test
    void c6_aPausedHandlerHasOnlyTheCloseTimeOut() throws IOException {
        Pair pair = failedWhilePaused();
        elapse(CLOSE_TIMEOUT.plusSeconds(2));
        assertEquals(List.of("open", "close"), pair.probe().events);
        assertInstanceOf(SocketException.class, pair.probe().cause);
    }

    @Test
    void c7_aPauseThatIsUndoneAtOnceStrandsNothing() throws IOException {
        Pair pair = pair(DEFAULTS, (c, in) -> {
            c.write(oneByteOf(in));
            c.pauseReading();
            c.resumeReading();
        });
        pair.peer().send("123");
        pair.peer().expect("123");
    }

    @Test
    void c7_aHandlerMayTakeOneRequestAtATime() throws IOException {
        Pair pair = pair((c, in) -> c.write(oneByteOf(in)));
        pair.peer().send(noise(1000));
        assertArrayEquals(noise(1000), pair.peer().receive(1000));
    }

    @Test
    void c7_resumingOffersBytesOfWhichNoneWereTaken() throws IOException {
        AtomicBoolean ready = new AtomicBoolean();
        Pair pair = pair((c, in) -> {
            if (ready.get()) {
                c.write(in);
            } else {
                c.pauseReading();
            }
        });
        pair.peer().send("early");
        until(() -> pair.probe().events.contains("data"));
        ready.set(true);
        pair.connection().resumeReading();
        pair.peer().expect("early");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void c7_bytesLeftWhileNotWritableComeAgain(boolean fullDuplex) throws IOException {
        Pair pair = joinPlainly(serve(DEFAULTS.withFullDuplex(fullDuplex), (c, in) -> {
            while (in.hasRemaining() && c.isWritable()) {
                in.get();
                c.write(ByteBuffer.allocate(100 * KIB));
            }
        }));
        pair.peer().send("0123456789");
        pair.peer().receive(1000 * KIB);
        pair.peer().send("0123456789");
        pair.peer().end();
        assertEquals(1000 * KIB, pair.peer().receiveToEnd().length);
    }

    @Test
    void c7_aPauseHoldsBackTheRestUntilItIsUndone() throws IOException {
        Pair pair = pair((c, in) -> {
            c.write(ByteBuffer.wrap(new byte[] {in.get()}));
            c.pauseReading();
        });
        pair.peer().send("ab");
        pair.peer().end();
        pair.peer().expect("a");
        assertSleeps();
        pair.peer().expectSilence();
        pair.connection().resumeReading();
        pair.peer().expect("b");
        assertFalse(pair.probe().events.contains("end"));
        pair.connection().resumeReading();
        pair.peer().expectLast("");
    }

    @Test
    void c7_unreadBytesComeAgainWithTheNext() throws IOException {
        Pair pair = pair((c, in) -> {
            while (in.remaining() >= 4) {
                c.write(text(Integer.toHexString(in.getInt()) + ";"));
            }
            in.order(ByteOrder.LITTLE_ENDIAN);
        });
        for (String piece : List.of("ab", "c", "d0123x", "yz!")) {
            pair.peer().send(piece);
            passes(3);
        }
        pair.peer().expect("61626364;30313233;78797a21;");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void c7_noInputComesAfterCloseOrAbort(boolean abort) throws IOException {
        Pair pair = pair((c, in) -> {
            in.get();
            (abort ? (Runnable) c::abort : (Runnable) c::close).run();
        });
        pair.peer().send("123");
        pair.peer().end();
        assertNull(causeOf(pair));
        assertEquals(1, pair.probe().consumed);
        assertEquals(List.of("open", "data", "close"), pair.probe().events);
    }

    @Test
    void c8_aHandlerMayChangeTheBytesAndLowerTheLimit() throws IOException {
        Pair pair = pair((c, in) -> {
            if (in.remaining() >= 2) {
                in.put(in.position(), (byte) Character.toUpperCase(in.get(in.position())));
                c.write(in.limit(in.position() + 2));
            }
        });
        pair.peer().send("abcde");
        pair.peer().expect("AbCd");
        pair.peer().send("fgh");
        pair.peer().expect("EfGh");
    }

    @ParameterizedTest
    @CsvSource({"compact,0", "compact,2", "compact,6", "clear,2", "clear,6", "flip,2", "raise,2", "raise,6"})
    void c8_aMisusedBufferClosesItsConnectionWithAClearCause(String misuse, int taken) throws IOException {
        AeHandler careless = (c, in) -> {
            if (in.remaining() < 6) {
                return;
            }
            in.position(in.position() + taken);
            switch (misuse) {
                case "compact" -> in.compact();
                case "clear" -> in.clear();
                case "flip" -> in.flip();
                default -> in.limit(in.limit() + 1);
            }
        };
        Pair bystander = pair(ECHO);
        // The second time, the buffer holds bytes that were kept from an earlier read.
        for (List<String> pieces : List.of(List.of("abcdef"), List.of("abc", "def"))) {
            Pair pair = pair(careless);
            for (String piece : pieces) {
                pair.peer().send(piece);
                until(() -> pair.probe().events.contains("data"));
            }
            assertMentions("onData", assertInstanceOf(IllegalStateException.class, causeOf(pair)));
            pair.peer().expectReset();
        }
        bystander.peer().expectEcho();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void c8_aLowerLimitOrAFlipThatRestoresTheBufferTakesNothing(boolean flip) throws IOException {
        Pair pair = pair((c, in) -> {
            if (in.remaining() == 6) {
                c.write(in);
            } else if (flip) {
                in.position(in.limit()).flip();
            } else {
                in.limit(in.position() + 2);
            }
        });
        pair.peer().send("abcd");
        until(() -> pair.probe().events.contains("data"));
        pair.peer().send("ef");
        pair.peer().expect("abcdef");
    }

    @Test
    void c8_movingThePositionBackOverBytesTakenEarlierIsAMisuse() throws IOException {
        AtomicInteger calls = new AtomicInteger();
        Pair pair = pair((c, in) -> {
            if (calls.incrementAndGet() == 2) {
                in.rewind();
            } else {
                c.write(oneByteOf(in));
            }
        });
        pair.peer().send("ab");
        until(() -> calls.get() == 2);
        assertInstanceOf(IllegalStateException.class, causeOf(pair));
    }

    @ParameterizedTest
    @ValueSource(strings = {"reset", "reset before the accept", "end", "abort"})
    void c9_theAddressesAreTheSameInEveryCall(String ending) throws IOException {
        List<List<SocketAddress>> answers = new ArrayList<>();
        Scripted.Step ask = c -> answers.add(List.of(c.remoteAddress(), c.localAddress()));
        // It asks for the first time when the connection is over, so nothing was kept for an earlier question.
        Peer peer = dial(serve(DEFAULTS, Scripted.on("close", ask)).address());
        List<SocketAddress> expected = peer.addresses();
        if (ending.equals("reset before the accept")) {
            assumeTrue(OS.LINUX.isCurrentOs(), "Other kernels may not hand over a connection that has been reset");
        } else {
            peer.expectEcho();
        }
        switch (ending) {
            case "end" -> peer.close();
            case "abort" -> probes.get(0).connection.abort();
            default -> peer.reset();
        }
        until(() -> !probes.isEmpty() && probes.get(0).isClosed());
        ask.run(probes.get(0).connection);
        assertEquals(List.of(expected, expected), answers);
    }

    @Test
    void c9_aServerOnTheWildcardKnowsWhichAddressWasDialled() throws IOException {
        AeServer server = AeServer.builder(loop).listen(new InetSocketAddress(0), () -> probe(ECHO));
        SocketAddress dialled = new InetSocketAddress(LOOPBACK, port(server.address()));
        Pair pair = opened(() -> dial(dialled));
        pair.peer().reset();
        until(pair.probe()::isClosed);
        assertEquals(dialled, pair.connection().localAddress());
    }

    @Test
    void c9_aClientKeepsItsAddressesAfterAReset() throws IOException {
        BareListener listener = listener(ANY_PORT, 4);
        Probe client = probe(DISCARD);
        AeConnection c = await(AeClient.connect(loop, listener.address(), LONG, client));
        Peer server = listener.accept();
        List<SocketAddress> expected = server.addresses();
        server.reset();
        until(client::isClosed);
        assertEquals(expected, List.of(c.remoteAddress(), c.localAddress()));
    }

    private Pair failedWhilePaused() throws IOException {
        assumeInputOutlivesAReset();
        Pair pair = pair(DISCARD);
        pair.connection().pauseReading();
        pair.peer().send("last words");
        pair.peer().reset();
        until(() -> {
            pair.connection().write(text("anyone?"));
            return !pair.connection().isOpen();
        });
        return pair;
    }

    private static ByteBuffer oneByteOf(ByteBuffer in) {
        return ByteBuffer.wrap(new byte[] {in.get()});
    }
}
