package org.ae4j.testkit.sim;

import static java.net.StandardSocketOptions.SO_RCVBUF;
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
import java.net.SocketException;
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
    void aConnectionHoldsWhatItsTwoBuffersHold() throws IOException {
        io.setOption(client, SO_SNDBUF, 30);
        io.setOption(server, SO_RCVBUF, 70);
        assertEquals(100, io.write(client, allocate(500)));
        assertEquals(0, io.write(client, allocate(1)));
        io.read(server, allocate(49));
        assertEquals(NONE, io.await(client, WRITABLE, 0));
        io.read(server, allocate(1));
        assertEquals(WRITABLE, io.await(client, WRITABLE, 0));
    }

    @Test
    void closingWithUnreadInputResetsAndLosesTheReply() throws IOException {
        io.write(client, allocate(1));
        io.write(server, allocate(1));
        io.close(server);
        assertThrows(SocketException.class, () -> io.read(client, allocate(1)));
        assertThrows(SocketException.class, () -> io.remoteAddress(client));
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
        int lucky = io.connect(ADDRESS);
        int unlucky = io.connect(ADDRESS);
        assertFalse(io.finishConnect(lucky));
        io.accept(listener);
        sim.advance(ofSeconds(1));
        assertTrue(io.finishConnect(lucky));
        sim.advance(ofSeconds(61));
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
}
