package org.ae4j.net.sim;

import static java.time.Duration.ofSeconds;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import java.io.ByteArrayOutputStream;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;
import java.util.Set;
import org.ae4j.net.AeClient;
import org.ae4j.net.AeHandler;
import org.ae4j.net.AeServer;
import org.ae4j.testkit.Fault;
import org.ae4j.testkit.SimBackend;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SimulatedFilesTest {
    @ParameterizedTest
    @ValueSource(ints = {100, 200_000})
    void writeFileSendsAHostsFileEvenOnceItIsDeleted(int size) {
        byte[] content = new byte[size];
        new Random(size).nextBytes(content);
        SimBackend.forEachSeed(3, Set.of(Fault.LATENCY, Fault.SHORT_WRITES), sim -> {
            sim.host("server", (host, loop) -> {
                Path file = Files.write(host.fileSystem().getPath("/file"), content);
                AeServer.builder(loop).listen(new InetSocketAddress(80), () -> (c, in) -> {
                    in.get();
                    c.writeFile(file);
                    Files.delete(file);
                });
            });
            ByteArrayOutputStream received = new ByteArrayOutputStream();
            AeHandler download = (c, in) -> Channels.newChannel(received).write(in);
            sim.host("client", (host, loop) -> {
                var unused = AeClient.connect(
                                loop, InetSocketAddress.createUnresolved("server", 80), ofSeconds(1), download)
                        .thenAccept(c -> c.write(ByteBuffer.allocate(1)));
            });
            sim.advance(ofSeconds(20));
            assertArrayEquals(content, received.toByteArray());
        });
    }
}
