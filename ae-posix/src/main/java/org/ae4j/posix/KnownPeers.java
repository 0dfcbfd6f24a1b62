package org.ae4j.posix;

import java.io.IOException;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.util.Comparator;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Remembers conversions between IP addresses and {@code struct sockaddr}, so that a known peer costs no garbage. */
final class KnownPeers {
    /** Room for any IP address. */
    static final int NAME_SIZE = 32;

    /** A full table starts afresh, so strangers can take no more than about 4 MiB. */
    private static final int MOST = 16_384;

    private final Map<Name, SocketAddress> addresses = new HashMap<>();
    /** Addresses that are equal may still differ in their IPv6 scope. */
    private final IdentityHashMap<SocketAddress, Name> names = new IdentityHashMap<>();

    private final Name wanted = new Name();

    /** The address in the struct that starts at this index. */
    SocketAddress decode(ByteBuffer bytes, int at, int length) throws IOException {
        SocketAddress address = addresses.get(wanted.read(bytes, at, length));
        if (address == null) {
            NativeBuffer struct = SocketAddresses.blank();
            struct.bytes().put(0, bytes, at, length);
            address = SocketAddresses.decode(struct);
            remember(addresses, new Name().read(bytes, at, length), address);
        }
        return address;
    }

    /** Linux takes an IPv4 address on an IPv6 socket as it is, so one form serves all sockets. */
    Name encode(SocketAddress address) throws IOException {
        Name name = names.get(address);
        if (name == null) {
            NativeBuffer struct = SocketAddresses.encode("send", address, false);
            name = new Name().read(struct.bytes(), 0, SocketAddresses.length(struct));
            remember(names, address, name);
        }
        return name;
    }

    private static <K, V> void remember(Map<K, V> table, K key, V value) {
        if (table.size() >= MOST) {
            table.clear();
        }
        table.put(key, value);
    }

    /** A struct's contents. It is comparable so that senders whose hashes collide cannot slow the table down. */
    static final class Name implements Comparable<Name> {
        private static final int IPV4_SIZE = 16, IPV6_SIZE = 28;
        private static final long MIXER = 0x9E3779B97F4A7C15L;

        private static final Comparator<Name> ORDER = Comparator.<Name>comparingLong(name -> name.head)
                .thenComparingLong(name -> name.high)
                .thenComparingLong(name -> name.low)
                .thenComparingInt(name -> name.scope);

        /** The family, the port, and an IPv4 address. The other parts are IPv6's. */
        private long head;

        private long high;
        private long low;
        private int scope;
        private boolean ipv6;

        private Name read(ByteBuffer bytes, int at, int size) {
            ipv6 = size >= IPV6_SIZE;
            head = size >= IPV4_SIZE ? bytes.getLong(at) : 0;
            high = ipv6 ? bytes.getLong(at + 8) : 0;
            low = ipv6 ? bytes.getLong(at + 16) : 0;
            scope = ipv6 ? bytes.getInt(at + 24) : 0;
            return this;
        }

        /** Returns the struct's length. */
        int write(ByteBuffer bytes, int at) {
            bytes.putLong(at, head).putLong(at + 8, high);
            if (!ipv6) {
                return IPV4_SIZE;
            }
            bytes.putLong(at + 16, low).putInt(at + 24, scope);
            return IPV6_SIZE;
        }

        @Override
        public int compareTo(Name other) {
            return ORDER.compare(this, other);
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Name name
                    && head == name.head
                    && high == name.high
                    && low == name.low
                    && scope == name.scope;
        }

        /** Peers differ in a few bits, anywhere. Multiplying carries each of them into the upper half. */
        @Override
        public int hashCode() {
            return Long.hashCode(((head * MIXER + high) * MIXER + low) * MIXER);
        }
    }
}
