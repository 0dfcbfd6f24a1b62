package org.ae4j.net;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.time.Duration.ofMillis;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.ae4j.Ae;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A server that syncs its log in the before-sleep proc never replies first. */
class OutputOrderTest extends NetFixture {
    @Test
    void c5_aReplyAndItsCloseLeaveAfterTheBeforeSleepProc() throws IOException {
        Pair pair = pair(Scripted.on("data", c -> {
            c.write(text("ok"));
            c.close();
        }));
        List<Integer> sentBeforeProc = new ArrayList<>();
        loop.setBeforeSleepProc(l -> {
            if (pair.probe().consumed > 0) {
                sentBeforeProc.add(spy.calls("write") + spy.calls("shutdownOutput"));
            }
        });
        pair.peer().send("set");
        pair.peer().expectLast("ok");
        assertEquals(0, sentBeforeProc.get(0));
    }

    @Test
    void c5_noWriteOfABacklogComesBetweenAHandlerAndTheProc() throws IOException {
        AtomicInteger writesWhenDirtied = new AtomicInteger(-1);
        AeServer server = serve(NARROW.withReadAhead(true), (c, in) -> {
            writesWhenDirtied.compareAndSet(-1, spy.calls("write"));
            c.write(in);
        });
        loop.setBeforeSleepProc(l -> {
            int writes = writesWhenDirtied.getAndSet(-1);
            assertTrue(writes == -1 || writes == spy.calls("write"), "a write came before the sync");
        });
        Peer peer = join(server).peer();
        peer.send(noise(2 * MIB));
        assertArrayEquals(noise(2 * MIB), peer.receive(2 * MIB));
    }

    @Test
    void c5_nothingLeavesWhileTheProcThrows() throws IOException {
        Pair backlog = pair(ECHO);
        backlog.connection().write(ByteBuffer.wrap(noise(MIB)));
        passes(10);
        Pair closing = pair(ECHO);
        Pair passedOver = pair(ECHO);
        loop.setBeforeSleepProc(l -> {
            throw new UncheckedIOException(new IOException("fsync"));
        });
        spy.forgetCalls();
        closing.connection().write(ByteBuffer.wrap(noise(MIB)));
        closing.connection().close();
        passedOver.peer().send("late");
        ByteBuffer early = ByteBuffer.allocate(MIB);
        until(() -> backlog.peer().read(early) == 0);
        assertSleeps();
        assertEquals(0, spy.calls("write") + spy.calls("shutdownOutput"));
        assertMentions("before-sleep", causeOf(closing));
        closing.peer().expectReset();
        assertFalse(loopErrors.isEmpty());

        loop.setBeforeSleepProc(null);
        loopErrors.clear();
        assertArrayEquals(
                noise(MIB), early.put(backlog.peer().receive(early.remaining())).array());
        backlog.peer().expectEcho();
    }

    @Test
    void c5_aWriteFromAnActionAheadOfTheFlushWaitsForTheNextProc() throws IOException {
        assertWaitsForTheProc((c, reply) -> loop.beforeNextSleep(reply));
    }

    @Test
    void c5_aWriteFromATaskOrATimerWaitsForTheProc() throws IOException {
        assertWaitsForTheProc((c, reply) -> loop.execute(reply));
        assertWaitsForTheProc((c, reply) -> loop.after(Duration.ZERO, reply));
    }

    @Test
    void c5_aWriteBeforeANestedPassWaitsForTheProc() throws IOException {
        assertWaitsForTheProc((c, reply) -> loop.execute(() -> {
            reply.run();
            loop.processEvents(Ae.ALL_EVENTS | Ae.DONT_WAIT);
        }));
    }

    @Test
    void c5_aWriteFromOnDrainWaitsForTheNextProc() throws IOException {
        assertWaitsForTheProc((c, reply) -> {
            AeConnection draining = pair(NARROW.withHighWaterMark(1), Scripted.on("drain", same -> reply.run()))
                    .connection();
            draining.write(text("past the mark"));
        });
    }

    @Test
    @SuppressWarnings("FutureReturnValueIgnored") // The peer sees whether the reply was written.
    void c5_aWriteFromAContinuationOfWhenSentWaitsForTheNextProc() throws IOException {
        assertWaitsForTheProc((c, reply) -> {
            AeConnection first = pair(ECHO).connection();
            first.write(text("."));
            first.whenSent().thenRun(reply);
        });
        assertWaitsForTheProc((c, reply) -> {
            c.write(text("."));
            c.whenSent().thenRun(reply);
        });
    }

    @Test
    void c5_aWriteFromAnothersOnCloseWaitsForTheNextProc() throws IOException {
        assertWaitsForTheProc((c, reply) ->
                pair(Scripted.on("close", same -> reply.run())).connection().abort());
    }

    @ParameterizedTest
    @ValueSource(strings = {"server", "loop", "grace"})
    void c5_theLastWriteWaitsForTheProcToo(String ending) throws IOException {
        AeServer server = serve(NARROW, ECHO);
        Pair pair = join(server);
        List<String> seenAtTheProc = new ArrayList<>();
        loop.setBeforeSleepProc(l -> seenAtTheProc.add(pair.peer().arrived()));
        pair.connection().write(text("bye"));
        switch (ending) {
            case "server" -> server.close();
            case "loop" -> loop.close();
            default -> await(server.shutdown(Duration.ZERO));
        }
        assertNull(causeOf(pair));
        assertEquals("", seenAtTheProc.get(0));
        assertEquals(3, spy.bytesWritten());
    }

    @Test
    void c5_aCloseOfTheLoopSendsNothingIfTheProcThrows() throws IOException {
        Pair pair = pair(ECHO);
        loop.setBeforeSleepProc(l -> {
            throw new UncheckedIOException(new IOException("fsync"));
        });
        pair.connection().write(text("ok"));
        loop.close();
        assertEquals(0, spy.bytesWritten());
        assertInstanceOf(IOException.class, causeOf(pair));
        pair.peer().expectReset();
        loopErrors.clear();
    }

    @Test
    void c5_aPassThatSkipsTheProcSendsNothing() throws IOException {
        Pair writing = pair(NARROW.withMaxTotal(4 * MIB), ECHO);
        Pair ending = pair(ECHO);
        Pair closing = pair(ECHO);
        loop.setBeforeSleepProc(l -> {});
        writing.connection().write(ByteBuffer.allocate(MIB));
        ending.connection().shutdownOutput();
        closing.connection().close();
        for (int i = 0; i < 10; i++) {
            stall(ofMillis(100));
            loop.processEvents(Ae.ALL_EVENTS | Ae.DONT_WAIT);
        }
        for (Pair pair : List.of(writing, ending, closing)) {
            pair.peer().expectSilence();
        }
        writing.peer().receive(MIB);
        ending.peer().expectLast("");
        closing.peer().expectLast("");
    }

    @Test
    void c5_withAProcNothingLeavesEarlyEvenAtTheTotalLimit() throws IOException {
        AeServer server = serve(NARROW.withMaxTotal(64 * KIB), ECHO);
        List<Pair> pairs = join(server, 8);
        loop.setBeforeSleepProc(l -> {});
        for (int i = 0; i < pairs.size(); i++) {
            pairs.get(i).connection().write(ByteBuffer.wrap(noise(30_000 + i)));
        }
        assertEquals(0, spy.calls("write"));
    }

    @Test
    void c5_withNoProcAnyPassSends() throws IOException {
        Pair pair = pair(ECHO);
        pair.connection().write(text("ok"));
        assertEquals(0, spy.calls("write"));
        loop.processEvents(Ae.ALL_EVENTS | Ae.DONT_WAIT);
        assertEquals(2, spy.bytesWritten());
    }

    private interface Place {
        void arrange(AeConnection c, Runnable reply) throws IOException;
    }

    /** The connection has other output on its way, with which the reply or the end could slip out. */
    private void assertWaitsForTheProc(Place place) throws IOException {
        Pair pair = pair(ECHO);
        AeConnection c = pair.connection();
        AtomicBoolean written = new AtomicBoolean();
        List<String> seenAtTheProc = new ArrayList<>();
        loop.setBeforeSleepProc(l -> {
            if (written.getAndSet(false)) {
                seenAtTheProc.add(pair.peer().arrived().replace(".", ""));
            }
        });
        place.arrange(c, () -> {
            c.write(text("reply"));
            c.close();
            written.set(true);
        });
        c.write(text("."));
        until(() -> !seenAtTheProc.isEmpty());
        assertEquals(List.of(""), seenAtTheProc);
        assertEquals("reply", new String(pair.peer().receiveToEnd(), ISO_8859_1).replace(".", ""));
    }
}
