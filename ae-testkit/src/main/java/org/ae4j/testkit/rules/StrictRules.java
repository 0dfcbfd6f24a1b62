package org.ae4j.testkit.rules;

import static java.net.StandardSocketOptions.SO_LINGER;
import static java.net.StandardSocketOptions.SO_RCVBUF;
import static java.net.StandardSocketOptions.SO_REUSEADDR;
import static java.net.StandardSocketOptions.SO_REUSEPORT;
import static java.net.StandardSocketOptions.SO_SNDBUF;
import static org.ae4j.Ae.READABLE;
import static org.ae4j.testkit.rules.Descriptors.ANY_IPV6_PORT;
import static org.ae4j.testkit.rules.Descriptors.ANY_PORT;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.net.BindException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketOption;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.ae4j.AeIo;
import org.ae4j.testkit.Capability;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Section R: the rules that hold only for a backend that asks to be tested against them. */
public abstract class StrictRules extends Rules {
    @BeforeEach
    final void requireOptIn() {
        requireStrictRules();
    }

    @Test
    void r1_aFailureToBindOrConnectNamesTheAddress(@TempDir Path directory) throws IOException {
        InetSocketAddress taken = (InetSocketAddress) io.localAddress(fds.listen(ANY_PORT));
        Failures.expectMentions(
                assertThrows(BindException.class, () -> fds.listen(taken), "the address is in use"),
                Pattern.quote(taken.getAddress().getHostAddress()) + ".*" + taken.getPort());

        require(Capability.UNIX_SOCKETS);
        SocketAddress missing = UnixDomainSocketAddress.of(directory.resolve("nobody.sock"));
        Failures.expectMentions(
                assertThrows(IOException.class, () -> fds.own(io.connect(missing)), "there is no such file"),
                "nobody.sock");
    }

    @Test
    void r1_aUnixPathThatIsTooLongIsRefusedInTheNameOfTheOperation(@TempDir Path directory) {
        SocketAddress address = pathOfLength(directory, 300);
        Failures.expectMentions(
                assertThrows(IOException.class, () -> fds.listen(address), "the path does not fit"), "^(bind|listen)");
        Failures.expectMentions(
                assertThrows(IOException.class, () -> fds.own(io.connect(address)), "the path does not fit"),
                "^connect");
    }

    @Test
    void r1_aLimitThatAMessageGivesIsTheRealOne(@TempDir Path directory) throws IOException {
        SocketAddress tooLong = pathOfLength(directory, 300);
        IOException refusal = assertThrows(IOException.class, () -> fds.listen(tooLong), "the path does not fit");
        Matcher limit = Pattern.compile("(\\d+) bytes").matcher(String.valueOf(refusal.getMessage()));
        assumeTrue(limit.find(), "the message gives no limit");
        int most = Integer.parseInt(limit.group(1));

        SocketAddress longest = pathOfLength(directory, most);
        assertEquals(longest, io.localAddress(fds.listen(longest)), "a path of the stated length must be kept whole");
        assertThrows(IOException.class, () -> fds.listen(pathOfLength(directory, most + 1)), "one more must not fit");
    }

    @Test
    void r1_anOptionThatTheSystemHasIsNotCalledUnsupportedOnAUnixSocket() throws IOException {
        require(Capability.REUSE_PORT);
        int fd = fds.pair().near();
        try {
            io.setOption(fd, SO_REUSEPORT, true);
        } catch (IOException e) {
            Failures.expectMentions(e, "SO_REUSEPORT");
        }
    }

    @Test
    void r2_theNumberOfAClosedFdIsUsedAgain() throws IOException {
        Set<Integer> numbers = new HashSet<>();
        for (int i = 0; i < 40; i++) {
            int fd = fds.listen(ANY_PORT);
            numbers.add(fd);
            fds.close(fd);
        }
        assertTrue(numbers.size() < 20, "numbers must be used again, or a server would outgrow its set size");
    }

    @Test
    void r2_closedConnectionsDoNotPileUpUntilTheNextPoll() throws IOException {
        int before = Host.countDescriptors();
        int listener = fds.listen(ANY_PORT);
        for (int i = 0; i < 80; i++) {
            Pair pair = new Pair(fds.connect(listener), fds.accept(listener));
            loop.createFileEvent(pair.near(), READABLE, calls.file("read"));
            loop.createFileEvent(pair.far(), READABLE, calls.file("read"));
            fds.close(pair);
        }
        int left = Host.countDescriptors() - before;
        assertTrue(left < 100, () -> "of 160 closed sockets, " + left + " still hold a descriptor");
    }

    @Test
    void r3_theAddressOfAConnectionThatWasResetIsFreeAtOnce() throws IOException {
        requireLinuxHabits("frees an address as it sends a reset");
        int listener = fds.listen(ANY_PORT);
        SocketAddress forListener = addressOfAResetClient(listener);
        assertDoesNotThrow(() -> fds.listen(forListener), "listen must find the address free");
        SocketAddress forClient = addressOfAResetClient(listener);
        assertDoesNotThrow(
                () -> fds.own(io.connect(io.localAddress(listener), forClient, Map.of())),
                "connect must find the address free");
    }

    @Test
    void r3_awaitSeesAResetWithNoPollBetween() throws IOException {
        Pair pair = fds.tcpPair();
        loop.createFileEvent(pair.far(), READABLE, calls.file("read"));
        expectPass("the connection is idle");
        fds.reset(pair);
    }

    @Test
    void r3_aResetDoesNotWaitForALoopThatOnceWatchedTheFdAndSleeps() throws IOException {
        require(Capability.REAL_TIME);
        Pair pair = fds.tcpPair();
        leaveAsleepAfterWatching(pair.far());
        fds.reset(pair);
    }

    @Test
    void r3_aCloseByAnotherThreadEndsAwait() throws IOException {
        require(Capability.REAL_TIME);
        requireLinuxHabits("lets one thread close an fd that another waits for");
        AeIo elsewhere = closeAfterTest(newLoop()).io();
        int fd = fds.disown(fds.highPair().near());
        Worker closer = Worker.soon(() -> elsewhere.close(fd));
        expectPrompt(
                "the close must end await",
                () -> assertThrows(
                        IOException.class, () -> io.await(fd, READABLE, patience.toMillis()), "the fd is not open"));
        join(closer, "the close to return");
    }

    @Test
    void r4_aBlockingSocketOfOtherCodeDoesNotBlockTheLoop() throws IOException {
        require(Capability.OS_DESCRIPTORS);
        requireLinuxHabits("can be told not to block in a single call");
        SocketAddress server = io.localAddress(fds.listen(ANY_PORT));
        // The socket is likely to get this pipe's number, and what the backend has learned of the pipe must not apply.
        Pair pipe = fds.pipe();
        fds.send(pipe, "x");
        fds.expect(pipe.near(), "x");
        fds.close(pipe);
        SocketChannel blocking = SocketChannel.open(server).setOption(SO_SNDBUF, 8192);
        afterTest(blocking);
        int fd = Host.descriptorOf(blocking, io);

        assertEquals(0, io.read(fd, ByteBuffer.allocate(1)), "a read that would block must return 0");
        fds.fill(fd);
        ByteBuffer[] parts = {Payload.random(0, 100_000), Payload.random(0, 100_000)};
        assertTrue(io.write(fd, parts, 0, 2) < 200_000, "a gathering write must take no more than there is room for");
    }

    @Test
    void r4_aLargeHeapBufferIsNotCopiedWholeToNativeMemory() throws IOException {
        int size = 8 << 20;
        ByteBuffer large = ByteBuffer.allocate(size);
        ByteBuffer[] parts = new ByteBuffer[64];
        Arrays.setAll(parts, i -> large.slice(i * (size / 64), size / 64));
        Pair pair = fds.readyPair();

        // The JDK keeps the native buffers that a thread has used, so a new thread shows all that these calls need.
        Worker mover = Worker.start(() -> {
            long before = directMemory();
            io.write(pair.near(), parts, 0, parts.length);
            io.write(pair.near(), large);
            io.read(pair.near(), large.clear());
            long taken = directMemory() - before;
            assertTrue(taken < size / 2, () -> "calls on 8 MiB of heap took " + taken + " bytes of direct memory");
        });
        join(mover, "the calls to return");
    }

    @Test
    void r5_theWildcardAddressLeadsToLoopback() throws IOException {
        requireLinuxHabits("takes the wildcard address for its own");
        expectWildcardReaches(ANY_PORT, "0.0.0.0");
    }

    @Test
    void r5_soItDoesOnIpv6() throws IOException {
        requireLinuxHabits("takes the wildcard address for its own");
        require(Capability.IPV6);
        Host.requireIpv6();
        expectWildcardReaches(ANY_IPV6_PORT, "::");
    }

    @Test
    void r5_aBacklogOfZeroHoldsAHundredConnections() throws IOException {
        requireLinuxHabits("allows a backlog of a hundred");
        fds.expectBacklogHolds(0, 100);
    }

    @Test
    void r5_aBufferSizeReadsAsItDoesInTheJdk() throws IOException {
        require(Capability.OS_NETWORK);
        requireLinuxHabits("rounds the sizes of all sockets alike");
        int client = fds.tcpPair().far();
        try (SocketChannel model = SocketChannel.open()) {
            for (SocketOption<Integer> size : List.of(SO_SNDBUF, SO_RCVBUF)) {
                io.setOption(client, size, 50_000);
                assertEquals(model.setOption(size, 50_000).getOption(size), io.getOption(client, size), size.name());
            }
        }
    }

    /** A socket that gave its port up for a moment could not get it back here, since another socket has it too. */
    @Test
    void r5_aDatagramSocketNeverLetsGoOfItsPortAsItConnects() throws IOException {
        require(Capability.DATAGRAMS);
        requireLinuxHabits("lets two datagram sockets share a port");
        assumeFalse(Host.isGvisor(), "on gVisor the JDK cannot change a socket's peer without binding it again");
        Map<SocketOption<?>, ?> shared = Map.of(SO_REUSEADDR, true);
        int fd = fds.own(io.bindDatagram(ANY_PORT, shared));
        SocketAddress address = io.localAddress(fd);
        fds.own(io.bindDatagram(address, shared));
        io.setOption(fd, SO_REUSEADDR, false);
        for (int i = 0; i < 2; i++) {
            io.connectDatagram(fd, io.localAddress(fds.own(io.bindDatagram(ANY_PORT))));
            assertEquals(address, io.localAddress(fd), "connecting must not change the socket's own address");
        }
    }

    /** There are more of them than a pipe holds. */
    @Test
    void r6_anyNumberOfWakeUpsCountAsOne() throws IOException {
        BarePoller poller = barePoller();
        for (int i = 0; i < 66_000; i++) {
            poller.wakeup();
        }
        poller.expectPromptPoll("the wake-ups must end the poll");
        poller.expectSleep("once a poll has taken the wake-ups");
    }

    /** A program may still hold such a number from a socket that it has closed. */
    @Test
    void r6_aPollerRefusesItsOwnDescriptors() throws IOException {
        require(Capability.OS_DESCRIPTORS);
        Set<Integer> before = Host.anonymousDescriptors();
        BarePoller poller = barePoller();
        Set<Integer> own = Host.anonymousDescriptors();
        own.removeAll(before);
        assumeFalse(own.isEmpty(), "the poller has no descriptor that can be told from a user's");
        for (int fd : own) {
            assertThrows(IOException.class, () -> poller.watch(fd, READABLE), "the fd is not the user's to watch");
        }
        poller.wakeup();
        poller.expectPromptPoll("a wake-up must still end the poll");
    }

    private SocketAddress pathOfLength(Path directory, int length) {
        require(Capability.UNIX_SOCKETS);
        int room = length - directory.toString().length() - 1;
        assumeTrue(room > 0 && directory.toString().matches("\\p{ASCII}*"), "the temporary directory is unsuitable");
        return UnixDomainSocketAddress.of(directory.resolve("s".repeat(room)));
    }

    /** Connects a client, has the loop watch it, and closes it with a reset. */
    private SocketAddress addressOfAResetClient(int listener) throws IOException {
        int client = fds.own(io.connect(io.localAddress(listener), ANY_PORT, Map.of(SO_LINGER, 0)));
        SocketAddress address = io.localAddress(fds.establish(listener, client).far());
        loop.createFileEvent(client, READABLE, calls.file("read"));
        expectPass("the connection is idle");
        fds.close(client);
        return address;
    }

    private void expectWildcardReaches(InetSocketAddress loopback, String wildcard) throws IOException {
        int listener = fds.listen(loopback);
        int port = ((InetSocketAddress) io.localAddress(listener)).getPort();
        SocketAddress remote =
                new InetSocketAddress(Descriptors.anyPortOf(wildcard).getAddress(), port);
        fds.expectWorks(fds.establish(listener, fds.own(io.connect(remote))));
    }

    private static long directMemory() {
        return ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
                .filter(pool -> pool.getName().equals("direct"))
                .mapToLong(BufferPoolMXBean::getMemoryUsed)
                .sum();
    }
}
