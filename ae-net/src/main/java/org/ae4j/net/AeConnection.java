package org.ae4j.net;

import java.io.IOException;
import java.net.SocketAddress;
import java.net.SocketOption;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import javax.net.ssl.SSLSession;
import org.ae4j.AeEventLoop;

/**
 * A buffered TCP or Unix connection, whose input goes to an {@link AeHandler}.
 *
 * <pre>{@code
 * connection.write(StandardCharsets.US_ASCII.encode("HTTP/1.0 200 OK\r\n\r\n"));
 * connection.writeFile(Path.of("index.html"));
 * connection.close(); // It closes once both have been delivered.
 * }</pre>
 *
 * <p>Only its loop's thread may use it, and other threads go through {@code loop().execute}. A call from another thread
 * that would change it throws {@link IllegalStateException}. None of its methods waits for the network or calls a
 * handler.
 */
public interface AeConnection {
    /**
     * Copies the buffer's remaining bytes and moves its position to its limit, so you may reuse the buffer at once. The
     * bytes are sent before the loop next waits, after its before-sleep proc.
     *
     * <p>It takes the bytes even while the connection is not {@linkplain #isWritable writable}, but a write that passes
     * the {@linkplain AeConnectionOptions#withMaxOutput output limit} closes the connection. If the connection is no
     * longer {@linkplain #isOpen open}, the bytes are discarded, {@link #whenSent} fails, and {@link AeHandler#onClose}
     * gets a cause if it is still to come.
     *
     * @throws IllegalStateException after {@link #shutdownOutput}
     */
    void write(ByteBuffer bytes);

    /**
     * As {@link #write}, but keeps a reference to the bytes instead of a copy, which suits a broadcast. The buffer's
     * position does not move, and you may change its position and limit at once. Do not change the bytes until {@link
     * #whenSent} has completed or failed on every connection that was given them.
     *
     * <p>If each connection is given the same buffer object, it counts once towards the total limit. During {@code
     * onData} you may also pass that call's buffer, or a view of it, which is then copied once for all the connections.
     *
     * <p>The bytes are sent without a copy if the buffer is direct. With a native backend on Linux, a message of 16 KiB
     * or more for 24 or more connections is sent from a file in memory, which also saves the kernel a copy for each.
     *
     * @throws IllegalStateException after {@link #shutdownOutput}
     */
    void writeShared(ByteBuffer bytes);

    /**
     * Keeps this place in the output for bytes that are still being made. Call it on the loop's thread; the stage may complete
     * on any. Later writes, {@link #whenSent} and {@link #close} wait behind it, as do the default {@code onEnd} and {@code
     * onShutdown}. The wait is no idleness of the peer's, so give the stage a time-out if it may never complete.
     *
     * <p>The buffer's position does not move, and nothing of the buffer may change afterwards. Towards the high-water mark, a reply
     * that is still to come counts as 1 KiB. So by default the 65th makes the connection {@linkplain #isWritable unwritable}.
     *
     * <p>If the stage fails or gives null, the peer sees a reset and {@link AeHandler#onClose} gets the cause. If the
     * connection fails or is not open, the stage is cancelled. So give each connection its own {@link CompletableFuture#copy}
     * of a future that several share.
     *
     * @throws IllegalStateException after {@link #shutdownOutput}
     */
    void writeLater(CompletionStage<ByteBuffer> bytes);

    /** Writes a whole file, at the size that it has now. See {@link #writeFile(Path, long, long)}. */
    void writeFile(Path file) throws IOException;

    /**
     * Writes part of a file, in order with all other output. The bytes are read as they are sent, by the kernel where
     * it can, so they take no memory. They count as {@linkplain #unsentBytes unsent}, but towards the limits a whole
     * file counts as 4 KiB at most. A slow disk holds up the loop.
     *
     * <p>From this call on, the file may be appended to, renamed or deleted. To overwrite it, call {@link #whenSent} in the
     * same callback, and wait for that. If the file shrinks, the peer sees a reset and {@link AeHandler#onClose} gets the cause.
     *
     * <p>A file that a {@code whenSent} waits for is copied, since the kernel would otherwise keep its pages until the
     * peer had read them. A file of up to 4 KiB is read within this call. So is one that says it is empty, as those in
     * {@code /proc} do, up to 256 KiB. A larger file holds a descriptor until it has been sent.
     *
     * @throws IOException if the file is missing, unreadable or not a regular file, if it ends before the part does, or
     *     if the process has no descriptor left. The connection stays usable
     * @throws IllegalArgumentException if the position or the count is negative
     * @throws IllegalStateException after {@link #shutdownOutput}
     */
    void writeFile(Path file, long position, long count) throws IOException;

    /**
     * Sends all of this connection's input, unread bytes included, to another connection instead of to {@code onData}.
     * It resumes reading if that was paused, and reads no faster than the other connection can send. A proxy calls it
     * in both directions.
     *
     * <p>When the input ends, the other connection's output is shut down, and then {@code onEnd} is called. If either
     * connection closes before that, or has closed already, the remaining one sends what it has, resets its peer, and gets
     * a cause in {@code onClose}.
     *
     * <p>With a native backend on Linux, reads of 16 KiB or more are passed on by {@code splice}, unless there is TLS
     * or a before-sleep proc. In a shutdown, piped connections go on until they end, even if they are idle, and are
     * reset if the grace period is over first.
     *
     * @throws IllegalArgumentException if the other connection is on another loop
     * @throws IllegalStateException if this connection's input is piped already, or something is piped to the other
     *     already
     */
    void pipeTo(AeConnection other);

    /**
     * Switches to TLS, as STARTTLS does. What was written before goes in the clear, and what is written from now on
     * waits for the handshake. If the handshake fails, {@link AeHandler#onClose} gets the cause.
     *
     * <p>Input that the handler has not consumed goes to the handshake at once, and never to the handler. So in {@code
     * onData}, move the buffer's position past the request before you call this.
     *
     * @throws IllegalStateException if the connection uses TLS already, after {@link #shutdownOutput}, while
     *     {@link #writeLater} waits, or if it is a client that has no name to check the server's certificate against
     */
    void startTls(AeTls tls);

    /** The TLS session, with the peer's certificates. Empty without TLS, and until the handshake is complete. */
    Optional<SSLSession> tlsSession();

    /** The protocol that TLS's ALPN agreed on, if any. */
    Optional<String> applicationProtocol();

    /**
     * How many of the bytes that were written have not yet been handed to the kernel. It is zero once a close has
     * dropped them.
     */
    long unsentBytes();

    /**
     * Returns a future that completes once everything written so far has been handed to the kernel, or fails with an
     * {@link IOException} if any of it never will be. Unless it is complete already, the loop's thread completes it,
     * before {@code onClose}.
     *
     * <p>The peer may not have the bytes yet. Only a null cause in {@link AeHandler#onClose} shows that they were
     * delivered.
     */
    CompletableFuture<Void> whenSent();

    /**
     * Whether it is wise to write more. It turns false when unsent output passes the high-water mark, or sooner when
     * the connections are near their total limit. It turns true again when half of the mark is left, and {@link
     * AeHandler#onDrain} is then called. By default a server's handler gets no input in between.
     *
     * <p>It is also false once the output has been shut down or the connection is closing, and then stays so.
     */
    boolean isWritable();

    /**
     * Stops the calls of {@code onData} and {@code onEnd} until {@link #resumeReading}. Once the buffers have filled,
     * the peer has to wait. If it resets the connection with no input waiting, {@code onClose} is still called.
     */
    void pauseReading();

    /** Undoes {@link #pauseReading}, if it is paused. Bytes that the handler left unconsumed are then offered to it again. */
    void resumeReading();

    /**
     * Sends the end of the stream after what has been written, and goes on reading. When the peer has ended its stream
     * too, the connection closes.
     */
    void shutdownOutput();

    /**
     * Starts to close, and returns without waiting. What was written is still sent, and further input is discarded.
     * {@link AeHandler#onClose} is called once the peer has acknowledged the output, or with a cause if the peer takes
     * none of it for the {@linkplain AeConnectionOptions#withCloseTimeout close time-out}. Calling it again does no
     * harm.
     *
     * <p>If the peer has the output but is still sending, {@code onClose} waits until it ends its stream or has been quiet
     * for a second. If time runs out when the kernel has all the output, the handler gets a cause, but the kernel goes on
     * sending for as long as the peer stays silent.
     */
    void close();

    /** Closes at once, drops unsent output, and resets the peer. {@link AeHandler#onClose} follows. */
    void abort();

    /**
     * False once the connection is closing, has closed or has failed. After a failure, the handler still gets the input
     * that arrived before it.
     */
    boolean isOpen();

    /** Whether this is the end that was accepted, and not the one that connected. Any thread may ask. */
    boolean isAccepted();

    /** This end's address. It is known in every call of the handler, {@code onClose} included. */
    SocketAddress localAddress() throws IOException;

    /** The peer's address. It is known in every call of the handler, after a reset and in {@code onClose} too. */
    SocketAddress remoteAddress() throws IOException;

    /**
     * Replaces the {@linkplain AeConnectionOptions#withIdleTimeout idle time-out}, and starts it again. Zero means none.
     *
     * @throws IllegalArgumentException if it is negative
     */
    void setIdleTimeout(Duration timeout);

    /**
     * Reads one of the socket options that {@link org.ae4j.AeIo} lists.
     *
     * @throws UnsupportedOperationException if the option is not listed, or this system lacks it
     * @throws IOException if this kind of socket lacks it, or the socket has closed. The connection is not harmed
     */
    <T> T getOption(SocketOption<T> option) throws IOException;

    /** Sets a socket option, and throws as {@link #getOption} does. */
    <T> void setOption(SocketOption<T> option, T value) throws IOException;

    /** What it has sent, received and buffered, and what it waits for. It works in and after {@code onClose} too. */
    AeConnectionStats stats();

    /** The local address, the peer's, and the state. Any thread may ask. */
    @Override
    String toString();

    /** The loop that runs this connection. Any thread may ask. */
    AeEventLoop loop();
}
