package org.ae4j.net.sim;

import static java.net.StandardSocketOptions.SO_RCVBUF;
import static java.net.StandardSocketOptions.SO_SNDBUF;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.ae4j.Ae;
import org.ae4j.AeEventLoop;
import org.ae4j.net.AeClient;
import org.ae4j.net.AeConnection;
import org.ae4j.net.AeConnectionOptions;
import org.ae4j.net.AeServer;
import org.ae4j.testkit.Fault;
import org.ae4j.testkit.SimBackend;
import org.junit.jupiter.api.function.ThrowingConsumer;

/** One seed's loops, servers and connections, and what must be true of them at the end of any scenario. */
final class World {
    static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(20);
    static final int HIGH_WATER_MARK = 2_000;

    final SimBackend sim;
    final SplittableRandom random;
    /** No fault that is on can break a connection, so nothing has an excuse to fail. */
    final boolean gentle;

    final int bufferSize;
    final AeConnectionOptions options;
    final AeEventLoop clients;

    /** A paused client reads a little ahead, unless this is zero. */
    int clientsMaxInput = 64 << 20;

    private final List<AeEventLoop> loops = new ArrayList<>();
    private final List<AeServer> servers = new ArrayList<>();
    private final List<Party> parties = new ArrayList<>();
    private final List<CompletableFuture<?>> connects = new ArrayList<>();

    private World(SimBackend sim, boolean gentle) {
        this.sim = sim;
        this.gentle = gentle;
        random = new SplittableRandom(-sim.seed());
        bufferSize = 256 << random.nextInt(5);
        options = AeConnectionOptions.defaults()
                .withHighWaterMark(HIGH_WATER_MARK)
                .withSocketOption(SO_SNDBUF, bufferSize)
                .withSocketOption(SO_RCVBUF, bufferSize);
        clients = newLoop();
    }

    /** Plays a scenario on 1,000 seeds with every fault, and on 100 gentle ones. */
    static void play(ThrowingConsumer<World> scenario) {
        SimBackend.forEachSeed(1_000, EnumSet.allOf(Fault.class), sim -> new World(sim, false).run(scenario));
        SimBackend.forEachSeed(
                100,
                EnumSet.of(Fault.SHORT_READS, Fault.SHORT_WRITES, Fault.LATENCY, Fault.SHUFFLED_READINESS),
                sim -> new World(sim, true).run(scenario));
    }

    AeServer serve(Supplier<Party> handlers) throws IOException {
        return serve(UnaryOperator.identity(), handlers);
    }

    /** Starts a server on a loop of its own. */
    AeServer serve(UnaryOperator<AeServer.Builder> settings, Supplier<Party> handlers) throws IOException {
        AeServer server = settings.apply(AeServer.builder(newLoop()).options(options))
                .listen(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), () -> enrol(handlers.get()));
        servers.add(server);
        return server;
    }

    /** The client reads ahead, since two ends that both wait for their output to drain would wait for ever. */
    CompletableFuture<AeConnection> connect(AeEventLoop loop, SocketAddress address, Party party) {
        AeConnectionOptions own = options.withReadAhead(true).withMaxInput(clientsMaxInput);
        CompletableFuture<AeConnection> connect = AeClient.connect(loop, address, CONNECT_TIMEOUT, own, enrol(party));
        connects.add(connect);
        return connect;
    }

    /** Connects some time in the next tenth of a second. */
    @SuppressWarnings("FutureReturnValueIgnored") // It is checked at the end.
    <P extends Party> P client(AeServer server, P party) {
        clients.after(upTo(Duration.ofMillis(100)), () -> connect(clients, server.address(), party));
        return party;
    }

    Duration upTo(Duration most) {
        return Duration.ofNanos(random.nextLong(most.toNanos()));
    }

    /** Long enough for any number of partitions to heal. */
    void settle() {
        sim.advance(Duration.ofHours(1));
    }

    /** Checks that it got every byte and then the end, or else that a fault struck and it was told. */
    void expectAllOrCause(Party party, long bytes) {
        if (gentle) {
            assertNotNull(party.connection, "it must connect");
            assertNull(party.cause);
        }
        if (party.connection != null) {
            assertTrue(party.closed, "the connection hangs");
            assertTrue(
                    party.cause != null || (party.ended && party.received == bytes),
                    () -> "it got " + party.received + " of " + bytes + " bytes, and no cause");
        }
    }

    private AeEventLoop newLoop() {
        AeEventLoop loop = Ae.builder().backend(sim).build();
        loops.add(loop);
        return loop;
    }

    private Party enrol(Party party) {
        parties.add(party);
        return party;
    }

    private void run(ThrowingConsumer<World> scenario) throws Throwable {
        scenario.accept(this);
        servers.forEach(AeServer::close);
        settle();
        connects.forEach(connect -> assertTrue(connect.isDone(), "a connect never ended"));
        servers.forEach(server -> assertEquals(0, server.clients()));
        parties.forEach(this::check);
        assertEquals(0, sim.openDescriptors(), "descriptors left open");
        for (AeEventLoop loop : loops) {
            assertEquals(List.of(), loop.listTimeEvents());
            assertEquals(List.of(), loop.listFileEvents());
            assertTrue(loop.stats().passes() < 50_000, "a loop spun");
        }
    }

    private void check(Party party) {
        assertEquals(party.connection != null, party.closed, "onClose must come if onOpen did");
        for (Party peer : parties) {
            if (party.ended && peer.addresses != null && peer.addresses.equals(reversed(party.addresses))) {
                assertEquals(peer.sent, party.received, "a clean end passed off a cut stream as a whole one");
            }
        }
    }

    private static List<SocketAddress> reversed(List<SocketAddress> addresses) {
        return List.of(addresses.get(1), addresses.get(0));
    }
}
