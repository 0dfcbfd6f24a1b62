package org.ae4j.testkit.sim;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;

/** Which machine has which name and address. Every address that no host has belongs to the machine outside them all. */
final class Directory {
    private static final String LOCALHOST = "localhost";
    private static final int FIRST_HOST = 0x0A00_0001, OUTSIDE = 0x0AFF_FFFE;
    private static final Pattern NAME = Pattern.compile("(?![\\d.]+$)[\\w.-]+");
    private static final Pattern IPV4 =
            Pattern.compile("((25[0-5]|2[0-4]\\d|1\\d\\d|[1-9]?\\d)(\\.(?=\\d)|$)){4}(?<!\\.)");

    private final Network network;
    private final Machine outside;
    private final Map<String, Machine> byName = new LinkedHashMap<>();
    private final Map<InetAddress, Machine> byAddress = new HashMap<>();

    Directory(Network network) {
        this.network = network;
        outside = new Machine(network, "outside", address("outside", OUTSIDE));
    }

    Machine outside() {
        return outside;
    }

    Machine add(String name) {
        String key = name.toLowerCase(Locale.ROOT);
        if (!NAME.matcher(name).matches() || key.equals(LOCALHOST)) {
            throw new IllegalArgumentException(
                    "'" + name
                            + "' cannot be a host's name: use letters, digits, dots and hyphens, and neither an address nor localhost");
        }
        if (byName.containsKey(key)) {
            throw new IllegalArgumentException("there is a host named " + name + " already");
        }
        Machine machine = new Machine(network, name, address(name, FIRST_HOST + byName.size()));
        byName.put(key, machine);
        byAddress.put(machine.address(), machine);
        return machine;
    }

    /**
     * The machine that {@code user} reaches at an address. For loopback and the wildcard, that is {@code user} itself.
     */
    Machine machineAt(SocketAddress address, Machine user) {
        return address instanceof InetSocketAddress internet
                        && !internet.getAddress().isLoopbackAddress()
                        && !internet.getAddress().isAnyLocalAddress()
                ? byAddress.getOrDefault(internet.getAddress(), outside)
                : user;
    }

    /** As {@link org.ae4j.AeIo#lookUp}. A simulation with no hosts leaves names to the system. */
    @SuppressWarnings("AddressSelection") // A literal has one address.
    List<InetAddress> lookUp(String name) throws UnknownHostException {
        String key = name.toLowerCase(Locale.ROOT);
        Machine machine = byName.get(key);
        if (machine != null) {
            return List.of(machine.address());
        }
        if (key.equals(LOCALHOST)) {
            return List.of(InetAddress.getByName("127.0.0.1"), InetAddress.getByName("::1"));
        }
        if (IPV4.matcher(name).matches() || name.startsWith("[")) {
            return List.of(InetAddress.getByName(name));
        }
        if (name.contains(":")) {
            // Given brackets, the JDK refuses a malformed address instead of asking the system's resolver.
            return List.of(InetAddress.getByName("[" + name + "]"));
        }
        if (byName.isEmpty()) {
            return List.of();
        }
        throw new UnknownHostException(name + ": the simulation has no such host, only " + byName.keySet());
    }

    private static InetAddress address(String name, int bits) {
        try {
            return InetAddress.getByAddress(
                    name, ByteBuffer.allocate(Integer.BYTES).putInt(bits).array());
        } catch (UnknownHostException e) {
            throw new IllegalStateException("four bytes are an address", e);
        }
    }
}
