package org.ae4j.net;

import java.io.IOException;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketAddress;
import java.net.SocketOption;
import java.nio.ByteBuffer;
import java.util.Map;
import org.ae4j.AeEventLoop;
import org.ae4j.net.datagram.BoundSocket;

/**
 * A UDP socket on a loop. Its handler gets each datagram whole, and what a pass sends leaves together after the before-sleep
 * proc. The rules are section G of the contract.
 *
 * <pre>{@code
 * AeDatagramSocket echo = AeDatagramSocket.bind(loop, address, (socket, in, from) -> socket.send(in, from));
 * }</pre>
 *
 * <p><b>Threads.</b> The thread that runs the loop may call it. While nobody runs the loop, one thread at a time may. Any
 * thread may ask for {@link #localAddress}.
 */
public interface AeDatagramSocket extends AutoCloseable {
    /** What a socket calls, on its loop's thread. */
    @FunctionalInterface
    interface Handler {
        /**
         * A datagram has arrived. An exception goes to {@link #onFailure}, and the socket stays open.
         *
         * @param in the whole datagram, from index 0. It is lent for this call only
         */
        void onDatagram(AeDatagramSocket socket, ByteBuffer in, SocketAddress from) throws IOException;

        /**
         * A datagram that {@link #send} accepted for this peer will never leave, or {@link #onDatagram} has thrown for one from
         * it. What this throws is logged, as a warning once a minute at most. The default throws the cause.
         */
        default void onFailure(AeDatagramSocket socket, Exception cause, SocketAddress peer) throws Exception {
            throw cause;
        }
    }

    /** Opens a socket with no options. See {@link #bind(AeEventLoop, SocketAddress, Map, Handler)}. */
    static AeDatagramSocket bind(AeEventLoop loop, SocketAddress local, Handler handler) throws IOException {
        return bind(loop, local, Map.of(), handler);
    }

    /**
     * Opens a socket, which closes with its loop at the latest. Port 0 picks a free port, and an address that is made from a
     * port alone serves IPv4 and IPv6.
     *
     * @param options those of {@link org.ae4j.AeIo}, which are set before binding
     * @throws java.net.BindException if the address is in use, or is not this host's
     */
    static AeDatagramSocket bind(
            AeEventLoop loop, SocketAddress local, Map<SocketOption<?>, ?> options, Handler handler)
            throws IOException {
        return BoundSocket.bind(loop, local, options, handler);
    }

    /**
     * Copies the buffer's remaining bytes, even if there are none, into the queue as one datagram, and moves its position.
     *
     * @return false, with nothing changed, if the queue is full or the socket is closed. The queue holds 4 MiB, and a datagram
     *     counts as 256 bytes more than it has
     * @throws IllegalArgumentException if the address is not a resolved IP address, or there are more bytes than a datagram
     *     holds: 65,507 for IPv4, and 65,527 for IPv6
     */
    boolean send(ByteBuffer bytes, SocketAddress to);

    /** The address that it is bound to, or was. */
    SocketAddress localAddress();

    /** Starts to receive a multicast group, as {@link org.ae4j.AeIo#joinGroup} does. */
    void joinGroup(InetAddress group, NetworkInterface on) throws IOException;

    /** Undoes {@link #joinGroup}. */
    void leaveGroup(InetAddress group, NetworkInterface on) throws IOException;

    /** Stops receiving. What is queued still leaves, and then the address is free. Closing again does nothing. */
    @Override
    void close();
}
