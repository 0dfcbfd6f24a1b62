package org.ae4j.net;

import static java.net.StandardSocketOptions.IP_MULTICAST_IF;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import org.ae4j.Ae;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.OS;

class DatagramSocketTest extends NetFixture {
    private static final AeDatagramSocket.Handler REFLECT = (socket, in, from) -> socket.send(in, from);

    private final List<SocketAddress> failedPeers = new ArrayList<>();
    private final List<Exception> causes = new ArrayList<>();

    private Runnable afterFailure = () -> {};

    /** A socket outside the loop. */
    private final class Remote {
        private final ByteBuffer buffer = ByteBuffer.allocate(64 * KIB);
        private final int fd;
        private final SocketAddress address;

        Remote() throws IOException {
            this(LOOPBACK);
        }

        Remote(InetAddress host) throws IOException {
            fd = outsideIo().bindDatagram(new InetSocketAddress(host, 0));
            address = outsideIo().localAddress(fd);
            closeLater(() -> outsideIo().close(fd));
        }

        void send(String text, SocketAddress to) throws IOException {
            assertTrue(outsideIo().send(fd, text(text), to));
        }

        void expect(String... texts) throws IOException {
            for (String text : texts) {
                until(() -> outsideIo().receiveFrom(fd, buffer.clear()) != null);
                assertEquals(text, string(buffer.flip()));
            }
        }

        void expectNothing() throws IOException {
            assertEquals(Ae.NONE, outsideIo().await(fd, Ae.READABLE, 2));
        }
    }

    @Test
    void g1_eachDatagramComesWholeWithItsSender() throws IOException {
        List<SocketAddress> senders = new ArrayList<>();
        AeDatagramSocket server = bind((socket, in, from) -> {
            assertEquals(0, in.position());
            assertEquals(ByteOrder.BIG_ENDIAN, in.order());
            senders.add(from);
            socket.send(in.order(ByteOrder.LITTLE_ENDIAN), from);
        });
        Remote one = new Remote(), other = new Remote();
        String largest = string(ByteBuffer.wrap(noise(OS.LINUX.isCurrentOs() ? 65_507 : 8000)));
        one.send("", server.localAddress());
        other.send(largest, server.localAddress());
        one.send("last", server.localAddress());
        one.expect("", "last");
        other.expect(largest);
        one.send("again", server.localAddress());
        one.expect("again");
        assertEquals(List.of(one.address, other.address, one.address, one.address), senders);
    }

    @Test
    void g1_aNestedPassLeavesTheDatagramAlone() throws IOException {
        Remote remote = new Remote();
        List<String> seen = new ArrayList<>();
        AeDatagramSocket inner = bind((socket, in, from) -> seen.add(string(in)));
        AeDatagramSocket outer = bind((socket, in, from) -> {
            remote.send("inner", inner.localAddress());
            until(() -> !seen.isEmpty());
            seen.add(string(in));
        });
        remote.send("outer", outer.localAddress());
        until(() -> seen.size() == 2);
        assertEquals(List.of("inner", "outer"), seen);
    }

    @Test
    void g1_aNestedPassGetsTheNextDatagramsInOrder() throws IOException {
        Remote remote = new Remote();
        List<String> seen = new ArrayList<>();
        AeDatagramSocket server = bind((socket, in, from) -> {
            seen.add(string(in.duplicate()));
            if (seen.size() == 1) {
                until(() -> seen.size() == 2);
                seen.add(string(in));
            } else if (seen.size() == 4) {
                remote.send("5", socket.localAddress());
                until(() -> seen.size() == 6);
            }
        });
        remote.send("1", server.localAddress());
        remote.send("2", server.localAddress());
        until(() -> seen.size() == 3);
        remote.send("3", server.localAddress());
        remote.send("4", server.localAddress());
        until(() -> seen.size() == 6);
        assertEquals(List.of("1", "2", "1", "3", "4", "5"), seen);
    }

    @Test
    void g1_theLargestDatagramOfIpv6ComesWhole() throws IOException {
        assumeTrue(OS.LINUX.isCurrentOs(), "Other systems take less");
        InetAddress six = ipv6Loopback();
        AeDatagramSocket server = AeDatagramSocket.bind(loop, new InetSocketAddress(six, 0), REFLECT);
        Remote remote = new Remote(six);
        String largest = string(ByteBuffer.wrap(noise(65_527)));
        remote.send(largest, server.localAddress());
        remote.expect(largest);
    }

    @Test
    void g1_aPortAloneServesBothFamilies() throws IOException {
        assumeReal("It needs the system's wildcard");
        InetAddress six = ipv6Loopback();
        int port = port(
                AeDatagramSocket.bind(loop, new InetSocketAddress(0), REFLECT).localAddress());
        for (InetAddress host : List.of(LOOPBACK, six)) {
            Remote remote = new Remote(host);
            remote.send("one", new InetSocketAddress(host, port));
            remote.send("two", new InetSocketAddress(host, port));
            remote.expect("one", "two");
        }
    }

    @Test
    void g1_aMemberReceivesItsGroup() throws IOException {
        assumeReal("The simulator has no multicast");
        assumeTrue(OS.LINUX.isCurrentOs(), "It needs multicast on loopback");
        InetAddress group = InetAddress.getByName("239.255.74.9");
        NetworkInterface link = NetworkInterface.getByInetAddress(LOOPBACK);
        List<String> seen = new ArrayList<>();
        AeDatagramSocket member = AeDatagramSocket.bind(
                loop,
                new InetSocketAddress("0.0.0.0", 0),
                Map.of(IP_MULTICAST_IF, link),
                (socket, in, from) -> seen.add(string(in)));
        int port = port(member.localAddress());
        member.joinGroup(group, link);
        member.send(text("one"), new InetSocketAddress(group, port));
        member.send(text("two"), new InetSocketAddress(group, port));
        until(() -> seen.size() == 2);
        member.leaveGroup(group, link);
        member.send(text("missed"), new InetSocketAddress(group, port));
        member.send(text("direct"), new InetSocketAddress(LOOPBACK, port));
        until(() -> seen.size() == 3);
        assertEquals(List.of("one", "two", "direct"), seen);
        member.close();
        assertThrows(SocketException.class, () -> member.joinGroup(group, link));
    }

    @Test
    void g2_datagramsKeepTheirOrderAndBoundsThroughAnyRuns() throws IOException {
        AeDatagramSocket socket = bind(REFLECT);
        List<Remote> remotes = List.of(new Remote(), new Remote());
        SplittableRandom random = new SplittableRandom(1);
        int[] sizes = {0, 1, 7, 8, 1200};
        for (int round = 0; round < 5; round++) {
            List<List<String>> wanted = List.of(new ArrayList<>(), new ArrayList<>());
            for (int i = 0, peer = 0, size = 8; i < 70; i++) {
                // The first round is one run, which is longer than the kernel takes at once.
                peer = round > 0 && random.nextInt(6) == 0 ? 1 - peer : peer;
                size = round > 0 && random.nextInt(3) == 0 ? sizes[random.nextInt(sizes.length)] : size;
                ByteBuffer bytes = ByteBuffer.allocate(size);
                random.nextBytes(bytes.array());
                wanted.get(peer).add(string(bytes.duplicate()));
                assertTrue(socket.send(bytes, remotes.get(peer).address));
                assertFalse(bytes.hasRemaining());
                random.nextBytes(bytes.array());
            }
            for (int peer = 0; peer < 2; peer++) {
                remotes.get(peer).expect(wanted.get(peer).toArray(String[]::new));
            }
        }
    }

    @Test
    void g2_whatCanNeverBeSentIsRefusedAtTheCall() throws IOException {
        AeDatagramSocket socket = bind(REFLECT);
        SocketAddress self = socket.localAddress();
        for (SocketAddress bad :
                List.of(InetSocketAddress.createUnresolved("name", 1), UnixDomainSocketAddress.of("x"))) {
            assertMentions("resolved", assertThrows(IllegalArgumentException.class, () -> socket.send(text("a"), bad)));
        }
        assertMentions(
                "65528",
                assertThrows(IllegalArgumentException.class, () -> socket.send(ByteBuffer.allocate(65_528), self)));
        loop.execute(() -> assertSame(
                IllegalStateException.class,
                CompletableFuture.supplyAsync(() -> socket.send(text("a"), self), task -> new Thread(task).start())
                        .handle((sent, thrown) -> thrown.getCause().getClass())
                        .join()));
        passes(1);
        assertEquals(0, spy.calls("sendMany"));
    }

    @Test
    void g3_theQueueIsBoundedInBytesAndInDatagrams() throws IOException {
        AeDatagramSocket socket = bind(REFLECT);
        SocketAddress to = new Remote().address;
        spy.intercept("sendMany", (args, real) -> {
            ByteBuffer bytes = (ByteBuffer) args[1];
            bytes.position(bytes.position() + (int) args[5] * ((int[]) args[2])[(int) args[4]]);
            return args[5];
        });
        for (int size : new int[] {8 * KIB, 0, 1}) {
            ByteBuffer bytes = ByteBuffer.allocate(size);
            int accepted = 0;
            while (socket.send(bytes.clear(), to)) {
                accepted++;
            }
            assertEquals(4 * MIB / (size + 256), accepted);
            assertEquals(0, bytes.position());
            passes(1);
        }
    }

    @Test
    void g3_aBacklogKeepsItsBytesAsItGrowsAndMoves() throws IOException {
        AeDatagramSocket socket = bind(REFLECT);
        SocketAddress to = new Remote().address;
        SplittableRandom random = new SplittableRandom(2);
        ByteBuffer source = ByteBuffer.wrap(noise(128 * KIB));
        Queue<ByteBuffer> wanted = new ArrayDeque<>();
        int[] room = {0};
        spy.intercept("sendMany", (args, real) -> {
            if (room[0]-- <= 0) {
                return 0;
            }
            ByteBuffer bytes = (ByteBuffer) args[1];
            int length = ((int[]) args[2])[(int) args[4]];
            assertEquals(wanted.remove(), bytes.slice(bytes.position(), length));
            bytes.position(bytes.position() + length);
            return 1;
        });
        for (int round = 0; round < 12; round++) {
            for (int i = 0; i < 50; i++) {
                ByteBuffer bytes = source.slice(random.nextInt(64 * KIB), random.nextInt(60_000));
                if (socket.send(bytes, to)) {
                    wanted.add(bytes.rewind());
                }
            }
            room[0] = round % 6 == 5 ? wanted.size() : 20;
            until(() -> room[0] <= 0);
        }
        assertEquals(0, wanted.size());
    }

    @Test
    void g3_socketsThatTakeTurnsShareTheirRoom() throws IOException {
        SocketAddress to = new Remote().address;
        Set<Object> rooms = Collections.newSetFromMap(new IdentityHashMap<>());
        spy.intercept("sendMany", (args, real) -> {
            rooms.add(args[1]);
            return real.proceed();
        });
        for (int round = 0; round < 5; round++) {
            bind(REFLECT).send(text("one"), to);
            bind(REFLECT).send(text("two"), to);
            passes(1);
        }
        assertEquals(2, rooms.size());
    }

    @Test
    void g3_whatTheSystemHasNoRoomForWaitsInOrderAndTheLoopSleeps() throws IOException {
        AeDatagramSocket socket = bind(REFLECT);
        Remote remote = new Remote();
        int[] room = {1};
        spy.intercept("sendMany", (args, real) -> {
            args[5] = 1;
            return room[0]-- > 0 ? real.proceed() : 0;
        });
        List.of("a", "bb", "c").forEach(text -> socket.send(text(text), remote.address));
        remote.expect("a");
        passes(2);
        assertEquals(
                List.of(Ae.READABLE),
                loop.listFileEvents().stream().map(event -> event.mask()).toList());
        socket.send(text("d".repeat(100)), remote.address);
        remote.expectNothing();
        room[0] = 100;
        remote.expect("bb", "c", "d".repeat(100));
        assertEquals(List.of(), loop.listTimeEvents());
        assertSleeps();
    }

    @Test
    void g4_aDatagramWaitsForTheProcThatFollowsIt() throws IOException {
        AeDatagramSocket socket = bind(REFLECT);
        Remote remote = new Remote();
        List<Integer> callsSeen = new ArrayList<>();
        loop.setBeforeSleepProc(l -> callsSeen.add(spy.calls("sendMany")));
        // This is where a connection's handler may run: after the proc, in a flush ahead of the socket's own.
        loop.flushBeforeSleep(() -> socket.send(text("late"), remote.address));
        socket.send(text("one"), remote.address);
        socket.send(text("two"), remote.address);
        loop.processEvents(Ae.ALL_EVENTS | Ae.DONT_WAIT);
        remote.expectNothing();
        passes(1);
        assertEquals(List.of(0), callsSeen);
        assertEquals(1, spy.calls("sendMany"));
        loop.setBeforeSleepProc(l -> {
            throw new IllegalStateException("the second sync");
        });
        remote.expect("one", "two");
        passes(1);
        remote.expectNothing();
        assertEquals(List.of(remote.address), failedPeers);
        loop.setBeforeSleepProc(null);
        loopErrors.clear();
    }

    @Test
    void g4_whatWaitedForAFailedProcNeverLeaves() throws IOException {
        AeDatagramSocket socket = bind(REFLECT);
        Remote remote = new Remote();
        loop.setBeforeSleepProc(l -> {
            throw new IllegalStateException("no disk");
        });
        for (int i = 0; i < 3; i++) {
            socket.send(text("unsynced"), remote.address);
            passes(1);
        }
        assertEquals(3, failedPeers.size());
        assertMentions("before-sleep proc threw", causes.get(0));
        loopErrors.clear();
        loop.setBeforeSleepProc(l -> {});
        socket.send(text("one"), remote.address);
        socket.send(text("two"), remote.address);
        remote.expect("one", "two");
        socket.send(text("three"), remote.address);
        remote.expect("three");
        remote.expectNothing();
    }

    @Test
    void g5_aBadDestinationHoldsUpNoOther() throws IOException {
        AeDatagramSocket socket = bind(REFLECT);
        Remote remote = new Remote();
        SocketAddress noPort = new InetSocketAddress(LOOPBACK, 0);
        SocketAddress otherFamily = new InetSocketAddress(InetAddress.getAllByName("::1")[0], port(remote.address));
        // A connected socket refuses everybody else, and keeps its port from being taken.
        Remote refusing = new Remote();
        outsideIo().connectDatagram(refusing.fd, remote.address);
        for (String text : List.of("one", "two")) {
            socket.send(text("b".repeat(100)), noPort);
            socket.send(text("b".repeat(100)), noPort);
            socket.send(text("bad"), otherFamily);
            socket.send(text("refused"), refusing.address);
            socket.send(text(text), remote.address);
        }
        remote.expect("one", "two");
        assertEquals(List.of(noPort, noPort, otherFamily, noPort, noPort, otherFamily), failedPeers);
    }

    @Test
    void g5_aHandlerThatThrowsLosesOneDatagramAndWarnsOnceAMinute() throws IOException {
        IOException fault = new IOException("malformed");
        SocketAddress server = AeDatagramSocket.bind(loop, ANY_PORT, (socket, in, from) -> {
                    if (!in.hasRemaining()) {
                        throw fault;
                    }
                    socket.send(in, from);
                })
                .localAddress();
        Remote remote = new Remote();
        for (int minute = 0; minute < 2; minute++) {
            for (String text : List.of("", "", "good")) {
                remote.send(text, server);
            }
            remote.expect("good");
            takeLogged(fault);
            skip(Duration.ofMinutes(1));
        }
        assertEquals(4, spy.calls("noteCaught"), "for a simulation's trace");
    }

    @Test
    void g5_anErrorPropagatesAndTheSocketGoesOn() throws IOException {
        AeDatagramSocket server = bind((socket, in, from) -> {
            if (!in.hasRemaining()) {
                throw new InternalError();
            }
            socket.send(in, from);
        });
        Remote remote = new Remote();
        for (String text : List.of("", "", "", "with it")) {
            remote.send(text, server.localAddress());
        }
        for (int i = 0; i < 3; i++) {
            assertThrows(InternalError.class, () -> until(() -> false));
        }
        remote.expect("with it");
        remote.send("next", server.localAddress());
        remote.expect("next");
    }

    @Test
    void g5_anErrorFromOnFailureLosesNoOtherDatagramOrReport() throws IOException {
        AeDatagramSocket socket = bind(REFLECT);
        Remote remote = new Remote();
        afterFailure = () -> {
            throw new InternalError();
        };
        // The error comes after a wait for room.
        spy.intercept("sendMany", (args, real) -> {
            args[5] = 1;
            return spy.calls("sendMany") == 2 ? 0 : real.proceed();
        });
        socket.send(text("one"), remote.address);
        socket.send(text("two"), remote.address);
        socket.send(text("bad"), new InetSocketAddress(LOOPBACK, 0));
        socket.send(text("three"), remote.address);
        assertThrows(InternalError.class, () -> until(() -> false));
        remote.expect("one", "two", "three");

        loop.setBeforeSleepProc(l -> {
            throw new IllegalStateException("no disk");
        });
        socket.send(text("unsynced"), remote.address);
        socket.send(text("unsynced"), remote.address);
        socket.close();
        assertThrows(InternalError.class, () -> passes(1));
        assertEquals(3, failedPeers.size());
        assertEquals(1, spy.calls("close"));
        loop.setBeforeSleepProc(null);
    }

    @Test
    void g6_aFloodLeavesOthersTheirTurn() throws IOException {
        Remote remote = new Remote();
        int[] counts = new int[2];
        AeDatagramSocket flooded = bind((socket, in, from) -> {
            counts[0]++;
            remote.send("more", socket.localAddress());
        });
        AeDatagramSocket quiet = bind((socket, in, from) -> counts[1]++);
        for (int i = 0; i < 100; i++) {
            remote.send("flood", flooded.localAddress());
        }
        remote.send("me too", quiet.localAddress());
        until(() -> counts[0] > 0 && counts[1] > 0);
        int before = counts[0];
        passes(1);
        assertTrue(counts[0] - before <= 64, "datagrams in one pass");
    }

    @Test
    void g7_closeStopsInputAndSendsWhatIsQueued() throws IOException {
        AeDatagramSocket server = bind((socket, in, from) -> {
            assertTrue(socket.send(in, from));
            socket.close();
            socket.close();
            assertFalse(socket.send(text("after"), from));
        });
        Remote remote = new Remote();
        assertThrows(BindException.class, () -> AeDatagramSocket.bind(loop, server.localAddress(), REFLECT));
        remote.send("first", server.localAddress());
        remote.send("second", server.localAddress());
        remote.expect("first");
        assertLoopIsEmpty();
        remote.expectNothing();
        assertEquals(1, spy.calls("close"));
    }

    @Test
    void g7_theAddressIsFreeAsSoonAsAnIdleSocketCloses() throws IOException {
        AeDatagramSocket socket = bind(REFLECT);
        passes(1);
        socket.close();
        AeDatagramSocket.bind(loop, socket.localAddress(), REFLECT);
    }

    @Test
    void g7_whatWaitsForRoomGetsALastTryAndNoSocketOutlivesTheLoop() throws IOException {
        AeDatagramSocket socket = bind(REFLECT);
        Remote remote = new Remote();
        spy.intercept("sendMany", (args, real) -> 0);
        socket.send(text("waited"), remote.address);
        passes(1);
        spy.intercept("sendMany", (args, real) -> real.proceed());
        loop.onClose(() -> assertThrows(IllegalStateException.class, () -> bind(REFLECT)));
        loop.close();
        assertEquals(List.of(), failedPeers);
        remote.expect("waited");
        assertEquals(3, spy.calls("close"), "of both sockets and of the poller");
    }

    @Test
    void g7_closingTheLoopSendsWhatItCanAndReportsTheRest() throws IOException {
        AeDatagramSocket socket = bind(REFLECT);
        Remote remote = new Remote();
        spy.intercept("sendMany", (args, real) -> {
            args[5] = 1;
            return spy.calls("sendMany") == 1 ? real.proceed() : 0;
        });
        socket.send(text("sent"), remote.address);
        socket.send(text("no room"), remote.address);
        loop.close();
        remote.expect("sent");
        assertEquals(List.of(remote.address), failedPeers);
        assertMentions("loop closed", causes.get(0));
        assertEquals(2, spy.calls("close"), "of the socket and of the poller");
        assertFalse(socket.send(text("after"), remote.address));
        socket.close();
    }

    private AeDatagramSocket bind(AeDatagramSocket.Handler handler) throws IOException {
        return AeDatagramSocket.bind(loop, ANY_PORT, new AeDatagramSocket.Handler() {
            @Override
            public void onDatagram(AeDatagramSocket socket, ByteBuffer in, SocketAddress from) throws IOException {
                handler.onDatagram(socket, in, from);
            }

            @Override
            public void onFailure(AeDatagramSocket socket, Exception cause, SocketAddress peer) {
                causes.add(cause);
                failedPeers.add(peer);
                afterFailure.run();
            }
        });
    }

    private static String string(ByteBuffer bytes) {
        return ISO_8859_1.decode(bytes).toString();
    }
}
