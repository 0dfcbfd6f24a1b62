package org.ae4j.net;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class LimitsTest extends NetFixture {
    @Test
    void unreadInputMayReachItsLimitButNotPassIt() throws IOException {
        Pair pair = pair(NARROW.withMaxInput(1000), HOARD);
        pair.peer().send(noise(1000));
        assertSleeps();
        assertTrue(pair.connection().isOpen());
        pair.peer().send("!");
        assertCutOff(pair, "unread input passed its limit of 1000");
    }

    @Test
    void inputThatIsUsedDoesNotCount() throws IOException {
        Pair pair = pair(NARROW.withMaxInput(10), DISCARD);
        pair.peer().send(noise(MIB));
        until(() -> pair.probe().consumed == MIB);
    }

    @Test
    void readAheadEndsAtTheInputLimit() throws IOException {
        Pair pair = pair(NARROW.withReadAhead(true).withMaxInput(1000), ECHO);
        pair.connection().write(ByteBuffer.allocate(MIB));
        pair.peer().send(noise(1001));
        assertCutOff(pair, "unread input");
    }

    @Test
    void unsentOutputMayReachItsLimitButNotPassIt() throws IOException {
        Pair pair = pair(NARROW.withMaxOutput(1000), ECHO);
        pair.connection().write(ByteBuffer.allocate(1000));
        assertTrue(pair.connection().isOpen());
        pair.connection().write(text("!"));
        assertFalse(pair.probe().isClosed(), "write called a handler");
        assertCutOff(pair, "unsent output passed its limit of 1000");
    }

    @Test
    void theTotalClosesTheLargestHolderAndNotTheOneThatAsks() throws IOException {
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
    void theTotalClosesTheOneThatAsksForTheMost() throws IOException {
        AeServer server = serve(NARROW.withMaxTotal(MIB), HOARD);
        Pair modest = join(server);
        Pair hog = join(server);
        modest.peer().send(noise(10 * KIB));
        assertThrows(IOException.class, () -> hog.peer().send(noise(4 * MIB)));
        until(hog.probe()::isClosed);
        assertInstanceOf(AeLimitException.class, hog.probe().cause);
        assertTrue(modest.connection().isOpen());
    }

    @Test
    void theLargestIsStillFoundWhenOthersHaveGrownOrGoneSinceTheLastClose() throws IOException {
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
        all.get(6).write(ByteBuffer.allocate(MIB));
        assertEquals(
                List.of(false, false, true, false, true, true, true),
                all.stream().map(AeConnection::isOpen).toList());
    }

    @Test
    void thoseThatTheTotalClosesTogetherMakeOneWarning() throws IOException {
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
    void whatIsSentOrDroppedGoesBackToTheTotal() throws IOException {
        AeServer server = serve(NARROW.withMaxTotal(MIB), ECHO);
        for (int round = 0; round < 3; round++) {
            Pair pair = join(server);
            pair.connection().write(ByteBuffer.allocate(MIB));
            pair.peer().receive(MIB);
            pair.connection().write(ByteBuffer.allocate(MIB));
            assertTrue(pair.connection().isOpen());
            pair.connection().abort();
        }
    }

    /** Bytes are copied again only when they move, so few moves mean time in proportion to the size. */
    @Test
    void aLargeMessageMovesOnlyAFewTimes() throws IOException {
        byte[] message = noise(16 * MIB);
        List<ByteBuffer> homes = new ArrayList<>();
        Pair pair = pair((c, in) -> {
            if (homes.stream().noneMatch(home -> home.capacity() == in.capacity())) {
                homes.add(in);
            }
            if (in.remaining() == message.length) {
                c.write(in);
            }
        });
        pair.peer().send(message);
        assertArrayEquals(message, pair.peer().receive(message.length));
        assertTrue(homes.size() < 20, "buffers: " + homes.size());
        assertEquals(0, ((Connection) pair.connection()).held());
    }

    private void assertCutOff(Pair pair, String why) throws IOException {
        until(pair.probe()::isClosed);
        String message =
                assertInstanceOf(AeLimitException.class, pair.probe().cause).getMessage();
        assertTrue(message.contains(why), message);
        pair.peer().expectReset();
    }
}
