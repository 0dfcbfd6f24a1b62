package org.ae4j.net;

import static java.net.StandardSocketOptions.SO_RCVBUF;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import javax.net.ssl.SSLException;
import org.ae4j.net.tls.Engine;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The stream over TLS. The model test plays the other C rules over it. */
class TlsStreamTest extends TlsFixture {
    private static final int LARGEST_RECORD = 16 * KIB;

    @ParameterizedTest
    @ValueSource(strings = {TLS_13, TLS_12})
    void c31_recordsOfEverySizeArriveEvenAByteAtATime(String protocol) throws IOException {
        Peer peer = secure(dial(serveTls(NARROW, ECHO).address()), client(protocol));
        channel(peer).sendAtMost(1);
        peer.expectEcho();
        for (int step : new int[] {4001, Integer.MAX_VALUE}) {
            channel(peer).sendAtMost(step);
            for (int size : new int[] {1, LARGEST_RECORD - 1, LARGEST_RECORD, LARGEST_RECORD + 1, 300_000}) {
                assertArrayEquals(noise(size), peer.exchange(ByteBuffer.wrap(noise(size)), size));
            }
        }
        channel(peer).sendAtMost(3);
        peer.send("half a record");
        passes(3);
        assertSleeps();
        peer.expect("half a record");
    }

    @ParameterizedTest
    @ValueSource(strings = {TLS_13, TLS_12})
    void c31_aPausedHandlerMayStillReplyToAPeerThatHasEnded(String protocol) throws IOException {
        assumeTrue(protocol.equals(TLS_12) || engine == Engine.JDK, "This engine has no half-close in TLS 1.3");
        Pair pair = tlsPair(protocol, NARROW, Scripted.on("data", c -> c.pauseReading()));
        pair.peer().send("ask");
        until(() -> pair.probe().consumed > 0);
        pair.peer().end();
        passes(10);
        assertSleeps();
        pair.connection().write(text("answer"));
        pair.connection().resumeReading();
        pair.peer().expectLast("answer");
    }

    @Test
    void c31_aCloseNotifyThatWaitedForWhenSentIsDelivered() throws IOException {
        Pair pair = tlsPair(TLS_12, NARROW, (c, in) -> {
            c.write(in);
            var unused = c.whenSent();
        });
        pair.peer().send("last");
        pair.peer().end();
        pair.peer().expectLast("last");
    }

    @Test
    void c31_recordsThatCameInOneReadFollowAResumeWithNoNewInput() throws IOException {
        Pair pair = tlsPair((c, in) -> {
            c.write(in.limit(in.position() + 3));
            c.pauseReading();
        });
        inOnePacket(pair.peer(), "one", "two", "six");
        for (String word : List.of("one", "two", "six")) {
            pair.peer().expect(word);
            assertSleeps();
            pair.peer().expectSilence();
            pair.connection().resumeReading();
        }
    }

    @Test
    void c31_aHundredSmallWritesAreOneRecordAndOneSystemCall() throws IOException {
        Pair pair = tlsPair(ECHO);
        pair.peer().expectEcho();
        int before = channel(pair.peer()).recordsRead();
        spy.forgetCalls();
        for (int i = 0; i < 100; i++) {
            pair.connection().write(text("small"));
        }
        pair.peer().expect("small".repeat(100));
        assertEquals(1, spy.calls("write"));
        assertEquals(1, channel(pair.peer()).recordsRead() - before);
    }

    @Test
    void c31_whenSentMeansThatTheRecordsAreWithTheKernel() throws IOException {
        Pair pair = tlsPair(ECHO);
        pair.connection().write(ByteBuffer.wrap(noise(MIB)));
        CompletableFuture<Void> sent = pair.connection().whenSent();
        passes(10);
        assertFalse(pair.connection().isWritable());
        ByteBuffer in = ByteBuffer.allocate(MIB);
        until(() -> sent.isDone() || pair.peer().read(in.limit(Math.min(MIB, in.position() + 5000))) < 0);
        sent.join();
        long written = spy.bytesWritten();
        assertArrayEquals(
                noise(MIB),
                in.limit(MIB).put(pair.peer().receive(in.remaining())).array());
        assertEquals(written, spy.bytesWritten());
    }

    @Test
    void c31_aReplyWaitsForTheProc() throws IOException {
        Pair pair = tlsPair(ECHO);
        pair.peer().expectEcho();
        List<Long> writtenAtTheProc = new ArrayList<>();
        loop.setBeforeSleepProc(l -> writtenAtTheProc.add(pair.probe().consumed > 4 ? spy.bytesWritten() : -1));
        long before = spy.bytesWritten();
        assertArrayEquals(noise(50_000), pair.peer().exchange(ByteBuffer.wrap(noise(50_000)), 50_000));
        writtenAtTheProc.removeIf(written -> written < 0);
        assertEquals(before, writtenAtTheProc.get(0));
    }

    @Test
    void c31_sharedBuffersAndFilesAreEncryptedInOrder(@TempDir Path directory) throws IOException {
        Pair pair = tlsPair(ECHO);
        Path file = Files.write(directory.resolve("f"), noise(400_000));
        ByteBuffer shared = direct(noise(20_000));
        ByteArrayOutputStream expected = new ByteArrayOutputStream();
        for (int i = 0; i < 30; i++) {
            pair.connection().writeShared(shared);
            expected.writeBytes(noise(20_000));
        }
        pair.connection().writeFile(file);
        pair.connection().write(ByteBuffer.wrap(noise(9)));
        pair.connection().close();
        assertArrayEquals(
                concat(expected.toByteArray(), noise(400_000), noise(9)),
                pair.peer().receiveToEnd());
    }

    @Test
    void c31_aPipeEndsTlsInBothDirections() throws IOException {
        Pair near = tlsPair(HOARD), far = pair(HOARD);
        near.connection().pipeTo(far.connection());
        far.connection().pipeTo(near.connection());
        for (List<Pair> way : List.of(List.of(near, far), List.of(far, near))) {
            ByteBuffer out = ByteBuffer.wrap(noise(MIB)), in = ByteBuffer.allocate(MIB);
            way.get(0).peer().sendUntilStuck(out);
            until(() -> {
                way.get(0).peer().offer(out);
                return way.get(1).peer().read(in) < 0 || !in.hasRemaining();
            });
            assertArrayEquals(out.array(), in.array());
        }
        far.peer().send("reply");
        far.peer().end();
        near.peer().expectLast("reply");
        near.peer().send("last");
        near.peer().end();
        far.peer().expectLast("last");
        near.peer().close();
        assertNull(causeOf(near));
        assertNull(causeOf(far));
    }

    @ParameterizedTest
    @ValueSource(strings = {TLS_13, TLS_12})
    void c31_aCloseNotifyCrossesAPipeThatIsQuietTheOtherWay(String protocol) throws IOException {
        Pair near = tlsPair(protocol, NARROW, HOARD), far = pair(HOARD);
        near.connection().pipeTo(far.connection());
        far.connection().pipeTo(near.connection());
        near.peer().send("request");
        near.peer().end();
        far.peer().expectLast("request");
        far.peer().end();
        near.peer().expectLast("");
        near.peer().close();
        assertNull(causeOf(near));
    }

    @Test
    void c31_aPeerThatClosesWithoutWaitingForOurCloseNotifyLeavesNoSocket() throws IOException {
        Pair pair = tlsPair(TLS_13, NARROW.withCloseTimeout(LONG), ECHO);
        pair.peer().expectEcho();
        pair.peer().end();
        pair.peer().close();
        assertNull(causeOf(pair));
        assertEquals(0, spy.sockets());
    }

    @ParameterizedTest
    @ValueSource(strings = {TLS_13, TLS_12})
    void c31_thePeersCloseNotifyIsAnsweredAfterOurOutput(String protocol) throws IOException {
        Pair pair = tlsPair(protocol, NARROW, Scripted.on("data", c -> c.write(ByteBuffer.wrap(noise(MIB)))));
        channel(pair.peer()).sendAtMost(0);
        pair.peer().send("get");
        pair.peer().end();
        channel(pair.peer()).sendAtMost(Integer.MAX_VALUE);
        until(() -> pair.probe().consumed > 0);
        passes(10);
        assertSleeps();
        assertArrayEquals(noise(MIB), pair.peer().receiveToEnd());
        pair.peer().close();
        assertNull(causeOf(pair));
        assertEquals(List.of("data", "end", "close"), pair.probe().eventsAmong("data", "end", "close"));
    }

    @ParameterizedTest
    @ValueSource(strings = {TLS_13, TLS_12})
    void c31_aReplyInOnEndArrivesOrElseGivesACauseAndAReset(String protocol) throws IOException {
        Pair pair = tlsPair(protocol, NARROW, Scripted.on("end", c -> {
            c.write(text("late"));
            c.close();
        }));
        pair.peer().end();
        if (protocol.equals(TLS_13) && engine == Engine.JDK) {
            pair.peer().expectLast("late");
        } else {
            assertMentions("close_notify", causeOf(pair));
            pair.peer().expectReset();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {TLS_13, TLS_12})
    void c31_ourCloseNotifyFollowsTheOutputAndNeedsNoAnswer(String protocol) throws IOException {
        Pair pair = tlsPair(protocol, NARROW, ECHO);
        pair.connection().write(ByteBuffer.wrap(noise(300_000)));
        pair.connection().close();
        assertArrayEquals(noise(300_000), pair.peer().receiveToEnd());
        pair.peer().close();
        assertNull(causeOf(pair));
    }

    @Test
    void c31_inputGoesOnAfterOurHalfClose() throws IOException {
        Pair pair = tlsPair(DISCARD);
        pair.connection().shutdownOutput();
        pair.peer().expectLast("");
        pair.peer().send(noise(100_000));
        pair.peer().end();
        until(() -> pair.probe().events.contains("end") || pair.probe().isClosed());
        pair.peer().close();
        assertNull(causeOf(pair));
        assertEquals(100_000, pair.probe().consumed);
    }

    @ParameterizedTest
    @CsvSource({"TLSv1.3, false", "TLSv1.3, true", "TLSv1.2, false"})
    void c31_anEndWithoutCloseNotifyIsACauseAfterTheInput(String protocol, boolean insideARecord) throws IOException {
        Pair pair = tlsPair(protocol, NARROW, DISCARD);
        pair.peer().send("all");
        if (insideARecord) {
            socket(pair.peer()).write(ByteBuffer.wrap(new byte[] {23, 3, 3, 0, 99, 1}));
        }
        socket(pair.peer()).shutdownOutput();
        assertMentions("close_notify", assertInstanceOf(SSLException.class, causeOf(pair)));
        assertEquals(List.of("open", "data", "close"), pair.probe().events);
    }

    @ParameterizedTest
    @ValueSource(strings = {"abort", "throw", "limit"})
    void c31_aStreamThatIsCutHasNoCloseNotify(String how) throws IOException {
        Pair pair = tlsPair(TLS_13, NARROW.withMaxOutput(KIB), Scripted.on("data", c -> {
            switch (how) {
                case "abort" -> c.abort();
                case "limit" -> c.write(ByteBuffer.allocate(2 * KIB));
                default -> throw new IOException("planted");
            }
        }));
        pair.peer().send("x");
        pair.peer().expectReset();
    }

    @Test
    void c31_anAnswerComesBeforeTheResetThatABlockedWriteFinds() throws IOException {
        assumeInputOutlivesAReset();
        // The answer is more than one read takes.
        Pair pair = tlsPair(TLS_13, NARROW.withSocketOption(SO_RCVBUF, 200 * KIB), DISCARD);
        pair.connection().pauseReading();
        pair.connection().write(ByteBuffer.wrap(noise(MIB)));
        passes(10);
        pair.peer().send(noise(100_000));
        passes(10);
        pair.peer().reset();
        until(() -> !pair.connection().isOpen());
        passes(10);
        assertSleeps();
        pair.connection().resumeReading();
        assertInstanceOf(SocketException.class, causeOf(pair));
        assertEquals(100_000, pair.probe().consumed);
    }

    @Test
    void c31_aSocketThatOutlivesBothCloseNotifiesIsClosedInTheEnd() throws IOException {
        Pair pair = tlsPair(Scripted.on("end", AeConnection::shutdownOutput));
        pair.peer().end();
        pair.peer().expectLast("");
        assertNull(causeOf(pair));
        elapse(CLOSE_TIMEOUT.multipliedBy(2));
        assertEquals(0, spy.sockets());
    }

    @Test
    void c31_aForgedRecordIsACauseAndNeverInput() throws IOException {
        Pair pair = tlsPair(DISCARD);
        socket(pair.peer()).write(ByteBuffer.wrap(concat(new byte[] {23, 3, 3, 0, 64}, noise(64))));
        assertInstanceOf(SSLException.class, causeOf(pair));
        assertEquals(List.of("open", "close"), pair.probe().events);
        expectAlert(pair.peer());
    }

    @Test
    void c31_renegotiationIsRefused() throws IOException {
        assumeInputOutlivesAReset();
        Pair pair = tlsPair(TLS_12, NARROW, ECHO);
        pair.peer().expectEcho();
        channel(pair.peer()).engine().beginHandshake();
        assertNames("renegotiat", causeOf(pair));
        expectAlert(pair.peer());
    }

    @ParameterizedTest
    @ValueSource(strings = {TLS_13, TLS_12})
    void c31_anOverlongRecordOrPlainTextGetsAnAlert(String protocol) throws IOException {
        assumeInputOutlivesAReset();
        for (byte[] header : new byte[][] {{23, 3, 3, 80, 0}, {'G', 'E', 'T', ' ', '/'}}) {
            Pair pair = tlsPair(protocol, NARROW, ECHO);
            pair.peer().expectEcho();
            socket(pair.peer()).write(ByteBuffer.wrap(header));
            assertNames("too long|plain text", causeOf(pair));
            expectAlert(pair.peer());
        }
    }

    @Test
    void c31_aKeyUpdateWhileOurOutputIsBlockedLetsTheStreamGoOn() throws IOException {
        Pair pair = tlsPair(TLS_13, NARROW.withFullDuplex(true), ECHO);
        pair.connection().write(ByteBuffer.wrap(noise(MIB)));
        passes(10);
        channel(pair.peer()).engine().beginHandshake();
        pair.peer().send("after");
        until(() -> pair.probe().consumed > 0);
        assertSleeps();
        assertArrayEquals(noise(MIB), pair.peer().receive(MIB));
        pair.peer().expect("after");
        pair.peer().expectEcho();
    }

    @Test
    void c31_aSlowReaderIsNeitherIdleNorCutOff() throws IOException {
        Pair pair = tlsPair(TLS_13, NARROW.withIdleTimeout(ofSeconds(1)).withCloseTimeout(ofSeconds(1)), ECHO);
        pair.connection().write(ByteBuffer.wrap(noise(2 * MIB)));
        byte[] half = pair.peer().receiveSlowly(MIB, 128 * KIB, ofMillis(300));
        pair.connection().close();
        assertArrayEquals(noise(2 * MIB), concat(half, pair.peer().receiveSlowly(MIB, 128 * KIB, ofMillis(300))));
        pair.peer().expectLast("");
    }

    @Test
    void c31_anIdleConnectionHoldsLessThanOneRecord() throws IOException {
        assumeTrue(
                backend.equals(realBackends().findFirst().orElseThrow()) && engine == Engine.JDK,
                "One measure of the heap is enough");
        AeServer server = serveTls(NARROW, ECHO);
        long before = 0;
        for (int i = -5; i < 40; i++) {
            before = i == 0 ? MemoryTest.liveHeap() : before;
            Peer peer = joinTls(server, client(TLS_13)).peer();
            channel(peer).sendAtMost(10_000);
            peer.exchange(ByteBuffer.wrap(noise(40_000)), 40_000);
            wires.clear();
        }
        long each = (MemoryTest.liveHeap() - before) / 40;
        assertTrue(each < LARGEST_RECORD, each + " bytes for each connection, with its engine and its peer's socket");
    }

    private static void inOnePacket(Peer peer, String... records) throws IOException {
        channel(peer).sendAtMost(0);
        for (String record : records) {
            peer.send(record);
        }
        channel(peer).sendAtMost(Integer.MAX_VALUE);
    }
}
