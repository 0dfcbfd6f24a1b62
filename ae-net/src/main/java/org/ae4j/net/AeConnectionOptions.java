package org.ae4j.net;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketOption;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import org.ae4j.net.buffer.Budget;
import org.ae4j.net.buffer.Buffers;
import org.ae4j.net.endpoint.Options;
import org.ae4j.net.stream.Settings;
import org.jspecify.annotations.Nullable;

/**
 * The limits, time-outs and other settings of connections. Immutable, so any thread may use it: each {@code with}
 * method returns a copy.
 *
 * <pre>{@code
 * AeConnectionOptions options = AeConnectionOptions.defaults().withIdleTimeout(Duration.ofMinutes(5));
 * AeServer.builder(loop).options(options).listen(address, handlers);
 * }</pre>
 *
 * <p>A connection that passes a hard limit is closed with an {@link AeLimitException}. A size that is negative or above
 * its maximum, or a negative time, throws {@link IllegalArgumentException}.
 */
public final class AeConnectionOptions {
    private static final AeConnectionOptions DEFAULTS = new AeConnectionOptions();

    private int highWaterMark = 64 << 10;
    private int maxInput = 64 << 20;
    private int maxOutput = 256 << 20;
    private Budget budget = new Budget(Runtime.getRuntime().maxMemory() / 4);
    /** Null means the default, which differs between servers and clients. */
    private @Nullable Boolean readAhead;

    private boolean fullDuplex;
    private long idleNanos;
    private long closeNanos = SECONDS.toNanos(30);
    private Map<SocketOption<?>, Object> socketOptions = Map.of();
    private @Nullable SocketAddress localAddress;
    private @Nullable AeTls tls;
    /** Made at the first connect, so that all connections with these options share it. */
    private @Nullable Options clientSettings;

    private AeConnectionOptions() {}

    /** The defaults, which each method states. */
    public static AeConnectionOptions defaults() {
        return DEFAULTS;
    }

    /**
     * How many bytes may be unsent before a connection stops being {@linkplain AeConnection#isWritable writable}.
     * Default 64 KiB, at most 1 GiB.
     */
    public AeConnectionOptions withHighWaterMark(int bytes) {
        AeConnectionOptions copy = copy();
        copy.highWaterMark = checkSize("the high-water mark", bytes);
        return copy;
    }

    /**
     * The hard limit on input that has been read and that the handler has not consumed. While the connection is paused
     * or not writable, reading stops at this limit. Otherwise a handler that leaves more than this has its connection
     * closed. Default 64 MiB, at most 1 GiB.
     */
    public AeConnectionOptions withMaxInput(int bytes) {
        AeConnectionOptions copy = copy();
        copy.maxInput = checkSize("the input limit", bytes);
        return copy;
    }

    /** The hard limit on unsent output. Default 256 MiB, at most 1 GiB. */
    public AeConnectionOptions withMaxOutput(int bytes) {
        AeConnectionOptions copy = copy();
        copy.maxOutput = checkSize("the output limit", bytes);
        return copy;
    }

    /**
     * The hard limit on the buffers of all the connections that use the returned options, or copies made from them.
     * It counts their true size, with queues and TLS handshakes. By default all the connections in the JVM share a quarter of the
     * maximum heap.
     *
     * <p>Near the limit, connections stop being writable sooner, and read less. Past it, a loop closes its connections
     * whose peers have stopped reading, and then the one that holds the most.
     *
     * <p>From half of the limit, reads and TLS records are small, and long messages take turns; a sender keeps its turn
     * for as long as it sends 160 KB a second. From three quarters, nothing is read ahead, any unsent output makes a
     * connection unwritable, and a message that is written to many connections in a row is kept once. TLS handshakes
     * take turns once they hold a quarter.
     *
     * <p>In a group, a loop can close only its own connections. One that holds less than half of an even share takes
     * what it needs, and asks the others to make room. Until they have, the buffers can reach one and a half times the
     * limit.
     *
     * @throws IllegalArgumentException if the limit is not positive
     */
    public AeConnectionOptions withMaxTotal(long bytes) {
        if (bytes <= 0) {
            throw new IllegalArgumentException("the total limit is not positive: " + bytes);
        }
        AeConnectionOptions copy = copy();
        copy.budget = new Budget(bytes);
        return copy;
    }

    /**
     * Whether a connection that is not writable goes on reading, up to the input limit, although its handler has to
     * wait for that input. Without this, a peer that writes a large request before it reads anything would deadlock.
     *
     * <p>By default it does, once its peer has taken no output for 100 ms. With true, which is a client's default, the handler
     * also gets input for as long as it adds no output after it. With false, a deadlocked connection is closed at the close
     * time-out.
     */
    public AeConnectionOptions withReadAhead(boolean readAhead) {
        AeConnectionOptions copy = copy();
        copy.readAhead = readAhead;
        return copy;
    }

    /**
     * Whether the handler gets input even while the connection is not {@linkplain AeConnection#isWritable writable}. It
     * suits a proxy, or any handler whose input causes no output on the same connection. Default false.
     */
    public AeConnectionOptions withFullDuplex(boolean fullDuplex) {
        AeConnectionOptions copy = copy();
        copy.fullDuplex = fullDuplex;
        return copy;
    }

    /**
     * Calls {@link AeHandler#onIdle}, which by default closes, when no byte has moved in either direction for this
     * long. Time during which the handler has paused reading does not count. The default, zero, means no time-out.
     *
     * <p>A backend that cannot count acknowledgements, as nio cannot, sees the peer take output only when a write
     * succeeds. There, allow time for the slowest reader to take what the kernel holds, which may be 4 MiB. Looking
     * more closely would fix the size of the send buffer, which can make a stream several times slower.
     */
    public AeConnectionOptions withIdleTimeout(Duration timeout) {
        AeConnectionOptions copy = copy();
        copy.idleNanos = nanos("the idle time-out", timeout);
        return copy;
    }

    /**
     * How long to wait for a peer that takes none of the output, either after {@link AeConnection#close} or when
     * reading has stopped at the input limit. It is also how long a paused handler has to take the remaining input of a
     * connection that has failed. Default 30 seconds.
     *
     * <p>Where acknowledgements cannot be counted, as on nio, the end of the stream is sent only once the kernel's
     * queue has drained, and this takes two periods, or up to 16 while the kernel holds over 1 MiB.
     */
    public AeConnectionOptions withCloseTimeout(Duration timeout) {
        AeConnectionOptions copy = copy();
        copy.closeNanos = nanos("the close time-out", timeout);
        return copy;
    }

    /**
     * Sets one of the socket options that {@link org.ae4j.AeIo} lists. Any other makes the listen or the connect fail.
     * For TCP, {@code TCP_NODELAY} and {@code SO_KEEPALIVE} are on by default.
     */
    public <T> AeConnectionOptions withSocketOption(SocketOption<T> option, T value) {
        AeConnectionOptions copy = copy();
        copy.socketOptions = new LinkedHashMap<>(socketOptions);
        copy.socketOptions.put(requireNonNull(option, "option"), requireNonNull(value, "value"));
        return copy;
    }

    /**
     * The address that a client connects from; a server ignores it. Port 0 picks a free port, and a wildcard stands for any
     * address of the family that is dialled. By default the system chooses.
     *
     * @throws IllegalArgumentException if the address is unresolved
     */
    public AeConnectionOptions withLocalAddress(SocketAddress address) {
        if (requireNonNull(address, "address") instanceof InetSocketAddress internet && internet.isUnresolved()) {
            throw new IllegalArgumentException("the local address is unresolved: " + address);
        }
        AeConnectionOptions copy = copy();
        copy.localAddress = address;
        return copy;
    }

    /**
     * Uses TLS from the first byte. {@link AeHandler#onOpen} is called, and a connect's future completes, only after
     * the handshake.
     */
    public AeConnectionOptions withTls(AeTls tls) {
        AeConnectionOptions copy = copy();
        copy.tls = requireNonNull(tls, "tls");
        return copy;
    }

    /** These options with a client's defaults filled in. Threads that race here make equal, immutable results. */
    Options settings() {
        Options settings = clientSettings;
        if (settings == null) {
            settings = settings(true);
            clientSettings = settings;
        }
        return settings;
    }

    /** These options with a server's defaults filled in. */
    Options serverSettings() {
        return settings(false);
    }

    private Options settings(boolean client) {
        Settings stream = new Settings(
                highWaterMark,
                maxInput,
                maxOutput,
                budget,
                Boolean.FALSE.equals(readAhead) && !fullDuplex ? 0 : maxInput,
                readAhead == null ? client : readAhead,
                fullDuplex,
                idleNanos == 0 ? Settings.NEVER : idleNanos,
                closeNanos);
        return new Options(stream, socketOptions, localAddress, tls);
    }

    private static long nanos(String what, Duration duration) {
        if (duration.isNegative()) {
            throw new IllegalArgumentException(what + " is negative: " + duration);
        }
        return NANOSECONDS.convert(duration);
    }

    private static int checkSize(String what, int bytes) {
        if (bytes < 0 || bytes > Buffers.MAX_SIZE) {
            throw new IllegalArgumentException(what + " must be from 0 to 1 GiB, not " + bytes);
        }
        return bytes;
    }

    private AeConnectionOptions copy() {
        AeConnectionOptions copy = new AeConnectionOptions();
        copy.highWaterMark = highWaterMark;
        copy.maxInput = maxInput;
        copy.maxOutput = maxOutput;
        copy.budget = budget;
        copy.readAhead = readAhead;
        copy.fullDuplex = fullDuplex;
        copy.idleNanos = idleNanos;
        copy.closeNanos = closeNanos;
        copy.socketOptions = socketOptions;
        copy.localAddress = localAddress;
        copy.tls = tls;
        return copy;
    }
}
