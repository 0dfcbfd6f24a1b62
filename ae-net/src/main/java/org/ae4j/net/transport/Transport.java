package org.ae4j.net.transport;

import java.io.IOException;
import java.net.SocketAddress;
import java.net.SocketOption;
import java.nio.ByteBuffer;
import org.ae4j.net.buffer.Sink;

/** A stream of bytes in each direction. No method blocks, and only the loop's owner may call one. */
public interface Transport extends Sink {
    /** What a transport tells the one who uses it. */
    interface Events {
        /** A read would not block. This comes on every pass until the input is read or no longer watched. */
        void onReadable();

        /** A write would not block. This comes on every pass for as long as output is watched. */
        void onWritable();
    }

    /** Names the receiver of events. Call it first. */
    void start(Events events);

    /** Reads once. Returns the count, 0 if it would block, or -1 at the end of the stream. */
    int read(ByteBuffer into) throws IOException;

    /** As {@link #read}, but passes what it can straight to the target. Only the rest is put into the buffer. */
    default int transferTo(Transport target, ByteBuffer rest) throws IOException {
        return read(rest);
    }

    /** As {@link #read}, but drops all that has arrived. Nothing can be read afterwards. */
    int discardInput() throws IOException;

    /** Whether a read would return input, the end or a failure, although no event will announce it. */
    default boolean hasInput() {
        return false;
    }

    /** Whether the peer is known to have ended or failed, even if {@link #read} has yet to say so. */
    default boolean hasHungUp() {
        return false;
    }

    /** Whether a handshake has yet to end. */
    default boolean isHandshaking() {
        return false;
    }

    /** How many bytes of heap it holds for the peer. */
    default long held() {
        return 0;
    }

    /** Sends the end of the stream. False if it would block: call it again when it is writable. */
    boolean endOutput() throws IOException;

    /** Switches {@link Events#onReadable} on or off. */
    void watchInput(boolean on);

    /** Switches {@link Events#onWritable} on or off. */
    void watchOutput(boolean on);

    /**
     * Asks the kernel whether the peer has taken output, of what was written earlier, since the last call.
     *
     * @param lastChance whether a time-out is about to close the connection, so that a costly look is worth it
     */
    boolean peerTookOutput(boolean lastChance) throws IOException;

    /** Asks the kernel what the peer has acknowledged. Call it only once nothing more will be written. */
    void confirm() throws IOException;

    /** How many of the bytes that were written are not known to be acknowledged. */
    long unconfirmed();

    /** Closes at once. The system goes on sending what it has, and then the end of the stream. */
    void close();

    /** Closes at once, and tells the peer that the stream was cut. */
    void reset();

    /** As {@link org.ae4j.AeIo#getOption}. */
    <T> T getOption(SocketOption<T> option) throws IOException;

    /** As {@link org.ae4j.AeIo#setOption}. */
    <T> void setOption(SocketOption<T> option, T value) throws IOException;

    /** This end's address, after a close too. */
    SocketAddress localAddress() throws IOException;

    /** The peer's address, after a close too. */
    SocketAddress remoteAddress() throws IOException;

    /** A small number that no other open transport of the loop has. */
    int id();
}
