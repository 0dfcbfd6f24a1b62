package org.ae4j.net;

import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import org.ae4j.net.tls.Engine;
import org.ae4j.net.tls.Identity;
import org.bouncycastle.jce.provider.BouncyCastleProvider;
import org.bouncycastle.jsse.provider.BouncyCastleJsseProvider;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Bouncy Castle's engine has no half-close: once its output is closed, it takes no more input either. */
class BouncyCastleTest extends TlsFixture {
    /** It logs each handshake. The field keeps the logger, and so its level, from being collected. */
    private static final Logger CHATTER = Logger.getLogger("org.bouncycastle");

    static Stream<?> backends() {
        return withOneEngine().limit(1);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void c31_aReplyAfterOurHalfCloseArrivesOrElseGivesACause(boolean peerEnds) throws IOException {
        CHATTER.setLevel(Level.OFF);
        SSLContext context = Engine.context(new BouncyCastleJsseProvider(new BouncyCastleProvider()));
        BareListener listener = listener(ANY_PORT, 1);
        Probe client = probe(DISCARD);
        CompletableFuture<AeConnection> connecting =
                connect("localhost", listener.address(), AeTls.of(context), client);
        Peer peer = secure(listener.accept(), server(Identity.LOCALHOST));
        AeConnection c = await(connecting);
        c.write(text("request"));
        c.shutdownOutput();
        peer.expectLast("request");
        peer.send("reply");
        if (peerEnds) {
            peer.end();
        }
        until(() -> client.consumed == 5 || client.isClosed());
        assertTrue(client.consumed == 5 || client.cause != null, client.events::toString);
    }
}
