package org.ae4j.net;

import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * What a program does with a connection. The connection's loop calls it, on its thread. A method that throws closes
 * that connection only, and {@link #onClose} gets the cause.
 */
@FunctionalInterface
@SuppressWarnings("exports") // Users need not have JSpecify.
public interface AeHandler {
    /**
     * Bytes have arrived. Move the position past those that you use: the rest come again, with the next ones. If you
     * leave bytes while paused or not {@linkplain AeConnection#isWritable writable}, they come again when that ends.
     *
     * @param in valid during this call only
     */
    void onData(AeConnection c, ByteBuffer in) throws IOException;

    /** The first call. */
    default void onOpen(AeConnection c) throws IOException {}

    /** The peer has finished sending, and may still be reading. The default closes. */
    default void onEnd(AeConnection c) throws IOException {
        c.close();
    }

    /** The connection is {@linkplain AeConnection#isWritable writable} again. */
    default void onDrain(AeConnection c) throws IOException {}

    /** A graceful shutdown has begun: finish the work in hand and close, within its time. The default closes. */
    default void onShutdown(AeConnection c) throws IOException {
        c.close();
    }

    /**
     * The last call, made exactly once. The default logs the cause to the {@link System.Logger} {@code org.ae4j.net}:
     * a reset or a time-out as {@code DEBUG}, anything else as {@code WARNING}. Of those that one pass closes for the
     * total limit, only the first is a warning.
     *
     * @param cause null if all that was written has left, or if {@link AeConnection#abort} was called
     */
    default void onClose(AeConnection c, @Nullable Throwable cause) {
        if (cause != null) {
            Log.closed(cause);
        }
    }
}
