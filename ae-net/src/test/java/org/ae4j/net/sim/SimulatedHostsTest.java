package org.ae4j.net.sim;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.ae4j.net.AeClient;
import org.ae4j.net.AeConnection;
import org.ae4j.net.AeConnectionOptions;
import org.ae4j.net.AeHandler;
import org.ae4j.net.AeServer;
import org.ae4j.testkit.SimBackend;
import org.ae4j.testkit.SimHost;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** What ae-net does on a simulated host that crashes. */
class SimulatedHostsTest {
    private static final Duration SECOND = Duration.ofSeconds(1);
    private static final int PORT = 80;

    private final SimBackend sim = new SimBackend();
    private final List<String> calls = new ArrayList<>();
    private final SimHost client = sim.host("client", (host, loop) -> {});
    private final SimHost db = sim.host(
            "db", (host, loop) -> AeServer.builder(loop).listen(new InetSocketAddress(PORT), () -> crashOnData(host)));

    @AfterEach
    void close() {
        sim.close();
    }

    @Test
    void anUnknownNameFailsTheConnectAtOnce() {
        CompletableFuture<AeConnection> connect = connect("bd", AeConnectionOptions.defaults());
        assertTrue(connect.isDone());
        assertInstanceOf(
                UnknownHostException.class,
                assertThrows(CompletionException.class, connect::join).getCause());
    }

    @Test
    void aCrashInAHandlerCallsNoHandlerAndSendsNothing() {
        AeConnection connection = connect("db", AeConnectionOptions.defaults()).join();
        connection.write(ByteBuffer.allocate(1));
        sim.advance(Duration.ofHours(1));
        assertFalse(db.isUp());
        assertTrue(connection.isOpen());
        assertEquals(List.of(), calls);
    }

    @Test
    void whatAHandlerThrowsIsInTheTrace() throws IOException {
        AeServer.builder(db.loop()).listen(new InetSocketAddress(PORT + 1), () -> new AeHandler() {
            @Override
            public void onData(AeConnection c, ByteBuffer in) {
                throw new ArithmeticException();
            }

            @Override
            public void onClose(AeConnection c, @Nullable Throwable cause) {}
        });
        var connect =
                AeClient.connect(client.loop(), new InetSocketAddress(db.address(), PORT + 1), SECOND, (c, in) -> {});
        sim.advance(SECOND);
        sim.traceTo(calls::add);
        connect.join().write(ByteBuffer.allocate(1));
        sim.advance(SECOND);
        assertEquals(
                List.of("   1.000000000 db       throws java.lang.ArithmeticException in a handler"),
                calls.stream().filter(line -> line.contains("throws")).toList());
    }

    @Test
    void aCrashedHostsConnectionSaysSo() {
        AeConnection connection = connect("db", AeConnectionOptions.defaults()).join();
        client.crash();
        IllegalStateException error =
                assertThrows(IllegalStateException.class, () -> connection.write(ByteBuffer.allocate(1)));
        assertTrue(String.valueOf(error.getMessage()).contains("host client crashed"), error::toString);
    }

    @Test
    void crashesUseUpNeitherABudgetNorDirectMemory() {
        AeConnectionOptions shared = AeConnectionOptions.defaults().withMaxTotal(4 << 20);
        db.pause(Duration.ofDays(1));
        long before = directMemory();
        for (int life = 0; life < 50; life++) {
            AeConnection connection = connect("db", shared).join();
            connection.write(ByteBuffer.allocate(1 << 20));
            sim.advance(SECOND);
            assertTrue(connection.isOpen() && connection.unsentBytes() > 0, "life " + life);
            client.restart();
        }
        assertTrue(directMemory() - before < 2 << 20);
    }

    private CompletableFuture<AeConnection> connect(String name, AeConnectionOptions options) {
        CompletableFuture<AeConnection> connect = AeClient.connect(
                client.loop(),
                InetSocketAddress.createUnresolved(name, PORT),
                SECOND,
                options,
                (c, in) -> calls.add("reply"));
        sim.advance(Duration.ZERO);
        return connect;
    }

    private AeHandler crashOnData(SimHost host) {
        return new AeHandler() {
            @Override
            public void onData(AeConnection c, ByteBuffer in) {
                c.write(in);
                host.crash();
            }

            @Override
            public void onClose(AeConnection c, @Nullable Throwable cause) {
                calls.add("onClose");
            }
        };
    }

    private static long directMemory() {
        return ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
                .mapToLong(BufferPoolMXBean::getMemoryUsed)
                .sum();
    }
}
