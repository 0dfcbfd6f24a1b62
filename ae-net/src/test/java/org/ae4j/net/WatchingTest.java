package org.ae4j.net;

import static java.net.StandardSocketOptions.SO_SNDBUF;
import static java.time.Duration.ofSeconds;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.ae4j.Ae;
import org.ae4j.AeIo;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Watching a peer misses no reset, and does a healthy one no harm. */
class WatchingTest extends TlsFixture {
    private final List<Integer> sendBuffersAskedFor = new ArrayList<>();

    static Stream<?> backends() {
        return withOneEngine();
    }

    @ParameterizedTest
    @CsvSource({"onOpen,false", "onData,false", "onData,true"})
    void c6_aResetClosesAPausedConnectionAtOnce(String pausedIn, boolean tls) throws IOException {
        boolean speaks = pausedIn.equals("onData");
        Pair pair = join(tls, serve(tls, NARROW, Scripted.on(speaks ? "data" : "open", AeConnection::pauseReading)));
        if (speaks) {
            pair.peer().send("?");
            until(() -> pair.probe().consumed == 1);
        }
        passes(3);
        pair.peer().reset();
        assertInstanceOf(SocketException.class, causeOf(pair));
    }

    @Test
    void c16_pausedClientsThatResetGiveUpTheirPlaces() throws IOException {
        AeServer server = AeServer.builder(loop).maxClients(2).listen(ANY_PORT, () -> probe(ECHO));
        for (Pair pair : join(server, 2)) {
            pair.connection().pauseReading();
            passes(3);
            pair.peer().reset();
        }
        until(() -> server.clients() == 0);
        join(server).peer().expectEcho();
        assertEquals(0, server.refused());
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void c7_whatAPausedConnectionSeesWaitsForTheResumeWithNoSpin(boolean tls) throws IOException {
        Pair pair = join(tls, serve(tls, NARROW, ECHO));
        pair.connection().pauseReading();
        pair.peer().send("request");
        pair.peer().end();
        elapse(CLOSE_TIMEOUT.multipliedBy(2));
        assertSleeps();
        assertEquals(List.of("open"), pair.probe().events);
        pair.connection().resumeReading();
        pair.peer().expectLast("request");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void c10_theSendBufferOfAnOpenConnectionIsNeverTouched(boolean tls) throws IOException {
        playASystemThatCannotCount();
        AeConnectionOptions options = DEFAULTS.withIdleTimeout(ofSeconds(1));
        Pair pair = join(tls, serve(tls, options, Scripted.on("idle", c -> {})));
        pair.connection().write(ByteBuffer.wrap(noise(IN_KERNEL)));
        elapse(ofSeconds(5));
        assertArrayEquals(noise(IN_KERNEL), pair.peer().receiveSlowly(IN_KERNEL, 16 * KIB, ofSeconds(1)));
        pair.peer().expectEcho();
        assertTrue(pair.probe().events.contains("idle"));
        assertEquals(List.of(), sendBuffersAskedFor);
    }

    @Test
    void c10_norIsThatOfAStreamWhichWaitsForItsPeer() throws IOException {
        playASystemThatCannotCount();
        Pair pair = pair(DEFAULTS, streaming(16 * KIB));
        pair.peer().receiveSlowly(256 * KIB, 16 * KIB, ofSeconds(1));
        elapse(ofSeconds(10));
        assertTrue(pair.connection().isOpen());
        assertEquals(List.of(), sendBuffersAskedFor);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void c2_aCloseAsksForNoSendBufferThatASystemWouldRefuse(boolean tls) throws IOException {
        playASystemThatCannotCount();
        Pair pair = join(tls, serve(tls, DEFAULTS, ECHO));
        pair.connection().write(ByteBuffer.wrap(noise(IN_KERNEL)));
        pair.connection().close();
        assertArrayEquals(noise(IN_KERNEL), pair.peer().receiveSlowly(IN_KERNEL, 16 * KIB, ofSeconds(5)));
        pair.peer().expectLast("");
        pair.peer().close();
        assertNull(causeOf(pair));
        assertTrue(sendBuffersAskedFor.stream().allMatch(size -> size <= MIB), sendBuffersAskedFor::toString);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void c10_theDefaultOnIdleDoesNotCutOutputThatIsWithTheKernel(boolean canCount) throws IOException {
        if (!canCount) {
            playASystemThatCannotCount();
        }
        Pair pair = withOutputInTheKernel(serve(DEEP.withIdleTimeout(ofSeconds(1)), DISCARD));
        assertArrayEquals(noise(IN_KERNEL), pair.peer().receiveSlowly(IN_KERNEL, 16 * KIB, ofSeconds(1)));
        elapse(ofSeconds(3));
        pair.peer().expectLast("");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void c11_aSteadyReaderMayTalkLongAfterTheClose(boolean canCount) throws IOException {
        if (!canCount) {
            playASystemThatCannotCount();
        }
        int size = 3 * MIB / 2, piece = 128 * KIB;
        Pair pair = pair(withGrownSendBuffer(DEFAULTS), DISCARD);
        pair.connection().write(ByteBuffer.allocate(size));
        pair.connection().close();
        for (int taken = 0; taken < size - 2 * piece; taken += piece) {
            elapse(CLOSE_TIMEOUT.dividedBy(3));
            // A socket that had been closed too soon would answer this with a reset.
            pair.peer().send(".");
            pair.peer().receive(piece);
        }
        assertEquals(2 * piece, pair.peer().receiveToEnd().length);
        pair.peer().close();
        assertNull(causeOf(pair));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void c2_aSocketThatTheServerClosesWakesNobodyAtFirstAndStillLingers(boolean talks) throws IOException {
        Pair pair = pair(DISCARD);
        int socket = spy.lastSocket();
        playAPeerThatAcknowledgesAtOnce();
        pair.connection().write(text("bye"));
        pair.connection().close();
        passes(1);
        assertEquals(Ae.NONE, loop.getFileEvents(socket));
        if (talks) {
            pair.peer().send("one more thing");
            skip(Duration.ofMillis(2));
            pair.peer().send("and another");
        }
        assertEquals(3, pair.peer().receiveToEnd().length);
        assertEquals(1, spy.sockets());
        pair.peer().close();
        assertNull(causeOf(pair));
        until(() -> spy.sockets() == 0);
    }

    @Test
    void c2_aResetJustAfterTheDeliveryIsNoCause() throws IOException {
        AeServer server = serve(DEFAULTS, DISCARD);
        Pair pair = join(server);
        playAPeerThatAcknowledgesAtOnce();
        pair.connection().write(text("bye"));
        pair.connection().close();
        passes(1);
        assertEquals(0, server.clients());
        pair.peer().expectLast("bye");
        pair.peer().reset();
        assertNull(causeOf(pair));
        until(() -> spy.sockets() == 0);
    }

    @Test
    void c2_anInterruptDuringALookAtTheSendQueueHarmsNothing() throws IOException {
        playASystemThatCannotCount();
        Pair pair = pair(DEFAULTS, DISCARD);
        spy.intercept("await", (args, real) -> {
            if (spy.calls("await") == 1) {
                Thread.currentThread().interrupt();
            }
            return real.proceed();
        });
        pair.connection().write(ByteBuffer.wrap(noise(8 * KIB)));
        pair.connection().close();
        spy.forgetCalls();
        passes(1);
        assertTrue(Thread.interrupted());
        assertArrayEquals(noise(8 * KIB), pair.peer().receiveToEnd());
        assertNull(causeOf(pair));
    }

    private void playAPeerThatAcknowledgesAtOnce() {
        spy.intercept("unacknowledged", (args, real) -> 0);
    }

    /** Like illumos, it counts no acknowledgements, and refuses a send buffer of over a mebibyte. */
    private void playASystemThatCannotCount() {
        spy.intercept("unacknowledged", (args, real) -> AeIo.UNKNOWN);
        spy.intercept("setOption", (args, real) -> {
            if (args[1].equals(SO_SNDBUF) && args[2] instanceof Integer size) {
                sendBuffersAskedFor.add(size);
                if (size > MIB) {
                    throw new SocketException("No buffer space available");
                }
            }
            return real.proceed();
        });
    }
}
