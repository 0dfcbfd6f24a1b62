package org.ae4j.net;

import java.time.Duration;

/**
 * What a connection has done, and what it waits for. Immutable, so any thread may use it. Bytes are those of the handler,
 * before TLS.
 *
 * <pre>{@code
 * AeConnectionStats stats = connection.stats();
 * System.out.println(connection + " has " + stats.unsentBytes() + " bytes unsent, and waits for " + stats.waitsFor());
 * }</pre>
 *
 * @param bytesReceived bytes read for the handler or a pipe
 * @param bytesSent bytes handed to the kernel
 * @param unreadBytes bytes that have been read, and that the handler has not consumed
 * @param unsentBytes as {@link AeConnection#unsentBytes}
 * @param waitingReplies stages of {@link AeConnection#writeLater} that have not completed
 * @param waitsFor the first reason, in the order of {@link Wait}, why nothing happens
 * @param age the time since it was accepted or connected
 */
public record AeConnectionStats(
        long bytesReceived,
        long bytesSent,
        long unreadBytes,
        long unsentBytes,
        int waitingReplies,
        Wait waitsFor,
        Duration age) {

    /** What a connection can wait for. Any thread may use it. */
    public enum Wait {
        /** It has had {@code onClose}, or is about to. */
        NOTHING,
        /** A TLS handshake. */
        HANDSHAKE,
        /** The peer, to take output that the kernel has no room for. */
        PEER_TO_READ,
        /** A stage of {@link AeConnection#writeLater}. */
        REPLY,
        /** The peer, to acknowledge the output and to end its stream. */
        PEER_TO_CLOSE,
        /** {@link AeConnection#resumeReading}. */
        RESUME,
        /** The connection that its input is piped to, to become writable. */
        PIPE,
        /** Its turn to receive a long message, near the total limit. */
        MEMORY,
        /** The handler, to write or close, since no more input will come. */
        HANDLER,
        /** The peer, to send more. */
        INPUT
    }
}
