package org.ae4j.net;

import static java.net.StandardSocketOptions.SO_RCVBUF;
import static java.net.StandardSocketOptions.SO_SNDBUF;
import static java.net.StandardSocketOptions.TCP_NODELAY;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketAddress;
import java.net.SocketOption;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.logging.Logger;
import java.util.stream.Stream;
import org.ae4j.Ae;
import org.ae4j.AeEventLoop;
import org.ae4j.AeIo;
import org.ae4j.support.Installed;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Runs a class's tests on each backend and on the simulator. The test's own thread runs the loop a pass at a time, so
 * that it can look in between. A test fails if it leaves a log line or a loop error that it did not take.
 */
@ParameterizedClass(name = "{0}")
@MethodSource("backends")
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
abstract class NetFixture {
    static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();
    static final InetSocketAddress ANY_PORT = new InetSocketAddress(LOOPBACK, 0);
    static final AeHandler ECHO = (c, in) -> c.write(in);
    static final AeHandler DISCARD = (c, in) -> in.position(in.limit());
    static final AeHandler HOARD = (c, in) -> {};
    static final Duration LONG = Duration.ofHours(1);
    static final int KIB = 1 << 10, MIB = 1 << 20;
    static final Duration CLOSE_TIMEOUT = ofSeconds(30);
    static final AeConnectionOptions DEFAULTS = AeConnectionOptions.defaults();
    /** Fixed buffers in the kernel, so that a mebibyte is sure to leave a backlog. */
    static final AeConnectionOptions NARROW =
            DEFAULTS.withSocketOption(SO_SNDBUF, 64 * KIB).withSocketOption(SO_RCVBUF, 64 * KIB);
    /** A send buffer that takes {@link #IN_KERNEL} bytes whole. */
    static final AeConnectionOptions DEEP = DEFAULTS.withSocketOption(SO_SNDBUF, 200 * KIB);
    /** More than a peer's narrow receive buffer takes. */
    static final int IN_KERNEL = 192 * KIB;

    private static final long PATIENCE = SECONDS.toNanos(20);
    private static final int PASS = Ae.ALL_EVENTS | Ae.CALL_BEFORE_SLEEP;
    private static final Logger LOGGER = Logger.getLogger("org.ae4j.net");

    interface Condition {
        boolean holds() throws IOException;
    }

    interface Dial {
        Peer connect() throws IOException;
    }

    /** Both ends of one connection. */
    record Pair(Peer peer, Probe probe) {
        AeConnection connection() {
            return probe.connection;
        }
    }

    @Parameter(0)
    String backend;

    SpyBackend spy;
    AeEventLoop loop;
    final List<Probe> probes = new CopyOnWriteArrayList<>();
    final List<Throwable> logged = new CopyOnWriteArrayList<>();
    /** The words of every log line so far. */
    final List<String> logLines = new CopyOnWriteArrayList<>();

    final List<Throwable> loopErrors = new ArrayList<>();
    private final List<AutoCloseable> resources = new ArrayList<>();
    private Network network;
    private boolean loopClosed;

    static Stream<?> backends() {
        return Stream.concat(realBackends(), Stream.of(Network.SIMULATOR));
    }

    static Stream<String> realBackends() {
        return Installed.names().stream();
    }

    @BeforeEach
    void openLoop() {
        LOGGER.setFilter(line -> {
            // Whether a group's loop takes two seconds over a pass depends on the machine.
            if (line.getMessage().endsWith("blocked for two seconds")) {
                return false;
            }
            logLines.add(line.getMessage() + ": " + line.getThrown());
            logged.add(line.getThrown());
            return false;
        });
        network = Network.of(backend);
        spy = network.spy;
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
        network.close();
        LOGGER.setFilter(null);
        assertEquals(0, spy.files(), "files left open");
        assertEquals(List.of(), logged, "logged");
        assertEquals(List.of(), loopErrors, "thrown at the loop");
        for (Probe probe : probes) {
            if (probe.events.equals(List.of("handshakeFailure"))) {
                continue;
            }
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

    void assumeReal(String reason) {
        assumeFalse(backend.equals(Network.SIMULATOR), reason);
    }

    static void assumeInputOutlivesAReset() {
        assumeFalse(OS.WINDOWS.isCurrentOs(), "Windows discards unread input at a reset");
    }

    /** Linux lets a send buffer grow to 4 MiB by itself, and the simulator has to be told. */
    AeConnectionOptions withGrownSendBuffer(AeConnectionOptions options) {
        return backend.equals(Network.SIMULATOR) ? options.withSocketOption(SO_SNDBUF, 4 * MIB) : options;
    }

    AeLoopGroup group(int size) {
        return group(size, builder -> {});
    }

    AeLoopGroup group(int size, Consumer<Ae.Builder> settings) {
        assumeReal("The simulator has one clock, and a group's threads would each move it");
        return closeLater(AeLoopGroup.start(size, "test", builder -> settings.accept(builder.backend(backend))));
    }

    AeServer serveOn(AeLoopGroup group, AeHandler handler) throws IOException {
        return AeServer.builder(group).options(NARROW).listen(ANY_PORT, () -> probe(handler));
    }

    AeIo outsideIo() {
        return network.outside.io();
    }

    BareListener listener(SocketAddress address, int backlog) throws IOException {
        return closeLater(new BareListener(this, outsideIo(), address, backlog));
    }

    int freePort() throws IOException {
        try (BareListener listener = new BareListener(this, outsideIo(), ANY_PORT, 1)) {
            return port(listener.address());
        }
    }

    void reserve(InetSocketAddress address) throws IOException {
        closeLater(network.reserve(address));
    }

    /** Skips the test on a machine that has none. */
    InetAddress ipv6Loopback() throws IOException {
        InetAddress six = InetAddress.getAllByName("::1")[0];
        assumeTrue(NetworkInterface.getByInetAddress(six) != null, "It needs IPv6");
        return six;
    }

    /**
     * Connects with narrow buffers, and runs no pass. A reader that is slow only by the skipped clock needs them too, or
     * the kernel would take it for a fast one and widen its buffer.
     */
    Peer dial(SocketAddress address) throws IOException {
        return dial(address, Map.of(SO_RCVBUF, 64 * KIB, SO_SNDBUF, 64 * KIB, TCP_NODELAY, true));
    }

    /** Connects with the kernel's own buffers, and runs no pass. */
    Peer dialPlainly(SocketAddress address) throws IOException {
        return dial(address, Map.of());
    }

    private Peer dial(SocketAddress address, Map<SocketOption<?>, ?> options) throws IOException {
        return closeLater(new Peer(this, network.dial(address, options)));
    }

    /** Connects, and waits until the server has opened its end. */
    Pair opened(Dial dial) throws IOException {
        int index = probes.size();
        Peer peer = dial.connect();
        until(() -> probes.size() > index && probes.get(index).connection != null);
        return new Pair(peer, probes.get(index));
    }

    Pair join(AeServer server) throws IOException {
        return opened(() -> dial(server.address()));
    }

    Pair joinPlainly(AeServer server) throws IOException {
        return opened(() -> dialPlainly(server.address()));
    }

    List<Pair> join(AeServer server, int clients) throws IOException {
        List<Pair> pairs = new ArrayList<>();
        while (pairs.size() < clients) {
            pairs.add(join(server));
        }
        return pairs;
    }

    /** Joins a server that has {@link #DEEP} options, which hands the kernel more than the peer has room for. */
    Pair withOutputInTheKernel(AeServer server) throws IOException {
        Pair pair = join(server);
        long goal = spy.bytesWritten() + IN_KERNEL;
        pair.connection().write(ByteBuffer.wrap(noise(IN_KERNEL)));
        until(() -> spy.bytesWritten() == goal);
        return pair;
    }

    Pair pair(AeHandler handler) throws IOException {
        return pair(NARROW, handler);
    }

    Pair pair(AeConnectionOptions options, AeHandler handler) throws IOException {
        return join(serve(options, handler));
    }

    void passes(int count) {
        for (int i = 0; i < count && !loopClosed; i++) {
            loop.processEvents(PASS | Ae.DONT_WAIT);
        }
    }

    void until(Condition condition) throws IOException {
        long start = System.nanoTime();
        long napped = 0;
        for (int idle = 0; !condition.holds(); ) {
            assertTrue(napped < PATIENCE && System.nanoTime() - start < PATIENCE, "it never happened");
            idle = loopClosed || loop.processEvents(PASS | Ae.DONT_WAIT) == 0 ? idle + 1 : 0;
            if (idle > 3) {
                napped += network.nap();
            }
        }
    }

    <T> T await(CompletableFuture<T> future) throws IOException {
        until(future::isDone);
        return future.join();
    }

    Throwable failureOf(CompletableFuture<?> future) throws IOException {
        until(future::isDone);
        return assertThrows(CompletionException.class, future::join).getCause();
    }

    /** Waits for {@code onClose}. */
    Throwable causeOf(Pair pair) throws IOException {
        until(pair.probe()::isClosed);
        return pair.probe().cause;
    }

    /** Moves the loop's clock and runs nothing, as a slow callback does. */
    void stall(Duration time) {
        network.stall(time);
    }

    /** Moves the loop's clock at one stroke, and runs what falls due. */
    void skip(Duration time) {
        stall(time);
        passes(3);
    }

    /** Moves the loop's clock in steps, so that timers which arm one another all run. */
    void elapse(Duration time) {
        for (int step = 0; step < 50; step++) {
            skip(time.dividedBy(50));
        }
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

    void assertCutOff(Pair pair, String why) throws IOException {
        assertMentions(why, assertInstanceOf(AeLimitException.class, causeOf(pair)));
        pair.peer().expectReset();
    }

    void takeLogged(Throwable... expected) throws IOException {
        until(() -> logged.size() >= expected.length);
        assertEquals(List.of(expected), logged);
        logged.clear();
    }

    static void assertMentions(String words, Throwable thrown) {
        assertTrue(thrown.getMessage().contains(words), thrown::toString);
    }

    static void assertAllOpen(List<Pair> pairs) {
        assertEquals(
                0, pairs.stream().filter(pair -> !pair.connection().isOpen()).count(), "closed");
    }

    /** Writes pieces for as long as the connection is writable, without end. */
    static AeHandler streaming(int piece) {
        ByteBuffer bytes = ByteBuffer.wrap(noise(piece));
        Scripted.Step fill = c -> {
            while (c.isWritable()) {
                // No two pieces are alike, so none can be kept once for many.
                c.write(bytes.clear().putLong(0, bytes.getLong(0) + 1));
            }
        };
        return Scripted.on("open", fill).and("drain", fill);
    }

    static int port(SocketAddress address) {
        return ((InetSocketAddress) address).getPort();
    }

    static ByteBuffer text(String text) {
        return ByteBuffer.wrap(text.getBytes(ISO_8859_1));
    }

    static byte[] concat(byte[]... parts) {
        ByteArrayOutputStream all = new ByteArrayOutputStream();
        Stream.of(parts).forEach(all::writeBytes);
        return all.toByteArray();
    }

    static ByteBuffer direct(byte[] bytes) {
        return ByteBuffer.allocateDirect(bytes.length).put(bytes).flip();
    }

    static byte[] noise(int size) {
        byte[] bytes = new byte[size];
        new SplittableRandom(size).nextBytes(bytes);
        return bytes;
    }
}
