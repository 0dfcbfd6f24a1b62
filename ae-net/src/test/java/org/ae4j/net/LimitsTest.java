package org.ae4j.net;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** One connection's limits: it is held back before it is cut off, and never hangs in silence. */
class LimitsTest extends NetFixture {
    @Test
    void c13_aHandlerThatPausesUntilTheDrainDoesNotDeadlock() throws IOException {
        Pair pair = pair(new AeHandler() {
            @Override
            public void onData(AeConnection c, ByteBuffer in) {
                c.write(in);
                if (!c.isWritable()) {
                    c.pauseReading();
                }
            }

            @Override
            public void onDrain(AeConnection c) {
                c.resumeReading();
            }
        });
        pair.peer().send(noise(4 * MIB));
        assertArrayEquals(noise(4 * MIB), pair.peer().receive(4 * MIB));
    }

    @Test
    void c15_aHogIsClosedBeforeStalledPeersThatHoldLittle() throws IOException {
        AeConnectionOptions options = NARROW.withMaxTotal(16 * MIB);
        List<Pair> modest = join(serve(options, streaming(16 * KIB)), 5);
        Pair hog = pair(options, HOARD);
        elapse(CLOSE_TIMEOUT.dividedBy(6));
        assertThrows(IOException.class, () -> hog.peer().send(noise(20 * MIB)));
        assertInstanceOf(AeLimitException.class, causeOf(hog));
        assertAllOpen(modest);
    }

    @Test
    void c13_anAnswerFromAPeerThatHasStoppedReadingIsDelivered() throws IOException {
        Pair pair = pair(NARROW.withReadAhead(true), DISCARD);
        pair.connection().write(ByteBuffer.allocate(4 * MIB));
        pair.peer().send("too large");
        elapse(CLOSE_TIMEOUT.dividedBy(6));
        assertEquals(9, pair.probe().consumed);
    }

    @Test
    void c15_manySmallWritesToManyReadersLeaveEarlyRatherThanCloseAny() throws IOException {
        List<Pair> pairs = join(serve(NARROW.withMaxTotal(128 * KIB), ECHO), 40);
        for (int message = 0; message < 400; message++) {
            pairs.forEach(pair -> pair.connection().write(ByteBuffer.allocate(100)));
        }
        assertAllOpen(pairs);
    }

    @Test
    void c12_writableUpToTheMarkAndAgainFromHalfOfIt() throws IOException {
        List<Long> unsentAtDrain = new ArrayList<>();
        Pair pair =
                pair(NARROW.withHighWaterMark(2 * MIB), Scripted.on("drain", c -> unsentAtDrain.add(c.unsentBytes())));
        AeConnection c = pair.connection();
        c.write(ByteBuffer.allocate(2 * MIB));
        assertTrue(c.isWritable());
        c.write(text("!"));
        while (c.unsentBytes() > MIB) {
            assertFalse(c.isWritable());
            pair.peer().receive(8 * KIB);
        }
        passes(2);
        assertTrue(c.isWritable());
        assertEquals(1, unsentAtDrain.size());
        assertTrue(unsentAtDrain.get(0) > 0 && unsentAtDrain.get(0) <= MIB, "unsent: " + unsentAtDrain);
    }

    @Test
    void c12_theMarkShrinksAsTheTotalNears() throws IOException {
        List<Pair> pairs = join(serve(NARROW.withMaxTotal(5 * MIB).withHighWaterMark(512 * KIB), ECHO), 3);
        pairs.get(0).connection().write(ByteBuffer.allocate(256 * KIB));
        assertTrue(pairs.get(0).connection().isWritable());
        pairs.get(1).connection().write(ByteBuffer.wrap(noise(4 * MIB)));
        pairs.get(2).connection().write(ByteBuffer.wrap(noise(256 * KIB)));
        assertFalse(pairs.get(2).connection().isWritable());
        assertAllOpen(pairs);
    }

    @Test
    void c12_aClientThatDoesNotReadIsNotServed() throws IOException {
        Pair pair = pair(ECHO);
        ByteBuffer request = ByteBuffer.wrap(noise(4 * MIB));
        pair.peer().sendUntilStuck(request);
        assertTrue(pair.probe().consumed < MIB);
        assertFalse(pair.connection().isWritable());
        assertSleeps();
        assertArrayEquals(request.array(), pair.peer().exchange(request, 4 * MIB));
        assertTrue(pair.connection().isWritable());
    }

    @Test
    void c12_inputAndItsEndWaitForTheDrain() throws IOException {
        Pair pair = pair(DISCARD);
        pair.connection().write(ByteBuffer.allocate(MIB));
        pair.peer().send("x");
        pair.peer().end();
        assertSleeps();
        assertEquals(List.of("open"), pair.probe().events);
        assertEquals(MIB, pair.peer().receiveToEnd().length);
        assertEquals(List.of("open", "drain", "data", "end", "close"), pair.probe().events);
    }

    @Test
    void c12_fullDuplexDeliversWhileNotWritable() throws IOException {
        Pair pair = pair(NARROW.withFullDuplex(true), DISCARD);
        pair.connection().write(ByteBuffer.allocate(MIB));
        pair.peer().send(noise(MIB));
        until(() -> pair.probe().consumed == MIB);
        assertFalse(pair.connection().isWritable());
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void c12_anEndlessStreamStillHearsItsPeer(boolean readAhead) throws IOException {
        Scripted.Step fill = c -> c.write(ByteBuffer.allocate(100 * KIB));
        Pair pair = pair(
                NARROW.withReadAhead(readAhead),
                Scripted.on("open", fill).and("drain", fill).and("data", AeConnection::close));
        pair.peer().receive(MIB);
        pair.peer().send("stop");
        ByteBuffer sink = ByteBuffer.allocateDirect(MIB);
        until(() -> pair.peer().read(sink.clear()) < 0);
    }

    @Test
    void c13_readAheadTakesAWholePipelineBeforeAnyReplyIsRead() throws IOException {
        Pair pair = pair(NARROW.withReadAhead(true), ECHO);
        pair.peer().send(noise(4 * MIB));
        pair.peer().end();
        assertTrue(pair.probe().consumed < MIB);
        assertArrayEquals(noise(4 * MIB), pair.peer().receiveToEnd());
    }

    @Test
    void c13_aClientThatWritesAllBeforeItReadsGetsItsEcho() throws IOException {
        Peer peer = joinPlainly(serve(DEFAULTS, ECHO)).peer();
        byte[] request = noise(40 * MIB);
        peer.send(request);
        assertArrayEquals(request, peer.receive(request.length));
    }

    @Test
    void c13_aDefaultClientThatWritesTwiceItsInputLimitGetsItsEcho() throws IOException {
        Probe client = probe(DISCARD);
        AeConnection c = await(AeClient.connect(loop, serve(DEFAULTS, ECHO).address(), LONG, client));
        c.write(ByteBuffer.allocate(128 * MIB));
        until(() -> client.consumed == 128 * MIB || client.isClosed());
        assertNull(client.cause);
        assertTrue(c.isOpen());
    }

    @ParameterizedTest
    @ValueSource(ints = {1000, 64 * MIB})
    void c13_aLargeRequestToAnEchoServerDoesNotDeadlock(int maxInput) throws IOException {
        AeConnectionOptions options = NARROW.withMaxInput(maxInput);
        Probe client = probe(DISCARD);
        AeConnection c = await(AeClient.connect(loop, serve(options, ECHO).address(), LONG, options, client));
        c.write(ByteBuffer.allocate(4 * MIB));
        c.shutdownOutput();
        until(client::isClosed);
        assertEquals(4 * MIB, client.consumed);
        assertNull(client.cause);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void c13_aPeerThatOnlySendsIsCutOffAfterTheCloseTimeOut(boolean readAhead) throws IOException {
        AeConnectionOptions options = NARROW.withMaxInput(MIB);
        Pair pair = pair(readAhead ? options.withReadAhead(true) : options, ECHO);
        ByteBuffer request = sendPastTheInputLimit(pair);
        elapse(CLOSE_TIMEOUT.dividedBy(2));
        assertTrue(pair.connection().isOpen());
        assertTrue(request.position() < 3 * MIB, "reading did not stop");
        assertSleeps();
        elapse(CLOSE_TIMEOUT.multipliedBy(3));
        assertInstanceOf(AeLimitException.class, causeOf(pair));
        pair.peer().expectReset();
    }

    @Test
    void c13_withoutReadingAheadADeadlockStillEndsWithACause() throws IOException {
        Pair pair = pair(NARROW.withReadAhead(false), ECHO);
        pair.peer().sendUntilStuck(ByteBuffer.allocate(4 * MIB));
        elapse(CLOSE_TIMEOUT.multipliedBy(4));
        assertInstanceOf(AeLimitException.class, causeOf(pair));
    }

    @Test
    void c13_aPeerAtTheInputLimitThatMovesIsNotCutOff() throws IOException {
        Pair pair = pair(NARROW.withMaxInput(MIB), ECHO);
        pair.connection().write(ByteBuffer.allocate(2 * MIB));
        ByteBuffer request = sendPastTheInputLimit(pair);
        pair.peer().receiveSlowly(2 * MIB, 32 * KIB, ofSeconds(2));
        assertArrayEquals(noise(request.capacity()), pair.peer().exchange(request, request.capacity()));
    }

    @Test
    void c13_aPeerThatNeitherSendsNorReadsIsLeftAlone() throws IOException {
        Pair pair = pair(NARROW.withMaxInput(1000), ECHO);
        pair.connection().write(ByteBuffer.allocate(MIB));
        pair.peer().send("later");
        elapse(CLOSE_TIMEOUT.multipliedBy(5));
        pair.peer().receive(MIB);
        pair.peer().expect("later");
    }

    @Test
    void c13_halfARequestFromAPeerThatSendsNoMoreIsNoDeadlock() throws IOException {
        Pair pair = pair(NARROW.withReadAhead(false), HOARD);
        pair.peer().send("half");
        until(() -> pair.probe().events.contains("data"));
        pair.connection().write(ByteBuffer.allocate(MIB));
        elapse(CLOSE_TIMEOUT.multipliedBy(5));
        assertTrue(pair.connection().isOpen());
        pair.peer().receive(MIB);
    }

    @Test
    void c13_twoEndsThatBothEchoAndAreBothFullEndWithACause() throws IOException {
        AeConnectionOptions options = NARROW.withMaxInput(64 * KIB);
        AeHandler amplifier = (c, in) -> {
            c.write(in.duplicate());
            c.write(in);
        };
        Probe client = probe(amplifier);
        await(AeClient.connect(loop, serve(options, amplifier).address(), LONG, options, client))
                .write(ByteBuffer.allocate(4 * MIB));
        until(() -> {
            skip(ofSeconds(1));
            return probes.size() == 2 && probes.stream().allMatch(Probe::isClosed);
        });
        assertTrue(probes.stream().anyMatch(probe -> probe.cause instanceof AeLimitException));
    }

    @Test
    void c14_unreadInputMayReachItsLimitButNotPassIt() throws IOException {
        Pair pair = pair(NARROW.withMaxInput(1000), HOARD);
        pair.peer().send(noise(1000));
        assertSleeps();
        assertTrue(pair.connection().isOpen());
        pair.peer().send("!");
        assertCutOff(pair, "unread input passed its limit of 1000");
    }

    @Test
    void c14_inputThatIsUsedDoesNotCount() throws IOException {
        Pair pair = pair(NARROW.withMaxInput(10), DISCARD);
        pair.peer().send(noise(MIB));
        until(() -> pair.probe().consumed == MIB);
    }

    @Test
    void c14_unsentOutputMayReachItsLimitButNotPassIt() throws IOException {
        Pair pair = pair(NARROW.withMaxOutput(1000), ECHO);
        pair.connection().write(ByteBuffer.allocate(1000));
        assertTrue(pair.connection().isOpen());
        pair.connection().write(text("!"));
        assertFalse(pair.probe().isClosed(), "write called a handler");
        assertCutOff(pair, "unsent output passed its limit of 1000");
    }

    @Test
    void c14_aPausedHandlerMayLeaveMoreThanTheInputLimit() throws IOException {
        AtomicBoolean ready = new AtomicBoolean();
        Pair pair = pair(NARROW.withMaxInput(1000), (c, in) -> {
            if (ready.get()) {
                c.write(in);
            } else {
                c.pauseReading();
            }
        });
        pair.peer().send(noise(20_000));
        elapse(CLOSE_TIMEOUT.multipliedBy(2));
        ready.set(true);
        pair.connection().resumeReading();
        assertArrayEquals(noise(20_000), pair.peer().receive(20_000));
    }

    /** Bytes are copied again only when they move, so few moves mean time in proportion to the size. */
    @Test
    void c14_aLargeMessageMovesOnlyAFewTimes() throws IOException {
        byte[] message = noise(16 * MIB);
        List<ByteBuffer> homes = new ArrayList<>();
        Pair pair = pair((c, in) -> {
            if (homes.stream().noneMatch(home -> home.capacity() == in.capacity())) {
                homes.add(in);
            }
            if (in.remaining() == message.length) {
                c.write(in);
            }
        });
        pair.peer().send(message);
        assertArrayEquals(message, pair.peer().receive(message.length));
        assertTrue(homes.size() < 20, "buffers: " + homes.size());
    }

    @Test
    void c14_refusesBadSettings() {
        AeServer.Builder builder = AeServer.builder(loop);
        assertThrows(IllegalArgumentException.class, () -> builder.maxClients(0));
        assertThrows(IllegalArgumentException.class, () -> builder.listen(List.of(), () -> ECHO));
        assertThrows(IllegalArgumentException.class, () -> NARROW.withMaxInput(-1));
        assertThrows(IllegalArgumentException.class, () -> NARROW.withMaxOutput(Integer.MAX_VALUE));
        assertThrows(IllegalArgumentException.class, () -> NARROW.withMaxTotal(0));
        assertThrows(IllegalArgumentException.class, () -> NARROW.withIdleTimeout(LONG.negated()));
    }

    /** Leaves the rest of a long request, which the server has stopped taking. */
    private ByteBuffer sendPastTheInputLimit(Pair pair) throws IOException {
        ByteBuffer request = ByteBuffer.wrap(noise(4 * MIB));
        until(() -> {
            pair.peer().sendUntilStuck(request);
            skip(ofMillis(10));
            return request.position() > MIB;
        });
        for (int i = 0; i < 10; i++) {
            pair.peer().sendUntilStuck(request);
            skip(ofMillis(100));
        }
        return request;
    }
}
