package org.ae4j.nio;

import static java.net.StandardSocketOptions.SO_BROADCAST;
import static java.net.StandardSocketOptions.SO_REUSEADDR;

import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketOption;
import java.nio.ByteBuffer;
import java.nio.channels.DatagramChannel;
import java.nio.channels.MembershipKey;
import java.nio.channels.SelectionKey;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** A UDP socket. */
final class Datagrams extends Endpoint {
    private static final int PORT_TRIES = 4;

    private final DatagramChannel socket;
    private final Options options;
    private final Set<MembershipKey> memberships = ConcurrentHashMap.newKeySet();

    private Datagrams(DatagramChannel socket, Options options) {
        super(socket);
        this.socket = socket;
        this.options = options;
    }

    /**
     * If Linux chose a socket's port, it takes the port back when the socket disconnects, and the JDK may then fail to
     * bind it again. So port 0 is replaced with a port that was free a moment before.
     */
    static Datagrams bind(SocketAddress local, Map<SocketOption<?>, ?> options) throws IOException {
        if (local instanceof InetSocketAddress internet && internet.getPort() == 0) {
            for (int i = 0; i < PORT_TRIES; i++) {
                Datagrams scout = open(local, Map.of());
                SocketAddress free = Sockets.orClose(scout.socket, scout::localAddress);
                scout.close();
                try {
                    return open(free, options);
                } catch (BindException e) {
                    // Another socket has taken the port in between.
                }
            }
        }
        return open(local, options);
    }

    private static Datagrams open(SocketAddress local, Map<SocketOption<?>, ?> options) throws IOException {
        DatagramChannel socket = Sockets.open(DatagramChannel::open, local);
        return Sockets.orClose(socket, () -> {
            Datagrams datagrams = new Datagrams(socket, new Options(socket, false).setAll(options));
            Sockets.bind(local, () -> socket.bind(local));
            return datagrams;
        });
    }

    void connect(SocketAddress remote) throws IOException {
        socket.disconnect().connect(Sockets.reachable(remote));
    }

    /** Sends one datagram, to the connected peer if {@code to} is null. Returns false if that would block. */
    boolean send(ByteBuffer from, @Nullable SocketAddress to, Probe probe) throws IOException {
        if (from.hasRemaining()) {
            return sendBytes(from, to);
        }
        SocketAddress peer = peerFor(to);
        // For an empty datagram the JDK does not say whether it would block.
        if (probe.readyOps(socket, SelectionKey.OP_WRITE) == 0) {
            return false;
        }
        if (peer == null) {
            socket.send(from, to);
            return true;
        }
        try {
            sendEmptyFromTwin(from, peer);
            return true;
        } catch (BindException e) {
            // On Windows the JDK binds exclusively, so no second socket can share the address.
            return sendEmptyDisconnected(from, peer, probe);
        }
    }

    /**
     * Disconnects the socket for as long as it takes to send an empty datagram. Connecting it again discards its input, so
     * this returns false, as a send that would block does, while any input waits.
     */
    boolean sendEmptyDisconnected(ByteBuffer empty, SocketAddress peer, Probe probe) throws IOException {
        if (probe.readyOps(socket, SelectionKey.OP_READ) != 0) {
            return false;
        }
        socket.disconnect();
        try {
            socket.send(empty, peer);
            return true;
        } finally {
            socket.connect(peer);
        }
    }

    /** Joining a group again changes nothing, since the JDK returns the membership that the socket already has. */
    void join(InetAddress group, NetworkInterface on) throws IOException {
        memberships.add(socket.join(group, on));
    }

    void leave(InetAddress group, NetworkInterface on) {
        memberships.removeIf(membership -> {
            // Two objects for one interface are unequal if its addresses have changed in between.
            if (membership.group().equals(group)
                    && membership.networkInterface().getIndex() == on.getIndex()) {
                membership.drop();
            }
            return !membership.isValid();
        });
    }

    /** Returns the sender, or null if nothing waits. The JDK reuses the address object while the sender is the same. */
    @Nullable
    SocketAddress receive(ByteBuffer into) throws IOException {
        return socket.receive(into);
    }

    @Override
    boolean finishConnect() {
        return socket.isConnected();
    }

    @Override
    int read(ByteBuffer into) throws IOException {
        int position = into.position();
        if (into.hasRemaining()) {
            receive(into);
        }
        return into.position() - position;
    }

    @Override
    int write(ByteBuffer from) throws IOException {
        int length = from.remaining();
        return sendBytes(from, null) ? length : 0;
    }

    @Override
    long write(ByteBuffer[] from, int offset, int length) throws IOException {
        return socket.isConnected() ? socket.write(from, offset, length) : super.write(from, offset, length);
    }

    @Override
    SocketAddress remoteAddress() throws IOException {
        return socket.isConnected() ? socket.getRemoteAddress() : super.remoteAddress();
    }

    @Override
    SocketAddress localAddress() throws IOException {
        return socket.getLocalAddress();
    }

    @Override
    Options options() {
        return options;
    }

    private boolean sendBytes(ByteBuffer from, @Nullable SocketAddress to) throws IOException {
        try {
            return (peerFor(to) == null ? socket.send(from, to) : socket.write(from)) > 0;
        } catch (SocketException e) {
            // This is ENOBUFS, by which macOS and the BSDs report a full interface queue. The JDK gives only its text.
            if (describe(e).startsWith("No buffer space available")) {
                return false;
            }
            throw e;
        }
    }

    /** Returns the connected peer, or null. Throws if the datagram has no destination, or one other than the peer. */
    private @Nullable SocketAddress peerFor(@Nullable SocketAddress to) throws IOException {
        SocketAddress peer = socket.getRemoteAddress();
        if (peer == null && to == null) {
            throw new SocketException("Destination address required");
        }
        if (peer != null && to != null && !Sockets.reachable(to).equals(peer)) {
            throw new SocketException("Transport endpoint is already connected");
        }
        return peer;
    }

    /**
     * A connected channel silently drops an empty datagram, and to disconnect it for a moment would lose what it has
     * received. So a second socket, bound to the same address, sends it. The peer's datagrams still go to the connected socket.
     */
    private void sendEmptyFromTwin(ByteBuffer empty, SocketAddress peer) throws IOException {
        boolean shared = socket.getOption(SO_REUSEADDR);
        socket.setOption(SO_REUSEADDR, true);
        try (DatagramChannel twin = Sockets.open(DatagramChannel::open, localAddress())) {
            twin.setOption(SO_REUSEADDR, true).setOption(SO_BROADCAST, socket.getOption(SO_BROADCAST));
            twin.bind(localAddress()).send(empty, peer);
        } finally {
            socket.setOption(SO_REUSEADDR, shared);
        }
    }
}
