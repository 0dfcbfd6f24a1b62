package org.ae4j.net;

import static java.util.Objects.requireNonNull;

import java.io.InputStream;
import java.io.OutputStream;
import java.util.concurrent.Executor;
import org.ae4j.net.blocking.StreamHandler;

/**
 * Serves a connection with blocking code, on a virtual or a platform thread. Any thread may call it.
 *
 * <pre>{@code
 * AeHandler echo = AeStreams.handler(Executors.newCachedThreadPool(), (in, out) -> in.transferTo(out));
 * AeServer.builder(loop).listen(address, () -> echo);
 * }</pre>
 */
public final class AeStreams {
    /** All that is done on one connection. It runs on a thread of the executor, and may block. */
    @FunctionalInterface
    public interface Body {
        /**
         * Returning closes the connection, once what was written has been sent. Throwing resets it, and the exception is
         * logged as a handler's is.
         *
         * <p>Until then any thread but the loop's may use the streams. A failure of the connection reaches both as an {@link
         * java.io.IOException}. An interrupt ends a wait with an {@link java.io.InterruptedIOException}, and leaves the flag
         * set and the stream usable.
         *
         * <p>After an interrupted write, {@code bytesTransferred} tells how much of it was taken. After a reset, a read
         * first gives what had arrived. An {@code Error} from the body goes on to the executor.
         *
         * @param in gives -1 only if the peer has ended its stream. Closing it discards the rest of the input
         * @param out waits while the connection is not writable, and needs no flush. Closing it sends the end of the stream,
         *     and reading goes on
         */
        void run(InputStream in, OutputStream out) throws Exception;
    }

    private AeStreams() {}

    /**
     * Returns a handler that runs the body once for each connection that opens. One handler may serve any number of
     * connections, accepted or outgoing, on any loops.
     *
     * <p>The idle time-out counts only while the body waits for input, or output waits for the peer. A shutdown lets the
     * body run until the grace period is over.
     *
     * <p>The bytes wait in the connection's own buffers, and count towards its limits. Besides, each stream holds up to
     * 4 KiB for short reads or writes, and nothing while idle. A write passes on 16 KiB at a time, so keep the output
     * limit that far above the high-water mark.
     *
     * @param executor is called on the loop's thread, so it must neither block nor run the body there. If it rejects a body,
     *     that connection is reset
     */
    public static AeHandler handler(Executor executor, Body body) {
        return new StreamHandler(requireNonNull(executor, "executor"), requireNonNull(body, "body"));
    }
}
