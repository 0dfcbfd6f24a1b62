package org.ae4j.net;

import static java.net.StandardSocketOptions.SO_RCVBUF;
import static java.net.StandardSocketOptions.SO_SNDBUF;
import static java.net.StandardSocketOptions.TCP_NODELAY;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.logging.Logger;
import java.util.stream.Stream;
import org.ae4j.Ae;
import org.ae4j.AeBackendStatus;
import org.ae4j.AeEventLoop;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Runs a class's tests on each backend. The test's own thread runs the loop a pass at a time, so that it can look in
 * between. A test fails if it leaves a log line or a loop error that it did not take.
 */
@ParameterizedClass(name = "{0}")
@MethodSource("backends")
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
abstract class NetFixture {
    static final InetSocketAddress ANY_PORT = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
    static final AeHandler ECHO = (c, in) -> c.write(in);
    static final AeHandler DISCARD = (c, in) -> in.position(in.limit());
    static final AeHandler HOARD = (c, in) -> {};
    static final Duration LONG = Duration.ofHours(1);
    static final int KIB = 1 << 10, MIB = 1 << 20;
    /** Fixed buffers in the kernel, so that a mebibyte is sure to leave a backlog. */
    static final AeConnectionOptions NARROW =
            AeConnectionOptions.defaults().withSocketOption(SO_SNDBUF, 64 * KIB).withSocketOption(SO_RCVBUF, 64 * KIB);

    private static final int PASS = Ae.ALL_EVENTS | Ae.CALL_BEFORE_SLEEP;
    private static final Logger LOGGER = Logger.getLogger("org.ae4j.net");

    interface Condition {
        boolean holds() throws IOException;
    }

    /** Both ends of one connection. */
    record Pair(Peer peer, Probe probe) {
        AeConnection connection() {
            return probe.connection;
        }
    }

    @Parameter
    String backend;

    SpyBackend spy;
    AeEventLoop loop;
    final List<Probe> probes = new CopyOnWriteArrayList<>();
    final List<Throwable> logged = new CopyOnWriteArrayList<>();
    final List<Throwable> loopErrors = new ArrayList<>();
    private final List<AutoCloseable> resources = new ArrayList<>();
    private boolean loopClosed;

    static Stream<String> backends() {
        return Ae.backends().stream()
                .filter(status -> status.whyUnavailable().isEmpty())
                .map(AeBackendStatus::name);
    }

    @BeforeEach
    void openLoop() {
        LOGGER.setFilter(line -> !logged.add(line.getThrown()));
        spy = new SpyBackend(backend);
        loop = Ae.builder()
                .backend(spy)
                .onError((l, error) -> loopErrors.add(error.getCause()))
                .build();
        loop.onClose(() -> loopClosed = true);
    }

    @AfterEach
    void closeAll() throws Exception {
        loop.close();
        for (AutoCloseable resource : resources) {
            resource.close();
        }
        LOGGER.setFilter(null);
        assertEquals(List.of(), logged, "logged");
        assertEquals(List.of(), loopErrors, "thrown at the loop");
        for (Probe probe : probes) {
            assertEquals(probe.events.size() - 1, probe.events.indexOf("close"), "one close, last: " + probe.events);
        }
    }

    <T extends AutoCloseable> T closeLater(T resource) {
        resources.add(resource);
        return resource;
    }

    Probe probe(AeHandler handler) {
        Probe probe = new Probe(handler);
        probes.add(probe);
        return probe;
    }

    AeServer serve(AeConnectionOptions options, AeHandler handler) throws IOException {
        return AeServer.builder(loop).options(options).listen(ANY_PORT, () -> probe(handler));
    }

    /** Connects, and runs no pass. */
    Peer dial(SocketAddress address) throws IOException {
        if (!(address instanceof InetSocketAddress)) {
            return closeLater(new Peer(this, SocketChannel.open(address)));
        }
        SocketChannel channel = closeLater(SocketChannel.open());
        channel.setOption(SO_RCVBUF, 64 * KIB).setOption(SO_SNDBUF, 64 * KIB).setOption(TCP_NODELAY, true);
        channel.connect(address);
        return new Peer(this, channel);
    }

    /** Connects, and waits until the server has opened its end. */
    Pair join(AeServer server) throws IOException {
        int index = probes.size();
        Peer peer = dial(server.address());
        until(() -> probes.size() > index && probes.get(index).connection != null);
        return new Pair(peer, probes.get(index));
    }

    Pair pair(AeHandler handler) throws IOException {
        return pair(NARROW, handler);
    }

    Pair pair(AeConnectionOptions options, AeHandler handler) throws IOException {
        return join(serve(options, handler));
    }

    void passes(int count) {
        for (int i = 0; i < count; i++) {
            loop.processEvents(PASS | Ae.DONT_WAIT);
        }
    }

    void until(Condition condition) throws IOException {
        long deadline = System.nanoTime() + SECONDS.toNanos(20);
        for (int idle = 0; !condition.holds(); ) {
            assertTrue(System.nanoTime() - deadline < 0, "it never happened");
            idle = loopClosed || loop.processEvents(PASS | Ae.DONT_WAIT) == 0 ? idle + 1 : 0;
            if (idle > 3) {
                LockSupport.parkNanos(100_000);
            }
        }
    }

    /** Moves the loop's clock, and runs what falls due. */
    void skip(Duration time) {
        spy.skip(time);
        passes(3);
    }

    /** A loop that spins would make thousands of passes. */
    void assertSleeps() {
        AtomicBoolean over = new AtomicBoolean();
        loop.after(Duration.ofMillis(20), () -> over.set(true));
        for (int count = 0; !over.get(); count++) {
            assertTrue(count < 30, "the loop spins");
            loop.processEvents(PASS);
        }
    }

    void assertLoopIsEmpty() {
        assertEquals(List.of(), loop.listFileEvents());
        assertEquals(List.of(), loop.listTimeEvents());
    }

    void takeLogged(Throwable... expected) throws IOException {
        until(() -> logged.size() >= expected.length);
        assertEquals(List.of(expected), logged);
        logged.clear();
    }

    static ByteBuffer text(String text) {
        return ByteBuffer.wrap(text.getBytes(ISO_8859_1));
    }

    static byte[] noise(int size) {
        byte[] bytes = new byte[size];
        new SplittableRandom(size).nextBytes(bytes);
        return bytes;
    }
}
