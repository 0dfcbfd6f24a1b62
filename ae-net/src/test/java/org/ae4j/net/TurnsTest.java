package org.ae4j.net;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.ae4j.Ae;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Connections share a loop fairly, and cheaply. */
class TurnsTest extends NetFixture {
    @Test
    void c17_aPassMakesOneReadAndOneWriteForEachConnectionAndNoOtherCall() throws IOException {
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
    void c17_onlyWhatIsLeftOverWaitsForWritable() throws IOException {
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

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void c18_everyBacklogGetsItsLastWrite(boolean loopCloses) throws IOException {
        AeServer server = serve(DEFAULTS, DISCARD);
        List<Pair> pairs = join(server, 3);
        // The system plays one that takes all it is given.
        spy.intercept("write", (args, real) -> {
            ByteBuffer from = (ByteBuffer) args[1];
            int count = from.remaining();
            from.position(from.limit());
            return count;
        });
        for (Pair pair : pairs) {
            pair.connection().write(ByteBuffer.allocate(400_000));
            pair.connection().close();
        }
        passes(1);
        if (loopCloses) {
            loop.close();
        } else {
            server.close();
        }
        for (Pair pair : pairs) {
            assertNull(causeOf(pair));
        }
    }

    @Test
    void c17_busyClientsDoNotHoldUpAQuietOne() throws IOException {
        AeServer server = serve(NARROW, Scripted.on("data", c -> c.write(ByteBuffer.allocate(MIB))));
        List<Pair> busy = List.of(join(server), join(server), join(server));
        Pair flood = pair(DISCARD);
        Pair quiet = pair(ECHO);
        ByteBuffer sink = ByteBuffer.allocateDirect(MIB);
        for (int pass = 0; pass < 50; pass++) {
            for (Pair pair : busy) {
                pair.peer().offer(text("more"));
                pair.peer().read(sink.clear());
            }
            flood.peer().offer(sink.clear());
            if (pass == 40) {
                quiet.peer().send("me");
            }
            long before = flood.probe().consumed;
            passes(1);
            assertTrue(flood.probe().consumed - before <= 2 * 256 * KIB);
        }
        assertEquals(2, quiet.probe().consumed);
    }

    @Test
    void c17_downloadsThatAreToppedUpAtEveryDrainDoNotShutOutInput() throws IOException {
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
                pair.peer().read(sink.clear());
            }
        }
        assertEquals(2, quiet.probe().consumed);
    }

    @Test
    void c17_acceptsABoundedBatchForEachEvent() throws IOException {
        AeServer server = serve(NARROW, ECHO);
        for (int i = 0; i < 100; i++) {
            dial(server.address());
        }
        until(() -> server.accepted() > 0);
        assertTrue(server.accepted() > 1 && server.accepted() <= 64, "in one pass: " + server.accepted());
        until(() -> server.accepted() == 100);
    }

    @Test
    void c17_aGroupSpreadsClientsEvenlyOverNamedThreads() throws IOException {
        AeServer server = serveOn(group(3), ECHO);
        for (int i = 0; i < 12; i++) {
            join(server).peer().expectEcho();
        }
        assertEquals(
                Map.of("test-0", 4L, "test-1", 4L, "test-2", 4L),
                probes.stream().collect(Collectors.groupingBy(probe -> probe.thread.getName(), Collectors.counting())));
    }

    @Test
    void c17_aGroupGivesANewClientToTheLoopWithTheFewest() throws IOException {
        AeServer server = serveOn(group(3), ECHO);
        join(server);
        Pair leaver = join(server);
        join(server);
        leaver.peer().close();
        until(() -> server.clients() == 2);
        assertSame(leaver.probe().thread, join(server).probe().thread);
    }

    @Test
    void c17_fourTimesTheClientsAreServedInAboutAsManyPasses() throws IOException {
        long few = passesToServe(256);
        long many = passesToServe(1024);
        assertTrue(many <= few + few / 2, few + " passes for 256 clients, and " + many + " for 1,024");
    }

    private long passesToServe(int clients) throws IOException {
        ByteBuffer reply = ByteBuffer.allocate(256 * KIB);
        AeServer server = serve(DEFAULTS, Scripted.on("data", c -> c.write(reply.clear())));
        List<Peer> peers = new ArrayList<>();
        while (peers.size() < clients) {
            peers.add(joinPlainly(server).peer());
        }
        for (Peer peer : peers) {
            peer.send("?");
        }
        long passesThatSent = 0;
        long goal = spy.bytesWritten() + (long) clients * reply.capacity();
        ByteBuffer sink = ByteBuffer.allocateDirect(MIB);
        while (spy.bytesWritten() < goal) {
            long before = spy.bytesWritten();
            until(() -> {
                for (Peer peer : peers) {
                    peer.read(sink.clear());
                }
                return spy.bytesWritten() > before;
            });
            passesThatSent++;
        }
        return passesThatSent;
    }

    private boolean waitsForWritable() {
        return loop.listFileEvents().stream().anyMatch(event -> (event.mask() & Ae.WRITABLE) != 0);
    }
}
