package org.ae4j.examples;

import static org.junit.jupiter.api.Assertions.assertThrows;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.SocketException;
import org.ae4j.net.AeLoopGroup;
import org.ae4j.net.AeServer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

@ParameterizedClass
@MethodSource("org.ae4j.examples.Streams#backends")
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class ProxyTest {
    private final AeLoopGroup group;
    private final ServerSocket target = new ServerSocket(0, 10, InetAddress.getLoopbackAddress());
    private final Socket client;
    private final Socket server;

    ProxyTest(String backend) throws IOException {
        group = AeLoopGroup.start(1, "proxy", loops -> loops.backend(backend));
        client = Streams.connect(proxyTo(target.getLocalSocketAddress()));
        target.setSoTimeout(30_000);
        server = target.accept();
    }

    @AfterEach
    void close() throws IOException {
        client.close();
        server.close();
        target.close();
        group.close();
    }

    @Test
    void carriesEachDirectionToItsOwnEndAndThenLetsGo() throws Exception {
        Streams.assertCarriesToASlowReader(client, server);
        Streams.assertCarriesToASlowReader(server, client);
        while (group.next().stats().fdsWaiting() > 1) {
            Thread.sleep(1);
        }
    }

    @Test
    void aSideThatDoesNotReadIsStillHeard() throws Exception {
        Streams.assertCarriesToASlowReader(server, client, () -> {
            for (int i = 0; i < 20; i++) {
                Streams.assertCarriesAByte(client, server);
            }
        });
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aResetOnOneSideIsAResetOnTheOther(boolean byClient) throws IOException {
        Socket failing = byClient ? client : server;
        Socket other = byClient ? server : client;
        Streams.assertCarriesAByte(failing, other);
        failing.setSoLinger(true, 0);
        failing.close();
        assertThrows(SocketException.class, other.getInputStream()::read);
    }

    @Test
    void aTargetThatRefusesIsAReset() throws IOException {
        try (Socket deaf = new Socket()) {
            deaf.bind(Streams.ANY_PORT);
            SocketAddress proxy = proxyTo(deaf.getLocalSocketAddress());
            assertThrows(SocketException.class, () -> {
                try (Socket unlucky = Streams.connect(proxy)) {
                    unlucky.getInputStream().read();
                }
            });
        }
    }

    private SocketAddress proxyTo(SocketAddress address) throws IOException {
        return AeServer.builder(group)
                .listen(Streams.ANY_PORT, () -> new Proxy(address))
                .address();
    }
}
