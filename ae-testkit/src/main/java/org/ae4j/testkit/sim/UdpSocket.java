package org.ae4j.testkit.sim;

import static org.ae4j.Ae.NONE;
import static org.ae4j.Ae.READABLE;
import static org.ae4j.Ae.WRITABLE;

import java.net.Inet6Address;
import java.net.InetSocketAddress;
import java.net.PortUnreachableException;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketOption;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Map;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/** A UDP socket. Sending never blocks, and what arrives at a full buffer is dropped. */
final class UdpSocket extends SimSocket {
    private static final int LARGEST_IPV4 = 65_507, LARGEST_IPV6 = 65_527;
    private static final int DEFAULT_BUFFER = 128 << 10;
    /** What a datagram takes of the buffer besides its bytes, so that empty ones fill it too. */
    private static final int OVERHEAD = 64;

    private record Datagram(SocketAddress sender, ByteBuffer bytes) {}

    private final Route route;
    private final Queue<Datagram> input = new ArrayDeque<>();
    private long buffered;
    private @Nullable SocketAddress peer;
    private boolean refused;

    UdpSocket(Machine machine, SocketAddress local, Map<SocketOption<?>, ?> options) {
        super(machine, local, options, DEFAULT_BUFFER);
        route = new Route(machine.network());
    }

    void connect(SocketAddress remote) {
        peer = Bindings.destination(remote);
    }

    void send(ByteBuffer from, @Nullable SocketAddress address) throws SocketException {
        SocketAddress to = address == null ? peer : Bindings.destination(address);
        if (to == null) {
            throw notConnected("send");
        }
        if (isIpv6(to) && !isIpv6(local())) {
            throw new SocketException("send: Address family not supported by protocol");
        }
        if (to instanceof InetSocketAddress internet && internet.getPort() == 0) {
            throw new SocketException("send: Invalid argument");
        }
        if (from.remaining() > (isIpv6(to) ? LARGEST_IPV6 : LARGEST_IPV4)) {
            throw new SocketException("send: Message too long");
        }
        throwRefusal("send");
        ByteBuffer bytes = ByteBuffer.allocate(from.remaining()).put(from).flip();
        Machine target = network().directory().machineAt(to, machine());
        Datagram datagram = new Datagram(Bindings.source(local(), to, machine(), target), bytes);
        network().trace().add(machine().name(), "sends a datagram to ", describe(to), bytes);
        route.sendOnce(machine(), target, () -> {
            if (target.datagrams().find(to, datagram.sender) instanceof UdpSocket receiver) {
                receiver.onDatagram(datagram);
            } else if (target.isPowered()) {
                route.sendOnce(target, machine(), () -> onRefusal(to));
            }
        });
    }

    /** Returns the sender, or null if nothing has arrived. */
    @Nullable
    SocketAddress receive(ByteBuffer into) throws SocketException {
        throwRefusal("receive");
        Datagram datagram = input.poll();
        if (datagram == null) {
            return null;
        }
        buffered -= datagram.bytes.remaining() + OVERHEAD;
        into.put(datagram.bytes.limit(Math.min(datagram.bytes.remaining(), into.remaining())));
        network().trace().add(machine().name(), "receives a datagram on ", this, datagram.bytes.limit());
        return datagram.sender;
    }

    @Override
    SocketAddress remote() throws SocketException {
        if (peer == null) {
            throw notConnected("remoteAddress");
        }
        return peer;
    }

    @Override
    boolean hears(SocketAddress sender) {
        return peer == null || peer.equals(sender);
    }

    @Override
    public int readiness() {
        return WRITABLE | (refused || !input.isEmpty() ? READABLE : NONE);
    }

    @Override
    public void close() {
        machine().datagrams().release(this);
    }

    @Override
    public String toString() {
        return describe(local());
    }

    private static boolean isIpv6(SocketAddress address) {
        return address instanceof InetSocketAddress internet && internet.getAddress() instanceof Inet6Address;
    }

    private void onDatagram(Datagram datagram) {
        if (buffered <= receiveBuffer()) {
            buffered += datagram.bytes.remaining() + OVERHEAD;
            input.add(datagram);
            changed();
        }
    }

    private void onRefusal(SocketAddress refuser) {
        refused |= refuser.equals(peer);
        changed();
    }

    private void throwRefusal(String operation) throws PortUnreachableException {
        if (refused) {
            refused = false;
            throw new PortUnreachableException(operation + ": Connection refused");
        }
    }
}
