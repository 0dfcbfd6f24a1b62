package org.ae4j.net;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import java.io.IOException;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A time-out blames the peer only for the peer's own silence. */
class TimeOutTest extends NetFixture {
    private static final AeConnectionOptions IDLE_IN_A_SECOND = DEFAULTS.withIdleTimeout(ofSeconds(1));

    @Test
    void c10_aPausedConnectionFindsAResetAtItsIdleTimeOut() throws IOException {
        Pair pair = pair(NARROW.withIdleTimeout(LONG), Scripted.on("open", AeConnection::pauseReading));
        pair.peer().reset();
        elapse(LONG.multipliedBy(2));
        assertInstanceOf(SocketException.class, causeOf(pair));
    }

    @Test
    void c11_onceBothStreamsHaveEndedTheIdleTimeOutTakesItsPlace() throws IOException {
        AeConnectionOptions options = DEEP.withIdleTimeout(CLOSE_TIMEOUT.multipliedBy(4));
        Pair pair = withOutputInTheKernel(serve(options, Scripted.on("end", AeConnection::shutdownOutput)));
        pair.peer().end();
        elapse(CLOSE_TIMEOUT.multipliedBy(2));
        assertEquals(List.of("end"), pair.probe().eventsAmong("end", "close"));
        elapse(CLOSE_TIMEOUT.multipliedBy(12));
        assertInstanceOf(SocketTimeoutException.class, causeOf(pair));
    }

    @Test
    void c10_eachConnectionGoesIdleAtItsOwnTime() throws IOException {
        AeServer server = serve(NARROW.withIdleTimeout(LONG), ECHO);
        List<Pair> pairs =
                List.of(join(server), join(server), pair(NARROW.withIdleTimeout(LONG.multipliedBy(2)), ECHO));
        skip(LONG.dividedBy(2));
        pairs.get(0).peer().expectEcho();
        for (int due : new int[] {1, 0, 2}) {
            assertTrue(pairs.get(due).connection().isOpen());
            skip(LONG.dividedBy(2));
            assertInstanceOf(SocketTimeoutException.class, pairs.get(due).probe().cause);
        }
        Pair later = join(server);
        skip(LONG);
        assertTrue(later.probe().isClosed());
        assertEquals(List.of(), loop.listTimeEvents());
    }

    @Test
    void c10_onlySilenceBothWaysCountsAsIdle() throws IOException {
        Duration most = LONG.minusMinutes(1);
        Pair pair = pair(NARROW.withIdleTimeout(LONG), DISCARD);
        skip(most);
        pair.peer().send("in");
        until(() -> pair.probe().consumed > 0);
        skip(most);
        pair.connection().write(text("out"));
        pair.peer().expect("out");
        skip(most);
        assertTrue(pair.connection().isOpen());
        skip(Duration.ofMinutes(1));
        assertInstanceOf(SocketTimeoutException.class, pair.probe().cause);
        pair.peer().expectLast("");
    }

    @Test
    void c10_onIdleComesAgainAfterEachPeriod() throws IOException {
        Pair pair = pair(NARROW.withIdleTimeout(LONG), Scripted.on("idle", c -> {}));
        for (int period = 0; period < 3; period++) {
            skip(LONG.minusMinutes(1));
            assertEquals(period, pair.probe().eventsAmong("idle").size());
            skip(Duration.ofMinutes(1));
            assertEquals(period + 1, pair.probe().eventsAmong("idle").size());
        }
        pair.peer().expectEcho();
    }

    @Test
    void c10_onIdleMaySendAHeartbeat() throws IOException {
        Pair pair = pair(NARROW.withIdleTimeout(LONG), Scripted.on("idle", c -> c.write(text("beat"))));
        skip(LONG);
        pair.peer().expect("beat");
        assertTrue(pair.connection().isOpen());
    }

    @ParameterizedTest
    @ValueSource(ints = {2 * MIB, 8 * MIB})
    void c10_aSlowReaderIsNotIdle(int size) throws IOException {
        Pair pair = pair(withGrownSendBuffer(IDLE_IN_A_SECOND), ECHO);
        pair.connection().write(ByteBuffer.allocate(size));
        pair.peer().receiveSlowly(size, 50_000, ofMillis(100));
        assumeAcknowledgementsAreCounted();
        assertTrue(pair.connection().isOpen());
    }

    @Test
    void c10_aSlowReaderThatSpeaksLateStillGetsAllThatTheKernelHad() throws IOException {
        Pair pair = pair(withGrownSendBuffer(IDLE_IN_A_SECOND), DISCARD);
        pair.connection().write(ByteBuffer.wrap(noise(2 * MIB)));
        byte[] first = pair.peer().receiveSlowly(3 * MIB / 2, 50_000, ofMillis(100));
        pair.peer().send("next");
        passes(3);
        assertArrayEquals(noise(2 * MIB), concat(first, pair.peer().receive(MIB / 2)));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void c10_takingOutputThatIsWhollyInTheKernelCounts(boolean peerSpokeLast) throws IOException {
        assumeAcknowledgementsAreCounted();
        Pair pair = withOutputInTheKernel(serve(DEEP.withIdleTimeout(LONG), DISCARD));
        if (peerSpokeLast) {
            pair.peer().send("next");
            until(() -> pair.probe().consumed > 0);
        }
        skip(LONG.minusMinutes(1));
        pair.peer().receive(IN_KERNEL);
        elapse(LONG.minusMinutes(1));
        assertTrue(pair.connection().isOpen());
        elapse(LONG.multipliedBy(3));
        assertInstanceOf(SocketTimeoutException.class, causeOf(pair));
    }

    @Test
    void c10_aRequestThatCameWhileTheLoopWasHeldIsAnswered() throws IOException {
        Pair waiting = pair(IDLE_IN_A_SECOND, ECHO);
        Pair holder = pair(Scripted.on("data", c -> {
            stall(ofMillis(650));
            waiting.peer().send("request");
            stall(ofMillis(650));
        }));
        holder.peer().send("slow");
        waiting.peer().expect("request");
        assertTrue(waiting.connection().isOpen());
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void c10_aPauseDoesNotCount(boolean peerSends) throws IOException {
        Pair pair = pair(DEFAULTS.withIdleTimeout(ofMillis(500)), ECHO);
        pair.connection().pauseReading();
        for (int i = 0; i < 9; i++) {
            pair.peer().send(peerSends ? "x" : "");
            skip(ofMillis(100));
        }
        pair.connection().resumeReading();
        passes(3);
        assertTrue(pair.connection().isOpen());
        pair.peer().expect(peerSends ? "x".repeat(9) : "");
        elapse(ofSeconds(2));
        assertInstanceOf(SocketTimeoutException.class, causeOf(pair));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void c10_aPeerThatTakesNoOutputIsIdleEvenDuringAPause(boolean paused) throws IOException {
        Pair pair = pair(NARROW.withIdleTimeout(LONG), ECHO);
        pair.connection().write(ByteBuffer.allocate(MIB));
        if (paused) {
            pair.connection().pauseReading();
        }
        passes(10);
        skip(LONG.minusMinutes(1));
        assertTrue(pair.connection().isOpen());
        elapse(LONG.multipliedBy(4));
        assertInstanceOf(SocketTimeoutException.class, causeOf(pair));
        pair.peer().expectReset();
    }

    /** The kernel's own buffer takes the smaller size whole. */
    @ParameterizedTest
    @ValueSource(ints = {MIB, 8 * MIB})
    void c11_closeWaitsForAReaderThatIsSlowButSteady(int size) throws IOException {
        Pair pair = pair(withGrownSendBuffer(DEFAULTS), ECHO);
        pair.connection().write(ByteBuffer.wrap(noise(size)));
        pair.connection().close();
        assertArrayEquals(noise(size), pair.peer().receiveSlowly(size, 16_000, ofSeconds(1)));
        pair.peer().expectLast("");
        pair.peer().close();
        assertNull(causeOf(pair));
    }

    @ParameterizedTest
    @CsvSource({IN_KERNEL + ",false", IN_KERNEL + ",true", 4 * MIB + ",false", 4 * MIB + ",true"})
    void c11_closeGivesUpOnAPeerThatTakesNothingEvenIfItTalks(int size, boolean talks) throws IOException {
        Pair pair = pair(DEEP.withCloseTimeout(LONG), ECHO);
        pair.connection().write(ByteBuffer.allocate(size));
        pair.connection().close();
        int minutes = 0;
        // The kernel may make room a few times before both of its buffers are full.
        for (; minutes < 5 * 60 && !pair.probe().isClosed(); minutes++) {
            pair.peer().send(talks ? "still here" : "");
            skip(Duration.ofMinutes(1));
        }
        assertTrue(minutes >= 60 && pair.probe().isClosed(), "minutes: " + minutes);
        assertInstanceOf(IOException.class, pair.probe().cause);
        if (size == IN_KERNEL) {
            assertEquals(size, pair.peer().receiveToEnd().length);
        } else {
            pair.peer().expectReset();
        }
    }

    @Test
    void c11_closeStartsTheTimeOutEvenAfterBothStreamsHaveEnded() throws IOException {
        Pair pair = withOutputInTheKernel(serve(DEEP, Scripted.on("end", AeConnection::shutdownOutput)));
        pair.peer().end();
        elapse(CLOSE_TIMEOUT.multipliedBy(2));
        assertEquals(List.of("end"), pair.probe().eventsAmong("end", "close"));
        pair.connection().close();
        elapse(CLOSE_TIMEOUT.multipliedBy(3));
        assertInstanceOf(IOException.class, causeOf(pair));
    }

    @Test
    void c11_aStallOfOursIsNotBlamedOnThePeer() throws IOException {
        Pair pair = pair(ECHO);
        pair.connection().write(ByteBuffer.wrap(noise(MIB)));
        pair.connection().close();
        passes(10);
        int early = pair.peer().arrived().length();
        stall(CLOSE_TIMEOUT.multipliedBy(2));
        assertEquals(MIB - early, pair.peer().receiveToEnd().length);
        assertNull(causeOf(pair));
    }

    @Test
    void c11_aPeerThatNeverEndsHoldsTheSocketOnlyUntilTheDeadline() throws IOException {
        Pair pair = pair(Scripted.on("open", AeConnection::close));
        pair.peer().expectLast("");
        assertNull(causeOf(pair));
        elapse(CLOSE_TIMEOUT.plusSeconds(2));
        assertEquals(0, spy.sockets());
        assertEquals(List.of(), loop.listTimeEvents());
    }

    private void assumeAcknowledgementsAreCounted() {
        assumeFalse(backend.equals("nio"), "nio sees an open connection's peer move only through a write");
    }
}
