package org.ae4j.tests;

import static java.net.StandardSocketOptions.IP_MULTICAST_TTL;
import static java.net.StandardSocketOptions.IP_TOS;
import static java.net.StandardSocketOptions.TCP_NODELAY;
import static jdk.net.ExtendedSocketOptions.SO_PEERCRED;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketOption;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import jdk.net.UnixDomainPrincipal;
import org.ae4j.Ae;
import org.ae4j.AeEventLoop;
import org.ae4j.AeIo;
import org.ae4j.support.Installed;
import org.ae4j.testkit.SimBackend;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The options that only some kinds of socket have. */
@EnabledOnOs(
        value = {OS.LINUX, OS.MAC},
        disabledReason = "elsewhere the JDK may lack these options")
@Timeout(30)
class SocketOptionsTest {
    private static final SocketAddress ANY_PORT = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
    private static final Map<SocketOption<?>, ?> MARKED = Map.of(IP_TOS, 0x28);

    @TempDir
    Path directory;

    static Stream<String> backends() {
        return Stream.concat(Installed.names().stream(), Stream.of("sim"));
    }

    @ParameterizedTest
    @MethodSource("backends")
    void theTypeOfServiceHoldsOnIpv4(String backend) throws IOException {
        checkTypeOfService(backend, ANY_PORT);
    }

    @ParameterizedTest
    @MethodSource("backends")
    void theTypeOfServiceHoldsOnIpv6(String backend) throws IOException {
        InetAddress loopback = InetAddress.getAllByName("::1")[0];
        assumeTrue(NetworkInterface.getByInetAddress(loopback) != null, "this host has no IPv6");
        checkTypeOfService(backend, new InetSocketAddress(loopback, 0));
    }

    @ParameterizedTest
    @MethodSource(Installed.NAMES)
    void thePeerIsTheOneThatTheJdkSees(String backend) throws IOException {
        SocketAddress address = UnixDomainSocketAddress.of(directory.resolve("s"));
        try (AeEventLoop loop = loop(backend)) {
            AeIo io = loop.io();
            int listener = io.listen(address, 1);
            try (SocketChannel jdk = SocketChannel.open(address)) {
                int accepted = io.accept(listener);
                UnixDomainPrincipal expected = jdk.getOption(SO_PEERCRED);
                UnixDomainPrincipal peer = io.getOption(accepted, SO_PEERCRED);
                assertEquals(expected, peer);
                assertEquals(expected.toString(), peer.toString(), "equal principals may differ in their names");
                List.of(accepted, listener).forEach(io::close);
            }
        }
    }

    @Test
    void aSimulatedPeerIsTheSameOnEveryMachine() throws IOException {
        try (AeEventLoop loop = loop("sim")) {
            UnixDomainPrincipal peer = loop.io().getOption(loop.io().socketPair()[0], SO_PEERCRED);
            assertEquals("sim:sim", peer.user().getName() + ":" + peer.group().getName());
        }
    }

    @ParameterizedTest
    @MethodSource("backends")
    void anOptionThatTheSocketLacksIsNamed(String backend) throws IOException {
        SocketAddress path = UnixDomainSocketAddress.of(directory.resolve("s"));
        try (AeEventLoop loop = loop(backend)) {
            AeIo io = loop.io();
            assertRefused(IP_TOS, () -> io.listen(path, 1, MARKED));
            int unixListener = io.listen(path, 1);
            assertRefused(IP_TOS, () -> io.connect(path, null, MARKED));
            int unix = io.connect(path);
            int listener = io.listen(ANY_PORT, 1);
            int tcp = io.connect(io.localAddress(listener));
            int udp = io.bindDatagram(ANY_PORT);
            assertRefused(IP_TOS, () -> io.setOption(unix, IP_TOS, 8));
            assertRefused(IP_TOS, () -> io.getOption(unix, IP_TOS));
            assertRefused(IP_MULTICAST_TTL, () -> io.setOption(tcp, IP_MULTICAST_TTL, 2));
            for (int fd : List.of(unix, udp)) {
                assertRefused(TCP_NODELAY, () -> io.setOption(fd, TCP_NODELAY, true));
                assertRefused(TCP_NODELAY, () -> io.getOption(fd, TCP_NODELAY));
            }
            for (int fd : List.of(unixListener, listener, tcp, udp)) {
                assertRefused(SO_PEERCRED, () -> io.getOption(fd, SO_PEERCRED));
            }
            UnixDomainPrincipal peer = io.getOption(unix, SO_PEERCRED);
            assertRefused(SO_PEERCRED, () -> io.setOption(unix, SO_PEERCRED, peer));
            assertRefused(SO_PEERCRED, () -> io.connect(path, null, Map.of(SO_PEERCRED, peer)));
            assertThrows(IllegalArgumentException.class, () -> io.setOption(tcp, IP_TOS, 256));
            assertThrows(IllegalArgumentException.class, () -> io.setOption(tcp, IP_TOS, -1));
            List.of(unixListener, unix, listener, tcp, udp).forEach(io::close);
        }
    }

    private static void checkTypeOfService(String backend, SocketAddress anyPort) throws IOException {
        try (AeEventLoop loop = loop(backend)) {
            AeIo io = loop.io();
            int listener = io.listen(anyPort, 1, MARKED);
            int client = io.connect(io.localAddress(listener), null, MARKED);
            io.await(listener, Ae.READABLE, -1);
            for (int fd : List.of(io.accept(listener), client, listener, io.bindDatagram(anyPort, MARKED))) {
                assertEquals(0x28, io.getOption(fd, IP_TOS));
                io.setOption(fd, IP_TOS, 0xb8);
                assertEquals(0xb8, io.getOption(fd, IP_TOS));
                io.close(fd);
            }
        }
    }

    private static void assertRefused(SocketOption<?> option, Executable call) {
        String message = assertThrows(SocketException.class, call).getMessage();
        assertTrue(message.contains(option.name()), message);
    }

    private static AeEventLoop loop(String backend) {
        return Ae.builder()
                .backend(backend.equals("sim") ? new SimBackend() : Installed.named(backend))
                .build();
    }
}
