package org.ae4j.net;

import static java.net.StandardSocketOptions.TCP_NODELAY;
import static java.time.Duration.ofSeconds;
import static jdk.net.ExtendedSocketOptions.TCP_QUICKACK;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.ConnectException;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.ae4j.net.AeConnectionStats.Wait;
import org.junit.jupiter.api.Test;

/** Looking at a running server, and changing it. */
class OperatorTest extends NetFixture {
    @Test
    void c36_statsCountTheBytesAndSayWhatItWaitsFor() throws IOException {
        AeServer server = serve(NARROW, HOARD);
        Pair pair = join(server);
        AeConnection c = pair.connection();
        pair.peer().send("half");
        until(() -> c.stats().unreadBytes() == 4);
        assertEquals(Wait.INPUT, c.stats().waitsFor());
        c.pauseReading();
        assertEquals(Wait.RESUME, c.stats().waitsFor());
        CompletableFuture<ByteBuffer> reply = new CompletableFuture<>();
        c.writeLater(reply);
        assertEquals(
                List.of(Wait.REPLY, 1), List.of(c.stats().waitsFor(), c.stats().waitingReplies()));
        reply.complete(ByteBuffer.allocate(MIB));
        until(() -> c.stats().waitsFor() == Wait.PEER_TO_READ);
        skip(ofSeconds(10));
        AeConnectionStats stuck = c.stats();
        assertEquals(List.of(4L, spy.bytesWritten()), List.of(stuck.bytesReceived(), stuck.bytesSent()));
        assertEquals(MIB, stuck.bytesSent() + stuck.unsentBytes());
        assertTrue(stuck.age().compareTo(ofSeconds(10)) >= 0);
        assertTrue(server.bufferedBytes() >= stuck.unsentBytes() && server.bufferedBytes() < MIB);
        assertEquals(0, serve(NARROW, ECHO).bufferedBytes());
        c.abort();
        causeOf(pair);
        assertEquals(Wait.NOTHING, c.stats().waitsFor());
        assertEquals(0, server.bufferedBytes());
    }

    @Test
    void c36_aConnectionAndItsLogLinesNameItsAddresses() throws IOException {
        RuntimeException failure = new IllegalStateException();
        AeServer server = AeServer.builder(loop).listen(ANY_PORT, () -> (c, in) -> {
            throw failure;
        });
        Peer peer = dial(server.address());
        List<SocketAddress> addresses = peer.addresses();
        peer.send("x");
        takeLogged(failure);
        String names = ".*:%d <-> .*:%d \\(closed\\).*".formatted(port(addresses.get(1)), port(addresses.get(0)));
        assertTrue(logLines.get(0).matches(names), logLines::toString);
    }

    @Test
    void c36_eachConnectionOfTheServerIsVisitedOnItsOwnLoop() throws IOException {
        AeLoopGroup group = group(2);
        AeServer server = serveOn(group, ECHO);
        List<Pair> pairs = join(server, 4);
        join(serveOn(group, ECHO));
        Map<AeConnection, Thread> seen = new ConcurrentHashMap<>();
        server.forEachConnection(c -> seen.put(c, Thread.currentThread()));
        for (var member : group.loops()) {
            await(CompletableFuture.runAsync(() -> {}, member));
        }
        assertEquals(4, seen.size());
        pairs.forEach(pair -> assertEquals(pair.probe().thread, seen.get(pair.connection())));
    }

    @Test
    void c37_aServerStopsAcceptingAndGoesOnServing() throws IOException {
        AeServer server = serve(NARROW, ECHO);
        Pair pair = join(server);
        server.stopAccepting();
        server.stopAccepting();
        assertThrows(ConnectException.class, () -> dial(server.address()));
        pair.peer().expectEcho();
        CompletableFuture<Void> done = server.shutdown(LONG);
        pair.peer().expectLast("");
        await(done);
    }

    @Test
    void c37_theLimitOnClientsChangesAndClosesNobody() throws IOException {
        AeServer server = serve(NARROW, ECHO);
        List<Pair> pairs = join(server, 2);
        server.setMaxClients(1);
        dial(server.address()).expectLast("");
        assertAllOpen(pairs);
        server.setMaxClients(3);
        join(server).peer().expectEcho();
        assertThrows(IllegalArgumentException.class, () -> server.setMaxClients(0));
    }

    @Test
    void c37_theIdleTimeOutChangesForOneConnection() throws IOException {
        List<Pair> pairs = join(serve(NARROW.withIdleTimeout(LONG), ECHO), 3);
        skip(LONG.dividedBy(2));
        pairs.get(0).connection().setIdleTimeout(ofSeconds(60));
        pairs.get(1).connection().setIdleTimeout(Duration.ZERO);
        elapse(ofSeconds(30));
        assertAllOpen(pairs);
        elapse(ofSeconds(40));
        assertInstanceOf(SocketTimeoutException.class, pairs.get(0).probe().cause);
        elapse(LONG);
        assertTrue(pairs.get(1).connection().isOpen());
        assertTrue(pairs.get(2).probe().isClosed());
        assertThrows(
                IllegalArgumentException.class, () -> pairs.get(1).connection().setIdleTimeout(LONG.negated()));
    }

    @Test
    void c37_anOptionIsReadAndSetAndOneThatFailsDoesNoHarm() throws IOException {
        Pair pair = pair(ECHO);
        AeConnection c = pair.connection();
        assertTrue(c.getOption(TCP_NODELAY));
        c.setOption(TCP_NODELAY, false);
        assertFalse(c.getOption(TCP_NODELAY));
        assertMentions(
                "TCP_QUICKACK",
                assertThrows(UnsupportedOperationException.class, () -> c.setOption(TCP_QUICKACK, true)));
        pair.peer().expectEcho();
        c.abort();
        Pair next = pair(ECHO);
        assertMentions("closed", assertThrows(SocketException.class, () -> c.setOption(TCP_NODELAY, false)));
        assertTrue(next.connection().getOption(TCP_NODELAY));
    }
}
