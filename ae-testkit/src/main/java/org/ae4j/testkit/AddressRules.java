package org.ae4j.testkit;

import static java.net.StandardSocketOptions.IP_MULTICAST_TTL;
import static java.net.StandardSocketOptions.IP_TOS;
import static java.net.StandardSocketOptions.SO_KEEPALIVE;
import static java.net.StandardSocketOptions.SO_LINGER;
import static java.net.StandardSocketOptions.SO_RCVBUF;
import static java.net.StandardSocketOptions.SO_REUSEADDR;
import static java.net.StandardSocketOptions.SO_REUSEPORT;
import static java.net.StandardSocketOptions.SO_SNDBUF;
import static java.net.StandardSocketOptions.TCP_NODELAY;
import static org.ae4j.Ae.READABLE;
import static org.ae4j.testkit.Descriptors.ANY_PORT;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.io.IOException;
import java.net.BindException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketOption;
import java.net.UnixDomainSocketAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;

/** I4, I7 and I8: addresses, closing and options. */
abstract class AddressRules extends Rules {
    @Test
    void i4_ipv4Works() throws IOException {
        expectInternetWorks(ANY_PORT);
    }

    @Test
    void i4_ipv6Works() throws IOException {
        require(Capability.IPV6);
        Host.requireIpv6();
        expectInternetWorks(Descriptors.ANY_IPV6_PORT);
    }

    @Test
    void i4_unixAddressesWork(@TempDir Path directory) throws IOException {
        SocketAddress address = unixAddress(directory, "s");
        int listener = fds.listen(address);
        assertEquals(address, io.localAddress(listener), "a listener must report its path");
        Pair pair = fds.connection(listener);
        assertEquals(address, io.remoteAddress(pair.far()), "a client must report its server's path");
        assertInstanceOf(
                UnixDomainSocketAddress.class, io.remoteAddress(pair.near()), "an unnamed peer has an address");
        fds.expectWorks(pair);
        assertThrows(BindException.class, () -> fds.listen(address), "a path that is in use must be refused");
    }

    @Test
    void i4_aUnixPathThatIsTooLongIsRefused(@TempDir Path directory) {
        SocketAddress address = unixAddress(directory, "s".repeat(200));
        assertThrows(IOException.class, () -> fds.listen(address), "a path that does not fit must not be cut short");
    }

    /** A backend that got a port's byte order wrong would still agree with itself. */
    @Test
    void i4_addressesMeanWhatTheyMeanToTheJdk() throws IOException {
        require(Capability.OS_NETWORK);
        int listener = fds.listen(ANY_PORT);
        try (SocketChannel client = SocketChannel.open(io.localAddress(listener))) {
            int accepted = fds.accept(listener);
            assertEquals(client.getLocalAddress(), io.remoteAddress(accepted), "the peer must be the JDK's socket");
            client.write(Descriptors.bytes("hello"));
            fds.expect(accepted, "hello");
        }
    }

    @Test
    void i4_connectBindsToTheLocalAddressItIsGiven() throws IOException {
        SocketAddress taken = io.localAddress(fds.listen(ANY_PORT));
        assertThrows(
                BindException.class,
                () -> fds.own(io.connect(taken, taken, Map.of())),
                "connecting from a port that is in use must fail");
    }

    @Test
    void i4_anUnresolvedAddressIsRefused() throws IOException {
        InetSocketAddress listening = (InetSocketAddress) io.localAddress(fds.listen(ANY_PORT));
        SocketAddress unresolved = InetSocketAddress.createUnresolved("localhost", listening.getPort());
        List<Executable> attempts = List.of(
                () -> io.listen(unresolved, 1),
                () -> io.connect(unresolved),
                () -> io.connect(listening, unresolved, Map.of()));
        for (Executable attempt : attempts) {
            assertThrows(UnknownHostException.class, attempt, "an unresolved address must be refused, not looked up");
        }
    }

    @Test
    void i7_aClosedListenersAddressIsFreeAtOnce() throws IOException {
        int listener = watchedListener(ANY_PORT);
        expectFreeOnceClosed(listener);
    }

    @Test
    void i7_soItIsWhenAProcClosesIt() throws IOException {
        int listener = watchedListener(ANY_PORT);
        loop.createFileEvent(
                fds.readyPair().near(), READABLE, calls.file("close", () -> expectFreeOnceClosed(listener)));
        expectPass("the proc runs", "close");
    }

    @Test
    void i7_aClosedUnixListenersPathIsFreeOnceItsFileIsDeleted(@TempDir Path directory) throws IOException {
        SocketAddress address = unixAddress(directory, "s");
        fds.close(watchedListener(address));
        assertThrows(IOException.class, () -> fds.tryToConnect(address), "a closed listener must accept no more");
        Files.deleteIfExists(directory.resolve("s"));
        fds.expectWorks(fds.connection(fds.listen(address)));
    }

    @Test
    void i7_aPeerSeesACloseByTheNextPoll() throws IOException {
        for (Pair pair : List.of(fds.tcpPair(), fds.pair(), fds.pipe())) {
            loop.createFileEvent(pair.far(), BOTH, calls.file("watched"));
            pass();
            fds.close(pair.far());
            pass();
            fds.expectEnd(pair.near());
        }
    }

    @Test
    void i8_theListedOptionsAreAccepted() throws IOException {
        Map<SocketOption<?>, ?> options = Map.of(
                SO_REUSEADDR,
                true,
                SO_KEEPALIVE,
                true,
                TCP_NODELAY,
                true,
                SO_SNDBUF,
                65_536,
                SO_RCVBUF,
                65_536,
                SO_LINGER,
                -1);
        int listener = fds.own(io.listen(ANY_PORT, 16, options));
        Pair pair = fds.establish(listener, fds.own(io.connect(io.localAddress(listener), null, options)));
        for (SocketOption<Boolean> flag : List.of(SO_REUSEADDR, SO_KEEPALIVE, TCP_NODELAY)) {
            io.setOption(pair.near(), flag, false);
        }
        for (SocketOption<Integer> size : List.of(SO_SNDBUF, SO_RCVBUF)) {
            io.setOption(pair.near(), size, 32_768);
        }
        fds.expectWorks(pair);
    }

    @Test
    void i8_otherOptionsAreUnsupported() throws IOException {
        int fd = fds.tcpPair().near();
        List<Executable> attempts = List.of(
                () -> io.setOption(fd, IP_MULTICAST_TTL, 1),
                () -> io.setOption(fd, IP_TOS, 0),
                () -> io.listen(ANY_PORT, 1, Map.of(IP_MULTICAST_TTL, 1)));
        for (Executable attempt : attempts) {
            assertThrows(UnsupportedOperationException.class, attempt, "an option that is not listed must be refused");
        }
    }

    @Test
    void i8_aListenersOptionsHoldForItsConnections() throws IOException {
        Pair pair = fds.connection(fds.own(io.listen(ANY_PORT, 16, Map.of(SO_LINGER, 0))));
        fds.close(pair.near());
        fds.await(pair.far(), READABLE);
        assertThrows(
                SocketException.class,
                () -> io.read(pair.far(), ByteBuffer.allocate(1)),
                "with SO_LINGER 0 from its listener, closing a connection must reset it");
    }

    @Test
    void i8_reusePortLetsListenersShareAPort() throws IOException {
        require(Capability.REUSE_PORT);
        Map<SocketOption<?>, ?> shared = Map.of(SO_REUSEPORT, true);
        SocketAddress address = io.localAddress(fds.own(io.listen(ANY_PORT, 1, shared)));
        int second = fds.own(io.listen(address, 1, shared));
        assertEquals(address, io.localAddress(second), "both listeners must have the same address");
    }

    private void expectInternetWorks(InetSocketAddress anyPort) throws IOException {
        int listener = fds.listen(anyPort);
        InetSocketAddress bound = (InetSocketAddress) io.localAddress(listener);
        assertEquals(anyPort.getAddress(), bound.getAddress(), "a listener must report the address it was given");
        assertNotEquals(0, bound.getPort(), "port 0 must pick a free port");
        assertNotEquals(bound, io.localAddress(fds.listen(anyPort)), "port 0 must pick another port each time");

        Pair pair = fds.connection(listener);
        assertEquals(bound, io.remoteAddress(pair.far()), "a client's peer must be the listener");
        assertEquals(bound, io.localAddress(pair.near()), "an accepted socket must have the listener's address");
        assertEquals(io.localAddress(pair.far()), io.remoteAddress(pair.near()), "its peer must be the client");
        fds.expectWorks(pair);
    }

    private SocketAddress unixAddress(Path directory, String name) {
        require(Capability.UNIX_SOCKETS);
        return UnixDomainSocketAddress.of(directory.resolve(name));
    }

    private int watchedListener(SocketAddress address) throws IOException {
        int listener = fds.listen(address);
        loop.createFileEvent(listener, READABLE, calls.file("accept"));
        expectPass("the listener is idle");
        return listener;
    }

    private void expectFreeOnceClosed(int listener) throws IOException {
        SocketAddress address = io.localAddress(listener);
        fds.close(listener);
        int successor = assertDoesNotThrow(() -> fds.listen(address), "a closed listener's address must be free");
        fds.expectWorks(fds.connection(successor));
    }
}
