package org.ae4j.net.model;

import static java.net.StandardSocketOptions.SO_LINGER;
import static java.net.StandardSocketOptions.SO_RCVBUF;
import static java.net.StandardSocketOptions.SO_SNDBUF;
import static org.ae4j.Ae.ALL_EVENTS;
import static org.ae4j.Ae.CALL_BEFORE_SLEEP;
import static org.ae4j.Ae.DONT_WAIT;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.ae4j.Ae;
import org.ae4j.AeEventLoop;
import org.ae4j.net.AeConnection;
import org.ae4j.net.AeConnectionOptions;
import org.ae4j.net.AeHandler;
import org.ae4j.net.AeLimitException;
import org.ae4j.net.AeServer;

/**
 * Rule 3 by weight: under each {@link Load}, the live heap grows by no more than the total limit and a fixed amount for
 * each connection and for the loop (C15). It needs a JVM of its own, with the {@link #JVM_OPTIONS}.
 */
final class HeapScenario implements AutoCloseable {
    /** With these, a collection leaves no garbage behind, so the heap in use is the live heap. */
    static final List<String> JVM_OPTIONS = List.of(
            "-Xmx32m",
            "-XX:+UseSerialGC",
            "-XX:MarkSweepAlwaysCompactCount=1",
            "-XX:-UseTLAB",
            "-XX:TieredStopAtLevel=1");

    private static final int FOR_EACH_CONNECTION = 2 << 10;
    /** The loop's spare chunks, and whatever the JVM loads meanwhile. */
    private static final long FOR_THE_LOOP = Runtime.getRuntime().maxMemory() / 32 + (256 << 10);

    private static final int BUFFER = 4 << 10;

    final Dice dice;
    final int limit;
    final AeEventLoop loop = Ae.builder().build();
    final List<AeConnection> connections = new ArrayList<>();
    /** Bare descriptors, so that the peers take next to no heap. */
    final List<Integer> peers = new ArrayList<>();

    private final String name;
    private int closedByTheLimit;
    private long baseline;

    private HeapScenario(Load load, long seed) {
        dice = new Dice(seed + load.name().hashCode());
        limit = dice.between(2 << 20, 4 << 20);
        name = "seed " + seed + ", " + load + ", a limit of " + limit;
    }

    public static void main(String[] args) throws IOException {
        long first = Long.getLong("ae.seed", 1);
        for (long seed = first; seed < first + Integer.getInteger("ae.seeds", 1); seed++) {
            for (Load load : Load.values()) {
                try (HeapScenario scenario = new HeapScenario(load, seed)) {
                    load.putOn(scenario);
                }
            }
        }
    }

    /** No time-out comes in the way, however slow the machine is. */
    AeConnectionOptions options() {
        return AeConnectionOptions.defaults()
                .withMaxTotal(limit)
                .withCloseTimeout(Duration.ofHours(1))
                .withSocketOption(SO_SNDBUF, BUFFER);
    }

    /** Connects so many peers to a server that consumes nothing, and takes the heap's weight before the load. */
    void connect(int count, AeConnectionOptions options) throws IOException {
        AeServer server = AeServer.builder(loop).options(options).listen(World.ANY_PORT, Hoarder::new);
        baseline = liveHeap();
        while (peers.size() < count) {
            peers.add(loop.io().connect(server.address(), null, Map.of(SO_RCVBUF, BUFFER, SO_LINGER, 0)));
            while (server.accepted() < peers.size() || !loop.io().finishConnect(peers.get(peers.size() - 1))) {
                pass();
            }
        }
    }

    void pass() {
        loop.processEvents(ALL_EVENTS | CALL_BEFORE_SLEEP | DONT_WAIT);
    }

    int closedByTheLimit() {
        return closedByTheLimit;
    }

    void weigh() {
        long held = liveHeap() - baseline;
        long allowed = limit + (long) FOR_EACH_CONNECTION * peers.size() + FOR_THE_LOOP;
        check(held <= allowed, peers.size() + " connections hold " + held + ", and may hold " + allowed);
    }

    void check(boolean holds, String failure) {
        assertTrue(holds, "rule 3 (C15) is broken by " + name + ": " + failure);
    }

    @Override
    public void close() {
        peers.forEach(loop.io()::close);
        loop.close();
    }

    private static long liveHeap() {
        System.gc();
        return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
    }

    private final class Hoarder implements AeHandler {
        @Override
        public void onOpen(AeConnection c) {
            connections.add(c);
        }

        @Override
        public void onData(AeConnection c, ByteBuffer in) {}

        @Override
        public void onClose(AeConnection c, Throwable cause) {
            closedByTheLimit += cause instanceof AeLimitException ? 1 : 0;
        }
    }
}
