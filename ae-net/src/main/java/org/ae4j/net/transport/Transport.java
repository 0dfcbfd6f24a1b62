package org.ae4j.net.transport;

import java.io.IOException;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import org.ae4j.net.buffer.Sink;
import org.jspecify.annotations.Nullable;

/** A stream of bytes in each direction. No method blocks, and only the loop's owner may call one. */
public interface Transport extends Sink {
    /** What a transport tells the one who uses it. */
    interface Events {
        /** A read would not block. This comes on every pass until the input is read or no longer watched. */
        void onReadable();

        /** A write would not block. This comes on every pass for as long as output is watched. */
        void onWritable();

        /** Called while the transport lingers: all output has been delivered, and the peer has stopped sending. */
        void onDelivered();

        /** The transport has closed by itself, after {@link Transport#discardInput}. The cause is null if all was delivered. */
        void onClosed(@Nullable IOException cause);

        /** TLS's handshake is over. After a failure it closes by itself, once the peer has been told. */
        default void onHandshake(@Nullable IOException failure) {}

        /** Whether there is output that has not been written yet. */
        default boolean hasUnsentOutput() {
            return false;
        }

        /** Whether more output will follow once that has left. */
        default boolean expectsOutput() {
            return false;
        }
    }

    /** Names the receiver of events. Call it first. */
    void start(Events events);

    /** Reads once. Returns the count, 0 if it would block, or -1 at the end of the stream. */
    int read(ByteBuffer into) throws IOException;

    /** Whether a read would return input, the end or a failure, although no event will announce it. */
    default boolean hasInput() {
        return false;
    }

    /** How many bytes it keeps in buffers of its own. */
    default long held() {
        return 0;
    }

    /** As {@link #read}, but passes what it can straight to the target. Only the rest is put into the buffer. */
    default int transferTo(Transport target, ByteBuffer rest) throws IOException {
        return read(rest);
    }

    /** Sends the end of the stream. False if it would block: call it again when it is writable. */
    boolean endOutput() throws IOException;

    /** Switches {@link Events#onReadable} on or off. */
    void watchInput(boolean on);

    /** Switches {@link Events#onWritable} on or off. */
    void watchOutput(boolean on);

    /** Whether the peer may have taken output, of what was written earlier, since the last call. */
    boolean peerTookOutput() throws IOException;

    /** From now on it reads and drops all input by itself, so that a peer which writes before it reads can go on. */
    void discardInput();

    /**
     * Closes by itself once the output, which has been ended, is delivered and the peer has ended too. It gives up,
     * with a cause, if the peer takes no output for this long. A further call may shorten the time-out.
     */
    void linger(long timeoutNanos);

    /** Whether the peer has acknowledged all that was written. */
    boolean isDelivered() throws IOException;

    /** For a connection that is about to close: drops the input that waits, and says whether all output is delivered. */
    boolean confirmDelivery() throws IOException;

    /** Closes at once. The system goes on sending what it has, and then the end of the stream. */
    void close();

    /** Closes at once, and tells the peer that the stream was cut. */
    void reset();

    /** This end's address, after a close too. */
    SocketAddress localAddress() throws IOException;

    /** The peer's address, after a close too. */
    SocketAddress remoteAddress() throws IOException;

    /** A number that names it in a flight recording. */
    int id();
}
