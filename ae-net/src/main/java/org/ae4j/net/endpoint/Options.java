package org.ae4j.net.endpoint;

import static java.net.StandardSocketOptions.IP_TOS;
import static java.net.StandardSocketOptions.SO_KEEPALIVE;
import static java.net.StandardSocketOptions.TCP_NODELAY;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketOption;
import java.util.LinkedHashMap;
import java.util.Map;
import org.ae4j.AeIo;
import org.ae4j.net.AeTls;
import org.ae4j.net.stream.Settings;
import org.jspecify.annotations.Nullable;

/**
 * An {@link org.ae4j.net.AeConnectionOptions} with the defaults of a server, or of a client, filled in.
 *
 * @param localAddress what a client binds to, or null to leave that to the system
 * @param tls null for none
 */
public record Options(
        Settings stream,
        Map<SocketOption<?>, Object> socketOptions,
        @Nullable SocketAddress localAddress,
        @Nullable AeTls tls) {

    /** The user's options on top of the defaults, less those that a socket for this address cannot have. */
    Map<SocketOption<?>, Object> socketOptionsFor(SocketAddress address) {
        Map<SocketOption<?>, Object> options = new LinkedHashMap<>();
        options.put(TCP_NODELAY, true);
        options.put(SO_KEEPALIVE, true);
        options.putAll(socketOptions);
        if (!(address instanceof InetSocketAddress)) {
            options.keySet()
                    .removeIf(option -> option == SO_KEEPALIVE
                            || option == IP_TOS
                            || option.name().startsWith("TCP_"));
        }
        return options;
    }

    /** Takes over an inherited socket, and gives it these options. Returns the descriptor to use. */
    int adopt(AeIo io, int inherited, boolean listening) throws IOException {
        int fd = io.adopt(inherited, listening);
        try {
            for (Map.Entry<SocketOption<?>, Object> option :
                    socketOptionsFor(io.localAddress(fd)).entrySet()) {
                set(io, fd, option.getKey(), option.getValue());
            }
            return fd;
        } catch (IOException | RuntimeException e) {
            io.close(fd);
            throw e;
        }
    }

    private static <T> void set(AeIo io, int fd, SocketOption<T> option, Object value) throws IOException {
        io.setOption(fd, option, option.type().cast(value));
    }
}
