package org.ae4j.net.transport;

import java.io.IOException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** A peer's address, kept because the kernel forgets it at a reset. The JDK's own objects would take four times the heap. */
final class RemoteAddress {
    private static final SocketAddress UNNAMED = UnixDomainSocketAddress.of("");

    /** The bytes of an IPv6 address, or a Unix address. Null for IPv4. */
    private final @Nullable Object host;

    private final int ipv4OrScope;
    /** Zero for a Unix address, and for one that is unknown. */
    private final int port;

    RemoteAddress(@Nullable SocketAddress address) {
        if (!(address instanceof InetSocketAddress internet)) {
            host = UNNAMED.equals(address) ? UNNAMED : address;
            ipv4OrScope = 0;
            port = 0;
            return;
        }
        byte[] bytes = internet.getAddress().getAddress();
        if (internet.getAddress() instanceof Inet6Address ipv6) {
            host = bytes;
            ipv4OrScope = ipv6.getScopeId();
        } else {
            host = null;
            ipv4OrScope = ByteBuffer.wrap(bytes).getInt();
        }
        port = internet.getPort();
    }

    SocketAddress get() throws IOException {
        if (host instanceof SocketAddress unix) {
            return unix;
        }
        if (port == 0) {
            throw new SocketException("remoteAddress: the peer was gone before this backend could name it");
        }
        if (host instanceof byte[] ipv6) {
            return new InetSocketAddress(
                    ipv4OrScope == 0
                            ? InetAddress.getByAddress(ipv6)
                            : Inet6Address.getByAddress(null, ipv6, ipv4OrScope),
                    port);
        }
        return new InetSocketAddress(
                InetAddress.getByAddress(
                        ByteBuffer.allocate(4).putInt(ipv4OrScope).array()),
                port);
    }

    boolean isUnix() {
        return host instanceof SocketAddress;
    }
}
