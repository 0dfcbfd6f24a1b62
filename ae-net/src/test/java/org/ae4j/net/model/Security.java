package org.ae4j.net.model;

import java.time.Duration;
import javax.net.ssl.SSLEngine;
import org.ae4j.net.AeTls;
import org.ae4j.net.tls.Engine;
import org.ae4j.net.tls.Identity;

/**
 * The TLS of one run. The peers use the JDK's engine.
 *
 * @param startsInTheClear each handler writes a greeting, and then calls {@code startTls}
 */
record Security(Engine engine, String protocol, boolean startsInTheClear) {
    static final Duration HANDSHAKE_TIMEOUT = Duration.ofSeconds(10);

    static Security draw(Dice dice) {
        boolean conscrypt = dice.oneIn(3) && Engine.CONSCRYPT.isAvailable();
        return new Security(
                conscrypt ? Engine.CONSCRYPT : Engine.JDK, dice.oneIn(4) ? "TLSv1.2" : "TLSv1.3", dice.oneIn(3));
    }

    /** Whether output may follow the peer's {@code close_notify}. */
    boolean hasHalfClose() {
        return engine == Engine.JDK && !isTls12();
    }

    boolean isTls12() {
        return protocol.equals("TLSv1.2");
    }

    AeTls tls() {
        return AeTls.of(engine.shared(Identity.LOCALHOST))
                .withPeerName("localhost")
                .withHandshakeTimeout(HANDSHAKE_TIMEOUT);
    }

    SSLEngine peerEngine(boolean client) {
        SSLEngine peer =
                Engine.JDK.shared(Identity.LOCALHOST).createSSLEngine(engine + "." + protocol.replace(".", ""), 443);
        peer.setUseClientMode(client);
        peer.setEnabledProtocols(new String[] {protocol});
        return peer;
    }
}
