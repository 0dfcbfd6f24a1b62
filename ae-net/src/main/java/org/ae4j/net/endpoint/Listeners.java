package org.ae4j.net.endpoint;

import java.io.IOException;
import java.net.BindException;
import java.net.Inet4Address;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.ArrayList;
import java.util.List;
import org.ae4j.AeEventLoop;

/** A server's listening sockets. If one cannot be opened, the others are closed. */
final class Listeners {
    private final List<Listener> open = new ArrayList<>();
    private final List<SocketAddress> addresses;

    Listeners(AeEventLoop loop, List<? extends SocketAddress> wanted, Server.Config config, Listener.Gate gate)
            throws IOException {
        List<SocketAddress> bound = new ArrayList<>(wanted);
        try {
            // An IPv6 wildcard takes the port for IPv4 too, on most systems, so it has to be bound first.
            for (boolean late : new boolean[] {false, true}) {
                for (int i = 0; i < wanted.size(); i++) {
                    SocketAddress address = wanted.get(i);
                    if (late == hasIpv6Twin(address, wanted)) {
                        bound.set(i, listen(loop, address, config, gate, late));
                    }
                }
            }
        } catch (IOException | RuntimeException | Error e) {
            close();
            throw e;
        }
        addresses = List.copyOf(bound);
    }

    Listeners(Listener only) {
        open.add(only);
        addresses = List.of(only.address());
    }

    List<SocketAddress> addresses() {
        return addresses;
    }

    void close() {
        open.forEach(Listener::close);
    }

    private SocketAddress listen(
            AeEventLoop loop, SocketAddress address, Server.Config config, Listener.Gate gate, boolean hasTwin)
            throws IOException {
        try {
            Listener listener = Listener.open(loop, address, config, gate);
            open.add(listener);
            return listener.address();
        } catch (BindException e) {
            if (!hasTwin) {
                throw e;
            }
            return address;
        }
    }

    /**
     * Whether the address is the IPv4 wildcard with a fixed port, and the list also has the IPv6 wildcard with that
     * port.
     */
    private static boolean hasIpv6Twin(SocketAddress address, List<? extends SocketAddress> all) {
        return address instanceof InetSocketAddress ipv4
                && Listener.isWildcard(ipv4)
                && ipv4.getAddress() instanceof Inet4Address
                && ipv4.getPort() != 0
                && all.contains(new InetSocketAddress("::", ipv4.getPort()));
    }
}
