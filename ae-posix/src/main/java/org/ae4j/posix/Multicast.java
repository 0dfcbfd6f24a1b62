package org.ae4j.posix;

import static org.ae4j.posix.Abi.EADDRINUSE;
import static org.ae4j.posix.Abi.EADDRNOTAVAIL;
import static org.ae4j.posix.Abi.IPPROTO_IP;
import static org.ae4j.posix.Abi.IPPROTO_IPV6;
import static org.ae4j.posix.Abi.IPV6_JOIN_GROUP;
import static org.ae4j.posix.Abi.IPV6_LEAVE_GROUP;
import static org.ae4j.posix.Abi.IPV6_MULTICAST_ALL;
import static org.ae4j.posix.Abi.IPV6_MULTICAST_HOPS;
import static org.ae4j.posix.Abi.IPV6_MULTICAST_IF;
import static org.ae4j.posix.Abi.IPV6_MULTICAST_LOOP;
import static org.ae4j.posix.Abi.IP_ADD_MEMBERSHIP;
import static org.ae4j.posix.Abi.IP_DROP_MEMBERSHIP;
import static org.ae4j.posix.Abi.IP_MULTICAST_ALL;
import static org.ae4j.posix.Abi.IP_MULTICAST_IF;
import static org.ae4j.posix.Abi.IP_MULTICAST_LOOP;
import static org.ae4j.posix.Abi.IP_MULTICAST_TTL;
import static org.ae4j.posix.Abi.OS;
import static org.ae4j.posix.Abi.SOCK_DGRAM;
import static org.ae4j.posix.Abi.SOL_SOCKET;
import static org.ae4j.posix.Abi.SO_TYPE;

import java.io.IOException;
import java.net.Inet4Address;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.net.SocketOption;
import java.net.StandardSocketOptions;
import org.ae4j.posix.internal.LibC;
import org.jspecify.annotations.Nullable;

/** A UDP socket's groups and multicast options. IPv4 names an interface by an address, and IPv6 by its index. */
final class Multicast {
    /** IPv4's TTL and loopback options are an int on Linux, and one byte elsewhere. */
    private static final int IPV4_OPTION_SIZE = OS == Os.LINUX ? 4 : 1;

    /** The sizes of struct ip_mreq and struct ipv6_mreq: the group, and then the interface. */
    private static final int IP_MREQ_SIZE = 8, IPV6_MREQ_SIZE = 20;

    private static final Scratch VALUE = new Scratch();

    private final LibC c;
    private final SocketOptions options;

    Multicast(LibC c, SocketOptions options) {
        this.c = c;
        this.options = options;
    }

    static boolean covers(SocketOption<?> option) {
        return option.name().startsWith("IP_MULTICAST_");
    }

    /** Linux gives a socket the groups that any socket has joined, unless it is told not to. */
    void receiveOwnGroupsOnly(int fd, boolean ipv6) {
        if (OS == Os.LINUX) {
            options.trySet(fd, IPPROTO_IP, IP_MULTICAST_ALL, 0);
            if (ipv6) {
                options.trySet(fd, IPPROTO_IPV6, IPV6_MULTICAST_ALL, 0);
            }
        }
    }

    void setMembership(int fd, InetAddress group, NetworkInterface on, boolean join) throws IOException {
        String operation = (join ? "joinGroup " : "leaveGroup ") + group.getHostAddress();
        requireUdp(operation, fd);
        boolean ipv6 = group instanceof Inet6Address;
        int size = ipv6 ? IPV6_MREQ_SIZE : IP_MREQ_SIZE;
        NativeBuffer request = VALUE.atLeast(size);
        request.bytes().put(0, group.getAddress());
        putInterface(operation, request, size - 4, on, ipv6);
        int name = ipv6 ? (join ? IPV6_JOIN_GROUP : IPV6_LEAVE_GROUP) : (join ? IP_ADD_MEMBERSHIP : IP_DROP_MEMBERSHIP);
        if (c.setsockopt(fd, level(ipv6), name, request.address(), size) < 0) {
            int errno = Errno.last();
            // These errors mean that the socket has already joined, or has already left.
            if (errno != (join ? EADDRINUSE : EADDRNOTAVAIL)) {
                throw Errno.socketException(operation, errno);
            }
        }
    }

    void set(int fd, boolean ipv6, SocketOption<?> option, Object value) throws IOException {
        String operation = "setOption " + option;
        requireUdp(operation, fd);
        NativeBuffer struct = VALUE.atLeast(4);
        if (value instanceof NetworkInterface on) {
            putInterface(operation, struct, 0, on, ipv6);
        } else {
            struct.bytes().putInt(0, SocketOptions.toNumber(value));
        }
        Descriptors.check(
                operation, c.setsockopt(fd, level(ipv6), name(option, ipv6), struct.address(), size(option, ipv6)));
    }

    <T> @Nullable T get(int fd, boolean ipv6, SocketOption<T> option) throws IOException {
        String operation = "getOption " + option;
        requireUdp(operation, fd);
        NativeBuffer struct = options.read(operation, fd, level(ipv6), name(option, ipv6), size(option, ipv6));
        int number = struct.bytes().getInt(0);
        if (option != StandardSocketOptions.IP_MULTICAST_IF) {
            return SocketOptions.fromNumber(option, number);
        }
        if (number == 0) {
            return null;
        }
        byte[] address = new byte[4];
        struct.bytes().get(0, address);
        return option.type()
                .cast(
                        ipv6
                                ? NetworkInterface.getByIndex(number)
                                : NetworkInterface.getByInetAddress(InetAddress.getByAddress(address)));
    }

    private void requireUdp(String operation, int fd) throws IOException {
        if (options.getInt(fd, SOL_SOCKET, SO_TYPE) != SOCK_DGRAM) {
            throw new SocketException(operation + ": fd " + fd + " is not a UDP socket");
        }
    }

    private static void putInterface(String operation, NativeBuffer struct, int at, NetworkInterface on, boolean ipv6)
            throws SocketException {
        if (ipv6) {
            struct.bytes().putInt(at, on.getIndex());
            return;
        }
        InetAddress address = on.inetAddresses()
                .filter(Inet4Address.class::isInstance)
                .findFirst()
                .orElseThrow(() -> new SocketException(operation + ": " + on.getName() + " has no IPv4 address"));
        struct.bytes().put(at, address.getAddress());
    }

    private static int level(boolean ipv6) {
        return ipv6 ? IPPROTO_IPV6 : IPPROTO_IP;
    }

    private static int name(SocketOption<?> option, boolean ipv6) {
        if (option == StandardSocketOptions.IP_MULTICAST_IF) {
            return ipv6 ? IPV6_MULTICAST_IF : IP_MULTICAST_IF;
        }
        if (option == StandardSocketOptions.IP_MULTICAST_TTL) {
            return ipv6 ? IPV6_MULTICAST_HOPS : IP_MULTICAST_TTL;
        }
        return ipv6 ? IPV6_MULTICAST_LOOP : IP_MULTICAST_LOOP;
    }

    private static int size(SocketOption<?> option, boolean ipv6) {
        return (ipv6 || option == StandardSocketOptions.IP_MULTICAST_IF) ? 4 : IPV4_OPTION_SIZE;
    }
}
