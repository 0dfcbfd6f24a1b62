package org.ae4j.testkit.rules;

import static java.net.StandardSocketOptions.SO_REUSEADDR;
import static org.ae4j.Ae.READABLE;
import static org.ae4j.Ae.WRITABLE;
import static org.ae4j.testkit.rules.Descriptors.ANY_IPV6_PORT;
import static org.ae4j.testkit.rules.Descriptors.ANY_PORT;
import static org.ae4j.testkit.rules.Descriptors.bytes;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.io.IOException;
import java.net.BindException;
import java.net.ConnectException;
import java.net.NoRouteToHostException;
import java.net.PortUnreachableException;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketOption;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Map;
import org.ae4j.testkit.Capability;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

/** I3: a failure has the right type and names its cause, and a call on the wrong kind of socket does no harm. */
public abstract class FailureRules extends Rules {
    @Test
    void i3_aCallOnAClosedFdSaysSo() throws IOException {
        int fd = fds.closedFd();
        Map<String, Executable> attempts = Map.of(
                "read|recv", () -> io.read(fd, ByteBuffer.allocate(1)),
                "write|send", () -> io.write(fd, bytes("x")),
                "accept", () -> io.accept(fd),
                "await|poll|select", () -> io.await(fd, READABLE, 0));
        attempts.forEach((operation, call) -> Failures.expectNames(
                assertThrows(IOException.class, call, "the fd is not open"),
                operation,
                "descriptor|handle|closed|not open"));
    }

    /** A backend's table may end at any power of two. */
    @Test
    void i3_noNumberCausesAnythingButAnIoException() {
        for (int bit = 6; bit < Integer.SIZE - 1; bit++) {
            int fd = 1 << bit;
            Executable call = () -> {
                try {
                    io.localAddress(fd);
                } catch (IOException e) {
                    // The number is not an open socket, as is likely.
                }
            };
            assertDoesNotThrow(call, () -> "fd " + fd + " must be a socket, or else cause an IOException");
        }
    }

    @Test
    void i3_aWriteAfterShutdownOutputSaysWhyItFails() throws IOException {
        int fd = fds.tcpPair().near();
        io.shutdownOutput(fd);
        Failures.expectNames(
                assertThrows(SocketException.class, () -> io.write(fd, bytes("x")), "nothing may follow the end"),
                "write|send",
                "pipe|shut|output|closed");
    }

    @Test
    void i3_aConnectThatHasFailedFailsEachTimeThatItIsAsked() throws IOException {
        SocketAddress nobody = fds.refusingAddress();
        Executable askTwice = () -> {
            int client = fds.own(io.connect(nobody));
            fds.await(client, WRITABLE);
            assertThrows(ConnectException.class, () -> io.finishConnect(client), "the refusal must be thrown");
            io.finishConnect(client);
        };
        assertThrows(IOException.class, askTwice, "a connect that has failed must never count as made or under way");
    }

    @Test
    void i3_twoConnectionsCannotHaveTheSameEnds() throws IOException {
        require(Capability.OS_NETWORK);
        requireLinuxHabits("lets two clients bind to one address, and refuses the second connect");
        Map<SocketOption<?>, ?> shared = Map.of(SO_REUSEADDR, true);
        SocketAddress server = io.localAddress(fds.listen(ANY_PORT));
        int first = fds.own(io.connect(server, ANY_PORT, shared));
        fds.awaitConnected(first);
        SocketAddress local = io.localAddress(first);
        assertThrows(BindException.class, () -> fds.own(io.connect(server, local, shared)), "the address is taken");
    }

    @Test
    void i3_anAddressOfAnotherFamilyIsNoRefusal() throws IOException {
        require(Capability.DATAGRAMS);
        require(Capability.IPV6);
        require(Capability.OS_NETWORK);
        requireLinuxHabits("says that a socket is of another family");
        Host.requireIpv6();
        int fd = fds.own(io.bindDatagram(ANY_PORT));
        SocketAddress ipv6 = io.localAddress(fds.own(io.bindDatagram(ANY_IPV6_PORT)));
        IOException failure =
                assertThrows(IOException.class, () -> io.connectDatagram(fd, ipv6), "IPv4 cannot reach IPv6");
        Failures.expectNames(failure, "connect", "family|address|protocol|argument");
        assertFalse(
                failure instanceof ConnectException || failure instanceof NoRouteToHostException,
                () -> "the failure must not blame the peer or the network, but it is " + failure);
    }

    @Test
    void i3_aRefusedDatagramSaysSo() throws IOException {
        require(Capability.DATAGRAMS);
        int fd = fds.own(io.bindDatagram(ANY_PORT));
        io.connectDatagram(fd, io.localAddress(connectedDatagrams().far()));
        io.send(fd, bytes("x"));
        fds.await(fd, READABLE);
        Executable receive = () -> io.receive(fd, ByteBuffer.allocate(1));
        Failures.expectNames(
                assertThrows(PortUnreachableException.class, receive, "the refusal must be thrown"),
                "receive|recv|read",
                "refused|unreachable");
    }

    /** A system's own {@code read} and {@code write} work on a datagram socket, so a backend need not refuse them. */
    @Test
    void i3_aStreamCallOnADatagramSocketFailsOrTellsTheTruth() throws IOException {
        require(Capability.DATAGRAMS);
        Pair pair = connectedDatagrams();
        expectUnlessRefused(true, () -> io.finishConnect(pair.far()), "the socket is connected");
        expectUnlessRefused(false, () -> io.finishConnect(pair.near()), "the socket is not connected");

        io.send(pair.far(), bytes("abc"));
        fds.await(pair.near(), READABLE);
        ByteBuffer into = ByteBuffer.allocate(8).position(2);
        expectUnlessRefused(3, () -> io.read(pair.near(), into), "read must return the datagram's length");
        expectUnlessRefused(3, () -> io.write(pair.far(), bytes("abc")), "write must count what it sent");
        ByteBuffer[] parts = {bytes("abc")};
        expectUnlessRefused(3L, () -> io.write(pair.far(), parts, 0, 1), "so must a gathering write");
    }

    @Test
    void i3_aGatheringWriteOnADatagramSocketWithNoPeerIsAnIoException() throws IOException {
        require(Capability.DATAGRAMS);
        int fd = fds.own(io.bindDatagram(ANY_PORT));
        ByteBuffer[] parts = {bytes("a"), bytes("b")};
        assertThrows(IOException.class, () -> io.write(fd, parts, 0, 2), "the bytes have nowhere to go");
    }

    /** A UDP socket on loopback is never full, so only a stream can show what {@code send} does when it would block. */
    @Test
    void u2_sendOnAFullStreamFailsOrTellsTheTruth() throws IOException {
        require(Capability.DATAGRAMS);
        int fd = fds.narrowTcpPair().far();
        SocketAddress peer = io.remoteAddress(fd);
        fds.block(fd);
        for (SocketAddress to : Arrays.asList(null, peer)) {
            ByteBuffer one = bytes("x");
            expectUnlessRefused(
                    true,
                    () -> (to == null ? io.send(fd, one) : io.send(fd, one, to)) != one.hasRemaining(),
                    "send must return true only if it took the bytes");
        }
    }

    /** Two sockets, of which the far one is connected to the near one. */
    private Pair connectedDatagrams() throws IOException {
        Pair pair = new Pair(fds.own(io.bindDatagram(ANY_PORT)), fds.own(io.bindDatagram(ANY_PORT)));
        io.connectDatagram(pair.far(), io.localAddress(pair.near()));
        return pair;
    }

    private static <T> void expectUnlessRefused(T expected, IoCall<T> call, String rule) {
        try {
            assertEquals(expected, call.make(), rule);
        } catch (IOException e) {
            // To refuse the call is as good.
        }
    }
}
