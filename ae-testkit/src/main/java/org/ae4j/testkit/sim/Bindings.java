package org.ae4j.testkit.sim;

import static java.net.StandardSocketOptions.SO_REUSEADDR;
import static java.net.StandardSocketOptions.SO_REUSEPORT;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.BindException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.UnixDomainSocketAddress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The addresses to which a machine's sockets of one protocol are bound. A Unix path is only a name, and has no file.
 */
final class Bindings {
    static final SocketAddress UNNAMED = UnixDomainSocketAddress.of("");

    private static final int FIRST_FREE_PORT = 32_768, FREE_PORTS = 32_768;
    private static final int LONGEST_PATH = 107;

    /** The bound sockets, by port or by Unix path. */
    private final Map<Object, List<SimSocket>> bound = new HashMap<>();

    private int lastPicked;

    /** Makes a socket at the address, with a free port in place of 0. */
    <S extends SimSocket> S bind(SocketAddress wanted, Function<SocketAddress, S> socketAt) throws SocketException {
        if (wanted instanceof UnixDomainSocketAddress unix
                && unix.getPath().toString().getBytes(UTF_8).length > LONGEST_PATH) {
            throw new SocketException("bind: the path is too long: " + unix);
        }
        S socket = socketAt.apply(withPort(wanted));
        if (socket.local().equals(UNNAMED)) {
            return socket;
        }
        List<SimSocket> holders = bound.computeIfAbsent(key(socket.local()), key -> new ArrayList<>());
        if (holders.stream().anyMatch(holder -> clash(holder, socket))) {
            throw new BindException("bind " + wanted + ": Address already in use");
        }
        holders.add(socket);
        return socket;
    }

    void release(SimSocket socket) {
        List<SimSocket> holders = bound.get(key(socket.local()));
        if (holders != null && holders.remove(socket) && holders.isEmpty()) {
            bound.remove(key(socket.local()));
        }
    }

    /**
     * The socket that receives what is sent to an address. Sockets that share a port divide the senders between them.
     */
    @Nullable
    SimSocket find(SocketAddress to, SocketAddress from) {
        List<SimSocket> takers = bound.getOrDefault(key(to), List.of()).stream()
                .filter(socket -> covers(socket.local(), to) && socket.hears(from))
                .toList();
        int turn = from instanceof InetSocketAddress sender ? sender.getPort() : 0;
        return takers.isEmpty() ? null : takers.get(turn % takers.size());
    }

    /** Where a socket that was given no address is bound, in order to reach this one. */
    static SocketAddress anyFor(SocketAddress remote) {
        return remote instanceof InetSocketAddress ? new InetSocketAddress(0) : UNNAMED;
    }

    /** As a destination, the wildcard stands for loopback. */
    static SocketAddress destination(SocketAddress address) {
        return address instanceof InetSocketAddress to && to.getAddress().isAnyLocalAddress()
                ? new InetSocketAddress(to.getAddress() instanceof Inet6Address ? "::1" : "127.0.0.1", to.getPort())
                : address;
    }

    /** The sender's address as the destination sees it, which is never the wildcard. */
    static SocketAddress source(SocketAddress local, SocketAddress destination, Machine sender, Machine target) {
        return local instanceof InetSocketAddress from
                        && from.getAddress().isAnyLocalAddress()
                        && destination instanceof InetSocketAddress to
                ? new InetSocketAddress(sender == target ? to.getAddress() : sender.address(), from.getPort())
                : local;
    }

    private SocketAddress withPort(SocketAddress wanted) throws BindException {
        if (!(wanted instanceof InetSocketAddress internet) || internet.getPort() != 0) {
            return wanted;
        }
        for (int tried = 0; tried < FREE_PORTS; tried++) {
            lastPicked = (lastPicked + 1) % FREE_PORTS;
            if (!bound.containsKey(FIRST_FREE_PORT + lastPicked)) {
                return new InetSocketAddress(internet.getAddress(), FIRST_FREE_PORT + lastPicked);
            }
        }
        throw new BindException("bind " + wanted + ": every port is in use");
    }

    private static Object key(SocketAddress address) {
        return address instanceof InetSocketAddress internet ? internet.getPort() : address;
    }

    private static boolean clash(SimSocket holder, SimSocket newcomer) {
        return (covers(holder.local(), newcomer.local()) || covers(newcomer.local(), holder.local()))
                && !mayShare(holder, newcomer);
    }

    private static boolean mayShare(SimSocket holder, SimSocket newcomer) {
        boolean sameConnection = holder instanceof TcpSocket one
                && newcomer instanceof TcpSocket other
                && one.peerAddress().equals(other.peerAddress());
        if (sameConnection || holder.local() instanceof UnixDomainSocketAddress) {
            return false;
        }
        return (holder.option(SO_REUSEPORT) && newcomer.option(SO_REUSEPORT))
                || (holder.option(SO_REUSEADDR) && newcomer.option(SO_REUSEADDR) && !(holder instanceof Listener));
    }

    /**
     * Whether the first address includes the second, given that their port or path is the same. The IPv6 wildcard
     * includes IPv4.
     */
    private static boolean covers(SocketAddress bound, SocketAddress other) {
        if (!(bound instanceof InetSocketAddress wide && other instanceof InetSocketAddress narrow)) {
            return true;
        }
        InetAddress host = wide.getAddress();
        return host.isAnyLocalAddress()
                ? host instanceof Inet6Address || !(narrow.getAddress() instanceof Inet6Address)
                : host.equals(narrow.getAddress());
    }
}
