package org.ae4j.net;

import java.io.IOException;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import org.ae4j.AeEventLoop;

/**
 * A buffered stream connection. Only its loop's thread may call it; other threads go through {@code loop().execute}.
 * None of its methods calls a handler.
 */
public interface AeConnection {
    /**
     * Copies all the remaining bytes. They leave after the loop's next before-sleep proc. On a connection that is no
     * longer {@linkplain #isOpen open} they are discarded.
     *
     * @throws IllegalStateException after {@link #shutdownOutput}
     */
    void write(ByteBuffer bytes);

    /**
     * False from when unsent output passes the high-water mark until half of the mark is left; meanwhile, by default,
     * the handler gets no input. Also false once the output has been shut down or closed.
     */
    boolean isWritable();

    /** Holds back input, so that in time the peer must wait. */
    void pauseReading();

    /** Undoes {@link #pauseReading}. */
    void resumeReading();

    /** Ends the output once what was written has left. When the peer has ended too, the connection closes. */
    void shutdownOutput();

    /** Closes once what was written has left, or at the close time-out. Further input is discarded. */
    void close();

    /** Closes at once, drops unsent output, and resets the peer. */
    void abort();

    /** False once it is closing or closed, by either side's doing. */
    boolean isOpen();

    /** This end's address. Throws once the connection has closed. */
    SocketAddress localAddress() throws IOException;

    /** The peer's address. Throws once the connection has closed, and may throw once the peer has reset it. */
    SocketAddress remoteAddress() throws IOException;

    /** The loop that runs this connection. Any thread may ask. */
    AeEventLoop loop();
}
