package org.ae4j.nio;

import static java.net.StandardSocketOptions.SO_KEEPALIVE;
import static java.net.StandardSocketOptions.TCP_NODELAY;
import static org.ae4j.Ae.READABLE;
import static org.ae4j.Ae.WRITABLE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.sun.management.ThreadMXBean;
import java.io.IOException;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import org.ae4j.AeIo;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** What the conformance suite cannot see from outside, or leaves to the backend. */
@Timeout(30)
class NioIoTest {
    private static final SocketAddress ANY_PORT = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);

    private final List<Integer> opened = new ArrayList<>();
    private final NioPoller poller;
    private final AeIo io;

    NioIoTest() throws IOException {
        poller = new NioPoller();
        io = poller.io();
    }

    @AfterEach
    void closeAll() throws IOException {
        opened.forEach(io::close);
        poller.close();
    }

    @Test
    void acceptedConnectionsHaveTheListenersOptions() throws IOException {
        int listener = own(io.listen(ANY_PORT, 1, Map.of(TCP_NODELAY, true)));
        io.setOption(listener, SO_KEEPALIVE, true);
        own(io.connect(io.localAddress(listener)));
        io.await(listener, READABLE, -1);
        SocketChannel accepted = (SocketChannel) Handles.get(own(io.accept(listener))).channel;
        assertTrue(accepted.getOption(TCP_NODELAY));
        assertTrue(accepted.getOption(SO_KEEPALIVE));
    }

    @Test
    void aFileThatOverstatesItsSizeStillEnds() throws IOException {
        Path path = Path.of("/sys/devices/system/cpu/online");
        assumeTrue(Files.isReadable(path), "it needs Linux's sysfs");
        int[] pair = io.socketPair();
        own(pair[1]);
        int socket = own(pair[0]), file = own(io.openFile(path)), end = Files.readAllBytes(path).length;
        assertEquals(-1, io.sendFile(socket, ByteBuffer.allocate(0), file, end, 1 << 20));
    }

    @Test
    void aPairOverLoopbackDropsAnotherClient() throws IOException {
        Listener listener = Listener.open(ANY_PORT, 0, Map.of());
        try (SocketChannel early = SocketChannel.open(listener.localAddress())) {
            Endpoint[] pair = SocketPairs.overLoopback(listener);
            int one = own(Handles.add(pair[0]));
            int other = own(Handles.add(pair[1]));
            assertEquals(io.localAddress(one), io.remoteAddress(other));
            assertEquals(-1, early.read(ByteBuffer.allocate(1)));
        }
    }

    @Test
    void anInterruptDoesNotSpoilANewPair() throws IOException {
        Thread.currentThread().interrupt();
        int[] pair = io.socketPair();
        assertTrue(Thread.interrupted());
        own(pair[1]);
        assertEquals(1, io.write(own(pair[0]), ByteBuffer.allocate(1)));
    }

    @Test
    void aCloseFromElsewhereEndsEveryAwait() throws Exception {
        int[] pair = io.socketPair();
        own(pair[1]);
        List<FutureTask<Integer>> waits = List.of(startAwait(pair[0]), startAwait(pair[0]));
        try (NioPoller elsewhere = new NioPoller()) {
            elsewhere.io().close(pair[0]);
        }
        for (FutureTask<Integer> wait : waits) {
            Throwable thrown = assertThrows(ExecutionException.class, wait::get);
            assertInstanceOf(SocketException.class, thrown.getCause());
        }
    }

    @Test
    void anAwaitHoldsUpNoOtherAndOutlivesThePoller() throws Exception {
        int[] pair = io.socketPair();
        FutureTask<Integer> wait = startAwait(own(pair[0]));
        assertEquals(WRITABLE, io.await(own(pair[1]), WRITABLE, -1));
        poller.close();
        io.write(pair[1], ByteBuffer.allocate(1));
        assertEquals(READABLE, wait.get());
    }

    @Test
    void aHugeHeapBufferIsNotCopiedWhole() throws IOException {
        int[] pair = io.socketPair();
        ByteBuffer huge = ByteBuffer.allocate(16 << 20);
        long before = directMemory();
        assertTrue(io.write(own(pair[0]), huge) > 0);
        assertTrue(io.read(own(pair[1]), huge) > 0);
        assertEquals(huge.capacity(), huge.limit());
        assertTrue(directMemory() - before < 1 << 20);
    }

    @Test
    void whereNoTwinCanBindAnEmptyDatagramWaitsUntilNothingWouldBeLost() throws IOException {
        int[] pair = datagramPair();
        Datagrams socket = (Datagrams) Handles.get(pair[0]);
        SocketAddress self = io.localAddress(pair[0]);
        SocketAddress peer = io.localAddress(pair[1]);
        io.send(pair[1], ByteBuffer.allocate(5));
        io.await(pair[0], READABLE, -1);
        Probe probe = new Probe();
        try {
            assertFalse(socket.sendEmptyDisconnected(ByteBuffer.allocate(0), peer, probe));
            assertEquals(5, io.receive(pair[0], ByteBuffer.allocate(8)));
            assertTrue(socket.sendEmptyDisconnected(ByteBuffer.allocate(0), peer, probe));
        } finally {
            probe.close();
        }
        io.await(pair[1], READABLE, -1);
        assertEquals(self, io.receiveFrom(pair[1], ByteBuffer.allocate(8)));
        assertEquals(peer, io.remoteAddress(pair[0]));
    }

    @Test
    @DisabledOnOs(value = OS.WINDOWS, disabledReason = "no second socket can bind the address")
    void sendingAnEmptyDatagramLeavesAConnectedSocketAsItWas() throws IOException {
        int[] pair = datagramPair();
        io.send(pair[1], ByteBuffer.allocate(5));
        io.await(pair[0], READABLE, -1);
        assertTrue(io.send(pair[0], ByteBuffer.allocate(0)));
        io.await(pair[1], READABLE, -1);
        assertEquals(0, io.receive(pair[1], ByteBuffer.allocate(8)));
        assertEquals(5, io.receive(pair[0], ByteBuffer.allocate(8)));
        assertThrows(BindException.class, () -> io.bindDatagram(io.localAddress(pair[0])));
    }

    @Test
    void connectedDatagramsAllocateNothing() throws IOException {
        int[] pair = datagramPair();
        ByteBuffer bytes = ByteBuffer.allocateDirect(8);
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        int rounds = 2_000;
        long allocated = 0;
        for (int warm = 0; warm < 2; warm++) {
            long before = threads.getCurrentThreadAllocatedBytes();
            for (int i = 0; i < rounds; i++) {
                io.send(pair[0], bytes.clear());
                io.receive(pair[1], bytes.clear());
            }
            allocated = threads.getCurrentThreadAllocatedBytes() - before;
        }
        assertTrue(allocated < rounds, allocated + " bytes");
    }

    @Test
    @SuppressWarnings("AddressSelection") // The family is the point.
    void anAddressOfTheWrongFamilyIsASocketException() throws IOException {
        int fd = own(io.bindDatagram(ANY_PORT));
        SocketAddress ipv6 = new InetSocketAddress("::1", ((InetSocketAddress) io.localAddress(fd)).getPort());
        assertThrows(SocketException.class, () -> io.send(fd, ByteBuffer.allocate(1), ipv6));
        assertThrows(SocketException.class, () -> io.connectDatagram(fd, ipv6));
        assertThrows(BindException.class, () -> io.connect(io.localAddress(fd), ipv6, Map.of()));
    }

    /** The pause lets the thread begin its wait. If it is late, the outcome is the same. */
    private FutureTask<Integer> startAwait(int fd) throws InterruptedException {
        FutureTask<Integer> wait = new FutureTask<>(() -> io.await(fd, READABLE, -1));
        new Thread(wait).start();
        Thread.sleep(50);
        return wait;
    }

    private int[] datagramPair() throws IOException {
        int[] pair = {own(io.bindDatagram(ANY_PORT)), own(io.bindDatagram(ANY_PORT))};
        io.connectDatagram(pair[0], io.localAddress(pair[1]));
        io.connectDatagram(pair[1], io.localAddress(pair[0]));
        return pair;
    }

    private int own(int fd) {
        opened.add(fd);
        return fd;
    }

    private static long directMemory() {
        return ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
                .mapToLong(BufferPoolMXBean::getMemoryUsed)
                .sum();
    }
}
