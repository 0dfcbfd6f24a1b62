package org.ae4j.testkit.rules;

import static java.net.StandardSocketOptions.IP_MULTICAST_IF;
import static java.net.StandardSocketOptions.IP_MULTICAST_LOOP;
import static java.net.StandardSocketOptions.IP_MULTICAST_TTL;
import static java.net.StandardSocketOptions.SO_REUSEADDR;
import static org.ae4j.Ae.READABLE;
import static org.ae4j.testkit.rules.Descriptors.ANY_IPV6_PORT;
import static org.ae4j.testkit.rules.Descriptors.ANY_PORT;
import static org.ae4j.testkit.rules.Descriptors.bytes;
import static org.ae4j.testkit.rules.Descriptors.textIn;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import java.io.IOException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketAddress;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.util.Map;
import org.ae4j.testkit.Capability;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

/** U3 and I12 for multicast. Every group is joined on the loopback interface, and no datagram leaves it. */
@SuppressWarnings("NullAway.Init") // requireMulticast fills the field before each test
public abstract class MulticastRules extends Rules {
    private static final InetAddress GROUP = address("239.255.74.1"), OTHER_GROUP = address("239.255.74.2");

    private NetworkInterface loopback;

    @BeforeEach
    final void requireMulticast() throws IOException {
        require(Capability.DATAGRAMS);
        require(Capability.OS_NETWORK);
        requireLinuxHabits("carries multicast on its loopback interface");
        loopback = NetworkInterface.getByInetAddress(ANY_PORT.getAddress());
        int fd = receiverAt(0);
        requireImplemented(() -> {
            io.joinGroup(fd, GROUP, loopback);
            return fd;
        });
        fds.close(fd);
    }

    @Test
    void u3_aSocketReceivesAGroupFromJoiningUntilLeaving() throws IOException {
        int fd = receiverAt(0);
        io.joinGroup(fd, OTHER_GROUP, loopback);
        io.leaveGroup(fd, GROUP, loopback);
        expectOnlyTheOtherGroup(fd);
        for (int round = 0; round < 2; round++) {
            io.joinGroup(fd, GROUP, loopback);
            io.joinGroup(fd, GROUP, loopback);
            announce(GROUP, fd, "member");
            assertEquals("member", next(fd), "a member must receive what is sent to its group");
            io.leaveGroup(fd, GROUP, loopback);
            expectOnlyTheOtherGroup(fd);
        }
    }

    @Test
    void u3_aSocketLeavesOneGroupAfterAnother() throws IOException {
        int fd = receiverAt(0);
        io.joinGroup(fd, GROUP, loopback);
        io.joinGroup(fd, OTHER_GROUP, loopback);
        io.leaveGroup(fd, OTHER_GROUP, loopback);
        io.leaveGroup(fd, GROUP, loopback);
        io.joinGroup(fd, OTHER_GROUP, loopback);
        expectOnlyTheOtherGroup(fd);
    }

    @Test
    void u3_aSocketDoesNotReceiveAnotherSocketsGroup() throws IOException {
        assumeFalse(Host.isGvisor(), "gVisor gives a socket every group that any socket has joined");
        int member = receiverAt(0);
        int neighbour = receiverAt(portOf(member));
        io.joinGroup(member, GROUP, loopback);
        io.joinGroup(neighbour, OTHER_GROUP, loopback);
        expectOnlyTheOtherGroup(neighbour);
        assertEquals("first", next(member), "the member must receive what its neighbour did not");
    }

    @Test
    void u3_anIpv6SocketJoinsAndLeavesAGroup() throws IOException {
        require(Capability.IPV6);
        Host.requireIpv6();
        int fd = fds.own(io.bindDatagram(ANY_IPV6_PORT));
        InetAddress group = address("ff02::4a:ae");
        io.joinGroup(fd, group, loopback);
        // Linux's loopback interface carries no IPv6 multicast, so the system's own list is the only witness.
        assertTrue(Host.hasJoined(group, loopback), "the system must know of the membership");
        io.leaveGroup(fd, group, loopback);
    }

    /** The loopback interface may have no link-local address of its own, but a socket can bind to a group there. */
    @Test
    void i4_anIpv6AddressKeepsItsScope() throws IOException {
        require(Capability.IPV6);
        Host.requireIpv6();
        assumeFalse(Host.isGvisor(), "gVisor is not known to keep the scope of a group's address");
        int fd = fds.own(io.bindDatagram(Descriptors.anyPortOf("ff02::4a:ae%" + loopback.getIndex())));
        Inet6Address bound = (Inet6Address) ((InetSocketAddress) io.localAddress(fd)).getAddress();
        assertEquals(loopback.getIndex(), bound.getScopeId(), "a link-local address must keep its interface");
    }

    @Test
    void i12_anIpv4SocketHasTheMulticastOptionsThatItWasGiven() throws IOException {
        expectOptionsHold(ANY_PORT);
    }

    @Test
    void i12_soHasAnIpv6Socket() throws IOException {
        require(Capability.IPV6);
        Host.requireIpv6();
        expectOptionsHold(ANY_IPV6_PORT);
    }

    @Test
    void i3_onlyADatagramSocketTakesPartInMulticast() throws IOException {
        for (int fd : new int[] {fds.listen(ANY_PORT), fds.tcpPair().near()}) {
            Map<String, Executable> attempts = Map.of(
                    "join|add", () -> io.joinGroup(fd, GROUP, loopback),
                    "leave|drop", () -> io.leaveGroup(fd, GROUP, loopback),
                    "set", () -> io.setOption(fd, IP_MULTICAST_LOOP, true),
                    "get", () -> io.getOption(fd, IP_MULTICAST_LOOP));
            attempts.forEach((operation, call) -> Failures.expectNames(
                    assertThrows(SocketException.class, call, "a TCP socket must refuse it"),
                    operation,
                    "UDP|datagram|protocol|support|invalid"));
        }
    }

    private void expectOptionsHold(SocketAddress local) throws IOException {
        assumeFalse(Host.isGvisor(), "gVisor cannot give back every multicast option");
        int fd = fds.own(io.bindDatagram(local));
        assertNull(requireImplemented(() -> io.getOption(fd, IP_MULTICAST_IF)), "no interface has been chosen");
        assertEquals(1, io.getOption(fd, IP_MULTICAST_TTL), "by default a datagram must stay on the local network");
        assertTrue(io.getOption(fd, IP_MULTICAST_LOOP), "by default the sender's own host must get it too");

        io.setOption(fd, IP_MULTICAST_IF, loopback);
        io.setOption(fd, IP_MULTICAST_TTL, 255);
        io.setOption(fd, IP_MULTICAST_LOOP, false);
        int bound = fds.own(io.bindDatagram(
                local, Map.of(IP_MULTICAST_IF, loopback, IP_MULTICAST_TTL, 255, IP_MULTICAST_LOOP, false)));
        for (int given : new int[] {fd, bound}) {
            assertEquals(loopback, io.getOption(given, IP_MULTICAST_IF), "IP_MULTICAST_IF must hold");
            assertEquals(255, io.getOption(given, IP_MULTICAST_TTL), "IP_MULTICAST_TTL must hold");
            assertFalse(io.getOption(given, IP_MULTICAST_LOOP), "IP_MULTICAST_LOOP must hold");
        }
    }

    /** A datagram is known to have been withheld when one that was sent later arrives first. */
    private void expectOnlyTheOtherGroup(int fd) throws IOException {
        announce(GROUP, fd, "first");
        announce(OTHER_GROUP, fd, "second");
        assertEquals("second", next(fd), "a socket must receive only the groups of which it is a member");
    }

    /** The sender's own address keeps the datagram on loopback, even if the backend ignores the option. */
    private void announce(InetAddress group, int receiver, String text) throws IOException {
        int sender = fds.own(io.bindDatagram(ANY_PORT, Map.of(IP_MULTICAST_IF, loopback)));
        assertTrue(io.send(sender, bytes(text), new InetSocketAddress(group, portOf(receiver))), "it must be sent");
    }

    private String next(int fd) throws IOException {
        ByteBuffer into = ByteBuffer.allocate(16);
        fds.await(fd, READABLE);
        io.receive(fd, into);
        return textIn(into);
    }

    private int receiverAt(int port) throws IOException {
        return fds.own(io.bindDatagram(new InetSocketAddress(address("0.0.0.0"), port), Map.of(SO_REUSEADDR, true)));
    }

    private int portOf(int fd) throws IOException {
        return ((InetSocketAddress) io.localAddress(fd)).getPort();
    }

    private static InetAddress address(String literal) {
        return Descriptors.anyPortOf(literal).getAddress();
    }
}
