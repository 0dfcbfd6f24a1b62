package org.ae4j.net;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.BindException;
import java.net.ConnectException;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ServerTest extends NetFixture {
    @Test
    void listensOnSeveralAddresses(@TempDir Path directory) throws IOException {
        SocketAddress unix = UnixDomainSocketAddress.of(directory.resolve("s"));
        AeServer server = AeServer.builder(loop).listen(List.of(ANY_PORT, unix, ANY_PORT), () -> ECHO);
        assertEquals(unix, server.addresses().get(1));
        for (SocketAddress address : server.addresses()) {
            dial(address).expectEcho();
        }
        assertEquals(3, server.clients());
    }

    @Test
    void listensOnAllAddressesOrNone() throws IOException {
        SocketAddress taken =
                closeLater(ServerSocketChannel.open()).bind(ANY_PORT).getLocalAddress();
        assertThrows(BindException.class, () -> AeServer.builder(loop).listen(List.of(ANY_PORT, taken), () -> ECHO));
        assertLoopIsEmpty();
    }

    @Test
    void acceptsABoundedBatchForEachEvent() throws IOException {
        AeServer server = serve(NARROW, ECHO);
        for (int i = 0; i < 100; i++) {
            dial(server.address());
        }
        until(() -> server.accepted() > 0);
        assertTrue(server.accepted() > 1 && server.accepted() <= 64, "in one pass: " + server.accepted());
        until(() -> server.accepted() == 100);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "full"})
    void refusesAndCountsClientsPastTheMost(String refusal) throws IOException {
        AeServer server = AeServer.builder(loop)
                .maxClients(1)
                .refusal(text(refusal).array())
                .listen(ANY_PORT, () -> probe(ECHO));
        Pair first = join(server);
        dial(server.address()).expectLast(refusal);
        dial(server.address()).expectLast(refusal);
        first.peer().expectEcho();
        first.peer().close();
        until(() -> server.clients() == 0);
        join(server).peer().expectEcho();
        assertEquals(2, server.refused());
        assertEquals(2, server.accepted());
    }

    @Test
    void aRefusedClientThatHasSpokenGetsTheRefusal() throws IOException {
        AeServer server = AeServer.builder(loop)
                .maxClients(1)
                .refusal(text("full").array())
                .listen(ANY_PORT, () -> probe(ECHO));
        join(server);
        Peer eager = dial(server.address());
        eager.send("hello");
        eager.expectLast("full");
    }

    @Test
    void aFactoryThatThrowsCostsOneClient() throws IOException {
        RuntimeException failure = new IllegalStateException();
        AtomicInteger made = new AtomicInteger();
        AeServer server = AeServer.builder(loop).maxClients(1).listen(ANY_PORT, () -> {
            if (made.getAndIncrement() == 0) {
                throw failure;
            }
            return ECHO;
        });
        dial(server.address()).expectLast("");
        takeLogged(failure);
        dial(server.address()).expectEcho();
    }

    @Test
    void knowsBothAddresses() throws IOException {
        Pair pair = pair(ECHO);
        assertEquals(pair.peer().channel.getLocalAddress(), pair.connection().remoteAddress());
        assertEquals(pair.peer().channel.getRemoteAddress(), pair.connection().localAddress());
        pair.connection().abort();
        assertThrows(SocketException.class, pair.connection()::remoteAddress);
    }

    @Test
    void closeSendsOnceMoreAndLeavesOtherServersAlone() throws IOException {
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
    void closeReleasesAConnectionThatWaitsForItsPeersEnd() throws IOException {
        AeServer server = serve(NARROW, Scripted.on("open", AeConnection::close));
        until(join(server).probe()::isClosed);
        server.close();
        passes(2);
        assertLoopIsEmpty();
    }

    @Test
    void shutdownFlushesAndThenCompletes() throws IOException {
        AeServer server = serve(NARROW, ECHO);
        Pair pair = join(server);
        pair.connection().write(ByteBuffer.wrap(noise(MIB)));
        CompletableFuture<Void> done = server.shutdown(LONG);
        passes(10);
        assertFalse(done.isDone());
        assertThrows(ConnectException.class, () -> dial(server.address()));
        assertArrayEquals(noise(MIB), pair.peer().receiveToEnd());
        until(done::isDone);
        assertEquals(List.of("open", "shutdown", "close"), pair.probe().events);
        assertNull(pair.probe().cause);
    }

    @Test
    void shutdownAsksOnceAndCutsOffAtTheEarliestDeadline() throws IOException {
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
    void closingTheLoopClosesServersAndConnections() throws IOException {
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
    void refusesBadSettings() {
        AeServer.Builder builder = AeServer.builder(loop);
        assertThrows(IllegalArgumentException.class, () -> builder.maxClients(0));
        assertThrows(IllegalArgumentException.class, () -> builder.listen(List.of(), () -> ECHO));
        assertThrows(IllegalArgumentException.class, () -> NARROW.withMaxInput(-1));
        assertThrows(IllegalArgumentException.class, () -> NARROW.withMaxOutput(Integer.MAX_VALUE));
        assertThrows(IllegalArgumentException.class, () -> NARROW.withMaxTotal(0));
        assertThrows(IllegalArgumentException.class, () -> NARROW.withIdleTimeout(LONG.negated()));
    }
}
