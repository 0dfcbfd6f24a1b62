package org.ae4j.net;

import static java.time.Duration.ofSeconds;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.ae4j.Ae;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PipeTest extends NetFixture {
    private static final AeHandler UNUSED = (c, in) -> {
        throw new AssertionError("onData came in spite of the pipe");
    };

    private Pair near;
    private Pair far;

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void c28_bothWaysAtOnceEveryByteArrives(boolean proc) throws IOException {
        proxy(DEFAULTS);
        loop.setBeforeSleepProc(proc ? l -> {} : null);
        for (int size : new int[] {1, 20_000, 64, 4 * MIB, 5}) {
            ByteBuffer up = ByteBuffer.wrap(noise(size)), down = ByteBuffer.wrap(noise(size + 1));
            ByteBuffer gotUp = ByteBuffer.allocate(size), gotDown = ByteBuffer.allocate(size + 1);
            until(() -> {
                near.peer().offer(up);
                far.peer().offer(down);
                far.peer().read(gotUp);
                near.peer().read(gotDown);
                return !gotUp.hasRemaining() && !gotDown.hasRemaining();
            });
            assertArrayEquals(up.array(), gotUp.array());
            assertArrayEquals(down.array(), gotDown.array());
        }
        assertEquals(
                proc, spy.calls("transfer") == 0, "large reads pass inside the kernel, unless a proc is installed");
    }

    @Test
    void c28_anIdleTimeOutDoesNotPassOffACutStreamAsWhole() throws IOException {
        proxy(NARROW.withIdleTimeout(LONG));
        far.peer().send("half");
        near.peer().expect("half");
        elapse(LONG.multipliedBy(3));
        near.peer().expectReset();
    }

    @Test
    void c28_unreadBytesGoFirstAndAPauseEnds() throws IOException {
        far = pair(UNUSED);
        near = pair((c, in) -> {
            in.position(in.position() + "CONNECT ".length());
            c.pauseReading();
        });
        near.peer().send("CONNECT early ");
        until(() -> near.probe().consumed > 0);
        near.peer().send("late");
        passes(5);
        far.connection().write(text("own "));
        near.connection().pipeTo(far.connection());
        far.peer().expect("own early late");
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 3})
    void c28_calledInOnDataItTakesTheRestOfThatBuffer(int taken) throws IOException {
        far = pair(UNUSED);
        near = pair((c, in) -> {
            in.position(in.position() + taken);
            c.pipeTo(far.connection());
        });
        near.peer().send("go rest");
        far.peer().expect("go rest".substring(taken));
    }

    @Test
    void c28_anEndThatCameBeforeThePipeIsPassedOnAndNotReportedTwice() throws IOException {
        far = pair(UNUSED);
        near = pair(new AeHandler() {
            @Override
            public void onData(AeConnection c, ByteBuffer in) {}

            @Override
            public void onEnd(AeConnection c) {}
        });
        near.peer().send("request");
        near.peer().end();
        until(() -> near.probe().events.contains("end"));
        connectBothWays();
        far.peer().expectLast("request");
        far.peer().send("reply");
        far.peer().end();
        near.peer().expectLast("reply");
        assertBothCloseCleanly();
        assertEquals(List.of("end"), near.probe().eventsAmong("end"));
    }

    @Test
    void c28_itReadsNoFasterThanTheOtherSendsAndTheWayBackStaysFree() throws IOException {
        proxy(NARROW);
        ByteBuffer upload = ByteBuffer.wrap(noise(4 * MIB));
        near.peer().sendUntilStuck(upload);
        elapse(CLOSE_TIMEOUT.multipliedBy(2));
        near.peer().sendUntilStuck(upload);
        assertTrue(upload.position() < 2 * MIB, "it took " + upload.position());
        assertSleeps();
        far.peer().send("back");
        near.peer().expect("back");
        assertArrayEquals(upload.array(), carry(near, upload, far, 4 * MIB));
    }

    @Test
    void c28_aPauseHoldsThoughTheOtherDrains() throws IOException {
        proxy(NARROW);
        ByteBuffer upload = ByteBuffer.wrap(noise(2 * MIB));
        near.peer().sendUntilStuck(upload);
        near.connection().pauseReading();
        int passed = (int) (spy.bytesWritten() + far.connection().unsentBytes());
        byte[] first = far.peer().receive(passed);
        passes(20);
        far.peer().expectSilence();
        near.connection().resumeReading();
        assertArrayEquals(upload.array(), concat(first, carry(near, upload, far, 2 * MIB - passed)));
    }

    @Test
    void c28_aResumeDoesNotUndoTheBackPressure() throws IOException {
        proxy(NARROW);
        ByteBuffer upload = ByteBuffer.wrap(noise(2 * MIB));
        near.peer().sendUntilStuck(upload);
        long passed = spy.bytesWritten() + far.connection().unsentBytes();
        near.connection().pauseReading();
        near.connection().resumeReading();
        passes(5);
        assertEquals(passed, spy.bytesWritten() + far.connection().unsentBytes());
    }

    @Test
    void c28_aHalfCloseCrossesAndTheReplyStillComesWhole() throws IOException {
        proxy(NARROW);
        near.peer().send("request");
        near.peer().end();
        far.peer().expectLast("request");
        assertArrayEquals(noise(MIB), carry(far, ByteBuffer.wrap(noise(MIB)), near, MIB));
        far.peer().send(noise(IN_KERNEL));
        far.peer().close();
        passes(20);
        assertArrayEquals(noise(IN_KERNEL), near.peer().receiveToEnd());
        assertBothCloseCleanly();
        assertEquals(List.of("open", "end", "close"), near.probe().eventsAmong("open", "data", "end", "close"));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void c28_aResetCrossesEitherWay(boolean fromFar) throws IOException {
        proxy(NARROW);
        Pair first = fromFar ? far : near, second = fromFar ? near : far;
        first.peer().reset();
        assertBrokenOff(second);
        assertSame(
                assertInstanceOf(SocketException.class, causeOf(first)),
                second.probe().cause.getCause());
    }

    @ParameterizedTest
    @ValueSource(strings = {"abort", "close"})
    void c28_whenOneClosesTheOtherSendsWhatItHasAndThenResets(String how) throws IOException {
        assumeInputOutlivesAReset();
        proxy(NARROW);
        far.connection().write(ByteBuffer.wrap(noise(MIB)));
        if (how.equals("abort")) {
            near.connection().abort();
        } else {
            near.connection().close();
            near.peer().expectLast("");
            near.peer().close();
        }
        assertNull(causeOf(near));
        assertArrayEquals(noise(MIB), far.peer().receive(MIB));
        assertBrokenOff(far);
    }

    @Test
    void c28_aPeerThatNeverTakesTheRestIsResetAfterTheCloseTimeOut() throws IOException {
        proxy(NARROW);
        near.peer().sendUntilStuck(ByteBuffer.wrap(noise(2 * MIB)));
        near.connection().abort();
        elapse(CLOSE_TIMEOUT.dividedBy(2));
        assertFalse(far.probe().isClosed());
        elapse(CLOSE_TIMEOUT.multipliedBy(2));
        assertTrue(far.probe().isClosed());
        assertBrokenOff(far);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void c28_anAnswerComesBeforeTheResetThatCutsAnUpload(boolean fromFar) throws IOException {
        assumeInputOutlivesAReset();
        proxy(NARROW);
        Pair server = fromFar ? far : near, client = fromFar ? near : far;
        client.peer().sendUntilStuck(ByteBuffer.wrap(noise(2 * MIB)));
        server.peer().send("DENIED");
        server.peer().reset();
        client.peer().expect("DENIED");
        assertBrokenOff(client);
    }

    /** A system reports a reset once, and a later read then looks like an end. */
    @ParameterizedTest
    @CsvSource({"false, 100", "true, 100", "false, 60000", "true, 60000"})
    void c28_aResetThatALargeTransferFindsIsNotPassedOnAsAnEnd(boolean fromFar, int size) throws IOException {
        proxy(DEFAULTS);
        Pair server = fromFar ? far : near, client = fromFar ? near : far;
        carry(client, ByteBuffer.wrap(noise(50_000)), server, 50_000);
        passes(3);
        client.peer().offer(ByteBuffer.wrap(noise(size)));
        server.peer().reset();
        assertBrokenOff(client);
        assertEquals(List.of(), server.probe().eventsAmong("end"));
    }

    @Test
    void c28_twoPeersThatResetWithBothWaysFullAreClosedWithoutAWait() throws IOException {
        proxy(NARROW.withCloseTimeout(LONG));
        near.peer().sendUntilStuck(ByteBuffer.wrap(noise(2 * MIB)));
        far.peer().sendUntilStuck(ByteBuffer.wrap(noise(2 * MIB)));
        near.peer().reset();
        far.peer().reset();
        assertInstanceOf(SocketException.class, causeOf(near));
        assertInstanceOf(SocketException.class, causeOf(far));
    }

    @Test
    void c28_noByteOfABrokenOrStalledPipeReachesAnother() throws IOException {
        for (int round = 0; round < 4; round++) {
            proxy(NARROW);
            near.peer().sendUntilStuck(ByteBuffer.wrap(noise(MIB)));
            proxy(NARROW);
            byte[] own = noise(100_000 + round);
            assertArrayEquals(own, carry(near, ByteBuffer.wrap(own), far, own.length));
            near.peer().offer(ByteBuffer.wrap(noise(50_000)));
            far.peer().reset();
            causeOf(near);
        }
    }

    @Test
    void c28_aPipeOneWayLeavesTheOtherWayToTheHandlers() throws IOException {
        near = pair(UNUSED);
        far = pair(DISCARD);
        near.connection().pipeTo(far.connection());
        near.connection().write(text("own"));
        near.peer().expect("own");
        far.peer().send("seen");
        far.peer().end();
        until(() -> far.probe().events.contains("end"));
        assertEquals(4, far.probe().consumed);
        assertArrayEquals(noise(MIB), carry(near, ByteBuffer.wrap(noise(MIB)), far, MIB));
        near.peer().end();
        far.peer().expectLast("");
        near.peer().expectLast("");
        assertBothCloseCleanly();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void c28_aResetCrossesAOneWayPipeFromEitherEnd(boolean fromTarget) throws IOException {
        near = pair(UNUSED);
        far = pair(DISCARD);
        near.connection().pipeTo(far.connection());
        (fromTarget ? far : near).peer().reset();
        assertBrokenOff(fromTarget ? near : far);
    }

    @Test
    void c28_aPipeToItselfIsAnEchoEvenForAClientThatWritesFirst() throws IOException {
        near = pair(Scripted.on("open", c -> c.pipeTo(c)));
        near.peer().send(noise(2 * MIB));
        near.peer().end();
        assertArrayEquals(noise(2 * MIB), near.peer().receiveToEnd());
        assertNull(causeOf(near));
        assertEquals(0, near.probe().consumed);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void c28_aPipeWithAnEndThatHasClosedBreaksAtOnce(boolean target) throws IOException {
        near = pair(UNUSED);
        far = pair(UNUSED);
        Pair closed = target ? far : near;
        closed.connection().abort();
        causeOf(closed);
        near.connection().pipeTo(far.connection());
        assertBrokenOff(target ? near : far);
    }

    @Test
    void c28_inputForAnOutputThatWasShutDownGivesACause() throws IOException {
        proxy(NARROW);
        far.connection().shutdownOutput();
        near.peer().send("lost");
        near.peer().expectReset();
        assertNotNull(causeOf(near));
    }

    @Test
    void c28_aSecondPipeOrAnotherLoopIsRefusedAndChangesNothing() throws IOException {
        proxy(NARROW);
        Pair third = pair(ECHO);
        assertThrows(IllegalStateException.class, () -> near.connection().pipeTo(third.connection()));
        assertThrows(IllegalStateException.class, () -> third.connection().pipeTo(far.connection()));
        assertThrows(NullPointerException.class, () -> third.connection().pipeTo(null));
        third.peer().expectEcho();
        near.peer().send("still");
        far.peer().expect("still");
        third.peer().end();
        assertNull(causeOf(third));

        Pair elsewhere = join(serveOn(group(1), ECHO));
        Pair local = pair(ECHO);
        assertThrows(IllegalArgumentException.class, () -> local.connection().pipeTo(elsewhere.connection()));
        local.peer().expectEcho();
    }

    @Test
    void c28_nothingCrossesAheadOfTheProc() throws IOException {
        proxy(NARROW);
        carry(near, ByteBuffer.wrap(noise(100_000)), far, 100_000);
        loop.setBeforeSleepProc(l -> {});
        long before = spy.bytesWritten();
        near.peer().offer(ByteBuffer.wrap(noise(40_000)));
        while (far.connection().unsentBytes() == 0 && spy.bytesWritten() == before) {
            loop.processEvents(Ae.ALL_EVENTS);
        }
        assertEquals(before, spy.bytesWritten());
        far.peer().receive(1);
    }

    @Test
    void c28_trafficOneWayKeepsBothEndsFromBeingIdle() throws IOException {
        proxy(NARROW.withIdleTimeout(ofSeconds(10)));
        for (int i = 0; i < 8; i++) {
            skip(ofSeconds(4));
            carry(near, ByteBuffer.wrap(noise(30_000)), far, 30_000);
        }
        assertAllOpen(List.of(near, far));
        elapse(ofSeconds(25));
        assertNotNull(causeOf(near));
        assertNotNull(causeOf(far));
    }

    @Test
    void c28_aShutdownLetsAPipeFinishAndCutsOneThatDoesNot() throws IOException {
        AeServer server = proxy(NARROW);
        Pair slowNear = join(server), slowFar = join(server);
        slowNear.connection().pipeTo(slowFar.connection());
        slowFar.connection().pipeTo(slowNear.connection());
        CompletableFuture<Void> shutdown = server.shutdown(ofSeconds(30));
        passes(3);
        near.peer().send("request");
        near.peer().end();
        far.peer().expectLast("request");
        far.peer().send("reply");
        far.peer().end();
        near.peer().expectLast("reply");
        assertBothCloseCleanly();
        elapse(ofSeconds(31));
        await(shutdown);
        for (Pair cut : List.of(slowNear, slowFar)) {
            assertNotNull(causeOf(cut));
            cut.peer().expectReset();
        }
    }

    @Test
    void c28_manyStalledPipesStayWithinTheTotalLimit() throws IOException {
        List<Pair> pairs = join(serve(NARROW.withMaxTotal(2 * MIB), UNUSED), 40);
        List<ByteBuffer> uploads = new ArrayList<>();
        for (int i = 0; i < 20; i++) {
            pairs.get(i).connection().pipeTo(pairs.get(20 + i).connection());
            uploads.add(ByteBuffer.wrap(noise(700_000 + i)));
            pairs.get(i).peer().sendUntilStuck(uploads.get(i));
        }
        for (int i = 0; i < 20; i++) {
            assertArrayEquals(
                    uploads.get(i).array(), carry(pairs.get(i), uploads.get(i), pairs.get(20 + i), 700_000 + i));
        }
    }

    @Test
    void c28_theKernelsPipeGoesWithTheLoop() throws IOException {
        long withLoop = Descriptors.count("pipe:");
        proxy(NARROW);
        carry(near, ByteBuffer.wrap(noise(MIB)), far, MIB);
        loop.close();
        assertTrue(Descriptors.count("pipe:") <= withLoop);
        assertEquals(0, spy.sockets());
    }

    private AeServer proxy(AeConnectionOptions options) throws IOException {
        AeServer server = serve(options, UNUSED);
        near = join(server);
        far = join(server);
        connectBothWays();
        return server;
    }

    private void connectBothWays() {
        near.connection().pipeTo(far.connection());
        far.connection().pipeTo(near.connection());
    }

    private byte[] carry(Pair from, ByteBuffer rest, Pair to, int count) throws IOException {
        ByteBuffer in = ByteBuffer.allocate(count);
        until(() -> {
            from.peer().offer(rest);
            return to.peer().read(in) < 0 || !in.hasRemaining();
        });
        return in.array();
    }

    private void assertBrokenOff(Pair pair) throws IOException {
        pair.peer().expectReset();
        assertMentions("other end of its pipe", causeOf(pair));
    }

    private void assertBothCloseCleanly() throws IOException {
        assertNull(causeOf(near));
        assertNull(causeOf(far));
    }
}
