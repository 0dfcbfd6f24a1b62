package org.ae4j.net;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.sun.management.UnixOperatingSystemMXBean;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import org.ae4j.AeEventLoop;
import org.ae4j.support.Ballast;
import org.ae4j.support.ChildJvm;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.ThrowingConsumer;
import org.junit.jupiter.api.io.TempDir;

/** The rules that need a JVM's flags, or its end. Each child goes through every real backend. */
class ChildJvmTest {
    @TempDir
    Path directory;

    @Test
    void c15_oneMessageReaches4000ReadersOnASmallHeap() throws Exception {
        assumeTrue(
                ManagementFactory.getOperatingSystemMXBean() instanceof UnixOperatingSystemMXBean system
                        && system.getMaxFileDescriptorCount() > 9000,
                "It needs 9,000 descriptors");
        ChildJvm.run(directory, Broadcast.class, "-XX:TieredStopAtLevel=1", "-Xmx256m");
    }

    @Test
    void c15_streamsTo400StalledClientsAreHeldBackOnASmallHeap() throws Exception {
        ChildJvm.run(directory, StalledStreams.class, "-XX:TieredStopAtLevel=1", "-Xmx128m");
    }

    @Test
    void c19_aHookThatClosesTheGroupEndsThoughAHandlerCalledExit() throws Exception {
        ChildJvm.run(directory, ExitFromAHandler.class, "-XX:TieredStopAtLevel=1");
    }

    @Test
    void c20_aGroupShortOfMemoryServesAllOrFailsAtTheStart() throws Exception {
        ChildJvm.run(directory, ShortOfMemory.class, "-XX:TieredStopAtLevel=1", "-XX:MaxDirectMemorySize=3m");
    }

    @Test
    void c20_aThreadOutlivesAFullHeapAndRunsItsTasks() throws Exception {
        ChildJvm.run(directory, FullHeap.class, "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx32m");
    }

    private static void onEachBackend(ThrowingConsumer<NetFixture> scenario) {
        for (String backend : NetFixture.realBackends().toList()) {
            NetFixture test = new Fixture();
            test.backend = backend;
            try {
                test.openLoop();
                scenario.accept(test);
                test.closeAll();
            } catch (Throwable e) {
                new AssertionError("on " + backend, e).printStackTrace();
                Runtime.getRuntime().halt(1);
            }
        }
    }

    static final class Fixture extends NetFixture {}

    static final class Broadcast {
        public static void main(String[] args) {
            byte[] message = NetFixture.noise(65_000);
            onEachBackend(test -> {
                AeServer server = test.serve(NetFixture.DEFAULTS, NetFixture.ECHO);
                List<Peer> peers = new ArrayList<>();
                while (peers.size() < 4000) {
                    for (int i = 0; i < 50; i++) {
                        peers.add(test.dialPlainly(server.address()));
                    }
                    test.until(() -> server.clients() == peers.size());
                }
                test.probes.forEach(probe -> probe.connection.write(ByteBuffer.wrap(message)));
                assertEquals(
                        4000,
                        test.probes.stream()
                                .filter(probe -> probe.connection.isOpen())
                                .count());
                for (Peer peer : peers) {
                    assertArrayEquals(message, peer.receive(message.length));
                }
            });
        }
    }

    static final class StalledStreams {
        public static void main(String[] args) {
            onEachBackend(test -> {
                // Only the kernel's buffers are narrowed, since 400 of the default size would take over a gigabyte.
                AeServer server = test.serve(NetFixture.NARROW, NetFixture.streaming(16 * NetFixture.KIB));
                List<NetFixture.Pair> pairs = test.join(server, 400);
                test.elapse(ofSeconds(2));
                NetFixture.assertAllOpen(pairs);
                pairs.get(399).peer().receive(NetFixture.MIB);
            });
        }
    }

    static final class ExitFromAHandler {
        public static void main(String[] args) {
            CompletableFuture<Void> allAreReady = new CompletableFuture<>();
            onEachBackend(test -> {
                AeLoopGroup group = AeLoopGroup.start(2, "exit", builder -> builder.backend(test.backend));
                Runtime.getRuntime().addShutdownHook(new Thread(() -> group.shutdown(ofMillis(100))));
                CountDownLatch inHandler = new CountDownLatch(1);
                AeServer server = AeServer.builder(group).listen(NetFixture.ANY_PORT, () -> (c, in) -> {
                    inHandler.countDown();
                    allAreReady.join();
                    System.exit(0);
                });
                test.dial(server.address()).send("quit");
                inHandler.await();
            });
            allAreReady.complete(null);
        }
    }

    static final class FullHeap {
        public static void main(String[] args) {
            onEachBackend(test -> {
                AeLoopGroup group = test.group(1);
                NetFixture.Pair pair = test.join(test.serveOn(group, NetFixture.ECHO));
                Thread main = Thread.currentThread();
                Ballast ballast = new Ballast();
                Semaphore freed = new Semaphore(-1);
                Runnable free = () -> {
                    ballast.release();
                    freed.release();
                };
                // Linking a lambda's code takes memory, so it runs once while there is some.
                free.run();
                AeEventLoop loop = group.next();
                loop.execute(() -> {
                    loop.execute(() -> {
                        throw ballast.fill();
                    });
                    loop.execute(free);
                    // Starting to wait takes memory, so the heap must not be full before then.
                    while (main.getState() != Thread.State.TIMED_WAITING) {
                        Thread.onSpinWait();
                    }
                });
                boolean ran = freed.tryAcquire(20, SECONDS);
                ballast.release();
                assertTrue(ran, "the task after the error never ran");
                pair.peer().expectEcho();
                test.logged.removeIf(OutOfMemoryError.class::isInstance);
            });
        }
    }

    static final class ShortOfMemory {
        public static void main(String[] args) {
            onEachBackend(test -> {
                AeLoopGroup group;
                try {
                    group = test.group(4);
                } catch (OutOfMemoryError | IllegalStateException e) {
                    NetFixture.assertMentions("memory", e);
                    return;
                }
                AeServer server = test.serveOn(group, NetFixture.ECHO);
                for (int i = 0; i < 8; i++) {
                    test.dial(server.address()).expectEcho();
                    test.await(AeClient.connect(group.next(), server.address(), NetFixture.LONG, NetFixture.ECHO));
                }
            });
        }
    }
}
