package org.ae4j.net;

import java.io.IOException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import org.ae4j.net.stream.Connection;
import org.ae4j.net.stream.Log;
import org.jspecify.annotations.Nullable;

/**
 * Receives a connection's input and events, on the thread of the connection's loop. A method must not block. If one
 * throws, that connection alone is closed, its peer sees a reset, and {@link #onClose} gets the exception as its cause.
 *
 * <pre>{@code
 * AeHandler addOne = (c, in) -> {
 *     while (in.remaining() >= 4) { // An incomplete number stays in the buffer until the rest arrives.
 *         c.write(ByteBuffer.allocate(4).putInt(0, in.getInt() + 1));
 *     }
 * };
 * }</pre>
 */
@FunctionalInterface
@SuppressWarnings("exports") // Users need not have JSpecify.
public interface AeHandler {
    /**
     * Bytes have arrived. Consume them by moving the buffer's position. If you consume only some, this is called again
     * at once with the rest. If you consume none, they are offered again when more arrive, when a {@linkplain
     * AeConnection#pauseReading pause} ends, or when the connection becomes {@linkplain AeConnection#isWritable
     * writable} again.
     *
     * <p>The buffer belongs to the loop. You may read and change the bytes between its position and its limit, set its
     * byte order and its mark, and lower its limit while you read a part. Do not {@code compact}, {@code clear} or {@code
     * flip} it, raise its limit, or move its position to before where it began. Returning it in such a state closes the
     * connection with an {@link IllegalStateException}.
     *
     * @param in big-endian, direct or on the heap, and valid during this call only, as is any view of it
     */
    void onData(AeConnection c, ByteBuffer in) throws IOException;

    /**
     * The TLS handshake of an accepted or adopted connection has failed. This is then the only call that the handler
     * gets for that connection. The default logs the cause at {@code DEBUG}.
     */
    default void onHandshakeFailure(AeConnection c, Throwable cause) {
        Log.handshakeFailed(c, cause);
    }

    /** The connection is open. This is the first call, and with TLS it follows the handshake. */
    default void onOpen(AeConnection c) throws IOException {}

    /**
     * The peer has ended its stream or reset the connection. It is called once, even while reading is paused, and so ahead of
     * input that still waits, and of {@code onEnd}. It is the place to stop work for a client that has left. A peer that has
     * only ended its stream may still be reading, though, and no system tells the two apart.
     *
     * <p>{@code onData} may still follow, unless you call {@link AeConnection#abort}. This is not called after {@link
     * AeConnection#close}. A paused connection reads only 16 KiB ahead, so behind more than that this waits for the resume.
     */
    default void onHangUp(AeConnection c) throws IOException {}

    /**
     * As {@link #onEnd(AeConnection)}, which the default calls, with the bytes that {@code onData} has left.
     *
     * @param unread perhaps empty, and lent as the buffer of {@link #onData} is. Consume what you use, since the rest may be
     *     offered to {@code onData} again, after a drain or a pause
     */
    default void onEnd(AeConnection c, ByteBuffer unread) throws IOException {
        onEnd(c);
    }

    /**
     * The peer has finished sending, and may still be reading. Override this if replies may still be on their way from
     * a timer or another thread, unless you use {@link AeConnection#writeLater} or pause reading meanwhile.
     *
     * <p>The default closes the connection once nothing is owed: unsent output, a reply, {@link #onDrain}, a {@linkplain
     * AeConnection#pipeTo pipe} in either direction, a TLS handshake, {@link AeConnection#whenSent}, and the tasks that are
     * queued on the loop by then. A write after that gives a cause and a reset, or after {@link #onClose} a warning.
     */
    default void onEnd(AeConnection c) throws IOException {
        Connection.closeByDefault(c);
    }

    /** The connection is {@linkplain AeConnection#isWritable writable} again. */
    default void onDrain(AeConnection c) throws IOException {}

    /**
     * No byte has moved in either direction for the {@linkplain AeConnectionOptions#withIdleTimeout idle time-out}. If
     * the connection stays open, as when this sends a heartbeat, the time-out starts again.
     *
     * <p>The default throws a {@link SocketTimeoutException}, which closes the connection. Unlike other exceptions,
     * that one resets the peer only if output would be lost.
     */
    default void onIdle(AeConnection c) throws IOException {
        throw new SocketTimeoutException("the connection was idle for its time-out");
    }

    /**
     * A graceful shutdown has begun, so finish the work in hand and close within the grace period. The default closes
     * in the same way as that of {@link #onEnd}. Override it if replies may still be on their way from a timer or
     * another thread, other than by {@link AeConnection#writeLater}.
     */
    default void onShutdown(AeConnection c) throws IOException {
        Connection.closeByDefault(c);
    }

    /**
     * The connection has closed. This is the last call, and is made exactly once.
     *
     * <p>The default logs the cause to the {@link System.Logger} {@code org.ae4j.net}: a reset, a time-out or a TLS
     * failure at {@code DEBUG}, and anything else at {@code WARNING}. If one pass closes several connections for the
     * total limit, only the first is a warning.
     *
     * @param cause null if {@link AeConnection#abort} came before any failure, or if the peer's system has acknowledged everything
     *     that was written and no write was dropped. A backend that cannot count acknowledgements, as nio cannot, is not
     *     sure of the last 2 KiB
     */
    default void onClose(AeConnection c, @Nullable Throwable cause) {
        if (cause != null) {
            Log.closed(c, cause);
        }
    }
}
