package org.ae4j.net;

import static java.time.Duration.ofSeconds;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.ae4j.AeEventLoop;
import org.ae4j.net.tls.Identity;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A close that the handler did not ask for waits for all that is owed, and drops nothing in silence. */
@SuppressWarnings("FutureReturnValueIgnored") // What the peer receives shows how a shutdown or a stage went.
class DefaultCloseTest extends TlsFixture {
    private static final int CHUNK = 5000, CHUNKS = 20;

    static Stream<?> backends() {
        return withOneEngine();
    }

    @ParameterizedTest
    @CsvSource({"end,false", "end,true", "shutdown,false", "shutdown,true"})
    void c3_aReplyWhoseChunksAreWrittenByTasksArrivesWhole(String ending, boolean tls) throws IOException {
        AeServer server = serve(tls, NARROW, DISCARD);
        Pair pair = join(tls, server);
        writeChunks(pair.connection(), 0);
        provoke(ending, server, pair);
        assertArrayEquals(noise(CHUNKS * CHUNK), pair.peer().receiveToEnd());
        pair.peer().close();
        assertNull(causeOf(pair));
    }

    /** It never closes, so the default close has to come by itself after the last chunk. */
    private void writeChunks(AeConnection c, int next) {
        if (next < CHUNKS) {
            c.write(ByteBuffer.wrap(noise(CHUNKS * CHUNK), next * CHUNK, CHUNK));
            c.whenSent().thenRunAsync(() -> writeChunks(c, next + 1), loop);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"end", "shutdown"})
    void c3_aTaskThatWasQueuedBeforeTheDefaultCloseMayStillReply(String ending) throws IOException {
        AeServer server = serve(NARROW, Scripted.on(ending, c -> {
            loop.execute(() -> c.write(text("reply")));
            if (ending.equals("end")) {
                ECHO.onEnd(c);
            } else {
                ECHO.onShutdown(c);
            }
        }));
        Pair pair = join(server);
        provoke(ending, server, pair);
        pair.peer().expectLast("reply");
        pair.peer().close();
        assertNull(causeOf(pair));
    }

    @ParameterizedTest
    @ValueSource(strings = {"source", "sink", "both"})
    void c3_aShutdownLetsAOneWayPipeFinish(String shutDown) throws IOException {
        AeServer front = serve(NARROW, DISCARD), back = serve(NARROW, DISCARD);
        Pair source = join(front), sink = join(back);
        source.connection().pipeTo(sink.connection());
        source.peer().send("first");
        sink.peer().expect("first");
        if (!shutDown.equals("sink")) {
            provoke("shutdown", front, source);
        }
        if (!shutDown.equals("source")) {
            provoke("shutdown", back, sink);
        }
        elapse(ofSeconds(5));
        source.peer().send("second");
        source.peer().end();
        sink.peer().expectLast("second");
        sink.peer().close();
        source.peer().expectLast("");
        assertNull(causeOf(source));
        assertNull(causeOf(sink));
    }

    @Test
    void c18_aHandshakeGoesOnInAShutdown() throws IOException {
        AeServer server = serveTls(NARROW, Scripted.on("shutdown", c -> {}));
        Peer plain = dial(server.address());
        until(() -> server.clients() == 1);
        CompletableFuture<Void> done = server.shutdown(LONG);
        passes(10);
        Peer peer = secure(plain, client(TLS_13));
        peer.expectEcho();
        assertEquals(List.of("open", "shutdown"), probes.get(0).eventsAmong("open", "shutdown"));
        assertFalse(done.isDone());
        peer.end();
        peer.expectLast("");
        peer.close();
        await(done);
    }

    @Test
    void c18_aHandshakeThatStallsInAShutdownHasOnlyItsOwnTimeOut() throws IOException {
        AeServer server = serveTls(NARROW, ECHO);
        dial(server.address());
        until(() -> server.clients() == 1);
        CompletableFuture<Void> done = server.shutdown(LONG);
        elapse(tls().handshakeTimeout().multipliedBy(2));
        assertInstanceOf(SocketTimeoutException.class, handshakeFailure());
        await(done);
    }

    @Test
    void c3_aShutdownWaitsForTheHandshakeOfStartTls() throws IOException {
        AeServer server = serve(NARROW, ECHO);
        Pair pair = join(server);
        pair.connection().startTls(tls(Identity.LOCALHOST));
        pair.connection().write(text("secret"));
        server.shutdown(LONG);
        passes(10);
        secure(pair.peer(), client(TLS_13)).expectLast("secret");
        pair.peer().close();
        assertNull(causeOf(pair));
    }

    @ParameterizedTest
    @CsvSource({"pooled,0", "pooled,1", "new,0", "new,1"})
    void c19_aRequestInFlightMayUseItsUpstreamOnAnyLoop(String kind, int index) throws IOException {
        AeLoopGroup group = group(2);
        SocketAddress address = serve(NARROW, ECHO).address();
        Pair asker = join(serveOn(group, Scripted.on("shutdown", c -> {})));
        Probe upstream = probe(Scripted.on(
                "data",
                up -> asker.connection().loop().execute(() -> {
                    asker.connection().write(text("answer"));
                    asker.connection().close();
                })));
        AeEventLoop home = group.loops().get(index);
        if (kind.equals("pooled")) {
            await(AeClient.connect(home, address, LONG, upstream));
        }

        CompletableFuture<Void> done = CompletableFuture.runAsync(() -> group.shutdown(ofSeconds(30)));
        until(() -> asker.probe().events.contains("shutdown"));
        if (kind.equals("new")) {
            await(AeClient.connect(home, address, LONG, upstream));
        }
        assertEquals(List.of("open"), upstream.events);
        home.execute(() -> upstream.connection.write(text("?")));
        asker.peer().expectLast("answer");
        asker.peer().close();
        await(done);
        assertEquals(List.of("open", "data", "shutdown", "close"), upstream.events);
        assertNull(upstream.cause);
        assertNull(asker.probe().cause);
    }

    @ParameterizedTest
    @CsvSource({"end,false", "end,true", "shutdown,false"})
    void c3_aLateReplyGivesACauseAndAResetWhileTheCloseIsUnderWay(String ending, boolean shared) throws IOException {
        AeServer server = serve(DEEP, DISCARD);
        // The wait for the acknowledgement of this output keeps the close from ending.
        Pair pair = withOutputInTheKernel(server);
        provoke(ending, server, pair);
        until(() -> !pair.connection().isOpen());
        assertFalse(pair.probe().isClosed());
        if (shared) {
            pair.connection().writeShared(text("late"));
        } else {
            pair.connection().write(text("late"));
        }
        passes(10);
        pair.peer().expectReset();
        assertNotNull(causeOf(pair));
    }

    @Test
    void c3_repliesAfterOnCloseMakeOneWarningOnEachLoopWhichNamesTheRemedy() throws IOException {
        List<Pair> pairs = join(serveOn(group(2), DISCARD), 4);
        for (Pair pair : pairs) {
            pair.peer().end();
            assertNull(causeOf(pair));
        }
        for (Pair pair : pairs) {
            AeConnection c = pair.connection();
            await(CompletableFuture.runAsync(() -> c.write(text("late")), c.loop()));
        }
        assertEquals(2, logged.size(), logLines::toString);
        logged.forEach(thrown -> assertNotNull(thrown, "a stack trace shows who wrote"));
        logLines.forEach(line -> assertTrue(line.contains("onEnd"), line));
        logged.clear();
    }

    @Test
    void c3_aWriteAfterTheHandlersOwnCloseMakesNoWarning() throws IOException {
        Pair pair = pair(Scripted.on("end", AeConnection::close));
        pair.peer().end();
        assertNull(causeOf(pair));
        pair.connection().write(text("late"));
        passes(3);
        assertEquals(List.of(), logLines);
    }

    @ParameterizedTest
    @CsvSource({"loop,false", "loop,true", "server,false", "pass,false", "pass,true"})
    void c5_whatWaitedForAProcThatThrewOnceNeverLeaves(String next, boolean tls) throws IOException {
        AeServer server = serve(tls, NARROW, ECHO);
        Pair replying = join(tls, server), closing = join(tls, server);
        replying.connection().write(text("stored"));
        closing.connection().write(text("stored"));
        closing.connection().close();
        failTheProcOnce();
        switch (next) {
            case "loop" -> loop.close();
            case "server" -> server.close();
            default -> passes(3);
        }
        for (Pair pair : List.of(replying, closing)) {
            assertNotNull(causeOf(pair));
            assertThrows(SocketException.class, () -> pair.peer().receive(1));
        }
    }

    @Test
    void c5_norDoesAnEndOfTheStreamThatWaitedForIt() throws IOException {
        Pair pair = pair(ECHO);
        pair.connection().shutdownOutput();
        failTheProcOnce();
        pair.peer().expectReset();
        assertNotNull(causeOf(pair));
    }

    @Test
    void c5_connectionsThatDidNotWaitForTheFailedCallGoOn() throws IOException {
        Pair quiet = pair(ECHO), backlog = pair(ECHO);
        loop.setBeforeSleepProc(l -> {});
        backlog.connection().write(ByteBuffer.wrap(noise(MIB)));
        passes(10);
        failTheProcOnce();
        assertArrayEquals(noise(MIB), backlog.peer().receive(MIB));
        quiet.peer().expectEcho();
    }

    /** Runs one pass, in which the proc throws. Its later calls succeed, as those of a failed sync do. */
    private void failTheProcOnce() {
        RuntimeException failure = new UncheckedIOException(new IOException("the sync failed"));
        AtomicBoolean failed = new AtomicBoolean();
        loop.setBeforeSleepProc(l -> {
            if (!failed.getAndSet(true)) {
                throw failure;
            }
        });
        passes(1);
        assertEquals(List.of(failure), loopErrors);
        loopErrors.clear();
    }

    /** Brings about the call of {@code onEnd} or {@code onShutdown}. */
    private void provoke(String ending, AeServer server, Pair pair) throws IOException {
        if (ending.equals("end")) {
            pair.peer().end();
        } else {
            server.shutdown(LONG);
        }
        until(() -> pair.probe().events.contains(ending));
    }
}
