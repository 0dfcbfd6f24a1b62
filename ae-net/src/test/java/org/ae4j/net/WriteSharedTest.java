package org.ae4j.net;

import static java.time.Duration.ofSeconds;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What is special to shared buffers. {@link UncopiedOutputTest} has what they have in common with files. */
class WriteSharedTest extends NetFixture {
    /** More than it takes for a large buffer to become a file in memory, on a system that has those. */
    private static final int MANY = 30;

    @ParameterizedTest
    @ValueSource(ints = {0, 100, 9000, 65_000})
    void c26_anyKindOfBufferReachesManyAndKeepsItsPosition(int size) throws IOException {
        List<Pair> pairs = join(serve(NARROW, ECHO), MANY);
        byte[] padded = noise(size + 20);
        byte[] message = concat(new byte[] {'<'}, Arrays.copyOfRange(padded, 10, 10 + size), new byte[] {'>'});
        for (ByteBuffer whole : List.of(ByteBuffer.wrap(padded), direct(padded))) {
            ByteBuffer part = whole.duplicate().position(10).limit(10 + size);
            for (ByteBuffer shared : List.of(part, part.slice(), part.asReadOnlyBuffer())) {
                int position = shared.position();
                for (Pair pair : pairs) {
                    pair.connection().write(text("<"));
                    pair.connection().writeShared(shared);
                    pair.connection().write(text(">"));
                }
                for (Pair pair : pairs) {
                    assertArrayEquals(message, pair.peer().receive(message.length));
                }
                assertEquals(List.of(position, size), List.of(shared.position(), shared.remaining()));
            }
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void c26_positionAndLimitMayChangeAtOnce(boolean direct) throws IOException {
        Pair pair = pair(ECHO);
        byte[] bytes = noise(90_000);
        ByteBuffer shared = direct ? direct(bytes) : ByteBuffer.wrap(bytes);
        pair.connection().writeShared(shared.limit(30_000));
        pair.connection().writeShared(shared.limit(60_000).position(30_000));
        pair.connection().writeShared(shared.limit(90_000).position(60_000));
        pair.connection().writeShared(shared.clear());
        shared.limit(0);
        assertArrayEquals(concat(bytes, bytes), pair.peer().receive(180_000));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void c26_theBytesMayChangeAfterWhenSentThoughNobodyHasReadThem(boolean direct) throws IOException {
        List<Pair> pairs = join(serve(DEEP, ECHO), MANY);
        byte[] first = noise(20_000), second = Arrays.copyOf(noise(20_001), 20_000);
        ByteBuffer shared = direct ? ByteBuffer.allocateDirect(20_000) : ByteBuffer.allocate(20_000);
        for (byte[] message : List.of(first, second)) {
            shared.put(0, message);
            pairs.forEach(pair -> pair.connection().writeShared(shared));
            for (Pair pair : pairs) {
                await(pair.connection().whenSent());
            }
        }
        shared.put(0, new byte[20_000]);
        for (Pair pair : pairs) {
            assertArrayEquals(concat(first, second), pair.peer().receive(40_000));
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void c26_oneBufferCountsOnceAndOnlyWhileItIsQueued(boolean direct) throws IOException {
        List<Pair> pairs = join(serve(NARROW.withMaxTotal(MIB), ECHO), MANY);
        loop.setBeforeSleepProc(l -> {});
        for (int round = 0; round < 3; round++) {
            byte[] message = noise(400_000 + round);
            ByteBuffer shared = direct ? direct(message) : ByteBuffer.wrap(message);
            pairs.forEach(pair -> pair.connection().writeShared(shared));
            for (Pair pair : pairs) {
                assertArrayEquals(message, pair.peer().receive(message.length));
            }
        }
        assertAllOpen(pairs);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 8, 300})
    void c26_shortBroadcastsReachExactlyThoseWhoWereGivenThem(int perPass) throws IOException {
        List<Pair> pairs = join(serve(NARROW, ECHO), 6);
        List<ByteArrayOutputStream> expected =
                pairs.stream().map(pair -> new ByteArrayOutputStream()).toList();
        Random dice = new Random(perPass);
        for (int i = 1; i <= 1200; i++) {
            // Few lengths and letters, so that many a message equals the end of the one before.
            byte[] message = new byte[1 + 60 * dice.nextInt(5)];
            Arrays.fill(message, (byte) dice.nextInt(3));
            ByteBuffer shared = dice.nextBoolean() ? direct(message) : ByteBuffer.wrap(message);
            for (int client = 0; client < pairs.size(); client++) {
                if (client < 3 || dice.nextInt(client + 1) > 0) {
                    pairs.get(client).connection().writeShared(shared);
                    expected.get(client).writeBytes(message);
                }
            }
            if (i % perPass == 0) {
                passes(1);
            }
        }
        for (int client = 0; client < pairs.size(); client++) {
            byte[] all = expected.get(client).toByteArray();
            assertArrayEquals(all, pairs.get(client).peer().receive(all.length));
        }
    }

    @Test
    void c26_shortBroadcastsToStalledClientsFitASmallTotal() throws IOException {
        // A copy for each would take 360,000 bytes. Each message still takes a queue's entry for each.
        List<Pair> pairs = join(serve(NARROW.withMaxTotal(240_000), ECHO), MANY);
        loop.setBeforeSleepProc(l -> {});
        byte[] all = noise(12_000);
        for (int from = 0; from < all.length; from += 200) {
            ByteBuffer shared = ByteBuffer.wrap(all, from, 200);
            pairs.forEach(pair -> pair.connection().writeShared(shared));
        }
        passes(3);
        for (Pair pair : pairs) {
            assertArrayEquals(all, pair.peer().receive(all.length));
        }
    }

    @Test
    void c26_aViewOfOnDatasBufferNeverCarriesAnotherClientsBytes() throws IOException {
        List<Pair> pairs = join(
                serve(NARROW, (c, in) -> {
                    c.writeShared(in.slice());
                    in.position(in.limit());
                }),
                2);
        pairs.get(0).peer().send("AAAA");
        pairs.get(1).peer().send("BBBB");
        pairs.get(0).peer().expect("AAAA");
        pairs.get(1).peer().expect("BBBB");
    }

    @Test
    void c26_differentBuffersEachCountTowardsTheTotal() throws IOException {
        Pair pair = pair(NARROW.withMaxTotal(MIB), ECHO);
        loop.setBeforeSleepProc(l -> {});
        for (int i = 0; i < 3; i++) {
            pair.connection().writeShared(ByteBuffer.wrap(noise(400_000)));
        }
        assertCutOff(pair, "total limit");
    }

    @Test
    void c26_everyWriteCountsTowardsTheOutputLimit() throws IOException {
        Pair pair = pair(NARROW.withMaxOutput(MIB), ECHO);
        ByteBuffer shared = ByteBuffer.wrap(noise(MIB / 2));
        pair.connection().writeShared(shared);
        pair.connection().writeShared(shared);
        assertTrue(pair.connection().isOpen());
        pair.connection().writeShared(text("x"));
        assertCutOff(pair, "unsent output");
    }

    @Test
    void c26_thoseWhoStallOrLeaveDoNotHarmTheOthers() throws IOException {
        List<Pair> pairs = join(serve(NARROW, ECHO), MANY);
        ByteBuffer shared = ByteBuffer.wrap(noise(500_000));
        pairs.forEach(pair -> pair.connection().writeShared(shared));
        passes(3);
        pairs.get(0).connection().abort();
        pairs.get(1).peer().reset();
        for (Pair pair : pairs.subList(3, MANY)) {
            assertArrayEquals(noise(500_000), pair.peer().receive(500_000));
        }
        elapse(ofSeconds(2));
        assertArrayEquals(noise(500_000), pairs.get(2).peer().receive(500_000));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void c26_theBufferOfOnDataIsCopied(boolean proc) throws IOException {
        Pair listener = pair(ECHO);
        List<Integer> moved = new ArrayList<>();
        Pair speaker = pair((c, in) -> {
            int start = in.position();
            listener.connection().writeShared(in);
            moved.add(in.position() - start);
            while (in.hasRemaining()) {
                in.put((byte) 0);
            }
        });
        loop.setBeforeSleepProc(proc ? l -> {} : null);
        speaker.peer().send(noise(MIB));
        assertArrayEquals(noise(MIB), listener.peer().receive(MIB));
        assertEquals(Set.of(0), Set.copyOf(moved));
    }
}
