package org.ae4j.net;

import static org.ae4j.net.tls.Identity.AUTHORITY;
import static org.ae4j.net.tls.Identity.EXPIRED;
import static org.ae4j.net.tls.Identity.LOCALHOST;
import static org.ae4j.net.tls.Identity.OTHER;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.KeyStoreException;
import java.security.UnrecoverableKeyException;
import java.util.List;
import java.util.stream.Stream;
import javax.net.ssl.SNIHostName;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLParameters;
import org.ae4j.net.tls.Engine;
import org.ae4j.net.tls.Identity;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TlsKeyStoreTest extends TlsFixture {
    private static final char[] PASSWORD = {'x'};
    private static final Identity WILDCARD = Identity.of("*.shop.test", "EC");
    private static final Identity RSA = Identity.of("Pay.shop.test", "RSA");

    static Stream<?> backends() {
        return onOneBackend().limit(1);
    }

    @ParameterizedTest
    @ValueSource(strings = {TLS_13, TLS_12})
    void c30_anExactNameComesFirstThenAWildcardAndThenTheFirstAlias(String protocol) throws Exception {
        AeServer server = serveKeys(OTHER, WILDCARD, RSA, EXPIRED, LOCALHOST);
        assertPresents(RSA, server, "pay.SHOP.test", protocol);
        assertPresents(WILDCARD, server, "www.shop.test", protocol);
        assertPresents(LOCALHOST, server, "localhost", protocol);
        for (String unknown : new String[] {"shop.test", "a.b.shop.test", null}) {
            assertPresents(OTHER, server, unknown, protocol);
        }
        assertPresents(RSA, serveKeys(RSA, OTHER), null, protocol);
    }

    @Test
    void c30_aNameWithTwoKeysServesAClientThatKnowsOnlyOneType() throws Exception {
        SSLEngine client = asking("pay.shop.test", TLS_12);
        client.setEnabledCipherSuites(new String[] {"TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256"});
        joinTls(serveKeys(Identity.of("pay.shop.test", "EC"), RSA), client);
        assertEquals(RSA.certificate(), client.getSession().getPeerCertificates()[0]);
    }

    @Test
    void c30_aStoreServesAClientTooAndTrustsOnlyWhatItHolds() throws Exception {
        AeServer server = serve(NARROW.withTls(tls(LOCALHOST).withParameters(p -> p.setNeedClientAuth(true))), ECHO);
        KeyStore store = Engine.store(OTHER);
        assertNames("path", failureOf(connect("localhost", server.address(), AeTls.of(store, PASSWORD), DISCARD)));
        handshakeFailure();

        store.setCertificateEntry("authority", AUTHORITY.certificate());
        await(connect("localhost", server.address(), AeTls.of(store, PASSWORD), DISCARD));
        until(() -> probes.get(0).connection != null);
        assertEquals(
                OTHER.certificate(),
                probes.get(0).connection.tlsSession().orElseThrow().getPeerCertificates()[0]);
    }

    @Test
    void c30_aStoreThatCannotServeIsRefusedAtTheCall() {
        assertMentions(
                "no private key", assertThrows(KeyStoreException.class, () -> AeTls.of(Engine.store(), PASSWORD)));
        assertMentions(
                "password does not open the key key0",
                assertThrows(UnrecoverableKeyException.class, () -> AeTls.of(Engine.store(OTHER), new char[] {'y'})));
        assertThrows(KeyStoreException.class, () -> AeTls.of(KeyStore.getInstance("PKCS12"), PASSWORD));
    }

    private AeServer serveKeys(Identity... identities) throws IOException, GeneralSecurityException {
        return serve(NARROW.withTls(AeTls.of(Engine.store(identities), PASSWORD)), ECHO);
    }

    private void assertPresents(Identity expected, AeServer server, String name, String protocol) throws IOException {
        SSLEngine client = asking(name, protocol);
        joinTls(server, client);
        assertEquals(expected.certificate(), client.getSession().getPeerCertificates()[0], name);
    }

    private static SSLEngine asking(String name, String protocol) {
        SSLEngine client = client(Engine.JDK.context(), null, protocol);
        SSLParameters parameters = client.getSSLParameters();
        parameters.setServerNames(name == null ? List.of() : List.of(new SNIHostName(name)));
        client.setSSLParameters(parameters);
        return client;
    }
}
