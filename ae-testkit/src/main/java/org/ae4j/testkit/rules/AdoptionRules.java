package org.ae4j.testkit.rules;

import static java.net.StandardSocketOptions.SO_LINGER;
import static org.ae4j.testkit.rules.Descriptors.ANY_PORT;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assertions.fail;

import java.io.IOException;
import java.net.SocketAddress;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.DatagramChannel;
import java.nio.channels.NetworkChannel;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import org.ae4j.AeIo;
import org.ae4j.testkit.Capability;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** I1 and I3 for {@code adopt}. The JDK's blocking sockets stand in for those that a process inherits. */
public abstract class AdoptionRules extends Rules {
    @BeforeEach
    final void requireSystemSockets() {
        require(Capability.OS_DESCRIPTORS);
        require(Capability.OS_NETWORK);
    }

    @Test
    void i1_anAdoptedListenerNeitherBlocksNorIsInherited() throws IOException {
        int listener = adopt(descriptorOf(ServerSocketChannel.open().bind(ANY_PORT)), true);
        assertTrue(Host.closesOnExec(listener), "an adopted listener must be close-on-exec");
        assertEquals(AeIo.NO_CONNECTION, io.accept(listener), "accept must return at once when nobody is waiting");
        fds.expectWorks(fds.connection(listener));
    }

    @Test
    void i1_norDoesAnAdoptedConnectionWhichAlsoStopsLingering() throws IOException {
        int listener = fds.listen(ANY_PORT);
        SocketChannel inherited = SocketChannel.open(io.localAddress(listener)).setOption(SO_LINGER, 30);
        Pair pair = new Pair(adopt(descriptorOf(inherited), false), fds.accept(listener));
        assertTrue(Host.closesOnExec(pair.near()), "an adopted connection must be close-on-exec");
        assertTrue(inherited.getOption(SO_LINGER) < 0, "a linger time must be taken away, since it would block close");
        assertEquals(0, io.read(pair.near(), ByteBuffer.allocate(1)), "a read that would block must return 0");
        fds.expectWorks(pair);
    }

    @Test
    void i1_aUnixSocketCanBeAdoptedToo(@TempDir Path directory) throws IOException {
        require(Capability.UNIX_SOCKETS);
        SocketAddress address = UnixDomainSocketAddress.of(directory.resolve("s"));
        int listener = adopt(
                descriptorOf(
                        ServerSocketChannel.open(StandardProtocolFamily.UNIX).bind(address)),
                true);
        fds.expectWorks(fds.connection(listener));
    }

    @Test
    void i1_anAdoptedSocketKeepsALingerOfZero() throws IOException {
        SocketChannel inherited = SocketChannel.open(io.localAddress(fds.listen(ANY_PORT)));
        adopt(descriptorOf(inherited.setOption(SO_LINGER, 0)), false);
        assertEquals(0, inherited.getOption(SO_LINGER), "a time of 0 blocks nothing, so it must stay");
    }

    @Test
    void i3_adoptSaysWhatADescriptorOfTheWrongKindIs() throws IOException {
        expectRefused(fds.closedFd(), true, "closed|not open");
        expectRefused(fds.pipe().near(), false, "not a socket|no socket|pipe");
        expectRefused(fds.listen(ANY_PORT), false, "listen");
        expectRefused(fds.tcpPair().near(), true, "connect");
        expectRefusedAndLeft(DatagramChannel.open().bind(ANY_PORT), "datagram|UDP");
        expectRefusedAndLeft(SocketChannel.open().bind(ANY_PORT), "connect|listen|bound");
    }

    private void expectRefusedAndLeft(NetworkChannel socket, String kind) throws IOException {
        int fd = descriptorOf(socket);
        int flags = Host.flagsOf(fd);
        expectRefused(fd, true, kind);
        expectRefused(fd, false, kind);
        assertEquals(flags, Host.flagsOf(fd), "a descriptor that is refused must keep its flags");
    }

    private void expectRefused(int fd, boolean listening, String kind) throws IOException {
        IOException refusal = requireImplemented(() -> {
            try {
                return fail("adopt must refuse a descriptor of the wrong kind, but gave " + io.adopt(fd, listening));
            } catch (IOException e) {
                return e;
            }
        });
        Failures.expectNames(refusal, "adopt", kind);
    }

    /** The JDK closes its own descriptor, so the test closes the result only if that is another one. */
    private int adopt(int fd, boolean listening) throws IOException {
        int adopted = requireImplemented(() -> io.adopt(fd, listening));
        return adopted == fd ? fd : fds.own(adopted);
    }

    /** Finds the number of one of the JDK's sockets, and has that socket closed when the test ends. */
    private int descriptorOf(NetworkChannel socket) throws IOException {
        afterTest(socket);
        return Host.descriptorOf(socket, io);
    }
}
