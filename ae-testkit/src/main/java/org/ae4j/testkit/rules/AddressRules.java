package org.ae4j.testkit.rules;

import static org.ae4j.Ae.READABLE;
import static org.ae4j.testkit.rules.Descriptors.ANY_PORT;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.net.BindException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.net.UnknownHostException;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.ae4j.testkit.Capability;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;

/** I4 and I7: addresses, and what closing a socket frees. */
public abstract class AddressRules extends Rules {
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
        IOException refusal =
                assertThrows(IOException.class, () -> fds.listen(address), "a path that does not fit must not be cut");
        Failures.expectNames(refusal, "bind|listen|socket", "long|length|fit|bytes|invalid");
    }

    @Test
    void i4_aLongUnixPathIsKeptWhole(@TempDir Path directory) throws IOException {
        int room = 100 - directory.toString().length();
        assumeTrue(room > 1, "the temporary directory's path is too long");
        for (int length : new int[] {room, 1}) {
            SocketAddress address = unixAddress(directory, "s".repeat(length));
            assertEquals(
                    address,
                    io.remoteAddress(fds.connection(fds.listen(address)).far()),
                    "the whole path");
        }
    }

    @Test
    void i4_aLocalAddressOfAnotherFamilyIsRefused(@TempDir Path directory) throws IOException {
        SocketAddress unix = unixAddress(directory, "s");
        SocketAddress remote = io.localAddress(fds.listen(ANY_PORT));
        assertThrows(IOException.class, () -> fds.own(io.connect(remote, unix, Map.of())), "the families differ");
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

    /** Linux answers at every address that starts with 127, so each of an address's bytes can be told apart. */
    @Test
    void i4_eachEndHasTheAddressThatItWasGiven() throws IOException {
        requireLinuxHabits("has more than one loopback address");
        InetSocketAddress server = Descriptors.anyPortOf("127.1.2.200");
        expectInternetWorks(server);
        int listener = fds.listen(server);
        InetSocketAddress anyPort = Descriptors.anyPortOf("127.130.4.5");
        int first = fds.own(io.connect(io.localAddress(listener), anyPort, Map.of()));
        Pair pair = fds.establish(listener, first);
        InetSocketAddress local = (InetSocketAddress) io.remoteAddress(pair.near());
        assertEquals(anyPort.getAddress(), local.getAddress(), "a client must connect from the address it was given");

        int placeholder = fds.listen(anyPort);
        SocketAddress free = io.localAddress(placeholder);
        fds.close(placeholder);
        pair = fds.establish(listener, fds.own(io.connect(io.localAddress(listener), free, Map.of())));
        assertEquals(free, io.remoteAddress(pair.near()), "a client must connect from the port it was given");
    }

    @Test
    void i4_aUnixClientHasThePathThatItWasGiven(@TempDir Path directory) throws IOException {
        int listener = fds.listen(unixAddress(directory, "s"));
        SocketAddress local = unixAddress(directory, "client");
        Pair pair = fds.establish(listener, fds.own(io.connect(io.localAddress(listener), local, Map.of())));
        assertEquals(local, io.localAddress(pair.far()), "a client must report the path it was given");
        assertEquals(local, io.remoteAddress(pair.near()), "its server must see that path");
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
    void i7_soItIsAfterAnAwait() throws IOException {
        for (long millis : new long[] {0, 1}) {
            int listener = fds.listen(ANY_PORT);
            io.await(listener, READABLE, millis);
            expectFreeOnceClosed(listener);
        }
    }

    @Test
    void i7_soItIsWhenAProcClosesIt() throws IOException {
        int listener = watchedListener(ANY_PORT);
        loop.createFileEvent(
                fds.readyPair().near(), READABLE, calls.file("close", () -> expectFreeOnceClosed(listener)));
        expectPass("the proc runs", "close");
    }

    @Test
    void i7_soItIsWhileALoopThatOnceWatchedItSleeps() throws IOException {
        require(Capability.REAL_TIME);
        int listener = fds.listen(ANY_PORT);
        leaveAsleepAfterWatching(listener);
        expectFreeOnceClosed(listener);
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
    void i7_closeReleasesEveryKindOfDescriptor() throws IOException {
        expectNoLeak("close must release the system's descriptor", () -> {
            int listener = watchedListener(ANY_PORT);
            for (Pair pair : List.of(fds.connection(listener), fds.pair(), fds.pipe())) {
                loop.createFileEvent(pair.near(), READABLE, calls.file("read"));
                pass();
                io.await(pair.near(), READABLE, 0);
                fds.close(pair);
            }
            fds.close(listener);
            pass();
        });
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

        int client = fds.connect(listener);
        fds.awaitConnected(client);
        SocketAddress address = io.localAddress(client);
        fds.await(listener, READABLE);
        List<SocketAddress> peers = new ArrayList<>();
        fds.own(io.accept(listener, peers::add));
        assertEquals(List.of(address), peers, "accept must give the client's address");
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
