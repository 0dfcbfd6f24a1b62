package org.ae4j.net;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.ae4j.AeEventLoop;
import org.ae4j.net.endpoint.Dialer;
import org.ae4j.net.endpoint.Inherited;
import org.ae4j.net.endpoint.Resolver;

/**
 * Opens outgoing connections. Any thread may call {@code connect}.
 *
 * <pre>{@code
 * AeHandler printer = (c, in) -> System.out.print(StandardCharsets.US_ASCII.decode(in));
 * AeClient.connect(loop, InetSocketAddress.createUnresolved("localhost", 7070), Duration.ofSeconds(5), printer)
 *         .thenAcceptAsync(c -> c.write(StandardCharsets.US_ASCII.encode("hello")), loop);
 * }</pre>
 */
public final class AeClient {
    private AeClient() {}

    /**
     * Connects with the default options.
     *
     * @see #connect(AeEventLoop, SocketAddress, Duration, AeConnectionOptions, AeHandler)
     */
    public static CompletableFuture<AeConnection> connect(
            AeEventLoop loop, SocketAddress address, Duration timeout, AeHandler handler) {
        return connect(loop, address, timeout, AeConnectionOptions.defaults(), handler);
    }

    /**
     * Starts to connect, and returns without waiting. Once it is connected, the loop's thread calls the handler's
     * {@code onOpen} and then completes the future. If no connection is made, or the loop has closed, the future fails
     * and the handler is never called. Cancelling the future closes the socket.
     *
     * <p>A stage that is added to a complete future runs on the thread that adds it. So on another thread than the
     * loop's, use the connection through {@code thenAcceptAsync(action, loop)}. On the loop's thread, waiting for
     * the future or for a stage made from it throws {@link IllegalStateException}.
     *
     * <p>Connects to one name share a look-up, and up to 1,024 names are looked up at once. IPv6 and IPv4 addresses are
     * tried in turn, as in RFC 8305. A Unix listener with a full backlog is tried again until the time-out.
     *
     * @param address a TCP or Unix address. An {@linkplain java.net.InetSocketAddress#createUnresolved unresolved} one
     *     is looked up on another thread, an international name in its ASCII form. Attempts on its addresses start 250 ms apart, and the first to connect wins
     * @param timeout covers the look-up, the connect and any TLS handshake. When it passes, the future fails with
     *     {@link java.net.SocketTimeoutException}
     * @throws IllegalArgumentException if the time-out is not positive
     */
    public static CompletableFuture<AeConnection> connect(
            AeEventLoop loop, SocketAddress address, Duration timeout, AeConnectionOptions options, AeHandler handler) {
        if (timeout.isNegative() || timeout.isZero()) {
            throw new IllegalArgumentException("the connect time-out is not positive: " + timeout);
        }
        return Dialer.connect(
                loop,
                requireNonNull(address, "address"),
                timeout,
                options.settings(),
                requireNonNull(handler, "handler"),
                Resolver.SYSTEM);
    }

    /**
     * Takes over an inherited socket that another process connected to a server. With TLS, this end is the client. For
     * a socket that was accepted, as by systemd or inetd, use {@link AeServer#adoptConnection}.
     *
     * <p>The handler's {@code onOpen} is called before this returns. With TLS it is called after the handshake, and if
     * that fails, the handler gets {@link AeHandler#onHandshakeFailure} instead. The connection closes the descriptor.
     *
     * @throws IOException if the descriptor is closed or is not a connected stream socket. It is then left as it was
     * @throws IllegalStateException if the loop is closed, or another thread is running it
     * @throws UnsupportedOperationException if the backend cannot use the system's descriptors, as nio cannot
     */
    public static AeConnection adopt(AeEventLoop loop, int fd, AeConnectionOptions options, AeHandler handler)
            throws IOException {
        return Inherited.connected(loop, fd, options.settings(), requireNonNull(handler, "handler"));
    }
}
