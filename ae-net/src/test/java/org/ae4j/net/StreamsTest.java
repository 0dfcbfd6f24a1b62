package org.ae4j.net;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.time.Duration.ofMinutes;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import javax.net.ssl.SSLException;
import org.ae4j.net.tls.Engine;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.ValueSource;

/** Blocking streams, on virtual threads where the JDK has them. Most bodies only wait, while the test uses their streams. */
class StreamsTest extends TlsFixture {
    private static final AeStreams.Body ECHO_BODY = InputStream::transferTo;

    private record Streams(InputStream in, OutputStream out) {}

    /** A connection whose body returns or throws as {@code outcome} is completed with null or an exception. */
    private record Held(Pair pair, InputStream in, OutputStream out, CompletableFuture<Exception> outcome) {
        Peer peer() {
            return pair.peer();
        }
    }

    private record Call<T>(CompletableFuture<Thread> thread, CompletableFuture<T> result) {}

    private final ExecutorService threads = newThreads();
    private final List<Held> bodies = new ArrayList<>();

    /** The simulator's clock would run away from real threads. */
    static Stream<?> backends() {
        return realBackends().map(backend -> Arguments.of(backend, Engine.JDK));
    }

    private static ExecutorService newThreads() {
        try {
            return Runtime.version().feature() < 21
                    ? Executors.newCachedThreadPool()
                    : (ExecutorService) Executors.class
                            .getMethod("newVirtualThreadPerTaskExecutor")
                            .invoke(null);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("no virtual threads", e);
        }
    }

    @AfterEach
    void endBodies() {
        bodies.forEach(held -> held.outcome.complete(null));
        threads.shutdown();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void piecesOfAnySizeKeepTheirOrder(boolean tls) throws IOException {
        AeHandler handler = AeStreams.handler(threads, (in, out) -> {
            SplittableRandom random = new SplittableRandom(1);
            byte[] bytes = new byte[3 + 128 * KIB];
            for (int first = in.read(); first >= 0; first = in.read()) {
                out.write(first);
                out.write(bytes, 3, in.readNBytes(bytes, 3, random.nextInt(1 << random.nextInt(18))));
            }
        });
        Pair pair = join(tls, serve(tls, NARROW, handler));
        byte[] bytes = noise(MIB / 2);
        ByteBuffer rest = ByteBuffer.wrap(bytes);
        CompletableFuture<Void> ended = new CompletableFuture<>();
        ByteBuffer echoed = ByteBuffer.allocate(bytes.length + 1);
        until(() -> {
            if (!ended.isDone() && pair.peer().offer(rest) && ended.complete(null)) {
                pair.peer().end();
            }
            return pair.peer().read(echoed) < 0;
        });
        assertEquals(ByteBuffer.wrap(bytes), echoed.flip());
        pair.peer().close();
        assertNull(causeOf(pair));
    }

    @Test
    void oneHandlerServesServersAndClientsOnSeveralLoops() throws IOException {
        AeLoopGroup group = group(2);
        AeHandler echo = AeStreams.handler(threads, ECHO_BODY);
        AeServer server = AeServer.builder(group).listen(ANY_PORT, () -> echo);
        List<CompletableFuture<Boolean>> answers =
                Stream.generate(CompletableFuture<Boolean>::new).limit(12).toList();
        AtomicInteger numbers = new AtomicInteger();
        AeHandler client = AeStreams.handler(threads, (in, out) -> {
            int number = numbers.getAndIncrement();
            byte[] request = noise(1 + 3000 * number);
            out.write(request);
            out.close();
            answers.get(number).complete(Arrays.equals(request, in.readAllBytes()));
        });
        for (int i = 0; i < answers.size(); i++) {
            await(AeClient.connect(group.next(), server.address(), LONG, client));
        }
        for (CompletableFuture<Boolean> answer : answers) {
            assertTrue(await(answer));
        }
    }

    @Test
    void aBodyThatDoesNotReadHoldsThePeerBack() throws IOException {
        Held held = hold(NARROW);
        ByteBuffer bytes = ByteBuffer.wrap(noise(MIB));
        held.peer().send("a");
        assertEquals('a', nextByte(held));
        held.peer().sendUntilStuck(bytes);
        assertTrue(bytes.position() < MIB / 2, bytes::toString);

        Call<byte[]> read = start(() -> held.in.readNBytes(MIB));
        until(() -> held.peer().offer(bytes));
        assertArrayEquals(bytes.array(), await(read.result));
    }

    @Test
    void aPeerThatDoesNotReadHoldsTheBodyBack() throws IOException {
        Held held = hold(NARROW);
        Call<?> write = stuckWrite(held);
        assertTrue(held.pair.connection().unsentBytes() <= 80 * KIB);
        assertArrayEquals(noise(MIB), held.peer().receive(MIB));
        await(write.result);
    }

    @Test
    void shortWritesAreHeldBackToo() throws IOException {
        Held held = hold(NARROW);
        byte[] bytes = noise(MIB);
        Call<?> write = start(() -> {
            for (int done = 0; done < MIB; done += 256) {
                held.out.write(bytes, done, 256);
            }
            return null;
        });
        untilStuck(held, write);
        assertTrue(held.pair.connection().unsentBytes() <= 80 * KIB);
        assertArrayEquals(bytes, held.peer().receive(MIB));
    }

    @Test
    void returningSendsAllAndClosesWhateverIsUnread() throws IOException {
        Pair pair = pair(AeStreams.handler(threads, (in, out) -> {
            out.write(noise(MIB));
            out.write(in.read());
        }));
        pair.peer().send("never all read");
        assertArrayEquals(concat(noise(MIB), new byte[] {'n'}), pair.peer().receiveToEnd());
        pair.peer().end();
        assertNull(causeOf(pair));
    }

    @Test
    void throwingResetsAndIsLogged() throws IOException {
        Held held = hold(NARROW);
        Exception planted = new Exception("planted");
        held.outcome.complete(planted);
        held.peer().expectReset();
        takeLogged(planted);
    }

    @Test
    void anErrorResetsAndGoesOnToTheExecutor() throws IOException {
        Error planted = new Error("planted");
        CompletableFuture<CompletableFuture<Void>> task = new CompletableFuture<>();
        Executor watching = body -> task.complete(CompletableFuture.runAsync(body, threads));
        Peer peer = dial(serve(NARROW, AeStreams.handler(watching, (in, out) -> {
                    throw planted;
                }))
                .address());
        peer.expectReset();
        assertSame(planted, failureOf(task.join()));
    }

    @Test
    void aBodyMayReplyLongAfterThePeerHasEnded() throws IOException {
        Held held = hold(NARROW.withIdleTimeout(ofMinutes(1)));
        held.peer().send("ask");
        held.peer().end();
        assertEquals("ask", new String(finish(held.in::readAllBytes), ISO_8859_1));
        elapse(ofMinutes(10));
        held.out.write('!');
        held.outcome.complete(null);
        held.peer().expectLast("!");
        assertNull(causeOf(held.pair));
    }

    @Test
    void closingTheOutputIsAHalfClose() throws IOException {
        Held held = hold(NARROW);
        held.out.write('a');
        held.out.close();
        held.out.flush();
        held.out.close();
        assertMentions("closed", assertThrows(IOException.class, () -> held.out.write('b')));
        held.peer().expectLast("a");
        held.peer().send("reply");
        held.peer().end();
        assertEquals("reply", new String(finish(held.in::readAllBytes), ISO_8859_1));
        assertNull(causeOf(held.pair));
        assertEquals(-1, held.in.read());
    }

    @Test
    void closingTheOutputComesAfterAWriteThatIsUnderWay() throws IOException {
        Held held = hold(NARROW);
        Call<?> write = stuckWrite(held);
        held.out.close();
        assertArrayEquals(noise(MIB), held.peer().receiveToEnd());
        await(write.result);
    }

    @Test
    void closingTheInputEndsAReadAndDiscardsTheRest() throws IOException {
        Held held = hold(NARROW);
        Call<?> read = waiting(held.in::read);
        held.in.close();
        assertMentions("closed", failureOf(read.result));
        held.peer().send(noise(MIB));
        held.out.write('a');
        held.peer().expect("a");
    }

    @Test
    void pollingFindsWhatIsAvailable() throws IOException {
        Held held = hold(NARROW);
        for (int round = 0; round < 2; round++) {
            assertEquals(0, held.in.available());
            held.peer().send("four");
            until(() -> held.in.available() == 4);
            assertEquals('f', nextByte(held));
            assertEquals(3, held.in.available());
            assertEquals(3, held.in.read(new byte[9]));
        }
    }

    @Test
    void aResetReachesBothStreamsAfterTheInput() throws IOException {
        assumeInputOutlivesAReset();
        Held held = hold(NARROW);
        held.peer().send("last");
        held.peer().reset();
        assertEquals("last", new String(finish(() -> held.in.readNBytes(4)), ISO_8859_1));
        Throwable failure = failureOf(start(held.in::read).result);
        assertSame(
                causeOf(held.pair),
                assertInstanceOf(SocketException.class, failure).getCause());
        assertThrows(SocketException.class, () -> held.out.write(1));
        assertThrows(SocketException.class, held.out::flush);
        assertThrows(SocketException.class, held.out::close);
    }

    @Test
    void aWriterHearsOfAResetThoughInputIsUnread() throws IOException {
        Held held = hold(NARROW);
        held.peer().sendUntilStuck(ByteBuffer.wrap(noise(MIB)));
        Call<?> write = stuckWrite(held);
        held.peer().reset();
        assertInstanceOf(SocketException.class, failureOf(write.result));
    }

    @Test
    void aTlsStreamThatIsCutIsNoEnd() throws IOException {
        Held held = hold(true, NARROW);
        socket(held.peer()).shutdownOutput();
        assertInstanceOf(SSLException.class, failureOf(start(held.in::read).result));
    }

    @Test
    void aFailureThatTheBodyPassesOnIsLoggedOnce() throws IOException {
        CompletableFuture<CompletableFuture<Void>> task = new CompletableFuture<>();
        Executor watching = body -> task.complete(CompletableFuture.runAsync(body, threads));
        AeHandler handler = AeStreams.handler(watching, ECHO_BODY);
        AeServer server = serve(NARROW.withMaxOutput(1), handler);
        dial(server.address()).send("too much");
        await(await(task));
        until(() -> server.clients() == 0);
        passes(3);
        assertInstanceOf(AeLimitException.class, logged.remove(0));
    }

    @Test
    void onlyAWaitForThePeerIsIdle() throws IOException {
        Held held = hold(NARROW.withIdleTimeout(ofMinutes(10)));
        assertEquals(0, held.in.available());
        elapse(ofMinutes(59));
        Call<?> read = waiting(held.in::read);
        passes(3);
        elapse(ofMinutes(9));
        assertTrue(held.pair.connection().isOpen());
        elapse(ofMinutes(12));
        assertInstanceOf(SocketTimeoutException.class, failureOf(read.result));
    }

    @Test
    void aPeerThatTakesNoOutputIsIdle() throws IOException {
        Held held = hold(NARROW.withIdleTimeout(ofMinutes(1)));
        Call<?> write = stuckWrite(held);
        until(() -> {
            skip(ofMinutes(1));
            return write.result.isDone();
        });
        assertInstanceOf(SocketTimeoutException.class, failureOf(write.result));
    }

    @Test
    void aShutdownLetsBodiesRunUntilTheGraceIsOver() throws IOException {
        AeHandler echo = AeStreams.handler(threads, ECHO_BODY);
        AeServer server = serve(NARROW, echo);
        Pair finishing = join(server);
        Pair staying = join(server);
        CompletableFuture<?> over = server.shutdown(ofMinutes(10));
        elapse(ofMinutes(5));
        finishing.peer().expectEcho();
        finishing.peer().end();
        assertNull(causeOf(finishing));
        assertFalse(over.isDone());
        elapse(ofMinutes(6));
        await(over);
        assertTrue(staying.probe().isClosed());
    }

    @ParameterizedTest
    @ValueSource(strings = {"close", "grace", "idle"})
    void c38_aStreamWhoseBodyIsCutOffDoesNotLookWhole(String how) throws IOException {
        AeServer server = serve(NARROW.withIdleTimeout(ofMinutes(1)), AeStreams.handler(threads, ECHO_BODY));
        Pair pair = join(server);
        pair.peer().expectEcho();
        switch (how) {
            case "close" -> server.close();
            case "grace" -> await(server.shutdown(ofMinutes(0)));
            default ->
                until(() -> {
                    skip(ofMinutes(1));
                    return pair.probe().isClosed();
                });
        }
        pair.peer().expectReset();
        assertInstanceOf(IOException.class, causeOf(pair));
    }

    @Test
    void closingTheLoopIsNoEndOfTheInput() throws IOException {
        Held held = hold(NARROW);
        Call<?> read = waiting(held.in::read);
        loop.close();
        assertMentions("closed", failureOf(read.result));
        assertThrows(SocketException.class, () -> held.out.write(1));
    }

    @Test
    void anInterruptLosesNothingAndLeavesTheStreamsUsable() throws IOException {
        Held held = hold(NARROW);
        Call<Boolean> read = waiting(() -> {
            assertThrows(InterruptedIOException.class, held.in::read);
            return Thread.interrupted();
        });
        read.thread.join().interrupt();
        assertTrue(await(read.result));
        held.peer().send("a");
        assertEquals('a', nextByte(held));

        Call<?> write = stuckWrite(held);
        write.thread.join().interrupt();
        int taken = assertInstanceOf(InterruptedIOException.class, failureOf(write.result)).bytesTransferred;
        held.out.write('z');
        held.out.close();
        assertArrayEquals(
                concat(Arrays.copyOf(noise(MIB), taken), new byte[] {'z'}),
                held.peer().receiveToEnd());
    }

    @Test
    void theStreamsEndWithTheirBody() throws IOException {
        Held held = hold(NARROW);
        Call<?> read = waiting(held.in::read);
        held.outcome.complete(null);
        assertMentions("body had returned", failureOf(read.result));
        held.peer().expectLast("");
        assertMentions("body had returned", assertThrows(IOException.class, held.in::available));
        assertMentions("body had returned", assertThrows(IOException.class, () -> held.out.write(1)));
        held.in.close();
        held.out.close();
    }

    @Test
    void returningDuringAnotherThreadsWriteResets() throws IOException {
        Held held = hold(NARROW);
        Call<?> write = stuckWrite(held);
        held.outcome.complete(null);
        assertMentions("body had returned", failureOf(write.result));
        held.peer().expectReset();
    }

    @Test
    void aRejectedBodyResetsOnlyItsOwnConnection() throws IOException {
        AeServer server = serve(NARROW, AeStreams.handler(threads, ECHO_BODY));
        Pair served = join(server);
        threads.shutdown();
        dial(server.address()).expectReset();
        until(probes.get(1)::isClosed);
        assertInstanceOf(RejectedExecutionException.class, probes.get(1).cause);
        takeLogged(probes.get(1).cause);
        served.peer().expectEcho();
    }

    @Test
    void theLoopsThreadNeverWaits() throws IOException {
        dial(serve(NARROW, AeStreams.handler(Runnable::run, ECHO_BODY)).address())
                .expectReset();
        assertMentions("loop's thread", logged.remove(0));

        Held held = hold(NARROW);
        CompletableFuture<?> read =
                CompletableFuture.runAsync(() -> assertThrows(IllegalStateException.class, held.in::read), loop);
        await(read);
    }

    private Held hold(AeConnectionOptions options) throws IOException {
        return hold(false, options);
    }

    private Held hold(boolean tls, AeConnectionOptions options) throws IOException {
        CompletableFuture<Streams> streams = new CompletableFuture<>();
        CompletableFuture<Exception> outcome = new CompletableFuture<>();
        AeHandler handler = AeStreams.handler(threads, (in, out) -> {
            streams.complete(new Streams(in, out));
            if (outcome.join() != null) {
                throw outcome.join();
            }
        });
        Pair pair = join(tls, serve(tls, options, handler));
        Held held = new Held(pair, await(streams).in, streams.join().out, outcome);
        bodies.add(held);
        return held;
    }

    /** The streams need the cause. */
    @Override
    Probe probe(AeHandler handler) {
        Probe probe = new Probe(handler, true);
        probes.add(probe);
        return probe;
    }

    private <T> Call<T> start(Callable<T> code) {
        Call<T> call = new Call<>(new CompletableFuture<>(), new CompletableFuture<>());
        threads.execute(() -> {
            call.thread.complete(Thread.currentThread());
            try {
                call.result.complete(code.call());
            } catch (Exception | AssertionError e) {
                call.result.completeExceptionally(e);
            }
        });
        return call;
    }

    private <T> T finish(Callable<T> code) throws IOException {
        return await(start(code).result);
    }

    private int nextByte(Held held) throws IOException {
        return finish(held.in::read);
    }

    private <T> Call<T> waiting(Callable<T> code) throws IOException {
        Call<T> call = start(code);
        until(() -> isWaiting(call));
        return call;
    }

    private Call<?> stuckWrite(Held held) throws IOException {
        Call<?> write = start(() -> {
            held.out.write(noise(MIB));
            return null;
        });
        untilStuck(held, write);
        return write;
    }

    private void untilStuck(Held held, Call<?> write) throws IOException {
        until(() -> !held.pair.connection().isWritable() && isWaiting(write));
        passes(50);
        assertFalse(write.result.isDone());
    }

    private static boolean isWaiting(Call<?> call) {
        return LockSupport.getBlocker(call.thread.join()) instanceof java.util.concurrent.locks.Condition;
    }
}
