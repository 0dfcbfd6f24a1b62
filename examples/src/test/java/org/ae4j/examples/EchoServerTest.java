package org.ae4j.examples;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.ae4j.Ae;
import org.ae4j.AeEventLoop;
import org.ae4j.support.ChildJvm;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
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

    @Test
    void aClientThatCannotBeWatchedIsClosedAndTheNextIsServed() throws Exception {
        // On nio the listener is handle 3, and a client the next.
        try (AeEventLoop loop = Ae.builder().backend("nio").setSize(4).build()) {
            SocketAddress address = new EchoServer(loop, Streams.ANY_PORT).address();
            new Thread(loop::run).start();
            try (Socket refused = Streams.connect(address)) {
                assertEquals(-1, refused.getInputStream().read());
            }
            CompletableFuture.runAsync(() -> loop.resizeSetSize(64), loop).get();
            try (Socket next = Streams.connect(address)) {
                Streams.assertCarriesAByte(next, next);
            }
        }
    }

    @Test
    @DisabledOnOs(value = OS.MAC, disabledReason = "macOS drops a client that accept has no descriptor for")
    void outOfDescriptorsItSaysSoOnce(@TempDir Path directory) throws Exception {
        List<Socket> clients = new ArrayList<>();
        List<String> java = ChildJvm.command(Main.class, "-XX:TieredStopAtLevel=1");
        try (Program echo = Program.after("ulimit -n 128", directory, java, "echo", "--port", "0")) {
            int port = Integer.parseInt(echo.awaitOutput(":(\\d+) \\(backend").group(1));
            while (clients.size() < 128) {
                clients.add(new Socket(InetAddress.getLoopbackAddress(), port));
            }
            echo.awaitOutput("Too many open files");
            Thread.sleep(350); // Three more tries.
            assertEquals(2, echo.output().lines().count(), echo.output());
            Streams.assertCarriesAByte(clients.get(0), clients.get(0));
        } finally {
            for (Socket client : clients) {
                client.close();
            }
        }
    }
}
