package org.ae4j.net;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ClosingTest extends NetFixture {
    @Test
    void afterThePeersEndTheLoopSleepsAndWritingStillWorks() throws IOException {
        Pair pair = pair(Scripted.on("end", c -> {}));
        pair.peer().channel.shutdownOutput();
        until(() -> pair.probe().events.contains("end"));
        assertSleeps();
        pair.connection().write(text("still here"));
        pair.connection().shutdownOutput();
        pair.peer().expectLast("still here");
        assertEquals(List.of("open", "end", "close"), pair.probe().events);
        assertNull(pair.probe().cause);
    }

    @Test
    void afterOurEndReadingStillWorks() throws IOException {
        Pair pair = pair(Scripted.on("data", c -> {}).and("end", c -> {}));
        pair.connection().write(ByteBuffer.wrap(noise(MIB)));
        pair.connection().shutdownOutput();
        assertThrows(IllegalStateException.class, () -> pair.connection().write(text("late")));
        assertArrayEquals(noise(MIB), pair.peer().receiveToEnd());
        pair.peer().send(noise(MIB));
        pair.peer().close();
        until(pair.probe()::isClosed);
        assertEquals(MIB, pair.probe().consumed);
        assertNull(pair.probe().cause);
    }

    @Test
    void closeDeliversAllToAPeerThatIsStillSending() throws IOException {
        Pair pair = pair(HOARD);
        pair.connection().pauseReading();
        pair.peer().send("unread");
        pair.connection().write(ByteBuffer.wrap(noise(MIB)));
        pair.connection().close();
        pair.connection().write(text("discarded"));
        pair.peer().send(noise(MIB));
        assertArrayEquals(noise(MIB), pair.peer().exchange(ByteBuffer.allocate(8 * MIB), MIB));
        pair.peer().expectLast("");
        pair.peer().close();
        until(pair.probe()::isClosed);
        assertEquals(List.of("open", "close"), pair.probe().events);
    }

    @Test
    void closeGivesUpAtItsDeadline() throws IOException {
        Pair pair = pair(NARROW.withCloseTimeout(LONG), ECHO);
        pair.connection().write(ByteBuffer.allocate(4 * MIB));
        pair.connection().close();
        skip(LONG.minusMinutes(1));
        assertFalse(pair.probe().isClosed());
        // The time-out starts again at each write, and the kernel may make room a few times before both buffers fill.
        for (int i = 0; i < 5 && !pair.probe().isClosed(); i++) {
            skip(LONG);
        }
        assertTrue(pair.probe().cause.getMessage().contains("bytes were still unsent"));
        pair.peer().expectReset();
    }

    @Test
    void aPeerThatNeverEndsHoldsTheSocketOnlyUntilTheDeadline() throws IOException {
        Pair pair = pair(Scripted.on("open", AeConnection::close));
        pair.peer().expectLast("");
        assertTrue(pair.probe().isClosed());
        skip(Duration.ofSeconds(30));
        assertEquals(1, loop.listFileEvents().size(), "the listener alone");
        assertEquals(List.of(), loop.listTimeEvents());
    }

    @Test
    void abortDropsTheOutputAndResets() throws IOException {
        Pair pair = pair(ECHO);
        pair.connection().write(text("never"));
        pair.connection().abort();
        assertFalse(pair.probe().isClosed(), "abort called a handler");
        pair.peer().expectReset();
        until(pair.probe()::isClosed);
        assertEquals(0, spy.calls("write"));
        assertNull(pair.probe().cause);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, MIB})
    void aResetIsTheCause(int backlog) throws IOException {
        Pair pair = pair(ECHO);
        pair.connection().write(ByteBuffer.allocate(backlog));
        passes(10);
        pair.peer().reset();
        until(pair.probe()::isClosed);
        assertInstanceOf(SocketException.class, pair.probe().cause);
    }

    @Test
    void eachConnectionGoesIdleAtItsOwnTime() throws IOException {
        AeServer server = serve(NARROW.withIdleTimeout(LONG), ECHO);
        List<Pair> pairs =
                List.of(join(server), join(server), pair(NARROW.withIdleTimeout(LONG.multipliedBy(2)), ECHO));
        skip(LONG.dividedBy(2));
        pairs.get(0).peer().expectEcho();
        for (int due : new int[] {1, 0, 2}) {
            assertTrue(pairs.get(due).connection().isOpen());
            skip(LONG.dividedBy(2));
            assertInstanceOf(SocketTimeoutException.class, pairs.get(due).probe().cause);
        }
        Pair later = join(server);
        skip(LONG);
        assertTrue(later.probe().isClosed());
        assertEquals(List.of(), loop.listTimeEvents());
    }

    @Test
    void onlySilenceBothWaysCountsAsIdle() throws IOException {
        Duration most = LONG.minusMinutes(1);
        Pair pair = pair(NARROW.withIdleTimeout(LONG), DISCARD);
        skip(most);
        pair.peer().send("in");
        until(() -> pair.probe().consumed > 0);
        skip(most);
        pair.connection().write(text("out"));
        pair.peer().expect("out");
        skip(most);
        assertTrue(pair.connection().isOpen());
        skip(Duration.ofMinutes(1));
        assertInstanceOf(SocketTimeoutException.class, pair.probe().cause);
        pair.peer().expectLast("");
    }
}
