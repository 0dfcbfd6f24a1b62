package org.ae4j.nio;

import static java.net.StandardSocketOptions.IP_TOS;
import static java.net.StandardSocketOptions.SO_LINGER;
import static java.net.StandardSocketOptions.SO_REUSEPORT;
import static java.net.StandardSocketOptions.TCP_NODELAY;

import java.io.IOException;
import java.net.SocketException;
import java.net.SocketOption;
import java.nio.channels.DatagramChannel;
import java.nio.channels.NetworkChannel;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.HashMap;
import java.util.Map;

/**
 * The options of one socket. The JDK refuses some that the kernel would take, such as {@code TCP_NODELAY} on a listener.
 * Those are kept here, so that they can be read back and passed on to accepted connections.
 */
final class Options {
    private final NetworkChannel socket;
    private final boolean unix;
    private volatile Map<SocketOption<?>, Object> kept = Map.of();

    Options(NetworkChannel socket, boolean unix) {
        this.socket = socket;
        this.unix = unix;
    }

    Options setAll(Map<SocketOption<?>, ?> options) throws IOException {
        for (Map.Entry<SocketOption<?>, ?> option : options.entrySet()) {
            set(option.getKey(), option.getValue());
        }
        return this;
    }

    <T> void set(SocketOption<T> option, Object value) throws IOException {
        Sockets.perform("setOption " + option, () -> {
            boolean known = isKnownToJdk(option);
            if (known) {
                socket.setOption(option, option.type().cast(value));
            }
            // Not every system passes a listener's keep-alive times on to its connections.
            if (!known
                    || (socket instanceof ServerSocketChannel && option.name().startsWith("TCP_KEEP"))) {
                keep(option, value);
            }
        });
    }

    <T> T get(SocketOption<T> option) throws IOException {
        if (isKnownToJdk(option)) {
            return socket.getOption(option);
        }
        Object value = kept.get(option);
        return option.type().cast(value != null ? value : initialValue(option));
    }

    /** The options of a connection that this listener has accepted. */
    Options inheritedBy(SocketChannel accepted) {
        Options options = new Options(accepted, unix);
        try {
            options.setAll(kept);
        } catch (IOException e) {
            // Some systems refuse options once the peer has reset. The first read reports that.
        }
        return options;
    }

    private synchronized void keep(SocketOption<?> option, Object value) {
        Map<SocketOption<?>, Object> more = new HashMap<>(kept);
        more.put(option, value);
        kept = more;
    }

    /** Whether the JDK takes the option on this kind of socket. Throws if the kernel would refuse it too. */
    private boolean isKnownToJdk(SocketOption<?> option) throws SocketException {
        if (socket.supportedOptions().contains(option)) {
            return true;
        }
        if (option.name().startsWith("IP_MULTICAST_")) {
            throw new SocketException("this is not a UDP socket");
        }
        if (option.equals(IP_TOS) && unix) {
            throw new SocketException("this is not an IP socket");
        }
        boolean peer = option.name().equals("SO_PEERCRED");
        if (peer && !(unix && socket instanceof SocketChannel)) {
            throw new SocketException("this is not a Unix connection");
        }
        boolean tcp = option.name().startsWith("TCP_");
        if (tcp && (unix || socket instanceof DatagramChannel)) {
            throw new SocketException("Operation not supported");
        }
        if (peer || (option.equals(SO_REUSEPORT) && !unix) || (tcp && !option.equals(TCP_NODELAY))) {
            throw new UnsupportedOperationException("this system lacks the socket option " + option);
        }
        return false;
    }

    private static Object initialValue(SocketOption<?> option) throws IOException {
        if (option.type() == Boolean.class) {
            return false;
        }
        if (option.equals(SO_LINGER)) {
            return -1;
        }
        try (SocketChannel fresh = SocketChannel.open()) {
            return fresh.getOption(option);
        }
    }
}
