package org.ae4j.testkit.rules;

import static org.ae4j.Ae.READABLE;
import static org.ae4j.Ae.WRITABLE;
import static org.ae4j.AeIo.NO_DATAGRAM;
import static org.ae4j.testkit.rules.Descriptors.ANY_PORT;
import static org.ae4j.testkit.rules.Descriptors.bytes;
import static org.ae4j.testkit.rules.Descriptors.textIn;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.BindException;
import java.net.InetSocketAddress;
import java.net.PortUnreachableException;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.StandardSocketOptions;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.nio.ReadOnlyBufferException;
import java.util.List;
import java.util.Map;
import org.ae4j.testkit.Capability;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

/** U: datagrams. */
public abstract class DatagramRules extends Rules {
    @BeforeEach
    final void requireDatagrams() {
        require(Capability.DATAGRAMS);
    }

    @Test
    void u1_ipv4Works() throws IOException {
        expectExchange(ANY_PORT);
    }

    @Test
    void u1_ipv6Works() throws IOException {
        require(Capability.IPV6);
        Host.requireIpv6();
        expectExchange(Descriptors.ANY_IPV6_PORT);
    }

    @Test
    void u1_anAddressIsInUseUntilItsSocketIsClosed() throws IOException {
        int fd = bind(ANY_PORT);
        SocketAddress address = io.localAddress(fd);
        loop.createFileEvent(fd, READABLE, calls.file("receive"));
        expectPass("the socket is idle");
        assertThrows(BindException.class, () -> bind(address), "a port in use must be refused");
        fds.close(fd);
        assertEquals(address, io.localAddress(bind(address)), "a closed socket's address must be free");
    }

    @Test
    void u1_aClosedSocketLeavesNoDescriptorOpen() throws IOException {
        expectNoLeak("close must release all that a datagram socket has opened", () -> {
            Pair pair = connectedPair();
            send(pair, "");
            fds.close(pair);
        });
    }

    @Test
    void u1_anUnresolvedAddressIsRefused() throws IOException {
        int fd = bind(ANY_PORT);
        int port = ((InetSocketAddress) io.localAddress(fd)).getPort();
        SocketAddress unresolved = InetSocketAddress.createUnresolved("localhost", port);
        List<Executable> attempts = List.of(
                () -> bind(unresolved),
                () -> io.connectDatagram(fd, unresolved),
                () -> io.send(fd, bytes("x"), unresolved));
        for (Executable attempt : attempts) {
            assertThrows(UnknownHostException.class, attempt, "an unresolved address must be refused, not looked up");
        }
    }

    @Test
    void u1_optionsAreAsForStreams() throws IOException {
        int fd = fds.own(io.bindDatagram(
                ANY_PORT, Map.of(StandardSocketOptions.SO_BROADCAST, true, StandardSocketOptions.SO_RCVBUF, 65_536)));
        io.setOption(fd, StandardSocketOptions.SO_BROADCAST, false);
        assertThrows(
                UnsupportedOperationException.class,
                () -> io.setOption(fd, OptionRules.UNLISTED, 0),
                "an option that is not listed must be refused");
    }

    @Test
    void u1_aChildProcessDoesNotInheritTheSocket() throws IOException {
        require(Capability.OS_DESCRIPTORS);
        assertTrue(Host.closesOnExec(bind(ANY_PORT)), "a datagram socket must be close-on-exec");
    }

    @Test
    void u2_sendTakesEveryKindOfBufferWhole() throws IOException {
        Pair pair = connectedPair();
        SocketAddress to = io.localAddress(pair.near());
        int unconnected = bind(ANY_PORT);
        for (ByteBuffer from : Buffers.readable("hello")) {
            assertTrue(io.send(pair.far(), from), "a small datagram must be sent");
            Buffers.expectMoved(from, 5, "hello");
            expectDatagram(pair.near(), "hello");
        }
        for (ByteBuffer from : Buffers.readable("hello")) {
            assertTrue(io.send(unconnected, from, to), "a small datagram must be sent");
            Buffers.expectMoved(from, 5, "hello");
            expectDatagram(pair.near(), "hello");
        }
    }

    @Test
    void u2_aDatagramThatIsTooLargeIsRefusedWhole() throws IOException {
        Pair pair = connectedPair();
        for (ByteBuffer huge :
                List.of(ByteBuffer.allocate(65_536), ByteBuffer.allocate(1 << 20), ByteBuffer.allocateDirect(65_536))) {
            Executable send = () -> io.send(pair.far(), huge);
            Failures.expectNames(
                    assertThrows(SocketException.class, send, "it must be refused, not cut short"),
                    "send|write",
                    Host.isLinux() ? "long|large|big|size" : "");
            assertEquals(0, huge.position(), "a refused send must not move the position");
        }
        String large = "x".repeat(8_000);
        send(pair, large);
        expectDatagram(pair.near(), large);
    }

    @Test
    void u2_datagramsOfEverySizeArriveWhole() throws IOException {
        Pair pair = connectedPair();
        SocketAddress to = io.localAddress(pair.near());
        int unconnected = bind(ANY_PORT);
        for (int size : new int[] {1, 257, 1473, 9000, Host.isLinux() ? 65_507 : 9001}) {
            ByteBuffer content = Payload.random(size, size);
            for (boolean connected : new boolean[] {true, false}) {
                List<ByteBuffer> targets = Buffers.writable(ByteBuffer.allocate(size));
                List<ByteBuffer> sources = Buffers.writable(content);
                for (int kind = 0; kind < sources.size(); kind++) {
                    ByteBuffer from = sources.get(kind);
                    ByteBuffer into = targets.get(kind);
                    assertTrue(connected ? io.send(pair.far(), from) : io.send(unconnected, from, to), "it must go");
                    fds.await(pair.near(), READABLE);
                    if (connected) {
                        assertEquals(size, io.receive(pair.near(), into), "receive must return the datagram's length");
                    } else {
                        assertEquals(io.localAddress(unconnected), io.receiveFrom(pair.near(), into), "the sender");
                    }
                    Buffers.expectMoved(from, size, content);
                    Buffers.expectMoved(into, size, content);
                }
            }
        }
    }

    @Test
    void u2_eachDatagramGoesToItsOwnAddress() throws IOException {
        int hub = bind(ANY_PORT);
        int[] others = {bind(ANY_PORT), bind(ANY_PORT)};
        for (String text : List.of("text", "")) {
            for (int other : others) {
                assertTrue(io.send(hub, bytes(text), io.localAddress(other)), "a small datagram must be sent");
                expectDatagram(other, text);
                io.send(other, bytes(text), io.localAddress(hub));
                fds.await(hub, READABLE);
                assertEquals(
                        io.localAddress(other), io.receiveFrom(hub, ByteBuffer.allocate(8)), "each has its sender");
            }
        }
    }

    @Test
    void u2_aConnectedSocketMaySendToItsPeersAddress() throws IOException {
        requireLinuxHabits("takes an address on a connected socket");
        Pair pair = connectedPair();
        assertTrue(io.send(pair.far(), bytes("x"), io.localAddress(pair.near())), "a small datagram must be sent");
        expectDatagram(pair.near(), "x");
    }

    @Test
    void u2_sendNeedsAnAddressOrAConnection() throws IOException {
        int unconnected = bind(ANY_PORT);
        assertThrows(IOException.class, () -> io.send(unconnected, bytes("x")), "a datagram must have somewhere to go");
    }

    @Test
    void u3_eachReceiveTakesOneDatagram() throws IOException {
        Pair pair = connectedPair();
        expectNoDatagram(pair.near());
        send(pair, "one");
        send(pair, "three");
        expectDatagram(pair.near(), "one");
        expectDatagram(pair.near(), "three");
        expectNoDatagram(pair.near());
    }

    @Test
    void u3_anEmptyDatagramIsADatagram() throws IOException {
        Pair pair = connectedPair();
        send(pair, "");
        expectDatagram(pair.near(), "");
        send(pair, "");
        assertEquals(
                io.localAddress(pair.far()),
                io.receiveFrom(pair.near(), ByteBuffer.allocate(8)),
                "receiveFrom must return the sender of an empty datagram");
        expectNoDatagram(pair.near());
    }

    @Test
    void u3_whatDoesNotFitIsDiscarded() throws IOException {
        Pair pair = connectedPair();
        for (ByteBuffer into : Buffers.writable("...")) {
            send(pair, "abcdef");
            assertEquals(3, io.receive(pair.near(), into), "receive must return the count of bytes stored");
            Buffers.expectMoved(into, 3, "abc");
            send(pair, "no room");
            assertEquals(0, io.receive(pair.near(), into), "a full buffer must take a datagram, and store none of it");
            expectNoDatagram(pair.near());
        }
        for (ByteBuffer into : Buffers.writable("...")) {
            send(pair, "abcdef");
            io.receiveFrom(pair.near(), into);
            Buffers.expectMoved(into, 3, "abc");
            expectNoDatagram(pair.near());
        }
    }

    @Test
    void u3_aReadOnlyBufferIsRefusedAndNothingIsLost() throws IOException {
        Pair pair = connectedPair();
        send(pair, "kept");
        ByteBuffer readOnly = ByteBuffer.allocateDirect(8).asReadOnlyBuffer();
        assertThrows(ReadOnlyBufferException.class, () -> io.receive(pair.near(), readOnly), "it must be refused");
        assertThrows(ReadOnlyBufferException.class, () -> io.receiveFrom(pair.near(), readOnly), "it must be refused");
        expectDatagram(pair.near(), "kept");
    }

    @Test
    void u4_aSocketIsReadableWhileADatagramWaits() throws IOException {
        Pair pair = connectedPair();
        loop.createFileEvent(pair.near(), BOTH, calls.fileWithMask("proc"));
        expectPass("an idle datagram socket must be writable only", "proc W");
        loop.deleteFileEvent(pair.near(), WRITABLE);
        for (String text : List.of("text", "")) {
            send(pair, text);
            expectPass("a datagram, even an empty one, must make the socket readable", "proc R");
            expectPass("it must stay readable until the datagram is received", "proc R");
            expectDatagram(pair.near(), text);
        }
        expectSleep("once the datagrams are received");
    }

    @Test
    void u5_aConnectedSocketHearsOnlyItsPeer() throws IOException {
        Pair pair = connectedPair();
        assertEquals(io.localAddress(pair.near()), io.remoteAddress(pair.far()), "remoteAddress must be the peer");
        SocketAddress connected = io.localAddress(pair.far());
        io.send(bind(ANY_PORT), bytes("stranger"), connected);
        io.send(pair.near(), bytes("peer"), connected);
        expectDatagram(pair.far(), "peer");
        expectNoDatagram(pair.far());
    }

    @Test
    void u5_connectingAgainChangesThePeer() throws IOException {
        Pair pair = connectedPair();
        Pair next = new Pair(bind(ANY_PORT), pair.far());
        io.connectDatagram(next.far(), io.localAddress(next.near()));
        assertEquals(io.localAddress(next.near()), io.remoteAddress(next.far()), "remoteAddress must be the new peer");
        send(next, "moved");
        expectDatagram(next.near(), "moved");
        expectNoDatagram(pair.near());
        assertThrows(IOException.class, () -> io.remoteAddress(pair.near()), "an unconnected socket has no peer");
    }

    @Test
    void i3_aDatagramCallOnAnFdThatIsNoSocketIsAnIoException() throws IOException {
        SocketAddress to = io.localAddress(bind(ANY_PORT));
        for (int fd : new int[] {fds.pipe().near(), fds.closedFd(), -1}) {
            List<Executable> attempts = List.of(
                    () -> io.connectDatagram(fd, to),
                    () -> io.send(fd, bytes("x")),
                    () -> io.send(fd, bytes("x"), to),
                    () -> io.receiveFrom(fd, ByteBuffer.allocate(1)));
            attempts.forEach(call -> assertThrows(IOException.class, call, "fd " + fd + " is no datagram socket"));
        }
    }

    @Test
    void u6_aRefusalIsReadableAndReceiveThrowsItOnce() throws IOException {
        int fd = refusedSocket();
        assertThrows(
                PortUnreachableException.class, () -> io.receive(fd, ByteBuffer.allocate(8)), "receive must throw it");
        expectRefusalIsOver(fd);
    }

    @Test
    void u6_sendThrowsARefusalOnce() throws IOException {
        int fd = refusedSocket();
        assertThrows(PortUnreachableException.class, () -> io.send(fd, bytes("x")), "send must throw it");
        expectRefusalIsOver(fd);
    }

    @Test
    void u6_anUnconnectedSocketHearsOfNoRefusal() throws IOException {
        int fd = bind(ANY_PORT);
        loop.createFileEvent(fd, READABLE, calls.file("receive"));
        io.send(fd, bytes("x"), refusingAddress());
        elapse(5);
        expectRefusalIsOver(fd);
    }

    private int bind(SocketAddress local) throws IOException {
        return fds.own(io.bindDatagram(local));
    }

    /** Two sockets, of which the far one is connected to the near one. */
    private Pair connectedPair() throws IOException {
        Pair pair = new Pair(bind(ANY_PORT), bind(ANY_PORT));
        io.connectDatagram(pair.far(), io.localAddress(pair.near()));
        return pair;
    }

    /** A socket that is connected to another refuses the rest, and keeps other programs off its port. */
    private SocketAddress refusingAddress() throws IOException {
        return io.localAddress(connectedPair().far());
    }

    private int refusedSocket() throws IOException {
        int fd = bind(ANY_PORT);
        io.connectDatagram(fd, refusingAddress());
        loop.createFileEvent(fd, READABLE, calls.fileWithMask("refused"));
        assertTrue(io.send(fd, bytes("x")), "the first datagram must be sent");
        passUntilCalled("refused R");
        expectPass("the socket must stay readable until the refusal is thrown", "refused R", "refused R");
        return fd;
    }

    private void expectRefusalIsOver(int fd) throws IOException {
        expectNoDatagram(fd);
        expectSleep("with no refusal to report");
    }

    private void send(Pair pair, String text) throws IOException {
        assertTrue(io.send(pair.far(), bytes(text)), "a small datagram must be sent");
        fds.await(pair.near(), READABLE);
    }

    private void expectDatagram(int fd, String text) throws IOException {
        ByteBuffer into = ByteBuffer.allocate(text.length() + 16);
        fds.await(fd, READABLE);
        assertEquals(text.length(), io.receive(fd, into), "receive must return the length of one datagram");
        assertEquals(text, textIn(into), "the datagram received must be the one sent");
    }

    private void expectNoDatagram(int fd) throws IOException {
        ByteBuffer into = ByteBuffer.allocate(8);
        assertEquals(NO_DATAGRAM, io.receive(fd, into), "with nothing waiting, receive must return NO_DATAGRAM");
        assertNull(io.receiveFrom(fd, into), "with nothing waiting, receiveFrom must return null");
        assertEquals(0, into.position(), "with nothing waiting, the position must not move");
    }

    private void expectExchange(InetSocketAddress anyPort) throws IOException {
        int sender = bind(anyPort);
        int receiver = bind(anyPort);
        InetSocketAddress to = (InetSocketAddress) io.localAddress(receiver);
        assertEquals(anyPort.getAddress(), to.getAddress(), "a socket must report the address it was given");
        assertNotEquals(0, to.getPort(), "port 0 must pick a free port");

        assertTrue(io.send(sender, bytes("ping"), to), "a small datagram must be sent");
        fds.await(receiver, READABLE);
        ByteBuffer into = ByteBuffer.allocate(16);
        assertEquals(io.localAddress(sender), io.receiveFrom(receiver, into), "receiveFrom must return the sender");
        assertEquals("ping", textIn(into), "the datagram received must be the one sent");

        io.connectDatagram(sender, to);
        assertEquals(to, io.remoteAddress(sender), "remoteAddress must be the peer");
        send(new Pair(receiver, sender), "again");
        expectDatagram(receiver, "again");
    }
}
