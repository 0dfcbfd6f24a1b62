package org.ae4j.net;

import static java.time.Duration.ofSeconds;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.ae4j.net.tls.Engine;
import org.ae4j.support.ChildJvm;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What connections really hold. Each test has a JVM of its own, whose heap can be weighed or whose memory is capped. */
class TrueMemoryTest {
    private static final String[] WEIGHED = {
        "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:MarkSweepDeadRatio=0", "-XX:-UseTLAB", "-Xmx256m"
    };

    @TempDir
    Path directory;

    @Test
    void c15_shortMessagesToStalledSubscribersCountAtTheirTrueSize() throws Exception {
        ChildJvm.run(directory, ShortMessages.class, WEIGHED);
    }

    @Test
    void c15_stalledHandshakesCountAndOthersAreServed() throws Exception {
        ChildJvm.run(directory, StalledHandshakes.class, WEIGHED);
    }

    @Test
    void c15_whatAPeakOfSharedWritesAndWaitersTookIsReleased() throws Exception {
        ChildJvm.run(directory, Peak.class, WEIGHED);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void c20_withLittleDirectMemoryABroadcastArrivesOrElseTheStartFails(boolean tls) throws Exception {
        ChildJvm.run(
                directory,
                LittleDirectMemory.class,
                "-XX:TieredStopAtLevel=1",
                "-XX:MaxDirectMemorySize=1m",
                "-Dtls=" + tls);
    }

    /** Runs on the first backend, since the backend holds nothing for a connection. */
    abstract static class Child extends TlsFixture {
        /** What a loop may keep for itself, such as its spare buffers. */
        static final int FOR_THE_LOOP = 512 * KIB;

        final void run(Executable scenario) {
            backend = realBackends().findFirst().orElseThrow();
            engine = Engine.JDK;
            openLoop();
            assertDoesNotThrow(scenario);
            assertDoesNotThrow(this::closeAll);
        }

        static long heap() {
            System.gc();
            return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
        }

        static void assertGrewByAtMost(long bytes, long before, String what) {
            long held = heap() - before;
            assertTrue(held <= bytes, what + " hold " + held / KIB + " KiB, and may hold " + bytes / KIB);
        }
    }

    static final class ShortMessages extends Child {
        private static final int TOTAL = 2 * MIB;

        public static void main(String[] args) {
            ShortMessages child = new ShortMessages();
            child.run(() -> {
                child.broadcast(300, false);
                child.broadcast(400, false);
                child.broadcast(20, true);
                child.broadcast(300, true);
            });
        }

        private void broadcast(int size, boolean shared) throws IOException {
            List<Pair> pairs = join(serve(NARROW.withMaxTotal(TOTAL), DISCARD), 2);
            long before = heap();
            long written = 0;
            for (int batch = 1;
                    pairs.stream().allMatch(pair -> pair.connection().isOpen());
                    batch++) {
                for (int i = 0; i < 100; i++) {
                    ByteBuffer message = ByteBuffer.allocate(size).putLong(0, written++);
                    for (Pair pair : pairs) {
                        if (shared) {
                            pair.connection().writeShared(message);
                        } else {
                            pair.connection().write(message.clear());
                        }
                    }
                }
                passes(1);
                // The steps widen, since a collection takes far longer than a batch.
                if (batch >= 16 && batch % (Integer.highestOneBit(batch) / 4) == 0) {
                    assertGrewByAtMost(TOTAL + FOR_THE_LOOP, before, (shared ? "shared " : "") + "messages of " + size);
                }
            }
            assertCutOff(
                    pairs.stream()
                            .filter(pair -> !pair.connection().isOpen())
                            .findFirst()
                            .orElseThrow(),
                    "total limit");
            pairs.forEach(pair -> pair.connection().abort());
            passes(3);
        }
    }

    static final class StalledHandshakes extends Child {
        private static final int TOTAL = 128 * KIB, CLIENTS = 80;
        /** It covers the test's own socket and probe too. */
        private static final int FOR_EACH = 3 * KIB;

        public static void main(String[] args) {
            StalledHandshakes child = new StalledHandshakes();
            child.run(child::stallAndLeave);
        }

        private void stallAndLeave() throws IOException {
            AeServer server = serveTls(NARROW.withMaxTotal(TOTAL), ECHO);
            byte[] hello = hello(client(TLS_13));
            Pair regular = join(true, server);
            regular.peer().expectEcho();
            long before = heap();
            List<Peer> stalled = new ArrayList<>();
            while (stalled.size() < CLIENTS) {
                Peer peer = dial(server.address());
                peer.send(hello);
                stalled.add(peer);
                passes(3);
            }
            regular.peer().expectEcho();
            assertGrewByAtMost(TOTAL + CLIENTS * FOR_EACH, before, "stalled handshakes");

            // Half of them leave, and the others meet the time-out.
            for (Peer peer : stalled.subList(0, CLIENTS / 2)) {
                peer.close();
            }
            until(() -> {
                skip(ofSeconds(1));
                return server.clients() == 1;
            });
            join(true, server).peer().expectEcho();
            regular.peer().expectEcho();
        }
    }

    static final class Peak extends Child {
        private static final int WRITES = 100_000, SIZE = 20;

        public static void main(String[] args) {
            Peak child = new Peak();
            child.run(child::riseAndFall);
        }

        @SuppressWarnings("FutureReturnValueIgnored") // A future that the test kept would count as held.
        private void riseAndFall() throws IOException {
            Pair pair = pair(ECHO);
            pair.peer().expectEcho();
            long before = heap();
            for (int i = 0; i < WRITES; i++) {
                pair.connection().writeShared(ByteBuffer.allocate(SIZE));
                pair.connection().whenSent();
            }
            pair.peer().receive(WRITES * SIZE);
            elapse(ofSeconds(10));
            assertGrewByAtMost(FOR_THE_LOOP, before, "the remains of the peak");
            pair.peer().expectEcho();
        }
    }

    static final class LittleDirectMemory extends Child {
        private static final int SIZE = 256 * KIB;

        /** A field keeps it from being collected. */
        static ByteBuffer ballast;

        public static void main(String[] args) {
            LittleDirectMemory child = new LittleDirectMemory();
            child.run(() -> child.broadcast(Boolean.getBoolean("tls")));
        }

        private void broadcast(boolean tls) throws IOException {
            AeServer server;
            try {
                server = serve(tls, NARROW, DISCARD);
            } catch (OutOfMemoryError e) {
                assertMentions("direct memory", e);
                return;
            }
            // The rest of the program takes what the start has left, but for a little that the peers need.
            ballast = ByteBuffer.allocateDirect((int) Math.max(0, MIB - directMemoryInUse() - 48 * KIB));
            List<Pair> pairs = new ArrayList<>();
            // It takes many clients for a shared buffer to be worth a file in memory, which TLS cannot use.
            while (pairs.size() < (tls ? 2 : 30)) {
                pairs.add(join(tls, server));
            }
            ByteBuffer message = ByteBuffer.wrap(noise(SIZE));
            pairs.forEach(pair -> pair.connection().writeShared(message));
            for (Pair pair : pairs) {
                // The JDK reads through direct memory of the size that is asked for, so the peers ask for little.
                assertEquals(message, ByteBuffer.wrap(pair.peer().receiveSlowly(SIZE, 8 * KIB, Duration.ZERO)));
            }
            assertAllOpen(pairs);
        }

        private static long directMemoryInUse() {
            return ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
                    .mapToLong(BufferPoolMXBean::getTotalCapacity)
                    .sum();
        }
    }
}
