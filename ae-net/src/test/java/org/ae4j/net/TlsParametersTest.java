package org.ae4j.net;

import static java.time.Duration.ofSeconds;
import static org.ae4j.net.tls.Identity.FORGED;
import static org.ae4j.net.tls.Identity.LOCALHOST;
import static org.ae4j.net.tls.Identity.OTHER;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.nio.file.Path;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import javax.net.ssl.ExtendedSSLSession;
import javax.net.ssl.SNIHostName;
import javax.net.ssl.SNIServerName;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSession;
import javax.net.ssl.TrustManager;
import javax.net.ssl.X509TrustManager;
import org.ae4j.net.tls.Engine;
import org.ae4j.net.tls.Identity;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TlsParametersTest extends TlsFixture {
    static Stream<?> backends() {
        return onOneBackend();
    }

    @Test
    void c30_onlyTheTwoLatestProtocolsAreAllowed() throws IOException {
        for (SSLEngine made : List.of(tls().serverEngine(), tls().clientEngine("localhost", 1))) {
            assertEquals(Set.of(TLS_13, TLS_12), Set.of(made.getEnabledProtocols()));
        }
        for (String protocol : List.of(TLS_13, TLS_12)) {
            Pair pair = tlsPair(protocol, NARROW, ECHO);
            SSLSession peers = channel(pair.peer()).engine().getSession();
            assertEquals(protocol, peers.getProtocol());
            assertEquals(
                    peers.getCipherSuite(),
                    pair.connection().tlsSession().orElseThrow().getCipherSuite());
            assertEquals(Optional.empty(), pair.connection().applicationProtocol());
        }
        AeTls strict = tls(LOCALHOST).withParameters(p -> p.setProtocols(new String[] {TLS_13}));
        Peer old = secure(dial(serve(NARROW.withTls(strict), ECHO).address()), client(TLS_12));
        assertNames("protocol", handshakeFailure());
        expectAlert(old);
    }

    @Test
    void c30_aPlainConnectionHasNoSession() throws IOException {
        AeConnection c = pair(ECHO).connection();
        assertEquals(Optional.empty(), c.tlsSession());
        assertEquals(Optional.empty(), c.applicationProtocol());
    }

    @Test
    void c30_aClientSendsAndChecksTheNameThatItDialledWhateverElseIsSet() throws IOException {
        AeTls tls = tls().withParameters(p -> p.setApplicationProtocols(new String[] {"h2"}));
        assertEquals(List.of(new SNIHostName("localhost")), namesSent("localhost", tls, LOCALHOST));
        assertEquals(List.of(new SNIHostName("other.test")), namesSent("other.test.", tls, OTHER));
        assertEquals(
                List.of(new SNIHostName("other.test")), namesSent("localhost", tls.withPeerName("other.test"), OTHER));
        assertRefused("wrong.test", tls, LOCALHOST);
        assertRefused("under_score.test", tls, LOCALHOST);
        assertRefused("localhost", tls.withPeerName("wrong.test"), LOCALHOST);
    }

    @Test
    void c30_anInternationalNameIsSentAndCheckedInAscii() throws IOException {
        Identity books = Identity.of("xn--bcher-kva.test", "EC");
        List<SNIHostName> sent = List.of(new SNIHostName("xn--bcher-kva.test"));
        assertEquals(sent, namesSent("b\u00fccher.test", tls(), books));
        assertEquals(sent, namesSent("localhost", tls().withPeerName("B\u00dcCHER.test\u3002"), books));
        assertEquals(
                "xn--bcher-kva.test", tls().clientEngine("b\u00fccher.test.", 1).getPeerHost());
        assertRefused("b\u00fccher.test", tls(), OTHER);
    }

    @Test
    void c30_anAddressIsCheckedAndNotSent() throws IOException {
        assertEquals(List.of(), namesSent(null, tls(), LOCALHOST));
        assertRefused(null, tls(), OTHER);
        assertEquals(List.of(), namesSent(null, tls().withPeerName("127.0.0.2"), OTHER));
    }

    @Test
    void c30_aUnixSocketNeedsAPeerName(@TempDir Path directory) throws IOException {
        SocketAddress address = UnixDomainSocketAddress.of(directory.resolve("s"));
        AeServer.builder(loop).options(DEFAULTS.withTls(tls(LOCALHOST))).listen(address, () -> ECHO);
        assertMentions(
                "withPeerName", failureOf(AeClient.connect(loop, address, LONG, DEFAULTS.withTls(tls()), DISCARD)));
        AeConnectionOptions named = DEFAULTS.withTls(tls().withPeerName("localhost"));
        assertTrue(await(AeClient.connect(loop, address, LONG, named, DISCARD))
                .tlsSession()
                .isPresent());
    }

    @Test
    void c30_changesAddUpAndLeaveTheOriginalAlone() {
        AeTls base = tls();
        AeTls changed = base.withParameters(p -> p.setNeedClientAuth(true))
                .withHandshakeTimeout(LONG)
                .withPeerName("other.test")
                .withParameters(p -> p.setProtocols(new String[] {TLS_12}));
        assertTrue(changed.serverEngine().getNeedClientAuth());
        assertEquals(List.of(TLS_12), List.of(changed.serverEngine().getEnabledProtocols()));
        assertEquals(LONG, changed.handshakeTimeout());
        assertFalse(base.serverEngine().getNeedClientAuth());
        assertEquals(ofSeconds(10), base.handshakeTimeout());
    }

    @Test
    void c30_badArgumentsAreRefusedAtTheCall() throws Exception {
        SSLContext uninitialised = SSLContext.getInstance("TLS", engine.shared().getProvider());
        assertThrows(IllegalStateException.class, () -> AeTls.of(uninitialised));
        assertThrows(NullPointerException.class, () -> AeTls.of(null));
        assertThrows(NullPointerException.class, () -> AeTls.from(null));
        assertThrows(NullPointerException.class, () -> DEFAULTS.withTls(null));
        assertThrows(NullPointerException.class, () -> tls().withParameters(null));
        assertThrows(IllegalArgumentException.class, () -> tls().withPeerName(" "));
        assertThrows(IllegalArgumentException.class, () -> tls().withHandshakeTimeout(Duration.ZERO));
    }

    @Test
    void c30_aTimeOutOfAnyLengthWorks() throws IOException {
        AeTls patient = tls(LOCALHOST).withHandshakeTimeout(ofSeconds(Long.MAX_VALUE));
        joinTls(serve(NARROW.withTls(patient), ECHO), client(TLS_13)).peer().expectEcho();
    }

    @Test
    void c30_bothEndsSeeTheCertificatesAndTheAgreedProtocol() throws IOException {
        AeTls own = tls(LOCALHOST).withParameters(p -> {
            p.setNeedClientAuth(true);
            p.setApplicationProtocols(new String[] {"h2", "http/1.1"});
        });
        AeTls other = tls(OTHER).withParameters(p -> p.setApplicationProtocols(new String[] {"x", "http/1.1"}));
        AeConnection client =
                await(connect("localhost", serve(NARROW.withTls(own), ECHO).address(), other, DISCARD));
        until(() -> probes.get(0).connection != null);
        AeConnection served = probes.get(0).connection;
        assertEquals(OTHER.certificate(), served.tlsSession().orElseThrow().getPeerCertificates()[0]);
        assertEquals(LOCALHOST.certificate(), client.tlsSession().orElseThrow().getPeerCertificates()[0]);
        client.close();
        until(probes.get(0)::isClosed);
        for (AeConnection c : List.of(client, served)) {
            assertEquals(Optional.of("http/1.1"), c.applicationProtocol());
        }
    }

    @Test
    void c30_aClientWhoseCertificateIsRefusedGetsTheAlertAsItsCause() throws IOException {
        AeServer server = serve(NARROW.withTls(tls(LOCALHOST).withParameters(p -> p.setNeedClientAuth(true))), ECHO);
        Probe client = new Probe(Scripted.on("open", c -> c.write(text("early"))));
        await(connect("localhost", server.address(), tls(FORGED), client));
        handshakeFailure();
        until(client::isClosed);
        assertNames("alert", assertInstanceOf(SSLException.class, client.cause));
    }

    @ParameterizedTest
    @ValueSource(strings = {TLS_13, TLS_12})
    void c30_theNameChoosesTheCertificate(String protocol) throws IOException {
        AeServer server = serve(NARROW.withTls(tls(LOCALHOST, OTHER)), ECHO);
        for (var choice : Map.of("localhost", LOCALHOST, "other.test", OTHER).entrySet()) {
            SSLEngine client = client(Engine.JDK.context(), choice.getKey(), protocol);
            SSLParameters parameters = client.getSSLParameters();
            parameters.setServerNames(List.of(new SNIHostName(choice.getKey())));
            client.setSSLParameters(parameters);
            joinTls(server, client);
            assertEquals(choice.getValue().certificate(), client.getSession().getPeerCertificates()[0]);
        }
    }

    /** Only a full handshake has a certificate to check. */
    @ParameterizedTest
    @ValueSource(strings = {TLS_13, TLS_12})
    void c30_connectionsThatShareAContextResume(String protocol) throws Exception {
        CountingTrust trust = new CountingTrust();
        SSLContext context = SSLContext.getInstance("TLS", engine.shared().getProvider());
        context.init(null, new TrustManager[] {trust}, null);
        AeTls tls = AeTls.of(context).withParameters(p -> p.setProtocols(new String[] {protocol}));
        // Conscrypt's servers give out no tickets, which are TLS 1.3's only way to resume.
        AeTls own = protocol.equals(TLS_13) ? AeTls.of(Engine.JDK.shared(LOCALHOST)) : tls(LOCALHOST);
        AeServer server = serve(NARROW.withTls(own), Scripted.on("open", c -> c.write(text("hi"))));
        for (int i = 0; i < 2; i++) {
            Probe client = probe(DISCARD);
            await(connect("localhost", server.address(), tls, client));
            until(() -> client.consumed > 0);
            client.connection.close();
            until(client::isClosed);
        }
        assertEquals(1, trust.checks);
    }

    @Test
    void c30_aCertificateIsReplacedWhileConnectionsGoOn() throws IOException {
        AtomicReference<SSLContext> current = new AtomicReference<>(engine.shared(LOCALHOST));
        AeServer server = serve(NARROW.withTls(AeTls.from(current::get)), ECHO);
        SSLContext clients = Engine.JDK.context();
        Pair before = joinTls(server, client(clients, "a.test", TLS_13));
        current.set(engine.shared(OTHER));
        Pair after = joinTls(server, client(clients, "b.test", TLS_13));
        assertEquals(
                LOCALHOST.certificate(),
                channel(before.peer()).engine().getSession().getPeerCertificates()[0]);
        assertEquals(
                OTHER.certificate(), channel(after.peer()).engine().getSession().getPeerCertificates()[0]);
        before.peer().expectEcho();
    }

    /** With a null name it dials the address. */
    private List<SNIServerName> namesSent(String name, AeTls tls, Identity identity) throws IOException {
        BareListener listener = listener(ANY_PORT, 1);
        var connect = connect(name, listener.address(), tls, ECHO);
        SSLEngine server = server(identity);
        secure(listener.accept(), server);
        await(connect);
        until(wires.get(wires.size() - 1).tls()::isEstablished);
        return ((ExtendedSSLSession) server.getSession()).getRequestedServerNames();
    }

    private void assertRefused(String name, AeTls tls, Identity identity) throws IOException {
        BareListener listener = listener(ANY_PORT, 1);
        var connect = connect(name, listener.address(), tls, ECHO);
        secure(listener.accept(), server(identity));
        assertNames("subject ?alt|illegal given domain|non-LDH", failureOf(connect));
    }

    private static final class CountingTrust implements X509TrustManager {
        private int checks;

        @Override
        public void checkClientTrusted(X509Certificate[] chain, String type) {}

        @Override
        public void checkServerTrusted(X509Certificate[] chain, String type) {
            checks++;
        }

        @Override
        public X509Certificate[] getAcceptedIssuers() {
            return new X509Certificate[0];
        }
    }
}
