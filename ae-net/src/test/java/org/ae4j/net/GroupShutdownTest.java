package org.ae4j.net;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.SocketAddress;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.logging.Logger;
import java.util.stream.Stream;
import org.ae4j.Ae;
import org.ae4j.AeEventLoop;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** A group's loops live and end together. {@link ChildJvmTest} has the cases that need a JVM of their own. */
class GroupShutdownTest extends NetFixture {
    @Test
    void c19_shutdownFlushesFirst() throws IOException {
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
    void c19_shutdownCutsOffAtTheEndOfTheGracePeriod() throws IOException {
        AeLoopGroup group = group(2);
        Pair pair = join(serveOn(group, Scripted.on("open", c -> c.write(ByteBuffer.allocate(4 * MIB)))));
        group.shutdown(Duration.ofMillis(20));
        assertTrue(pair.probe().cause.getMessage().contains("unsent"));
        pair.peer().expectReset();
    }

    @Test
    void c19_aHandlerMayShutItsGroupDown() throws IOException {
        AeLoopGroup group = group(2);
        Pair pair = join(serveOn(group, Scripted.on("data", c -> group.shutdown(LONG))));
        pair.peer().send("quit");
        until(() -> threads().isEmpty());
    }

    @Test
    @EnabledOnOs(value = OS.LINUX, disabledReason = "It reads /proc")
    void c19_shutdownAmidNewClientsLeavesNoThreadDescriptorOrLogLine() throws IOException {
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

    @Test
    void c19_aLoopWithNoClientsTakesTasksUntilAllHaveFinished() throws IOException {
        AeLoopGroup group = group(2);
        Pair pair = join(serveOn(group, Scripted.on("shutdown", c -> {
            AeEventLoop other = group.loops().get(1 - group.loops().indexOf(c.loop()));
            c.loop()
                    .after(
                            ofMillis(100),
                            () -> other.execute(() -> c.loop().execute(() -> {
                                c.write(text("finished"));
                                c.close();
                            })));
        })));
        group.shutdown(ofSeconds(5));
        pair.peer().expectLast("finished");
        assertNull(pair.probe().cause);
    }

    @Test
    void c19_whileClientsFinishEveryLoopConnectsAndNoneListens() throws IOException {
        AeLoopGroup group = group(2);
        SocketAddress upstream = listener(ANY_PORT, 4).address();
        Pair pair = join(serveOn(group, Scripted.on("shutdown", c -> {})));
        CompletableFuture<Void> done = CompletableFuture.runAsync(() -> group.shutdown(ofSeconds(20)));
        until(() -> pair.probe().events.contains("shutdown"));
        for (AeEventLoop member : group.loops()) {
            await(AeClient.connect(member, upstream, LONG, ECHO));
        }
        assertThrows(SocketException.class, () -> serveOn(group, ECHO));
        pair.peer().expectEcho();
        pair.peer().close();
        until(done::isDone);
    }

    @Test
    void c19_clientsAreToldAndPendingConnectsFail() throws IOException {
        AeLoopGroup group = group(2);
        Probe client = probe(ECHO);
        await(AeClient.connect(group.next(), listener(ANY_PORT, 4).address(), LONG, client));
        CompletableFuture<AeConnection> pending =
                AeClient.connect(group.next(), listener(ANY_PORT, 1).silenced().address(), LONG, ECHO);
        group.shutdown(LONG);
        assertEquals(List.of("open", "shutdown", "close"), client.events);
        assertInstanceOf(SocketException.class, failureOf(pending));
    }

    @Test
    void c19_aSecondShutdownMayShortenTheGracePeriod() throws IOException {
        AeLoopGroup group = group(2);
        Pair pair = join(serveOn(group, Scripted.on("shutdown", c -> {})));
        CompletableFuture<Void> patient = CompletableFuture.runAsync(() -> group.shutdown(LONG));
        until(() -> pair.probe().events.contains("shutdown"));
        group.shutdown(ofMillis(20));
        await(patient);
        assertEquals(List.of("open", "shutdown", "close"), pair.probe().events);
    }

    @Test
    void c19_theCallReturnsEvenIfALoopIsStuck() throws IOException {
        AeLoopGroup group = group(2);
        AeServer server = serveOn(group, ECHO);
        List<Pair> pairs = join(server, 2);
        CompletableFuture<Void> release = new CompletableFuture<>();
        pairs.get(0).connection().loop().execute(release::join);
        try {
            await(CompletableFuture.runAsync(() -> group.shutdown(ofMillis(20))));
            pairs.get(1).peer().expectLast("");
            assertMentions(pairs.get(0).probe().thread.getName(), logged.remove(0));
        } finally {
            release.complete(null);
        }
        until(() -> threads().isEmpty());
    }

    @Test
    void c20_aThreadOutlivesExceptionsErrorsStopsAndInterrupts() throws IOException {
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
    void c20_aThreadLogsWhatItsErrorProcThrows() throws IOException {
        RuntimeException exception = new IllegalStateException();
        AeLoopGroup group = group(
                1,
                builder -> builder.onError((member, error) -> {
                    throw exception;
                }));
        group.next().execute(() -> {
            throw new ArithmeticException();
        });
        until(() -> !logged.isEmpty());
        takeLogged(exception);
    }

    @Test
    void c20_aThreadWaitsQuietlyWhileAnotherHasItsLoop() throws IOException {
        AeEventLoop member = group(1).next();
        Semaphore resume = new Semaphore(0);
        Thread thread = holdBetweenRuns(member, resume);
        // A thread that closes a loop owns it a moment before it refuses tasks. This pass makes that moment last.
        member.execute(() -> {
            resume.release();
            assertDoesNotThrow(() -> until(() -> thread.getState() == Thread.State.TIMED_WAITING));
            member.close();
        });
        member.processEvents(Ae.ALL_EVENTS | Ae.DONT_WAIT);
        until(() -> threads().isEmpty());
    }

    @Test
    void c19_aCloseActionOnAnOutsideThreadMayShutTheGroupDown() throws IOException {
        AeLoopGroup group = group(2);
        AeEventLoop member = group.next();
        Semaphore resume = new Semaphore(0);
        holdBetweenRuns(member, resume);
        member.onClose(() -> {
            resume.release();
            group.shutdown(ofSeconds(5));
        });
        member.close();
        until(() -> threads().isEmpty());
    }

    @Test
    void c20_aGroupListensWhileAnyOfItsLoopsIsOpen() throws Exception {
        AeLoopGroup group = group(2);
        AeEventLoop first = group.loops().get(0);
        first.close();
        assertTrue(first.awaitClosed(ofSeconds(20)));
        dial(serveOn(group, ECHO).address()).expectEcho();
        group.close();
        assertMentions("shut down", assertThrows(SocketException.class, () -> serveOn(group, ECHO)));
    }

    @Test
    void c20_aServerShutsDownEvenAfterItsAcceptingLoopHasClosed() throws IOException {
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
    void c20_aLoopThatHasClosedGetsNoClientsAndFailsItsConnects() throws Exception {
        AeLoopGroup group = group(3);
        AeServer server = serveOn(group, ECHO);
        AeEventLoop closed = group.loops().get(1);
        closed.close();
        assertTrue(closed.awaitClosed(ofSeconds(20)));
        for (int i = 0; i < 6; i++) {
            dial(server.address()).expectEcho();
        }
        assertInstanceOf(SocketException.class, failureOf(AeClient.connect(closed, server.address(), LONG, ECHO)));
    }

    /** A thread logs an error after its run has ended, so the log can hold it where it does not own its loop. */
    private Thread holdBetweenRuns(AeEventLoop member, Semaphore resume) throws IOException {
        CompletableFuture<Thread> held = new CompletableFuture<>();
        Logger.getLogger("org.ae4j.net").setFilter(line -> {
            if (held.complete(Thread.currentThread())) {
                resume.acquireUninterruptibly();
            } else {
                logged.add(line.getThrown());
            }
            return false;
        });
        member.execute(() -> {
            throw new StackOverflowError();
        });
        return await(held);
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
