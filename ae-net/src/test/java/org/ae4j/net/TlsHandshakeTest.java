package org.ae4j.net;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.ae4j.net.tls.Identity.EXPIRED;
import static org.ae4j.net.tls.Identity.FORGED;
import static org.ae4j.net.tls.Identity.LOCALHOST;
import static org.ae4j.net.tls.Identity.OTHER;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import javax.net.ssl.SNIMatcher;
import javax.net.ssl.SNIServerName;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLHandshakeException;
import javax.net.ssl.StandardConstants;
import org.ae4j.net.tls.Engine;
import org.ae4j.net.tls.Identity;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TlsHandshakeTest extends TlsFixture {
    @Test
    void c29_aFloodOfWarningsDoesNotKeepAHandshakeGoing() throws IOException {
        Peer peer = dial(serveTls(NARROW, ECHO).address());
        ByteBuffer warnings = ByteBuffer.allocate(7 * 60_000);
        while (warnings.hasRemaining()) {
            warnings.put(new byte[] {21, 3, 3, 0, 2, 1, 90});
        }
        peer.sendUntilStuck(warnings.flip());
        assertTrue(handshakeFailure() instanceof SSLException);
    }

    @Test
    void c29_onOpenAndTheFutureFollowTheHandshake() throws IOException {
        BareListener listener = listener(ANY_PORT, 1);
        List<String> protocols = new ArrayList<>();
        Probe probe = probe(Scripted.on("open", c -> {
            protocols.add(c.tlsSession().orElseThrow().getProtocol());
            c.write(text("first"));
        }));
        CompletableFuture<AeConnection> connect = connect("localhost", listener.address(), tls(), probe);
        Peer plain = listener.accept();
        passes(10);
        assertSleeps();
        assertFalse(connect.isDone());
        assertEquals(List.of(), probe.events);

        Peer peer = secure(plain, server(LOCALHOST));
        peer.expect("first");
        assertSame(probe.connection, await(connect));
        assertEquals(List.of(TLS_13), protocols);
        peer.expectEcho();
    }

    @Test
    void c29_aPeerThatDripsItsHelloHasTenSecondsInAll() throws IOException {
        Peer peer = dial(serveTls(NARROW, ECHO).address());
        until(() -> probes.size() == 1);
        byte[] hello = hello(client(TLS_13));
        for (int i = 0; i < 3; i++) {
            passes(3);
            peer.send(new byte[] {hello[i]});
            skip(ofSeconds(2));
        }
        assertEquals(List.of(), probes.get(0).events);
        assertSleeps();
        skip(ofSeconds(5));
        assertEquals(List.of("handshakeFailure"), probes.get(0).events);
        assertMentions("10000 ms", assertInstanceOf(SocketTimeoutException.class, handshakeFailure()));
        elapse(ofSeconds(5));
        assertEquals(0, spy.sockets());
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void c29_aSilentServerFailsTheFutureAtTheEarlierTimeOut(boolean handshakeIsEarlier) throws IOException {
        BareListener listener = listener(ANY_PORT, 1);
        Probe probe = probe(ECHO);
        AeTls tls = tls().withHandshakeTimeout(handshakeIsEarlier ? ofSeconds(30) : LONG);
        var connect = AeClient.connect(loop, listener.address(), ofSeconds(60), NARROW.withTls(tls), probe);
        listener.accept();
        passes(10);
        elapse(ofSeconds(handshakeIsEarlier ? 35 : 65));
        assertTrue(connect.isDone());
        assertMentions("handshake", assertInstanceOf(SocketTimeoutException.class, failureOf(connect)));
        until(() -> spy.sockets() == 0);
        assertEquals(List.of(), probe.events);
        assertLoopIsEmpty();
    }

    @Test
    void c29_aCancelledConnectClosesItsHandshake() throws IOException {
        BareListener listener = listener(ANY_PORT, 1);
        Probe probe = probe(ECHO);
        var connect = connect("localhost", listener.address(), tls(), probe);
        listener.accept();
        passes(10);
        connect.cancel(false);
        until(() -> spy.sockets() == 0);
        passes(3);
        assertEquals(List.of(), probe.events);
    }

    @Test
    void c29_theIdleTimeOutStartsAfterTheHandshake() throws IOException {
        Peer plain = dial(serveTls(NARROW.withIdleTimeout(ofSeconds(3)), ECHO).address());
        until(() -> probes.size() == 1);
        elapse(ofSeconds(4));
        Peer peer = secure(plain, client(TLS_13));
        until(() -> probes.get(0).connection != null);
        elapse(ofSeconds(7));
        assertEquals(List.of("open", "idle", "close"), probes.get(0).events);
        peer.expectLast("");
    }

    @Test
    void c29_aHandshakeCountsTowardsMaxClients() throws IOException {
        AeServer server = AeServer.builder(loop)
                .options(NARROW.withTls(tls(LOCALHOST)))
                .maxClients(1)
                .listen(ANY_PORT, () -> probe(ECHO));
        Peer silent = dial(server.address());
        until(() -> server.clients() == 1);
        dial(server.address());
        until(() -> server.refused() == 1);
        silent.send("no TLS");
        handshakeFailure();
        joinTls(server, client(TLS_13)).peer().expectEcho();
    }

    @Test
    void c29_plainTextOrAnOverlongRecordIsNamed() throws IOException {
        AeServer server = serveTls(NARROW, ECHO);
        dial(server.address()).send("GET / HTTP/1.1\r\n\r\n");
        assertMentions("plain text", handshakeFailure());
        dial(server.address()).send(new byte[] {22, 3, 3, -1, -1});
        assertMentions("too long", handshakeFailure());
        dial(server.address()).send(concat(new byte[] {22, 3, 3, 0, 8, 1, 0, 0, 4}, noise(4)));
        assertInstanceOf(SSLException.class, handshakeFailure());
        assertSleeps();
        elapse(ofSeconds(5));
        assertEquals(0, spy.sockets());
        assertEquals(0, server.clients());
    }

    @ParameterizedTest
    @CsvSource({"0, false", "20, false", "20, true", "9999, false", "9999, true"})
    void c29_aHandshakeThatIsAbandonedGivesACauseAndNoSpin(int sent, boolean reset) throws IOException {
        Peer peer = dial(serveTls(NARROW, ECHO).address());
        byte[] hello = hello(client(TLS_13));
        peer.send(Arrays.copyOf(hello, Math.min(sent, hello.length)));
        until(() -> probes.size() == 1);
        passes(5);
        if (reset) {
            peer.reset();
        } else {
            peer.end();
        }
        assertNames(reset ? "reset|broken pipe" : "closed during the handshake", handshakeFailure());
        until(() -> spy.sockets() == 0);
        assertSleeps();
    }

    @ParameterizedTest
    @ValueSource(strings = {TLS_13, TLS_12})
    void c29_aClientNamesWhatIsWrongWithACertificateAndSendsTheAlert(String protocol) throws IOException {
        BareListener listener = listener(ANY_PORT, 4);
        AeTls tls = tls().withParameters(p -> p.setProtocols(new String[] {protocol}));
        var faults = Map.of(
                FORGED,
                "signature|path|anchor",
                EXPIRED,
                "expired|validity",
                OTHER,
                "matching localhost|subjectAltName");
        for (Identity identity : faults.keySet()) {
            Probe probe = probe(ECHO);
            var connect = connect("localhost", listener.address(), tls, probe);
            Peer peer = secure(listener.accept(), server(identity));
            assertNames(faults.get(identity), assertInstanceOf(SSLHandshakeException.class, failureOf(connect)));
            expectAlert(peer);
            assertEquals(List.of(), probe.events);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {TLS_13, TLS_12})
    void c29_aRefusedClientGetsTheAlertThoughItHasSentMore(String protocol) throws IOException {
        AeServer server = serve(NARROW.withTls(tls(LOCALHOST).withParameters(p -> p.setNeedClientAuth(true))), ECHO);
        for (Identity[] identities : new Identity[][] {{}, {FORGED}}) {
            Peer peer = secure(dial(server.address()), client(Engine.JDK.context(identities), "localhost", protocol));
            if (protocol.equals(TLS_13)) {
                peer.send(noise(30_000));
            }
            assertNames("certificate|path", handshakeFailure());
            expectAlert(peer);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void c29_aMessageThatCameWithFinishedOutlivesTheTicketsFailure(boolean closeNotify) throws IOException {
        assumeInputOutlivesAReset();
        SSLEngine client = client(Engine.JDK.context(), "localhost", TLS_13);
        Peer peer = secure(dial(serveTls(NARROW, DISCARD).address()), client);
        channel(peer).pump();
        channel(peer).sendAtMost(0);
        until(channel(peer)::isEstablished);
        peer.wire().write(text("one line"));
        if (closeNotify) {
            peer.wire().shutdownOutput();
        }
        channel(peer).sendAtMost(Integer.MAX_VALUE);
        channel(peer).pump();
        peer.wire().reset();
        Probe probe = probes.get(0);
        until(probe::isClosed);
        assertEquals(8, probe.consumed);
        // Conscrypt sends no ticket, so after close_notify nothing has failed.
        assertEquals(closeNotify && engine == Engine.CONSCRYPT, probe.cause == null);
    }

    /** In TLS 1.3 the client has finished by then, and would take a {@code close_notify} for success. */
    @Test
    void c29_aServerThatGivesUpLateNeverSendsACleanEnd() throws IOException {
        SSLEngine client = client(Engine.JDK.context(), "localhost", TLS_13);
        Peer peer = secure(dial(serveTls(NARROW, ECHO).address()), client);
        channel(peer).pump();
        channel(peer).sendAtMost(0);
        until(channel(peer)::isEstablished);
        skip(ofSeconds(11));
        assertInstanceOf(SocketTimeoutException.class, handshakeFailure());
        assertThrows(SSLException.class, peer::receiveToEnd);
    }

    @Test
    void c29_aServerLearnsWhyAClientRefusedIt() throws IOException {
        Peer peer = secure(
                dial(serve(NARROW.withTls(tls(FORGED)), ECHO).address()),
                client(Engine.JDK.context(), "localhost", TLS_13));
        assertNames("certificate.unknown|bad.certificate", handshakeFailure());
        assertThrows(SSLHandshakeException.class, peer::receiveToEnd);
    }

    @Test
    void c29_aContextThatCannotBeHadFailsOnlyThatHandshake() throws IOException {
        RuntimeException planted = new IllegalStateException("planted");
        AeTls broken = AeTls.from(() -> {
            throw planted;
        });
        AeServer server = serve(NARROW.withTls(broken), ECHO);
        dial(server.address());
        assertSame(planted, handshakeFailure());
        assertSame(planted, failureOf(connect("localhost", listener(ANY_PORT, 1).address(), broken, ECHO)));
        assertEquals(0, spy.sockets());
    }

    /** The fixture fails a test that logs above DEBUG. */
    @Test
    void c29_strangersCannotFillTheLog() throws IOException {
        AeServer server =
                AeServer.builder(loop).options(NARROW.withTls(tls(LOCALHOST))).listen(ANY_PORT, () -> ECHO);
        Peer careless = secure(dial(server.address()), client(TLS_13));
        careless.expectEcho();
        Peer plain = dial(server.address());
        until(() -> server.clients() == 2);
        plain.send("hello");
        plain.end();
        careless.close();
        until(() -> spy.sockets() == 0);
        passes(3);
        assertEquals(List.of(), logged);
    }

    @Test
    void c29_aShutdownWaitsForAHandshakeOnlyUntilTheGracePeriodEnds() throws IOException {
        AeServer server = serveTls(NARROW, ECHO);
        dial(server.address());
        until(() -> probes.size() == 1);
        await(server.shutdown(ofMillis(50)));
        assertMentions("shutdown", handshakeFailure());
        assertLoopIsEmpty();
    }

    @Test
    void c29_aStormLeavesOthersTheirTurnAndItsQueueIsNoFaultOfThePeers() throws IOException {
        Pair established = tlsPair(ECHO);
        AtomicInteger hellos = new AtomicInteger();
        SNIMatcher slow = new SNIMatcher(StandardConstants.SNI_HOST_NAME) {
            @Override
            public boolean matches(SNIServerName name) {
                hellos.incrementAndGet();
                stall(ofSeconds(2));
                return true;
            }
        };
        AeServer server =
                serve(NARROW.withTls(tls(LOCALHOST).withParameters(p -> p.setSNIMatchers(List.of(slow)))), ECHO);
        byte[] hello = hello(client(Engine.JDK.context(), "storm.test", TLS_13));
        for (int i = 0; i < 12; i++) {
            dial(server.address()).send(hello);
        }
        until(() -> hellos.get() > 0);
        established.peer().expectEcho();
        assertTrue(hellos.get() < 12, "the echo waited for the whole storm");
        until(() -> hellos.get() == 12);
    }
}
