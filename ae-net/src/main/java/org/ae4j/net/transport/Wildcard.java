package org.ae4j.net.transport;

import java.io.IOException;
import java.net.BindException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketException;

/** Makes an address that was made from a port alone serve IPv4 and IPv6, as it does in the JDK. */
public final class Wildcard {
    /** Opens a socket on an address, and returns its descriptor. */
    public interface Binder {
        /** Opens it. */
        int bind(SocketAddress address) throws IOException;
    }

    private Wildcard() {}

    /** Binds to the address, or to the IPv6 wildcard in its place. */
    public static int bind(SocketAddress address, Binder binder) throws IOException {
        if (address instanceof InetSocketAddress any && meansBothFamilies(any)) {
            try {
                return binder.bind(new InetSocketAddress("::", any.getPort()));
            } catch (BindException e) {
                throw e;
            } catch (SocketException e) {
                // This host has no IPv6. Any other cause comes again.
            }
        }
        return binder.bind(address);
    }

    /** The address to report: the one that was asked for, which a client can use even where loopback has no IPv6. */
    public static SocketAddress name(SocketAddress asked, SocketAddress bound) {
        return asked instanceof InetSocketAddress any && meansBothFamilies(any)
                ? new InetSocketAddress(any.getAddress(), ((InetSocketAddress) bound).getPort())
                : bound;
    }

    /** Such an address equals 0.0.0.0, but has the JDK's one shared wildcard. On OpenBSD no socket serves both families. */
    @SuppressWarnings("ReferenceEquality")
    private static boolean meansBothFamilies(InetSocketAddress address) {
        return address.getAddress() == new InetSocketAddress(0).getAddress()
                && !System.getProperty("os.name").equals("OpenBSD");
    }
}
