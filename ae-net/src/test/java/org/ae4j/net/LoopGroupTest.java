package org.ae4j.net;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.BindException;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.ae4j.AeEventLoop;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

class LoopGroupTest extends NetFixture {
    @Test
    void spreadsClientsEvenlyOverNamedThreads() throws IOException {
        AeServer server = serveOn(group(3), ECHO);
        for (int i = 0; i < 12; i++) {
            join(server).peer().expectEcho();
        }
        assertEquals(
                Map.of("test-0", 4L, "test-1", 4L, "test-2", 4L),
                probes.stream().collect(Collectors.groupingBy(probe -> probe.thread.getName(), Collectors.counting())));
    }

    @Test
    void givesANewClientToTheLoopWithTheFewest() throws IOException {
        AeServer server = serveOn(group(3), ECHO);
        join(server);
        Pair leaver = join(server);
        join(server);
        leaver.peer().close();
        until(() -> server.clients() == 2);
        assertSame(leaver.probe().thread, join(server).probe().thread);
    }

    @Test
    void keepsOneMaxClients() throws IOException {
        AeServer server = AeServer.builder(group(3)).maxClients(4).listen(ANY_PORT, () -> ECHO);
        for (int i = 0; i < 10; i++) {
            dial(server.address());
        }
        until(() -> server.refused() == 6);
        assertEquals(4, server.clients());
    }

    @Test
    void reportsAnAddressThatIsTaken() throws IOException {
        AeLoopGroup group = group(2);
        SocketAddress taken = serveOn(group, ECHO).address();
        assertThrows(BindException.class, () -> AeServer.builder(group).listen(taken, () -> ECHO));
    }

    @Test
    void aThreadOutlivesExceptionsErrorsStopsAndInterrupts() throws IOException {
        AeLoopGroup group = group(1);
        Pair pair = join(serveOn(group, ECHO));
        RuntimeException exception = new IllegalStateException();
        Error error = new StackOverflowError();
        group.next().execute(() -> {
            throw exception;
        });
        group.next().execute(() -> {
            throw error;
        });
        until(() -> logged.size() == 2);
        assertSame(exception, logged.remove(0).getCause());
        takeLogged(error);
        group.next().stop();
        pair.peer().expectEcho();
        group.next().execute(() -> Thread.currentThread().interrupt());
        pair.peer().expectEcho();
        pair.peer().expectEcho();
    }

    @Test
    void shutdownFlushesFirst() throws IOException {
        AeLoopGroup group = group(2);
        AeServer server = serveOn(group, Scripted.on("open", c -> c.write(ByteBuffer.wrap(noise(MIB)))));
        List<Pair> pairs = List.of(join(server), join(server));
        CompletableFuture<Void> done = CompletableFuture.runAsync(() -> group.shutdown(LONG));
        for (Pair pair : pairs) {
            assertArrayEquals(noise(MIB), pair.peer().receiveToEnd());
        }
        until(done::isDone);
        assertTrue(probes.stream().allMatch(probe -> probe.isClosed() && probe.cause == null));
    }

    @Test
    void shutdownCutsOffAtTheEndOfTheGracePeriod() throws IOException {
        AeLoopGroup group = group(2);
        Pair pair = join(serveOn(group, Scripted.on("open", c -> c.write(ByteBuffer.allocate(4 * MIB)))));
        group.shutdown(Duration.ofMillis(20));
        assertTrue(pair.probe().cause.getMessage().contains("unsent"));
        pair.peer().expectReset();
    }

    @Test
    void aHandlerMayShutItsGroupDown() throws IOException {
        AeLoopGroup group = group(2);
        Pair pair = join(serveOn(group, Scripted.on("data", c -> group.shutdown(LONG))));
        pair.peer().send("quit");
        until(() -> threads().isEmpty());
    }

    @Test
    void aServerShutsDownEvenAfterItsAcceptingLoopHasClosed() throws IOException {
        AeLoopGroup group = group(2);
        AeServer server = serveOn(group, ECHO);
        Pair first = join(server);
        Pair second = join(server);
        first.connection().loop().close();
        until(first.probe()::isClosed);
        until(server.shutdown(LONG)::isDone);
        second.peer().expectLast("");
    }

    @Test
    @EnabledOnOs(value = OS.LINUX, disabledReason = "It reads /proc")
    void shutdownAmidNewClientsLeavesNoThreadDescriptorOrLogLine() throws IOException {
        long before = 0;
        for (int round = 0; round < 20; round++) {
            AeLoopGroup group = group(3);
            AeServer server = serveOn(group, ECHO);
            List<Peer> peers = new ArrayList<>();
            while (peers.size() < 10) {
                peers.add(dial(server.address()));
            }
            if (round % 2 == 1) {
                group.loops().forEach(AeEventLoop::stop);
                group.loops().forEach(AeEventLoop::close);
            }
            group.shutdown(LONG);
            assertEquals(List.of(), threads());
            assertEquals(0, server.clients());
            for (Peer peer : peers) {
                peer.close();
            }
            // The JDK opens a few descriptors of its own on first use.
            before = round == 0 ? descriptors() : before;
        }
        assertTrue(descriptors() <= before);
    }

    private AeLoopGroup group(int size) {
        return closeLater(AeLoopGroup.start(size, "test", builder -> builder.backend(backend)));
    }

    private AeServer serveOn(AeLoopGroup group, AeHandler handler) throws IOException {
        return AeServer.builder(group).options(NARROW).listen(ANY_PORT, () -> probe(handler));
    }

    private static List<String> threads() {
        return Thread.getAllStackTraces().keySet().stream()
                .map(Thread::getName)
                .filter(name -> name.startsWith("test-"))
                .toList();
    }

    private static long descriptors() throws IOException {
        try (Stream<Path> open = Files.list(Path.of("/proc/self/fd"))) {
            return open.count();
        }
    }
}
