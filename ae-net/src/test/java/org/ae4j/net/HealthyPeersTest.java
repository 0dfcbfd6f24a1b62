package org.ae4j.net;

import static java.net.StandardSocketOptions.SO_SNDBUF;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The limits hold healthy peers back, but neither close them nor make them wait for slow ones. */
class HealthyPeersTest extends TlsFixture {
    private static final int MESSAGE = 100_000;
    private static final Duration TICK = ofMillis(100);
    private static final AeHandler WHOLE_MESSAGES = (c, in) -> {
        if (in.remaining() == MESSAGE) {
            in.position(in.limit());
            c.write(text("ok"));
        }
    };

    static Stream<?> backends() {
        return withOneEngine();
    }

    @ParameterizedTest
    @ValueSource(ints = {36, 50})
    void c15_slowSendersDoNotHoldUpAFastOne(int count) throws IOException {
        AeServer server = serve(NARROW.withMaxTotal(2 * MIB), WHOLE_MESSAGES);
        List<Pair> slow = join(server, count);
        for (Pair pair : slow) {
            pair.peer().send(new byte[17_000]);
        }
        for (int tick = 0; tick < 5; tick++) {
            trickle(slow);
        }
        Pair fast = join(server);
        ByteBuffer request = ByteBuffer.allocate(MESSAGE);
        for (int tick = 0; fast.probe().consumed == 0; tick++) {
            assertTrue(tick < 20, "the fast client still waits");
            fast.peer().offer(request);
            trickle(slow);
        }
        fast.peer().expect("ok");
        assertAllOpen(slow);
    }

    private void trickle(List<Pair> pairs) throws IOException {
        for (Pair pair : pairs) {
            pair.peer().send(new byte[100]);
        }
        // A clock that moved at one stroke would make the shortest turn last for a whole tick.
        elapse(TICK);
    }

    @ParameterizedTest
    @CsvSource({"1500,3", "10000,20", "50000,20", "50000,150"})
    void c15_steadyUploadsOfSeveralTimesTheTotalAllArrive(int piece, int gapMillis) throws IOException {
        int size = 400_000;
        AeServer server = serve(NARROW.withMaxTotal(2 * MIB), (c, in) -> {
            if (in.remaining() == size) {
                in.position(in.limit());
            }
        });
        List<Pair> pairs = join(server, 20);
        List<ByteBuffer> uploads =
                pairs.stream().map(pair -> ByteBuffer.allocate(size).limit(0)).toList();
        until(() -> {
            for (int i = 0; i < pairs.size(); i++) {
                ByteBuffer upload = uploads.get(i);
                pairs.get(i).peer().offer(upload.limit(Math.min(size, upload.limit() + piece)));
            }
            skip(ofMillis(gapMillis));
            return pairs.stream().allMatch(pair -> pair.probe().consumed == size);
        });
        assertAllOpen(pairs);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void c15_slowDownloadsOfAFileAreHeldBackAndNoneIsClosed(boolean tls, @TempDir Path directory) throws IOException {
        int count = 12;
        Path file = Files.write(directory.resolve("f"), new byte[MIB]);
        // Each client's share of the total is half of a full TLS record.
        AeConnectionOptions options =
                DEFAULTS.withSocketOption(SO_SNDBUF, 8 * KIB).withMaxTotal(count * 8L * KIB);
        AeServer server = serve(tls, options, DISCARD);
        List<Pair> pairs = new ArrayList<>();
        while (pairs.size() < count) {
            pairs.add(join(tls, server));
        }
        // The peers take the records straight from their sockets, since decrypting them would only cost time.
        wires.clear();
        for (Pair pair : pairs) {
            pair.connection().writeFile(file);
            passes(10);
        }
        ByteBuffer piece = ByteBuffer.allocate(4 * KIB);
        for (int tick = 0; tick < 10; tick++) {
            skip(ofMillis(500));
            assertAllOpen(pairs);
            for (Pair pair : pairs) {
                socket(pair.peer()).read(piece.clear());
            }
        }
        assertTrue(spy.bytesWritten() > count * 16L * KIB, "the downloads do not move");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void c26_oneBufferCountsOnceOnAllTheLoopsOfAGroup(boolean isDirect) throws IOException {
        byte[] bytes = noise(MIB);
        ByteBuffer snapshot = isDirect ? direct(bytes) : ByteBuffer.wrap(bytes);
        AeServer server =
                AeServer.builder(group(4)).options(NARROW.withMaxTotal(2 * MIB)).listen(ANY_PORT, () -> probe(DISCARD));
        List<Pair> pairs = join(server, 4);
        for (Pair pair : pairs) {
            AeConnection c = pair.connection();
            await(CompletableFuture.runAsync(() -> c.writeShared(snapshot), c.loop()));
        }
        for (Pair pair : pairs) {
            assertArrayEquals(bytes, pair.peer().receive(MIB));
            pair.peer().close();
        }
    }

    @Test
    void c13_aRequestThatTakesMostOfTheTotalGetsItsEcho() throws IOException {
        AeConnectionOptions options = NARROW.withMaxTotal(5 * MIB);
        Probe client = probe(DISCARD);
        AeConnection c = await(AeClient.connect(loop, serve(options, ECHO).address(), LONG, options, client));
        c.write(ByteBuffer.allocate(4 * MIB));
        until(() -> client.consumed == 4 * MIB || client.isClosed());
        assertNull(client.cause);
        assertTrue(c.isOpen());
    }

    @Test
    void c13_aDefaultClientHearsAServerThatRefusesItsUploadAndStaysOpen() throws IOException {
        BareListener listener = listener(ANY_PORT, 1);
        Probe client = probe(DISCARD);
        await(AeClient.connect(loop, listener.address(), LONG, NARROW, client)).write(ByteBuffer.allocate(4 * MIB));
        Peer server = listener.accept();
        server.receive(1);
        server.send("denied");
        elapse(ofSeconds(5));
        until(() -> client.consumed == 6);
        assertTrue(client.connection.isOpen());
    }

    @Test
    void c13_aDefaultClientThatAnswersAFloodIsHeldBackAndNotClosed() throws IOException {
        BareListener listener = listener(ANY_PORT, 1);
        AeConnectionOptions options = NARROW.withMaxInput(MIB).withMaxOutput(2 * MIB);
        AeConnection c = await(AeClient.connect(loop, listener.address(), LONG, options, probe(ECHO)));
        Peer server = listener.accept();
        ByteBuffer flood = ByteBuffer.allocate(256 * KIB);
        for (int tick = 0; tick < 60; tick++) {
            server.offer(flood.clear());
            skip(TICK);
            server.receive(16 * KIB);
        }
        assertTrue(c.isOpen());
    }

    @ParameterizedTest
    @CsvSource({"false,0", "true,0", "false,20", "true,20"})
    void c16_clientsThatReconnectAtTheLimitAreNotRefused(boolean serverCloses, int readMillis) throws IOException {
        AeServer server = AeServer.builder(loop).maxClients(3).listen(ANY_PORT, () -> (c, in) -> {
            c.write(in);
            if (serverCloses) {
                c.close();
            }
        });
        // On a busy machine, any system call may take longer than a newcomer waits for a place.
        spy.intercept("read", (args, real) -> {
            stall(ofMillis(readMillis));
            return real.proceed();
        });
        Peer[] peers = {dial(server.address()), dial(server.address()), dial(server.address())};
        for (int turn = 0; turn < 30; turn++) {
            Peer peer = peers[turn % 3];
            peer.expectEcho();
            if (serverCloses) {
                peer.expectLast("");
            }
            peer.close();
            peers[turn % 3] = dial(server.address());
        }
        assertEquals(0, server.refused());
    }
}
