package org.ae4j.testkit.rules;

import static java.net.StandardSocketOptions.SO_LINGER;
import static org.ae4j.Ae.READABLE;
import static org.ae4j.testkit.rules.Descriptors.ANY_PORT;
import static org.ae4j.testkit.rules.Descriptors.bytes;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assertions.fail;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.ae4j.AeBacklogFullException;
import org.ae4j.AeIo;
import org.ae4j.testkit.Capability;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;

/** I9 to I11: what has reached a peer, what a reset leaves, and a listener that has no room. */
public abstract class DeliveryRules extends Rules {
    private interface Condition {
        boolean holds() throws IOException;
    }

    @Test
    void i9_theCountIsAlwaysKnownOrNever() throws IOException {
        Pair pair = fds.tcpPair();
        int idle = io.unacknowledged(pair.near());
        fds.fill(pair.near());
        int full = io.unacknowledged(pair.near());
        assertTrue(
                idle == AeIo.UNKNOWN ? full == AeIo.UNKNOWN : idle == 0 && full > 0,
                () -> "the count must be 0 and then positive, or UNKNOWN twice, but was " + idle + " and " + full);
        assertFalse(idle == AeIo.UNKNOWN && claimsEveryMethodOnLinux(), "a backend that implements it must count");
    }

    @Test
    void i9_theCountFallsToZeroAsThePeerReads() throws IOException {
        Pair pair = countingPair();
        fds.fill(pair.near());
        io.shutdownOutput(pair.near());
        eventually("the end of the stream", () -> fds.drain(pair.far()) < 0);
        eventually("a count of 0", () -> io.unacknowledged(pair.near()) == 0);
    }

    @Test
    void i9_whatIsInFlightCounts() throws IOException {
        require(Capability.OS_NETWORK);
        assumeTrue(Host.isLinux() && !Host.isGvisor(), "only Linux is known to delay acknowledgements on loopback");
        Pair pair = countingPair();
        // A peer that has been answering at once keeps its acknowledgement back, to send it with the next answer.
        eventually("bytes that were sent, and not yet acknowledged, to count", () -> {
            fds.expectWorks(pair);
            io.write(pair.far(), bytes("ping"));
            fds.expect(pair.near(), "ping");
            int inFlight = io.unacknowledged(pair.far());
            fds.send(pair.reversed(), "pong");
            fds.expect(pair.far(), "pong");
            return inFlight == "ping".length();
        });
    }

    @Test
    void i9_theEndOfTheStreamCountsAsOneByte() throws IOException {
        // An acknowledgement can come between the two counts. It only lowers the second, so one exact pair is proof.
        eventually("shutdownOutput to add 1 to the count", () -> {
            Pair pair = countingPair();
            fds.fill(pair.near());
            int before = io.unacknowledged(pair.near());
            io.shutdownOutput(pair.near());
            int after = io.unacknowledged(pair.near());
            fds.close(pair);
            return after == before + 1;
        });
    }

    @Test
    void i9_outputThatAResetDestroyedIsNotAcknowledged() throws IOException {
        Pair pair = countingPair();
        fds.fill(pair.near());
        fds.reset(pair);
        assertThrows(SocketException.class, () -> io.unacknowledged(pair.near()), "the reset must be thrown");
        if (supports(Capability.OS_NETWORK) && OS.FREEBSD.isCurrentOs()) {
            return; // Its kernel has emptied the queue, and keeps no trace of a reset that it has reported.
        }
        try {
            assertNotEquals(0, io.unacknowledged(pair.near()), "output that was lost must not count as delivered");
        } catch (SocketException e) {
            // To throw the reset again is as good.
        }
    }

    @Test
    void i9_aResetAfterTheEndOfTheStreamIsThrown() throws IOException {
        requireOwn("unacknowledged", int.class);
        requireLinuxHabits("shows a reset after the end of the stream");
        Pair pair = fds.tcpPair();
        fds.close(pair.far());
        fds.expectEnd(pair.near());
        io.write(pair.near(), bytes("x"));
        Executable ask = () -> eventually("the reset", () -> io.unacknowledged(pair.near()) == 0);
        Failures.expectNames(
                assertThrows(SocketException.class, ask, "the reset that answers a write must be thrown"),
                "unacknowledged",
                "reset|pipe");
    }

    @Test
    void i9_aResetBehindUnreadInputIsThrownAndTheInputStays() throws IOException {
        requireOwn("unacknowledged", int.class);
        requireLinuxHabits("keeps input after a reset");
        Pair pair = fds.tcpPair();
        io.write(pair.far(), bytes("request"));
        fds.close(pair.far());
        fds.await(pair.near(), READABLE);
        assertTrue(io.unacknowledged(pair.near()) <= 0, "the peer's close is no reset");
        io.write(pair.near(), bytes("x"));
        Executable ask = () -> eventually("the reset", () -> io.unacknowledged(pair.near()) == 0);
        assertThrows(SocketException.class, ask, "the reset must be thrown while input is unread");
        fds.expect(pair.near(), "request");
    }

    @Test
    void i9_anOrderlyEndIsNoReset() throws IOException {
        Pair pair = fds.tcpPair();
        io.shutdownOutput(pair.far());
        fds.expectEnd(pair.near());
        assertTrue(io.unacknowledged(pair.near()) <= 0, "nothing was written");
        io.shutdownOutput(pair.near());
        fds.expectEnd(pair.far());
        fds.close(pair.far());
        eventually("the end to be acknowledged", () -> io.unacknowledged(pair.near()) <= 0);

        Pair local = fds.pair();
        fds.close(local.far());
        fds.expectEnd(local.near());
        assertTrue(io.unacknowledged(local.near()) <= 0, "nothing was written");
    }

    @Test
    void i10_acceptGivesThePeersAddress() throws IOException {
        int listener = fds.listen(ANY_PORT);
        assertEquals(AeIo.NO_CONNECTION, io.accept(listener, peer -> fail("nobody is waiting, but got " + peer)));
        int client = fds.connect(listener);
        fds.awaitConnected(client);
        fds.expectWorks(new Pair(acceptFrom(listener, io.localAddress(client)), client));
    }

    @Test
    void i10_aConsumerThatThrowsLeavesNoConnectionOpen() throws IOException {
        requireOwn("accept", int.class, Consumer.class);
        int listener = fds.listen(ANY_PORT);
        int client = fds.connect(listener);
        fds.await(listener, READABLE);
        Consumer<SocketAddress> failing = peer -> {
            throw new ArithmeticException();
        };
        assertThrows(
                ArithmeticException.class, () -> io.accept(listener, failing), "the failure must reach the caller");
        fds.expectEnd(client);
    }

    @Test
    void i10_theAddressAndTheInputOutliveAReset() throws IOException {
        requireOwn("accept", int.class, Consumer.class);
        requireLinuxHabits("keeps input after a reset");
        int listener = fds.listen(ANY_PORT);
        int client = fds.connect(listener);
        fds.awaitConnected(client);
        SocketAddress address = io.localAddress(client);
        io.write(client, bytes("last words"));
        io.setOption(client, SO_LINGER, 0);
        fds.close(client);
        elapse(20);
        int accepted = acceptFrom(listener, address);
        fds.expect(accepted, "last words");
        fds.await(accepted, READABLE);
        assertThrows(SocketException.class, () -> io.read(accepted, ByteBuffer.allocate(1)), "the reset must follow");
    }

    @Test
    void i11_aFullUnixBacklogIsNotARefusal(@TempDir Path directory) throws IOException {
        require(Capability.UNIX_SOCKETS);
        requireOwn("unacknowledged", int.class);
        requireLinuxHabits("tells a full backlog from a refusal");
        SocketAddress address = UnixDomainSocketAddress.of(directory.resolve("s"));
        int listener = fds.own(io.listen(address, 1));
        Executable crowd = () -> {
            for (int i = 0; i < 16; i++) {
                fds.connect(listener);
            }
        };
        Failures.expectNames(
                assertThrows(AeBacklogFullException.class, crowd, "a backlog of 1 must fill"), "connect", "backlog");
        fds.accept(listener);
        fds.tryToConnect(address);

        fds.close(listener);
        for (SocketAddress nobody : List.of(address, UnixDomainSocketAddress.of(directory.resolve("missing")))) {
            IOException failure = assertThrows(IOException.class, () -> fds.tryToConnect(nobody), "nobody listens");
            assertFalse(failure instanceof AeBacklogFullException, "where nobody listens there is no backlog");
        }
    }

    private Pair countingPair() throws IOException {
        Pair pair = fds.tcpPair();
        assumeTrue(io.unacknowledged(pair.near()) != AeIo.UNKNOWN, "this backend cannot count acknowledgements here");
        return pair;
    }

    private int acceptFrom(int listener, SocketAddress expected) throws IOException {
        List<SocketAddress> peers = new ArrayList<>();
        fds.await(listener, READABLE);
        int accepted = fds.own(io.accept(listener, peers::add));
        assertEquals(List.of(expected), peers, "accept must give the peer's address, once");
        return accepted;
    }

    private void eventually(String expected, Condition condition) throws IOException {
        for (long start = loop.nanoTime(); !condition.holds(); elapse(1)) {
            assertTrue(loop.nanoTime() - start < patience.toNanos(), () -> "expected " + expected);
        }
    }
}
