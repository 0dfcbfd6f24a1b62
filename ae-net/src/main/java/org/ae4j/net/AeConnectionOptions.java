package org.ae4j.net;

import static java.net.StandardSocketOptions.SO_KEEPALIVE;
import static java.net.StandardSocketOptions.TCP_NODELAY;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketOption;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The limits and time-outs of connections. Immutable, so any thread may use it: each {@code with}
 * returns a copy. A connection that passes a hard limit is closed with an {@link AeLimitException}.
 */
public final class AeConnectionOptions {
    private static final AeConnectionOptions DEFAULTS = new AeConnectionOptions();

    int highWaterMark = 64 << 10;
    int maxInput = 64 << 20;
    int maxOutput = 256 << 20;
    Budget budget = new Budget(Runtime.getRuntime().maxMemory() / 4);
    /** Null leaves it to the side: clients do, servers do not. */
    @Nullable
    Boolean readAhead;

    boolean fullDuplex;
    /** Zero for none. */
    long idleNanos;

    long closeNanos = SECONDS.toNanos(30);
    private Map<SocketOption<?>, Object> socketOptions = Map.of();

    private AeConnectionOptions() {}

    /** The defaults, which each method states. */
    public static AeConnectionOptions defaults() {
        return DEFAULTS;
    }

    /** The unsent bytes past which a connection is not {@linkplain AeConnection#isWritable writable}. Default 64 KiB. */
    public AeConnectionOptions withHighWaterMark(int bytes) {
        AeConnectionOptions copy = copy();
        copy.highWaterMark = checkSize("the high-water mark", bytes);
        return copy;
    }

    /** The hard limit on input that the handler has left unread. Default 64 MiB, at most 1 GiB. */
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
     * The hard limit on the buffers of all connections that use the result or its copies. Past it, a loop that holds
     * much closes its largest holder. Buffers come in powers of two, and those of up to 512 bytes are free. By default all
     * connections in the JVM share a quarter of the maximum heap.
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
     * Whether to go on reading, up to the input limit, while input is held back for unsent output. A server needs it
     * for clients that write a whole pipeline before they read. By default a server makes its peer wait, and a client
     * reads ahead: if both waited, a large request could deadlock.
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

    /** Closes a connection on which no byte has moved for this long. Zero, the default, is never. */
    public AeConnectionOptions withIdleTimeout(Duration timeout) {
        AeConnectionOptions copy = copy();
        copy.idleNanos = nanos("the idle time-out", timeout);
        return copy;
    }

    /** How long {@link AeConnection#close} waits for a peer that takes none of the output. Default 30 seconds. */
    public AeConnectionOptions withCloseTimeout(Duration timeout) {
        AeConnectionOptions copy = copy();
        copy.closeNanos = nanos("the close time-out", timeout);
        return copy;
    }

    /** Sets an option of {@link org.ae4j.AeIo}. For TCP, {@code TCP_NODELAY} and {@code SO_KEEPALIVE} start on. */
    public <T> AeConnectionOptions withSocketOption(SocketOption<T> option, T value) {
        AeConnectionOptions copy = copy();
        copy.socketOptions = new LinkedHashMap<>(socketOptions);
        copy.socketOptions.put(requireNonNull(option, "option"), requireNonNull(value, "value"));
        return copy;
    }

    Map<SocketOption<?>, Object> socketOptionsFor(SocketAddress address) {
        Map<SocketOption<?>, Object> options = new LinkedHashMap<>();
        options.put(TCP_NODELAY, true);
        options.put(SO_KEEPALIVE, true);
        options.putAll(socketOptions);
        if (!(address instanceof InetSocketAddress)) {
            options.remove(TCP_NODELAY);
            options.remove(SO_KEEPALIVE);
        }
        return options;
    }

    static long nanos(String what, Duration duration) {
        if (duration.isNegative()) {
            throw new IllegalArgumentException(what + " is negative: " + duration);
        }
        return NANOSECONDS.convert(duration);
    }

    private static int checkSize(String what, int bytes) {
        if (bytes < 0 || bytes > BufferPool.MAX_CAPACITY) {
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
        return copy;
    }
}
