package org.ae4j.net;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.ae4j.Ae;
import org.junit.jupiter.api.Test;

class WriteOrderTest extends NetFixture {
    @Test
    void aReplyAndItsCloseLeaveAfterTheBeforeSleepProc() throws IOException {
        Pair pair = pair(Scripted.on("data", c -> {
            c.write(text("ok"));
            c.close();
        }));
        pair.peer().send("set");
        until(() -> pair.probe().consumed > 0);
        List<Integer> sentBeforeProc = new ArrayList<>();
        loop.setBeforeSleepProc(l -> sentBeforeProc.add(spy.calls("write") + spy.calls("shutdownOutput")));
        passes(2);
        assertEquals(List.of(0, 2), sentBeforeProc);
        pair.peer().expectLast("ok");
    }

    @Test
    void noWriteOfABacklogComesBetweenAHandlerAndTheProc() throws IOException {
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
    void nothingLeavesWhileTheProcThrows() throws IOException {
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
        until(() -> backlog.peer().channel.read(early) == 0);
        assertSleeps();
        assertEquals(0, spy.calls("write") + spy.calls("shutdownOutput"));
        closing.peer().expectSilence();
        assertFalse(loopErrors.isEmpty());

        loopErrors.clear();
        loop.setBeforeSleepProc(null);
        assertArrayEquals(
                noise(MIB), early.put(backlog.peer().receive(early.remaining())).array());
        assertArrayEquals(noise(MIB), closing.peer().receiveToEnd());
        passedOver.peer().expect("late");
        passedOver.peer().expectEcho();
    }

    @Test
    void aPassMakesOneReadAndOneWriteForEachConnectionAndNoOtherCall() throws IOException {
        AeServer server = serve(NARROW, (c, in) -> {
            while (in.hasRemaining()) {
                c.write(ByteBuffer.wrap(new byte[] {in.get()}));
            }
        });
        List<Pair> pairs = List.of(join(server), join(server), join(server));
        spy.forgetCalls();
        for (Pair pair : pairs) {
            pair.peer().send("many pieces");
        }
        for (Pair pair : pairs) {
            pair.peer().expect("many pieces");
        }
        assertEquals(List.of(3, 3, 0), List.of(spy.calls("read"), spy.calls("write"), spy.calls("update")));
    }

    @Test
    void onlyWhatIsLeftOverWaitsForWritable() throws IOException {
        Pair pair = pair(ECHO);
        pair.connection().write(ByteBuffer.allocate(MIB));
        assertFalse(waitsForWritable());
        until(this::waitsForWritable);
        assertSleeps();
        spy.forgetCalls();
        pair.peer().receive(MIB);
        assertTrue(spy.calls("write") <= spy.calls("poll"));
        assertFalse(waitsForWritable());
    }

    @Test
    void busyClientsDoNotHoldUpAQuietOne() throws IOException {
        AeServer server = serve(NARROW, Scripted.on("data", c -> c.write(ByteBuffer.allocate(MIB))));
        List<Pair> busy = List.of(join(server), join(server), join(server));
        Pair flood = pair(DISCARD);
        Pair quiet = pair(ECHO);
        ByteBuffer sink = ByteBuffer.allocateDirect(MIB);
        for (int pass = 0; pass < 50; pass++) {
            for (Pair pair : busy) {
                pair.peer().offer(text("more"));
                pair.peer().channel.read(sink.clear());
            }
            flood.peer().offer(sink.clear());
            if (pass == 40) {
                quiet.peer().send("me");
            }
            long before = flood.probe().consumed;
            passes(1);
            assertTrue(flood.probe().consumed - before <= 2 * Workspace.READ_SIZE);
        }
        assertEquals(2, quiet.probe().consumed);
    }

    @Test
    void downloadsThatAreToppedUpAtEveryDrainDoNotShutOutInput() throws IOException {
        Scripted.Step topUp = c -> c.write(ByteBuffer.allocate(32 * KIB));
        AeServer server = serve(NARROW.withHighWaterMark(KIB), Scripted.on("drain", topUp));
        Pair quiet = pair(ECHO);
        List<Pair> downloads = new ArrayList<>();
        while (downloads.size() < 16) {
            downloads.add(join(server));
        }
        for (Pair pair : downloads) {
            topUp.run(pair.connection());
        }
        ByteBuffer sink = ByteBuffer.allocateDirect(MIB);
        for (int pass = 0; pass < 20; pass++) {
            if (pass == 10) {
                quiet.peer().offer(text("me"));
            }
            passes(1);
            for (Pair pair : downloads) {
                pair.peer().channel.read(sink.clear());
            }
        }
        assertEquals(2, quiet.probe().consumed);
    }

    private boolean waitsForWritable() {
        return loop.listFileEvents().stream().anyMatch(event -> (event.mask() & Ae.WRITABLE) != 0);
    }
}
