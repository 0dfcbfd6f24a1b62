package org.ae4j.testkit.sim;

import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketOption;
import java.nio.file.attribute.GroupPrincipal;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import jdk.net.UnixDomainPrincipal;

/** What every kind of socket has: a machine, an address, options, and the loops that watch it. */
abstract class SimSocket implements Endpoint {
    private static final int DEFAULT_BUFFER = 32 << 10;
    /**
     * Linux's defaults, by the option's name. An option that is not listed starts as false. Most are stored and have no
     * effect.
     */
    private static final Map<String, Object> INITIAL = Map.of(
            "SO_LINGER", -1,
            "TCP_KEEPIDLE", 7200,
            "TCP_KEEPINTERVAL", 75,
            "TCP_KEEPCOUNT", 9,
            "IP_TOS", 0,
            "IP_MULTICAST_TTL", 1,
            "IP_MULTICAST_LOOP", true);

    /** A simulation has one user and one group, so that it does not depend on who runs it. */
    private record User(String getName) implements GroupPrincipal {
        static Object everyPeer() {
            return new UnixDomainPrincipal(new User("sim"), new User("sim"));
        }

        @Override
        public String toString() {
            return getName;
        }
    }

    private final Machine machine;
    private final SocketAddress local;
    private final Map<SocketOption<?>, Object> options = new HashMap<>();
    private final List<Watches.Watch> watches = new ArrayList<>(1);
    private int sendBuffer = DEFAULT_BUFFER, receiveBuffer;

    SimSocket(Machine machine, SocketAddress local, Map<SocketOption<?>, ?> options, int receiveBuffer) {
        this.machine = machine;
        this.local = local;
        this.receiveBuffer = receiveBuffer;
        options.forEach(this::store);
    }

    SimSocket(Machine machine, SocketAddress local, Map<SocketOption<?>, ?> options) {
        this(machine, local, options, DEFAULT_BUFFER);
    }

    /** Throws if a real socket of this kind, on such an address, would lack the option. */
    static void checkOption(String operation, SocketOption<?> option, Class<? extends SimSocket> kind, SocketAddress at)
            throws SocketException {
        boolean ip = at instanceof InetSocketAddress;
        boolean has = switch (option.name()) {
            case "IP_TOS" -> ip;
            case "SO_PEERCRED" -> kind == UnixSocket.class;
            case "IP_MULTICAST_IF", "IP_MULTICAST_TTL", "IP_MULTICAST_LOOP" -> kind == UdpSocket.class;
            default -> !option.name().startsWith("TCP_") || (ip && kind != UdpSocket.class);
        };
        if (!has) {
            throw new SocketException(operation + " " + option + ": this kind of socket lacks it");
        }
    }

    static void checkOptions(Map<SocketOption<?>, ?> options, Class<? extends SimSocket> kind, SocketAddress at)
            throws SocketException {
        for (SocketOption<?> option : options.keySet()) {
            checkOption("setOption", option, kind, at);
        }
    }

    /** The peer's address. */
    abstract SocketAddress remote() throws SocketException;

    /** Whether this socket takes a connect or a datagram that comes to its address from this sender. */
    abstract boolean hears(SocketAddress sender);

    @Override
    public final SimSocket socket() {
        return this;
    }

    final Machine machine() {
        return machine;
    }

    final Network network() {
        return machine.network();
    }

    final SocketAddress local() {
        return local;
    }

    final int sendBuffer() {
        return sendBuffer;
    }

    final int receiveBuffer() {
        return receiveBuffer;
    }

    void setOption(SocketOption<?> option, Object value) {
        store(option, value);
        changed();
    }

    final void inheritOptions(SimSocket listener) {
        listener.options.forEach(this::store);
    }

    final <T> T option(SocketOption<T> option) {
        Object value = switch (option.name()) {
            case "SO_SNDBUF" -> sendBuffer;
            case "SO_RCVBUF" -> receiveBuffer;
            case "SO_PEERCRED" -> User.everyPeer();
            default -> options.getOrDefault(option, INITIAL.getOrDefault(option.name(), false));
        };
        if (!option.type().isInstance(value)) {
            throw new UnsupportedOperationException("the simulator has no value for " + option + " until it is set");
        }
        return option.type().cast(value);
    }

    final void addWatch(Watches.Watch watch) {
        watches.add(watch);
    }

    final void removeWatch(Watches.Watch watch) {
        watches.remove(watch);
    }

    final void cancelWatches() {
        watches.forEach(Watches.Watch::cancel);
    }

    /** Call it after anything that may have made the socket ready. */
    final void changed() {
        for (int i = 0; i < watches.size(); i++) {
            watches.get(i).look();
        }
    }

    static SocketException notConnected(String operation) {
        return new SocketException(operation + ": Socket is not connected");
    }

    /** An address for the trace, with no look-up of its name. */
    static String describe(SocketAddress address) {
        return address instanceof InetSocketAddress internet
                ? internet.getHostString() + ":" + internet.getPort()
                : "'" + address + "'";
    }

    private void store(SocketOption<?> option, Object value) {
        options.put(option, value);
        switch (option.name()) {
            case "SO_SNDBUF" -> sendBuffer = Math.max(1, (Integer) value);
            case "SO_RCVBUF" -> receiveBuffer = Math.max(1, (Integer) value);
            default -> {}
        }
    }
}
