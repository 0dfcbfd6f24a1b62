package org.ae4j.net;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.ae4j.AeEventLoop;
import org.ae4j.net.endpoint.Inherited;
import org.ae4j.net.endpoint.Server;

/**
 * Listens on TCP and Unix addresses, and gives each client a handler. Closing its loop closes it. Any thread may call
 * it, but see {@link #close}.
 *
 * <pre>{@code
 * AeServer echo = AeServer.builder(loop).listen(new InetSocketAddress(7070), () -> (c, in) -> c.write(in));
 * loop.run();
 * }</pre>
 */
public interface AeServer extends AutoCloseable {
    /** Returns a builder for a server that runs on one loop. */
    static Builder builder(AeEventLoop loop) {
        return new Builder(List.of(loop), false);
    }

    /** Returns a builder for a server that gives each new client to the group's loop that has the fewest. */
    static Builder builder(AeLoopGroup group) {
        return new Builder(group.loops(), true);
    }

    /**
     * Serves one inherited connection that another process accepted, such as descriptor 3 under systemd's {@code
     * Accept=yes}, or descriptor 0 under inetd. The connection has a server's defaults, and with TLS this end is the
     * server. For an inherited listener, use {@link Builder#adopt}.
     *
     * <pre>{@code
     * AeServer.adoptConnection(loop, 3, AeConnectionOptions.defaults(), handlers.get());
     * }</pre>
     *
     * <p>The handler's {@code onOpen} is called before this returns. With TLS it is called after the handshake, and if
     * that fails, the handler gets {@link AeHandler#onHandshakeFailure} instead. The connection closes the descriptor.
     *
     * @throws IOException if the descriptor is closed or is not a connected stream socket. It is then left as it was
     * @throws IllegalStateException if the loop is closed, or another thread is running it
     * @throws UnsupportedOperationException if the backend cannot use the system's descriptors, as nio cannot
     */
    static AeConnection adoptConnection(AeEventLoop loop, int fd, AeConnectionOptions options, AeHandler handler)
            throws IOException {
        return Inherited.accepted(loop, fd, options.serverSettings(), requireNonNull(handler, "handler"));
    }

    /**
     * Serves a socket that you accepted yourself, with {@link org.ae4j.AeIo#accept}, on this loop or on another of the same
     * backend. It works on every backend. The socket keeps the socket options that it has from its listener; all else is as
     * with {@link #adoptConnection}.
     *
     * @param peer the address that the accept gave
     * @throws IOException if the loop's group is shutting down. The descriptor is then still yours to close
     * @throws IllegalStateException if the loop is closed, or another thread is running it
     */
    static AeConnection serve(
            AeEventLoop loop, int fd, SocketAddress peer, AeConnectionOptions options, AeHandler handler)
            throws IOException {
        return Inherited.serve(loop, fd, peer, options.serverSettings(), requireNonNull(handler, "handler"));
    }

    /** The first address, with the port that was picked if it was 0. */
    default SocketAddress address() {
        return addresses().get(0);
    }

    /** Every address, in the order given. */
    List<SocketAddress> addresses();

    /** How many clients are connected: those whose handlers have not had {@code onClose}. */
    int clients();

    /** How many clients have been admitted since the server started. */
    long accepted();

    /** How many clients have been turned away because the server had reached {@link Builder#maxClients}. */
    long refused();

    /** The heap, unused room included, that the clients' buffers took in each loop's last pass. A shared buffer counts for each that has it. */
    long bufferedBytes();

    /**
     * Gives the action each connection that has had {@code onOpen} and not {@code onClose}, on that connection's own loop.
     * For the caller's own loop it does so before it returns. Each other loop gets a task, so a task that you give it
     * afterwards runs when the action has finished there.
     */
    void forEachConnection(Consumer<AeConnection> action);

    /**
     * Changes {@link Builder#maxClients}. A lower limit closes nobody, and turns new clients away until enough have left.
     *
     * @throws IllegalArgumentException if the limit is not positive
     */
    void setMaxClients(int limit);

    /**
     * Closes the listening sockets for good, and goes on serving the clients that it has. Their handlers are not told. As with
     * {@link #close}, another thread hands the work to the loop and returns.
     */
    void stopAccepting();

    /**
     * Stops listening and calls each handler's {@link AeHandler#onShutdown}, which by default sends what was written
     * and closes. Connections that outlast the grace period are cut off, with a cause if their output was not all
     * delivered. It returns without waiting, and leaves the loop open.
     *
     * @return a future that completes once every handler has had its {@code onClose}; the loop must run until then
     * @throws IllegalArgumentException if the grace period is negative
     */
    CompletableFuture<Void> shutdown(Duration grace);

    /**
     * Stops listening, and closes each connection after one last attempt to send its output. To give clients more time,
     * use {@link #shutdown}.
     *
     * <p>If another thread is running the loop, this hands the work to that thread and returns. If no thread is, this
     * uses the loop itself, so no other thread may use it meanwhile.
     */
    @Override
    void close();

    /**
     * A server's settings. One thread at a time may use it. A number that is not positive throws {@link
     * IllegalArgumentException}.
     */
    final class Builder {
        private final List<AeEventLoop> loops;
        private final boolean grouped;
        private int maxClients = 10_000;
        private int backlog = 4096;
        private byte[] refusal = {};
        private AeConnectionOptions options = AeConnectionOptions.defaults();

        private Builder(List<AeEventLoop> loops, boolean grouped) {
            this.loops = loops;
            this.grouped = grouped;
        }

        /**
         * The most {@linkplain AeServer#clients clients} at once, over all addresses and loops. As many sockets again may
         * wait for their peers to end, after {@code onClose}. Default 10,000.
         *
         * <p>At the limit a new client waits about 5 ms for a place, and is then refused. A client counts during its
         * TLS handshake too.
         */
        public Builder maxClients(int maxClients) {
            this.maxClients = positive("maxClients", maxClients);
            return this;
        }

        /**
         * A short message that a client is sent before it is turned away for {@link #maxClients}. The array is copied.
         * It is sent in the clear, even with TLS. By default nothing is sent.
         */
        public Builder refusal(byte[] message) {
            this.refusal = message.clone();
            return this;
        }

        /** How many connections may wait to be accepted. The system may allow fewer. Default 4,096. */
        public Builder backlog(int backlog) {
            this.backlog = positive("backlog", backlog);
            return this;
        }

        /** The limits and time-outs of each connection. */
        public Builder options(AeConnectionOptions options) {
            this.options = requireNonNull(options, "options");
            return this;
        }

        /** Listens on one address. See {@link #listen(List, Supplier)}. */
        public AeServer listen(SocketAddress address, Supplier<? extends AeHandler> handlers) throws IOException {
            return listen(List.of(address), handlers);
        }

        /**
         * Listens on all the addresses, or if one fails, on none. They may include both {@code 0.0.0.0} and {@code ::}
         * with one port. A Unix socket file that a dead server left is replaced, but no other file is.
         *
         * <p>With a group, any thread may call it. With one loop, call it before the loop runs, or on the loop's
         * thread.
         *
         * <p>A server counts as dead if its socket refuses connections. Outside Linux a live one whose backlog is full
         * may refuse too, and so lose its file. A server deletes its own file when it closes.
         *
         * <p>If the process runs out of descriptors, clients stay in the backlog, and the server tries again every 20
         * ms. Meanwhile it frees two descriptors that each listener keeps in reserve, so that the program can still
         * load a class or open a log.
         *
         * @param handlers called once for each client, on the thread of that client's loop
         * @throws java.net.BindException if an address is in use, or is not this host's
         * @throws java.net.SocketException if the group has been shut down
         * @throws IllegalArgumentException if there is no address
         * @throws IllegalStateException if the server is for one loop, and that is closed or another thread is running
         *     it
         */
        public AeServer listen(List<? extends SocketAddress> addresses, Supplier<? extends AeHandler> handlers)
                throws IOException {
            if (addresses.isEmpty()) {
                throw new IllegalArgumentException("there is no address to listen on");
            }
            return Server.listen(addresses, config(handlers));
        }

        /**
         * As {@link #listen(List, Supplier)}, on a listening socket that the process has inherited. Under systemd the
         * first such socket is descriptor 3. Closing the server closes the socket, but does not delete a Unix socket's
         * file.
         *
         * @throws IOException if the descriptor is closed or is not a listening stream socket. It is then left as it
         *     was
         * @throws UnsupportedOperationException if the backend cannot use the system's descriptors, as nio cannot
         */
        public AeServer adopt(int listenerFd, Supplier<? extends AeHandler> handlers) throws IOException {
            return Server.adopt(listenerFd, config(handlers));
        }

        private Server.Config config(Supplier<? extends AeHandler> handlers) {
            return new Server.Config(
                    loops,
                    grouped,
                    maxClients,
                    backlog,
                    refusal,
                    options.serverSettings(),
                    requireNonNull(handlers, "handlers"));
        }

        private static int positive(String name, int value) {
            if (value <= 0) {
                throw new IllegalArgumentException(name + " is not positive: " + value);
            }
            return value;
        }
    }
}
