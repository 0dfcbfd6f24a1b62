package org.ae4j.examples;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.net.Socket;
import java.net.SocketAddress;
import java.util.concurrent.CompletableFuture;
import org.ae4j.Ae;
import org.ae4j.AeEventLoop;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class EchoServerTest {
    @ParameterizedTest
    @MethodSource("org.ae4j.examples.Streams#backends")
    void echoesAllThroughPartialWritesAndAHalfCloseAndOutlivesAReset(String backend) throws Exception {
        try (AeEventLoop loop = Ae.builder().backend(backend).build()) {
            SocketAddress address = new EchoServer(loop, Streams.ANY_PORT).address();
            new Thread(loop::run).start();
            try (Socket rude = Streams.connect(address)) {
                Streams.assertCarriesAByte(rude, rude);
                rude.setSoLinger(true, 0);
            }
            try (Socket slow = Streams.connect(address)) {
                Streams.assertCarriesToASlowReader(slow, slow);
            }
            assertEquals(
                    1,
                    CompletableFuture.supplyAsync(loop::listFileEvents, loop)
                            .get()
                            .size(),
                    "the listener alone");
        }
    }
}
