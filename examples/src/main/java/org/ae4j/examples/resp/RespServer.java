package org.ae4j.examples.resp;

import java.io.IOException;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.ae4j.AeEventLoop;
import org.ae4j.net.AeConnection;
import org.ae4j.net.AeConnectionOptions;
import org.ae4j.net.AeHandler;
import org.ae4j.net.AeServer;

/**
 * A server for a dozen of Redis's commands. It is an example of the library and <b>not a database</b>: it keeps
 * nothing on disk, and lets anybody in.
 *
 * <p>Create it as the loop's owner; then any thread may call it. Closing the loop closes it.
 *
 * <p>{@code Parser} finds a request as offsets into the input, {@code Commands} runs it against the {@code Keyspace},
 * and {@code Replies} encodes the answer. {@code Interpreter} joins them and knows no sockets, so the benchmarks also
 * run it on Netty. {@code GET}, and {@code SET} or {@code INCR} over a value of like size, allocate nothing. After a
 * protocol error it sends the earlier replies and the error, and closes.
 *
 * <p>The limits follow the maximum heap, and a 512 MiB value needs a little over 4 GiB. An argument that is too long is
 * a protocol error as soon as its length arrives. So is an inline request of over 64 KiB, or one whose count of
 * arguments is over an eighth of the longest argument's bytes.
 *
 * <p>A client may write a pipeline of up to three quarters of the buffers before it reads.
 * One that never reads is closed after 30 s, or as soon as another needs its memory.
 */
public final class RespServer {
    private static final long HEAP = Runtime.getRuntime().maxMemory();

    /**
     * The most clients at once, unless another number is given. A client can take 1.5 KB that no limit counts, so a
     * heap of under 64 MB allows fewer than 10,000.
     */
    public static final int DEFAULT_MAX_CLIENTS = (int) Math.min(10_000, Math.max(100, (HEAP - (8 << 20)) / 5_500));

    /** The total limit on the connections' buffers. G1's rounding can make that much fill half of the heap. */
    private static final long BUFFERS = HEAP / 4;

    private static final long KEYSPACE = HEAP * 3 / 10;
    private static final int MAX_BUFFER = (int) Math.min(1 << 30, BUFFERS);
    /** How far a batch of input or of replies may overshoot. */
    private static final int SLACK = 2 * Replies.CAPACITY;
    /** A buffer is a power of two, so it can be twice the size of what it holds. */
    private static final int MAX_BULK = (int) Math.min(Parser.MAX_BULK, BUFFERS / 2 - SLACK);
    /**
     * A client may write a whole pipeline before it reads. Its waiting requests get half of the total limit. Its
     * replies get the other half, less the quarter that a buffer needs for compacting.
     */
    private static final int HIGH_WATER_MARK =
            Integer.highestOneBit(Math.min(32 << 20, MAX_BUFFER / 2)) / 4 * 3 - SLACK;

    private final AeEventLoop loop;
    private final AeServer server;
    private final Interpreter interpreter;

    /** Starts to listen on one address. The caller runs the loop. */
    public RespServer(AeEventLoop loop, SocketAddress address) throws IOException {
        this(loop, List.of(address), DEFAULT_MAX_CLIENTS);
    }

    /** Starts to listen on TCP and Unix addresses. The caller runs the loop. */
    public RespServer(AeEventLoop loop, List<? extends SocketAddress> addresses, int maxClients) throws IOException {
        this(loop, addresses, maxClients, AeConnectionOptions.defaults());
    }

    /** The same, with options such as TLS. The server sets the limits on buffers itself. */
    public RespServer(
            AeEventLoop loop, List<? extends SocketAddress> addresses, int maxClients, AeConnectionOptions options)
            throws IOException {
        this.loop = loop;
        this.server = AeServer.builder(loop)
                .maxClients(maxClients)
                .refusal(Replies.line("-ERR max number of clients reached"))
                .options(options.withReadAhead(true)
                        .withHighWaterMark(HIGH_WATER_MARK)
                        .withMaxInput(MAX_BUFFER)
                        .withMaxOutput(MAX_BUFFER))
                .listen(addresses, Client::new);
        this.interpreter = new Interpreter(
                loop,
                KEYSPACE,
                MAX_BULK,
                () -> new Interpreter.Clients(server.clients(), maxClients, server.accepted(), server.refused()));
    }

    /** The first address, with the port that was picked if it was 0. */
    public SocketAddress address() {
        return server.address();
    }

    /** Every address, in the order given. */
    public List<SocketAddress> addresses() {
        return server.addresses();
    }

    /**
     * Stops listening, sends the replies that are due, and closes every connection.
     *
     * @return completes when nothing of the server is left in the loop, which must run until then
     */
    public CompletableFuture<Void> shutdown(Duration grace) {
        return server.shutdown(grace).thenRunAsync(interpreter::stopTimers, loop);
    }

    private final class Client implements AeHandler {
        @SuppressWarnings("NullAway.Init") // onOpen is the first call.
        private Interpreter.Session session;

        @Override
        public void onOpen(AeConnection c) {
            session = interpreter.new Session() {
                @Override
                protected void write(ByteBuffer replies) {
                    c.write(replies);
                }

                @Override
                protected boolean isWritable() {
                    return c.isWritable();
                }
            };
        }

        @Override
        public void onData(AeConnection c, ByteBuffer in) {
            if (!session.serve(in)) {
                c.close();
            }
        }
    }
}
