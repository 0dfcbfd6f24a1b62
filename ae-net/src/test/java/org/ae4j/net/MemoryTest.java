package org.ae4j.net;

import static java.net.StandardSocketOptions.TCP_NODELAY;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.sun.management.ThreadMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import javax.management.JMException;
import javax.management.ObjectName;
import org.ae4j.Ae;
import org.ae4j.AeEventLoop;
import org.ae4j.support.ChildJvm;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@EnabledOnOs(value = OS.LINUX, disabledReason = "It needs epoll")
@Timeout(60)
class MemoryTest {
    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

    private final AeEventLoop loop = Ae.builder().backend("epoll").build();
    /** Bare descriptors, so that the clients themselves take no heap. */
    private final int[] clients = new int[1900];
    /** Each gives its low number to an accepted socket, so that the loop's tables do not grow for the clients too. */
    private final List<Integer> placeholders = new ArrayList<>();

    private int connected;

    @AfterEach
    void close() {
        loop.close();
        Arrays.stream(clients, 0, connected).forEach(loop.io()::close);
    }

    @ParameterizedTest
    @ValueSource(ints = {16, 4096, 20_000})
    void aSteadyExchangeMakesNoGarbage(int size) throws IOException {
        // Whole messages only, sent in halves, so that input is kept as well as output.
        AeServer server = AeServer.builder(loop)
                .options(AeConnectionOptions.defaults().withIdleTimeout(NetFixture.LONG))
                .listen(NetFixture.ANY_PORT, () -> (c, in) -> {
                    if (in.remaining() == size) {
                        c.write(in);
                    }
                });
        int client = connect(server);
        ByteBuffer message = ByteBuffer.allocateDirect(size);
        assertNoGarbage(500, () -> {
            loop.io().write(client, message.clear().limit(size / 2));
            pass();
            exchange(client, message.limit(size));
        });
    }

    @ParameterizedTest
    @ValueSource(ints = {16, 20_000, 200_000})
    void c28_aSteadyPipeMakesNoGarbage(int size) throws IOException {
        List<AeConnection> ends = new ArrayList<>();
        AeServer server = AeServer.builder(loop).listen(NetFixture.ANY_PORT, () -> Scripted.on("open", ends::add));
        int near = connect(server);
        int far = connect(server);
        ends.get(0).pipeTo(ends.get(1));
        ends.get(1).pipeTo(ends.get(0));
        ByteBuffer message = ByteBuffer.allocateDirect(size);
        assertNoGarbage(100, () -> {
            carry(near, far, message.clear());
            carry(far, near, message.clear());
        });
    }

    /** It needs a JVM of its own, since what earlier tests have left may be freed between the two counts of the heap. */
    @ParameterizedTest
    @ValueSource(ints = {0, 1})
    void anIdleConnectionTakesAtMost320Bytes(int idleHours, @TempDir Path directory) throws Exception {
        ChildJvm.run(directory, IdleConnections.class, "-XX:TieredStopAtLevel=1", "-DidleHours=" + idleHours);
    }

    static final class IdleConnections {
        public static void main(String[] args) throws IOException {
            new MemoryTest().weighIdleConnections(Integer.getInteger("idleHours"));
        }
    }

    private void weighIdleConnections(int idleHours) throws IOException {
        AeServer server = AeServer.builder(loop)
                .options(AeConnectionOptions.defaults().withIdleTimeout(Duration.ofHours(idleHours)))
                .listen(NetFixture.ANY_PORT, () -> NetFixture.ECHO);
        while (placeholders.size() < clients.length) {
            Arrays.stream(loop.io().pipe()).forEach(placeholders::add);
        }
        ByteBuffer message = ByteBuffer.allocateDirect(2000);
        exchange(connect(server), message);
        long before = liveHeap();
        while (connected < clients.length) {
            exchange(connect(server), message.clear());
        }
        long each = (liveHeap() - before) / (clients.length - 1);
        // An idle time-out takes a timer of the loop, and the times that it is set by.
        assertTrue(each > 0 && each <= 320 + 128 * idleHours, each + " bytes for each connection");
    }

    private static void assertNoGarbage(int messages, Executable message) {
        long least = Long.MAX_VALUE;
        // Loading and compiling allocate now and then, but garbage for each message would show in every round.
        for (int round = 0; round < 20 && least > 0; round++) {
            long before = THREADS.getCurrentThreadAllocatedBytes();
            for (int i = 0; i < messages; i++) {
                assertDoesNotThrow(message);
            }
            least = Math.min(least, THREADS.getCurrentThreadAllocatedBytes() - before);
        }
        assertEquals(0, least);
    }

    private int connect(AeServer server) throws IOException {
        int fd = loop.io().connect(server.address(), null, Map.of(TCP_NODELAY, true));
        clients[connected++] = fd;
        if (!placeholders.isEmpty()) {
            loop.io().close(placeholders.get(connected - 1));
        }
        while (server.clients() < connected) {
            pass();
        }
        return fd;
    }

    /** Sends the rest of the message, and reads all of it back. */
    private void exchange(int client, ByteBuffer message) throws IOException {
        carry(client, client, message);
    }

    private void carry(int from, int to, ByteBuffer message) throws IOException {
        while (message.hasRemaining()) {
            loop.io().write(from, message);
            pass();
        }
        for (message.clear(); message.hasRemaining(); loop.io().read(to, message)) {
            pass();
        }
    }

    private void pass() {
        loop.processEvents(Ae.ALL_EVENTS | Ae.DONT_WAIT);
    }

    /** The histogram counts live objects exactly, whatever the collector. */
    static long liveHeap() {
        try {
            String histogram = ManagementFactory.getPlatformMBeanServer()
                    .invoke(
                            new ObjectName("com.sun.management:type=DiagnosticCommand"),
                            "gcClassHistogram",
                            new Object[] {new String[0]},
                            new String[] {String[].class.getName()})
                    .toString();
            return Long.parseLong(
                    histogram.substring(histogram.lastIndexOf(' ')).strip());
        } catch (JMException e) {
            throw new IllegalStateException(e);
        }
    }
}
