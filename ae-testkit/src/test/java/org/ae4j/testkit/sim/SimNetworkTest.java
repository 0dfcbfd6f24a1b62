package org.ae4j.testkit.sim;

import static java.net.StandardSocketOptions.SO_RCVBUF;
import static java.net.StandardSocketOptions.SO_REUSEADDR;
import static java.net.StandardSocketOptions.SO_SNDBUF;
import static java.nio.ByteBuffer.allocate;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.ae4j.Ae.NONE;
import static org.ae4j.Ae.READABLE;
import static org.ae4j.Ae.WRITABLE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.BindException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketOption;
import java.net.UnixDomainSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.ae4j.Ae;
import org.ae4j.AeIo;
import org.ae4j.testkit.SimBackend;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;

/** The habits of the simulated network that the contract leaves open. */
@Timeout(60)
class SimNetworkTest {
    private static final InetSocketAddress ADDRESS = new InetSocketAddress(InetAddress.getLoopbackAddress(), 80);

    private final SimBackend sim = new SimBackend();
    private final AeIo io = Ae.builder().backend(sim).build().io();
    private int listener;
    private int client;
    private int server;

    @BeforeEach
    void connect() throws IOException {
        listener = io.listen(ADDRESS, 1);
        client = io.connect(ADDRESS);
        server = io.accept(listener);
    }

    @Test
    void aConnectionHoldsWhatItsTwoBuffersHoldAndIsWritableWithAThirdFree() throws IOException {
        assertEquals(100, fill(client, server));
        assertEquals(30, io.unacknowledged(client));
        io.read(server, allocate(9));
        assertEquals(NONE, io.await(client, WRITABLE, 0));
        assertEquals(9, io.write(client, allocate(500)));
        io.read(server, allocate(10));
        assertEquals(WRITABLE, io.await(client, WRITABLE, 0));
    }

    @Test
    void acknowledgementsAndWindowsCrossTheNetwork() throws IOException {
        fill(client, server);
        sim.partition(ofSeconds(5));
        assertEquals(70, io.read(server, allocate(500)));
        sim.advance(ofSeconds(4));
        assertEquals(30, io.unacknowledged(client));
        sim.advance(ofSeconds(1));
        assertEquals(0, io.unacknowledged(client));
    }

    @Test
    void aClosedSocketSendsWhatItHoldsAndThenItsEnd() throws IOException {
        fill(server, client);
        io.close(server);
        assertEquals(70, io.read(client, allocate(500)));
        assertEquals(30, io.read(client, allocate(500)));
        assertEquals(-1, io.read(client, allocate(500)));
    }

    @Test
    void dataThatReachesAClosedSocketCostsWhatItHadNotSent() throws IOException {
        fill(server, client);
        io.close(server);
        io.write(client, allocate(1));
        assertEquals(70, io.read(client, allocate(500)));
        expectFailure("read: Connection reset by peer", () -> io.read(client, allocate(500)));
    }

    @Test
    void closingWithUnreadInputResetsAndTheResetIsThrownOnce() throws IOException {
        io.write(client, allocate(1));
        io.write(server, allocate(1));
        io.close(server);
        assertThrows(SocketException.class, () -> io.remoteAddress(client));
        expectFailure("write: Connection reset by peer", () -> io.write(client, allocate(1)));
        assertEquals(1, io.read(client, allocate(9)));
        assertEquals(-1, io.read(client, allocate(9)));
        expectFailure("write: Broken pipe", () -> io.write(client, allocate(1)));
    }

    @Test
    void theEndOfTheStreamHidesAResetFromRead() throws IOException {
        io.close(server);
        io.write(client, allocate(1));
        assertEquals(-1, io.read(client, allocate(1)));
        expectFailure("unacknowledged: Broken pipe", () -> io.unacknowledged(client));
        assertEquals(1, io.unacknowledged(client));
    }

    @Test
    void aUnixPeerGetsAllThatWasWrittenBeforeAReset() throws IOException {
        int[] pair = io.socketPair();
        int written = io.write(pair[0], allocate(1 << 20));
        io.write(pair[1], allocate(1));
        io.close(pair[0]);
        assertEquals(written, io.read(pair[1], allocate(1 << 20)));
        expectFailure("read: Connection reset by peer", () -> io.read(pair[1], allocate(1)));
        assertEquals(-1, io.read(pair[1], allocate(1)));
    }

    @Test
    void aConnectThatIsGivenItsDestinationsPortReachesItself() throws IOException {
        int nextPort = ((InetSocketAddress) io.localAddress(client)).getPort() + 1;
        InetSocketAddress nobody = new InetSocketAddress(ADDRESS.getAddress(), nextPort);
        int fd = io.connect(nobody);
        assertTrue(io.finishConnect(fd));
        assertEquals(io.localAddress(fd), io.remoteAddress(fd));
        io.write(fd, allocate(3));
        assertEquals(3, io.read(fd, allocate(9)));
        assertThrows(BindException.class, () -> io.listen(nobody, 1));
    }

    @Test
    void socketsThatReuseAnAddressShareItUntilOneListens() throws IOException {
        Map<SocketOption<?>, ?> reuse = Map.of(SO_REUSEADDR, true);
        InetSocketAddress shared = new InetSocketAddress(ADDRESS.getAddress(), 90);
        SocketAddress second = io.localAddress(io.listen(new InetSocketAddress(ADDRESS.getAddress(), 81), 1));
        SocketAddress third = io.localAddress(io.listen(new InetSocketAddress(ADDRESS.getAddress(), 82), 1));
        io.connect(ADDRESS, shared, reuse);
        assertThrows(BindException.class, () -> io.connect(ADDRESS, shared, reuse));
        assertThrows(BindException.class, () -> io.connect(second, shared, Map.of()));
        assertTrue(io.finishConnect(io.connect(second, shared, reuse)));
        io.listen(shared, 1);
        assertThrows(BindException.class, () -> io.connect(third, shared, reuse));
    }

    @Test
    void theFirstWriteToAClosedPeerIsTakenAndResets() throws IOException {
        io.close(server);
        assertEquals(1, io.write(client, allocate(1)));
        assertThrows(SocketException.class, () -> io.write(client, allocate(1)));
    }

    @Test
    void theLowestFreeHandleIsReused() throws IOException {
        io.close(server);
        io.close(client);
        assertEquals(1, sim.openDescriptors());
        assertEquals(client, io.connect(ADDRESS));
    }

    @Test
    void aConnectToAFullBacklogIsTriedAgainAndThenTimesOut() throws IOException {
        io.connect(ADDRESS);
        assertTrue(io.finishConnect(io.connect(ADDRESS)), "Linux holds one more than the backlog");
        int lucky = io.connect(ADDRESS);
        int unlucky = io.connect(ADDRESS);
        assertFalse(io.finishConnect(lucky));
        io.accept(listener);
        sim.advance(ofSeconds(1));
        assertTrue(io.finishConnect(lucky));
        sim.advance(ofSeconds(125));
        assertFalse(io.finishConnect(unlucky));
        sim.advance(ofSeconds(1));
        assertThrows(ConnectException.class, () -> io.finishConnect(unlucky));
    }

    @Test
    void closingAListenerResetsThoseWhoWait() throws IOException {
        int waiting = io.connect(ADDRESS);
        io.close(listener);
        assertThrows(SocketException.class, () -> io.read(waiting, allocate(1)));
    }

    @Test
    void aWildcardListenerCoversEveryAddressOfItsPort() throws IOException {
        assertThrows(BindException.class, () -> io.listen(new InetSocketAddress("0.0.0.0", 80), 1));
        int wild = io.listen(new InetSocketAddress("0.0.0.0", 81), 1);
        io.connect(io.localAddress(wild));
        assertEquals(new InetSocketAddress(InetAddress.getLoopbackAddress(), 81), io.localAddress(io.accept(wild)));
    }

    @Test
    void aUnixListenerMakesNoFile(@TempDir Path directory) throws IOException {
        Path path = directory.resolve("s");
        io.listen(UnixDomainSocketAddress.of(path), 1);
        assertTrue(io.finishConnect(io.connect(UnixDomainSocketAddress.of(path))));
        assertFalse(Files.exists(path));
    }

    @Test
    void aPartitionHoldsBytesAndLosesDatagrams() throws IOException {
        int udp = io.bindDatagram(ADDRESS);
        sim.partition(ofMinutes(5));
        io.write(client, allocate(1));
        io.send(udp, allocate(1), ADDRESS);
        assertEquals(READABLE, io.await(server, READABLE, -1));
        assertEquals(ofMinutes(5).toNanos(), sim.nanoTime());
        assertEquals(NONE, io.await(udp, READABLE, 1_000));
    }

    @Test
    void aFullUdpSocketDropsWhatComes() throws IOException {
        int udp = io.bindDatagram(ADDRESS, Map.of(SO_RCVBUF, 100));
        io.send(udp, allocate(200), ADDRESS);
        io.send(udp, allocate(1), ADDRESS);
        assertEquals(200, io.receive(udp, allocate(500)));
        assertEquals(AeIo.NO_DATAGRAM, io.receive(udp, allocate(500)));
    }

    /** Fills a send buffer of 30 bytes and a receive buffer of 70, and returns what that took. */
    private int fill(int from, int to) throws IOException {
        io.setOption(from, SO_SNDBUF, 30);
        io.setOption(to, SO_RCVBUF, 70);
        int total = 0;
        for (int count = 1; count > 0; total += count) {
            count = io.write(from, allocate(500));
        }
        return total;
    }

    private static void expectFailure(String message, Executable call) {
        assertEquals(message, assertThrows(SocketException.class, call).getMessage());
    }
}
