package org.ae4j.net;

import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.ConnectException;
import java.net.SocketAddress;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** How a server, or a loop with servers on it, comes to its end. */
class ShutdownTest extends NetFixture {
    @Test
    void c18_shutdownFlushesAndThenCompletes() throws IOException {
        AeServer server = serve(NARROW, ECHO);
        Pair pair = join(server);
        pair.connection().write(ByteBuffer.wrap(noise(MIB)));
        CompletableFuture<Void> done = server.shutdown(LONG);
        passes(10);
        assertFalse(done.isDone());
        assertThrows(ConnectException.class, () -> dial(server.address()));
        assertArrayEquals(noise(MIB), pair.peer().receiveToEnd());
        until(done::isDone);
        assertEquals(List.of("open", "shutdown", "drain", "close"), pair.probe().events);
        assertNull(pair.probe().cause);
    }

    @Test
    void c18_shutdownAsksOnceAndCutsOffAtTheEarliestDeadline() throws IOException {
        AeServer server = serve(NARROW, Scripted.on("shutdown", c -> {}));
        Pair pair = join(server);
        CompletableFuture<Void> patient = server.shutdown(Duration.ofSeconds(Long.MAX_VALUE));
        CompletableFuture<Void> hasty = server.shutdown(LONG);
        pair.peer().expectEcho();
        skip(LONG);
        assertTrue(patient.isDone() && hasty.isDone());
        assertEquals(1, pair.probe().events.stream().filter("shutdown"::equals).count());
        pair.peer().expectLast("");
        assertLoopIsEmpty();
    }

    @Test
    void c18_closeSendsOnceMoreAndLeavesOtherServersAlone() throws IOException {
        Pair other = pair(ECHO);
        AeServer server = serve(NARROW, ECHO);
        Pair pair = join(server);
        pair.connection().write(text("bye"));
        server.close();
        assertThrows(ConnectException.class, () -> dial(server.address()));
        pair.peer().expectLast("bye");
        assertEquals(0, server.clients());
        other.peer().expectEcho();
    }

    @Test
    void c18_closeReleasesAConnectionThatWaitsForItsPeersEnd() throws IOException {
        AeServer server = serve(NARROW, Scripted.on("open", AeConnection::close));
        until(join(server).probe()::isClosed);
        server.close();
        passes(2);
        assertLoopIsEmpty();
    }

    @Test
    void c18_closingTheLoopClosesServersAndConnections() throws IOException {
        AeServer server = serve(NARROW, ECHO);
        Pair flushed = join(server);
        Pair cut = join(server);
        flushed.connection().write(text("bye"));
        cut.connection().write(ByteBuffer.allocate(MIB));
        loop.close();
        assertThrows(ConnectException.class, () -> dial(server.address()));
        flushed.peer().expectLast("bye");
        assertNull(flushed.probe().cause);
        cut.peer().expectReset();
        assertTrue(cut.probe().cause.getMessage().contains("unsent when the loop closed"));
        server.close();
        assertTrue(server.shutdown(LONG).isDone());
    }

    @Test
    void c18_aShutdownWaitsForOutputInTheKernelAndAsksOnlyThoseThatAreOpen() throws IOException {
        AeServer server = serve(DEEP, ECHO);
        Pair closing = withOutputInTheKernel(server);
        closing.connection().close();
        CompletableFuture<Boolean> closedFirst =
                server.shutdown(LONG).thenApply(none -> closing.probe().isClosed());
        elapse(ofSeconds(2));
        assertFalse(closedFirst.isDone());
        assertArrayEquals(noise(IN_KERNEL), closing.peer().receiveToEnd());
        closing.peer().close();
        assertTrue(await(closedFirst));
        assertEquals(List.of(), closing.probe().eventsAmong("shutdown"));
    }

    @Test
    void c18_atTheEndOfTheGracePeriodEachGetsOneLastWrite() throws IOException {
        AeServer server = serve(NARROW, Scripted.on("shutdown", c -> c.write(text("bye"))));
        Pair brief = join(server);
        Pair cut = join(server);
        cut.connection().write(ByteBuffer.allocate(MIB));
        CompletableFuture<Void> done = server.shutdown(Duration.ZERO);
        until(done::isDone);
        brief.peer().expectLast("bye");
        assertNull(brief.probe().cause);
        cut.peer().expectReset();
        assertInstanceOf(IOException.class, cut.probe().cause);
    }

    @Test
    void c18_manyStalledPeersShareOneWaitAtTheClose() throws IOException {
        AeServer server = serve(DEEP, ECHO);
        for (int i = 0; i < 50; i++) {
            withOutputInTheKernel(server);
        }
        long start = loop.nanoTime();
        server.close();
        until(() -> server.clients() == 0);
        assertTrue(loop.nanoTime() - start < SECONDS.toNanos(4), "it waited for each in turn");
    }

    @Test
    void c20_aConnectOnAClosedLoopFailsItsFuture() throws IOException {
        SocketAddress address = listener(ANY_PORT, 4).address();
        loop.close();
        assertInstanceOf(SocketException.class, failureOf(AeClient.connect(loop, address, LONG, ECHO)));
    }
}
