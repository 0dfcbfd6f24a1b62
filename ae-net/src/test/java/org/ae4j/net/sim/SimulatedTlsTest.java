package org.ae4j.net.sim;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.time.Duration.ofSeconds;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.net.InetSocketAddress;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import javax.net.ssl.SSLHandshakeException;
import org.ae4j.net.AeClient;
import org.ae4j.net.AeConnection;
import org.ae4j.net.AeConnectionOptions;
import org.ae4j.net.AeServer;
import org.ae4j.net.AeTls;
import org.ae4j.testkit.Fault;
import org.ae4j.testkit.SimBackend;
import org.ae4j.testkit.SimHost;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** TLS between simulated hosts, with the contexts that they bring. */
class SimulatedTlsTest {
    private static final int PORT = 443;

    private final StringBuilder replies = new StringBuilder();

    @ParameterizedTest
    @ValueSource(strings = {"TLSv1.3", "TLSv1.2"})
    void aSeedRepeatsEveryByteOfMutualTls(String protocol) {
        SimBackend.forEachSeedTwice(1, Set.of(Fault.LATENCY, Fault.SHORT_READS, Fault.SHORT_WRITES), sim -> {
            replies.setLength(0);
            SimHost db = serve(sim), client = sim.host("client", (host, loop) -> {});
            AeTls tls = AeTls.of(client.tlsContext()).withParameters(p -> p.setProtocols(new String[] {protocol}));
            // The second connection could resume the first one's session.
            for (String name : new String[] {"db", "db", db.address().getHostAddress()}) {
                connect(sim, client, name, tls).join().write(US_ASCII.encode("hi "));
                sim.advance(ofSeconds(1));
            }
            assertEquals("hi hi hi ", replies.toString());
        });
    }

    @Test
    void aCertificateIsForItsOwnHostOnly() {
        try (SimBackend sim = new SimBackend()) {
            serve(sim);
            SimHost client = sim.host("client", (host, loop) -> {});
            var connect =
                    connect(sim, client, "db", AeTls.of(client.tlsContext()).withPeerName("client"));
            assertInstanceOf(
                    SSLHandshakeException.class,
                    assertThrows(CompletionException.class, connect::join).getCause());
        }
    }

    private static SimHost serve(SimBackend sim) {
        return sim.host("db", (host, loop) -> {
            AeTls tls = AeTls.of(host.tlsContext()).withParameters(p -> p.setNeedClientAuth(true));
            AeServer.builder(loop)
                    .options(AeConnectionOptions.defaults().withTls(tls))
                    .listen(new InetSocketAddress(PORT), () -> (c, in) -> c.write(in));
        });
    }

    private CompletableFuture<AeConnection> connect(SimBackend sim, SimHost client, String name, AeTls tls) {
        CompletableFuture<AeConnection> connect = AeClient.connect(
                client.loop(),
                InetSocketAddress.createUnresolved(name, PORT),
                ofSeconds(20),
                AeConnectionOptions.defaults().withTls(tls),
                (c, in) -> replies.append(US_ASCII.decode(in)));
        sim.advance(ofSeconds(20));
        return connect;
    }
}
