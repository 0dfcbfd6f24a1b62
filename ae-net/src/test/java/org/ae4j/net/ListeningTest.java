package org.ae4j.net;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.io.IOException;
import java.net.BindException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.UnixDomainSocketAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.ae4j.AeIo;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A server's addresses. {@link SocketFileTest} has the files of Unix ones. */
class ListeningTest extends NetFixture {
    @Test
    void c25_listensOnSeveralAddresses(@TempDir Path directory) throws IOException {
        SocketAddress unix = UnixDomainSocketAddress.of(directory.resolve("s"));
        AeServer server = AeServer.builder(loop).listen(List.of(ANY_PORT, unix, ANY_PORT), () -> ECHO);
        assertEquals(unix, server.addresses().get(1));
        for (SocketAddress address : server.addresses()) {
            dial(address).expectEcho();
        }
        assertEquals(3, server.clients());
    }

    /** The accepts stop just as they take the last descriptor: at the backlog's end, a pass's limit or the server's. */
    @ParameterizedTest
    @CsvSource({"3,100", "64,100", "3,3"})
    void clientsNeverKeepTheLastDescriptor(int descriptors, int maxClients) throws IOException {
        AtomicInteger free = new AtomicInteger(descriptors + 2);
        spy.intercept("pipe", (args, real) -> {
            requireDescriptors(free.get() >= 2);
            free.addAndGet(-2);
            return real.proceed();
        });
        spy.intercept("accept", (args, real) -> {
            requireDescriptors(free.get() >= 1);
            Object fd = real.proceed();
            free.addAndGet(fd.equals(AeIo.NO_CONNECTION) ? 0 : -1);
            return fd;
        });
        spy.intercept("close", (args, real) -> {
            free.incrementAndGet();
            return real.proceed();
        });
        AeServer server = AeServer.builder(loop).maxClients(maxClients).listen(ANY_PORT, () -> ECHO);
        for (int i = 0; i < descriptors; i++) {
            dial(server.address());
        }
        until(() -> server.clients() == descriptors);
        assertEquals(2, free.get());
        assertMentions("Too many open files", logged.remove(0));
    }

    private static void requireDescriptors(boolean enough) throws SocketException {
        if (!enough) {
            throw new SocketException("Too many open files");
        }
    }

    @Test
    void c25_listensOnAllAddressesOrNone() throws IOException {
        SocketAddress taken = listener(ANY_PORT, 4).address();
        SocketAddress free = new InetSocketAddress(LOOPBACK, freePort());
        assertThrows(BindException.class, () -> AeServer.builder(loop).listen(List.of(free, taken), () -> ECHO));
        assertLoopIsEmpty();
        assertEquals(free, listener(free, 4).address());
    }

    @Test
    void c25_aGroupReportsAnAddressThatIsTaken() throws IOException {
        AeLoopGroup group = group(2);
        SocketAddress taken = serveOn(group, ECHO).address();
        assertThrows(BindException.class, () -> AeServer.builder(group).listen(taken, () -> ECHO));
    }

    @Test
    void c25_aPortAloneServesBothFamilies() throws IOException {
        InetAddress six = ipv6Loopback();
        AeServer server = AeServer.builder(loop).listen(new InetSocketAddress(0), () -> ECHO);
        int port = port(server.address());
        assertEquals(new InetSocketAddress(port), server.address());
        dial(new InetSocketAddress(LOOPBACK, port)).expectEcho();
        dial(new InetSocketAddress(six, port)).expectEcho();
        assertThrows(BindException.class, () -> AeServer.builder(loop).listen(new InetSocketAddress(port), () -> ECHO));
    }

    @Test
    void c25_anExplicitIpv4WildcardStaysIpv4() throws IOException {
        List<Object> bound = new ArrayList<>();
        spy.intercept("listen", (args, real) -> {
            bound.add(args[0]);
            return real.proceed();
        });
        InetSocketAddress explicit = new InetSocketAddress(InetAddress.getByAddress(new byte[4]), 0);
        AeServer.builder(loop).listen(explicit, () -> ECHO);
        assertEquals(List.of(explicit), bound);
    }

    @Test
    void c25_aPortAloneServesIpv4OnAHostWithoutIpv6() throws IOException {
        spy.intercept("listen", (args, real) -> {
            if (((InetSocketAddress) args[0]).getAddress() instanceof Inet6Address) {
                throw new SocketException("socket: Address family not supported by protocol");
            }
            return real.proceed();
        });
        AeServer server = AeServer.builder(loop).listen(new InetSocketAddress(0), () -> ECHO);
        dial(new InetSocketAddress(LOOPBACK, port(server.address()))).expectEcho();
    }

    @ParameterizedTest
    @CsvSource({"0.0.0.0,::", "::,0.0.0.0"})
    void c25_listensOnBothWildcardsWithOnePort(String first, String second) throws IOException {
        InetAddress six = ipv6Loopback();
        int port = freePort();
        AeServer server = AeServer.builder(loop)
                .listen(List.of(new InetSocketAddress(first, port), new InetSocketAddress(second, port)), () -> ECHO);
        assertEquals(
                List.of(port, port),
                server.addresses().stream().map(NetFixture::port).toList());
        dial(new InetSocketAddress(LOOPBACK, port)).expectEcho();
        dial(new InetSocketAddress(six, port)).expectEcho();
    }
}
