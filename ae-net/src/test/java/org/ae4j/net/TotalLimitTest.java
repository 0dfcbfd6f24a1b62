package org.ae4j.net;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The limit on all buffers together. {@link ChildJvmTest} meets the default one. */
class TotalLimitTest extends NetFixture {
    @Test
    void c15_distinctMessagesToManyReadersAllArrive() throws IOException {
        List<Pair> pairs = join(serve(NARROW.withMaxTotal(MIB), ECHO), 100);
        for (int i = 0; i < pairs.size(); i++) {
            pairs.get(i).connection().write(ByteBuffer.wrap(noise(60_000 + i)));
        }
        for (int i = 0; i < pairs.size(); i++) {
            assertArrayEquals(noise(60_000 + i), pairs.get(i).peer().receive(60_000 + i));
        }
        assertAllOpen(pairs);
    }

    @ParameterizedTest
    @ValueSource(ints = {65_000, 500_000})
    void c15_oneMessageToManyIsKeptOnceWhileAProcHoldsItBack(int size) throws IOException {
        List<Pair> pairs = join(serve(NARROW.withMaxTotal(2 * MIB), ECHO), 50);
        loop.setBeforeSleepProc(l -> {});
        byte[] message = noise(size);
        byte[] scratch = message.clone();
        pairs.forEach(pair -> pair.connection().write(ByteBuffer.wrap(scratch)));
        Arrays.fill(scratch, (byte) 0);
        for (Pair pair : pairs) {
            assertArrayEquals(message, pair.peer().receive(size));
        }
        assertAllOpen(pairs);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void c15_itIsKeptOnceBehindShortMessagesToo(boolean shared) throws IOException {
        List<Pair> pairs = join(serve(NARROW.withMaxTotal(2 * MIB), ECHO), 50);
        loop.setBeforeSleepProc(l -> {});
        byte[] head = noise(300), message = noise(65_000);
        if (shared) {
            for (int from = 0; from < head.length; from += 100) {
                ByteBuffer part = ByteBuffer.wrap(head, from, 100);
                pairs.forEach(pair -> pair.connection().writeShared(part));
            }
        } else {
            pairs.forEach(pair -> pair.connection().write(ByteBuffer.wrap(head)));
        }
        pairs.forEach(pair -> pair.connection().write(ByteBuffer.wrap(message)));
        assertAllOpen(pairs);
        for (Pair pair : pairs) {
            assertArrayEquals(head, pair.peer().receive(head.length));
            assertArrayEquals(message, pair.peer().receive(message.length));
        }
    }

    @Test
    void c15_aBufferThatChangesBetweenWritesIsNotTakenForOneMessage() throws IOException {
        List<Pair> pairs = join(serve(NARROW.withMaxTotal(MIB), ECHO), 40);
        loop.setBeforeSleepProc(l -> {});
        byte[] message = noise(65_000);
        for (int i = 0; i < pairs.size(); i++) {
            message[40_000] = (byte) (i / 10);
            pairs.get(i).connection().write(ByteBuffer.wrap(message));
        }
        for (int i = 0; i < pairs.size(); i++) {
            message[40_000] = (byte) (i / 10);
            assertArrayEquals(message, pairs.get(i).peer().receive(message.length));
        }
    }

    @Test
    void c15_handlersThatObeyIsWritableAreHeldBackAndGoOnLater() throws IOException {
        List<Pair> pairs = join(serve(NARROW.withMaxTotal(4 * MIB), streaming(4 * KIB)), 60);
        elapse(ofSeconds(2));
        assertAllOpen(pairs);
        for (Pair pair : pairs) {
            pair.peer().receive(512 * KIB);
        }
        assertAllOpen(pairs);
    }

    @Test
    void c15_longUploadsTakeTurns() throws IOException {
        int size = 400_000;
        AeServer server = serve(NARROW.withMaxTotal(2 * MIB), (c, in) -> {
            if (in.remaining() == size) {
                in.position(in.limit());
                c.write(text("ok"));
            }
        });
        List<Pair> pairs = join(server, 30);
        List<ByteBuffer> uploads =
                pairs.stream().map(pair -> ByteBuffer.allocate(size)).toList();
        until(() -> {
            for (int i = 0; i < pairs.size(); i++) {
                pairs.get(i).peer().offer(uploads.get(i));
            }
            return pairs.stream().allMatch(pair -> pair.probe().consumed == size);
        });
        for (Pair pair : pairs) {
            pair.peer().expect("ok");
        }
    }

    @Test
    void c15_readingAheadStopsShortOfTheTotal() throws IOException {
        List<Pair> pairs = join(serve(NARROW.withMaxTotal(4 * MIB).withReadAhead(true), ECHO), 4);
        List<ByteBuffer> requests =
                pairs.stream().map(pair -> ByteBuffer.wrap(noise(4 * MIB))).toList();
        for (int i = 0; i < pairs.size(); i++) {
            pairs.get(i).peer().sendUntilStuck(requests.get(i));
        }
        assertAllOpen(pairs);
        for (int i = 0; i < pairs.size(); i++) {
            assertArrayEquals(noise(4 * MIB), pairs.get(i).peer().exchange(requests.get(i), 4 * MIB));
        }
    }

    @Test
    void c15_aPeerThatDoesNotMoveIsClosedBeforeALargerOneThatDoes() throws IOException {
        List<Pair> pairs = join(serve(NARROW.withMaxTotal(7 * MIB + 256 * KIB), ECHO), 3);
        Pair stalled = pairs.get(0);
        Pair moving = pairs.get(1);
        stalled.connection().write(ByteBuffer.wrap(noise(2 * MIB)));
        moving.connection().write(ByteBuffer.wrap(noise(4 * MIB)));
        moving.peer().receiveSlowly(512 * KIB, 128 * KIB, ofSeconds(1));
        moving.peer().receive(256 * KIB);
        pairs.get(2).connection().write(ByteBuffer.allocate(3 * MIB));
        assertCutOff(stalled, "total limit");
        assertAllOpen(pairs.subList(1, 3));
    }

    @Test
    void c15_theTotalClosesTheLargestHolderAndNotTheOneThatAsks() throws IOException {
        AeServer server = serve(NARROW.withMaxTotal(2 * MIB), ECHO);
        Pair hog = join(server);
        Pair modest = join(server);
        Pair outsider = pair(ECHO);
        outsider.connection().write(ByteBuffer.allocate(4 * MIB));
        hog.connection().write(ByteBuffer.allocate(2 * MIB));
        modest.connection().write(ByteBuffer.wrap(noise(MIB)));
        assertCutOff(hog, "total limit");
        assertArrayEquals(noise(MIB), modest.peer().receive(MIB));
        assertTrue(outsider.connection().isOpen());
    }

    @Test
    void c15_anUploadThatCanNeverFitIsClosedAndNotLeftHanging() throws IOException {
        AeServer server = serve(NARROW.withMaxTotal(MIB), HOARD);
        Pair modest = join(server);
        Pair hog = join(server);
        modest.peer().send(noise(10 * KIB));
        ByteBuffer upload = ByteBuffer.allocate(4 * MIB);
        assertThrows(
                IOException.class,
                () -> until(() -> {
                    skip(ofMillis(100));
                    return hog.peer().offer(upload);
                }));
        assertInstanceOf(AeLimitException.class, causeOf(hog));
    }

    @Test
    void c15_theLargestIsStillFoundWhenOthersHaveGrownOrGoneSinceTheLastClose() throws IOException {
        AeServer server = serve(NARROW.withMaxTotal(8 * MIB), ECHO);
        List<AeConnection> all = new ArrayList<>();
        while (all.size() < 7) {
            all.add(join(server).connection());
        }
        all.get(0).write(ByteBuffer.allocate(4 * MIB));
        all.get(1).write(ByteBuffer.allocate(4 * MIB));
        all.get(2).write(ByteBuffer.allocate(MIB));
        all.get(0).abort();
        all.get(1).abort();
        all.get(3).write(ByteBuffer.allocate(4 * MIB));
        all.get(4).write(ByteBuffer.allocate(2 * MIB));
        all.get(5).write(ByteBuffer.allocate(MIB));
        all.get(6).write(ByteBuffer.allocate(2 * MIB));
        assertEquals(
                List.of(false, false, true, false, true, true, true),
                all.stream().map(AeConnection::isOpen).toList());
    }

    @Test
    void c15_thoseThatTheTotalClosesTogetherMakeOneWarning() throws IOException {
        List<AeConnection> opened = new ArrayList<>();
        AeServer server = AeServer.builder(loop)
                .options(NARROW.withMaxTotal(KIB))
                .listen(ANY_PORT, () -> Scripted.on("open", opened::add));
        for (int round = 1; round <= 2; round++) {
            for (int i = 0; i < 5; i++) {
                dial(server.address());
            }
            until(() -> server.clients() == 5);
            opened.forEach(c -> c.write(ByteBuffer.allocate(MIB)));
            until(() -> server.clients() == 0);
            assertEquals(1, logged.size());
            assertInstanceOf(AeLimitException.class, logged.remove(0));
        }
    }

    @Test
    void c15_whatIsSentOrDroppedGoesBackToTheTotal() throws IOException {
        // The chunks of a mebibyte take a little more than that.
        AeServer server = serve(NARROW.withMaxTotal(MIB + 4 * KIB), ECHO);
        for (int round = 0; round < 3; round++) {
            Pair pair = join(server);
            pair.connection().write(ByteBuffer.allocate(MIB));
            pair.peer().receive(MIB);
            pair.connection().write(ByteBuffer.allocate(MIB));
            assertTrue(pair.connection().isOpen());
            pair.connection().abort();
        }
    }
}
