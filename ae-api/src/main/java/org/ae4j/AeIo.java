package org.ae4j;

import java.io.IOException;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketAddress;
import java.net.SocketOption;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Non-blocking sockets and pipes as {@code int} descriptors, the same on every backend. Get it from {@link
 * AeEventLoop#io()}. Register a descriptor with {@link AeEventLoop#createFileEvent} to learn when it is ready.
 *
 * <pre>{@code
 * AeIo io = loop.io();
 * int[] pipe = io.pipe();
 * io.write(pipe[1], ByteBuffer.wrap(new byte[] {42}));
 * int count = io.read(pipe[0], ByteBuffer.allocate(16)); // 1
 * io.close(pipe[0]);
 * io.close(pipe[1]);
 * }</pre>
 *
 * <p><b>Threads.</b> The thread that runs the loop may call it. While nobody runs the loop, one thread at a time may. Any
 * other call throws {@link IllegalStateException}, as does a call after the loop has closed, apart from {@link #close}.
 * No method waits for the network, except {@link #await}.
 *
 * <p><b>Ownership.</b> You close every descriptor that you are given, with {@link #close}. Closing the loop closes none
 * of them. A buffer may be a heap or a direct one, or a slice, and one that is only sent may be read-only. It is used only
 * during the call, and only between its position and its limit. One whose arena has been closed is refused.
 *
 * <p><b>Addresses.</b> An address is a resolved {@link java.net.InetSocketAddress} or, for streams, a {@link
 * java.net.UnixDomainSocketAddress}. An unresolved one throws {@link java.net.UnknownHostException}.
 *
 * <p><b>Options.</b> These are supported, and any other throws {@link UnsupportedOperationException}:
 *
 * <ul>
 *   <li>From {@link java.net.StandardSocketOptions}: {@code SO_REUSEADDR}, {@code SO_REUSEPORT}, {@code SO_KEEPALIVE},
 *       {@code SO_SNDBUF}, {@code SO_RCVBUF}, {@code SO_BROADCAST}, {@code TCP_NODELAY} and {@code SO_LINGER}. The last must
 *       be 0, which resets the connection on close, or negative, since a positive time would block the loop. That throws
 *       {@link IllegalArgumentException}.
 *   <li>From the same class, for TCP and UDP: {@code IP_TOS}, which on IPv6 is the traffic class. The system may keep its
 *       two lowest bits for itself.
 *   <li>From the same class, for UDP: {@code IP_MULTICAST_IF}, {@code IP_MULTICAST_TTL} and {@code IP_MULTICAST_LOOP}.
 *   <li>From {@code jdk.net.ExtendedSocketOptions}, for TCP: {@code TCP_KEEPIDLE} and {@code TCP_KEEPINTERVAL}, in
 *       seconds, and {@code TCP_KEEPCOUNT}. They take effect while {@code SO_KEEPALIVE} is on.
 *   <li>From that class, for a Unix connection: {@code SO_PEERCRED}, which can only be read. As in the JDK, that looks up
 *       the peer's user and group, which may wait for a directory service.
 * </ul>
 *
 * <p><b>Failures</b> are the JDK's exceptions, such as {@code BindException}, {@code ConnectException} and {@code
 * SocketException}, and each message names the operation and the cause. A descriptor that is closed, negative or of the
 * wrong kind throws {@link IOException}. The datagram methods throw {@link UnsupportedOperationException} on a backend that
 * has no UDP.
 */
@SuppressWarnings("exports") // Users need not have JSpecify.
public interface AeIo {
    /** From {@link #accept}: nobody is waiting. */
    int NO_CONNECTION = -1;

    /** From {@link #receive}: nothing has arrived. */
    int NO_DATAGRAM = -1;

    /** From {@link #unacknowledged}: this backend cannot count. */
    int UNKNOWN = -1;

    /** Whether descriptors are the system's own, so that stdin or another library's can be registered too. */
    boolean usesOsDescriptors();

    /**
     * Opens a listener with no options. See {@link #listen(SocketAddress, int, Map)}.
     */
    default int listen(SocketAddress address, int backlog) throws IOException {
        return listen(address, backlog, Map.of());
    }

    /**
     * Opens a listener, which is {@code READABLE} while a connection waits. Port 0 picks a free port, which {@link
     * #localAddress} then gives. A Unix socket's file must not exist yet, and stays after the listener is closed. The
     * wildcard {@code ::} serves IPv4 too, whereas {@code new InetSocketAddress(port)} is usually IPv4's alone.
     *
     * @param backlog how many connections may wait; zero or less leaves that to the backend
     * @param options set before binding; accepted connections have them too
     * @throws java.net.BindException if the address is in use, or is not this host's
     */
    int listen(SocketAddress address, int backlog, Map<SocketOption<?>, ?> options) throws IOException;

    /**
     * Takes the next waiting connection from a listener, and returns its descriptor, or {@link #NO_CONNECTION}.
     *
     * @throws java.net.SocketException if the process has run out of descriptors, for example. The listener stays usable
     */
    int accept(int fd) throws IOException;

    /**
     * As {@link #accept(int)}, and gives {@code peer} the new connection's remote address before it returns. If {@code peer}
     * throws, the connection is closed.
     *
     * <p>Unlike {@link #remoteAddress}, this works even if the peer has already reset the connection. On a backend that does
     * not override this method, {@code peer} is not called in that case.
     */
    default int accept(int fd, Consumer<SocketAddress> peer) throws IOException {
        int client = accept(fd);
        if (client != NO_CONNECTION) {
            try {
                peer.accept(remoteAddress(client));
            } catch (IOException e) {
                // The peer has reset the connection. Reads return any input that is left, and then report the reset.
            } catch (RuntimeException | Error e) {
                close(client);
                throw e;
            }
        }
        return client;
    }

    /**
     * Starts to connect from any local address, with no options. See {@link #connect(SocketAddress, SocketAddress, Map)}.
     */
    default int connect(SocketAddress remote) throws IOException {
        return connect(remote, null, Map.of());
    }

    /**
     * Starts to connect, and returns the descriptor without waiting. The descriptor turns {@code WRITABLE} when the attempt
     * has ended, and {@link #finishConnect} then says whether it succeeded.
     *
     * @param local the address to bind to, or null for any
     * @param options set before connecting
     * @throws java.net.ConnectException if the system knows at once that nobody is listening
     * @throws AeBacklogFullException if a Unix listener's backlog is full, so that a later attempt may succeed
     */
    int connect(SocketAddress remote, @Nullable SocketAddress local, Map<SocketOption<?>, ?> options)
            throws IOException;

    /**
     * Returns true if a connect has succeeded, and false while it is under way. Stop asking once it is true, since a later
     * call may throw a reset that {@link #read} would have thrown.
     *
     * @throws IOException if the connect has failed, usually as a {@link java.net.ConnectException}. You still close the
     *     descriptor
     */
    boolean finishConnect(int fd) throws IOException;

    /**
     * Reads once into the buffer, and moves its position.
     *
     * @return the number of bytes read; 0 if none are waiting or the buffer is full; -1 at the end of the stream
     * @throws java.net.SocketException if the connection has been reset
     * @throws java.nio.ReadOnlyBufferException if the buffer is read-only. No byte is taken
     */
    int read(int fd, ByteBuffer into) throws IOException;

    /**
     * Writes once from the buffer, and moves its position. If bytes remain, write them when the descriptor is {@code
     * WRITABLE}.
     *
     * @return the number of bytes written, which may be fewer than remained, or 0 if the system has no room
     * @throws java.net.SocketException if the connection has been reset, or its output has been shut down
     */
    int write(int fd, ByteBuffer from) throws IOException;

    /**
     * As {@link #write(int, ByteBuffer)}, from several different buffers in order. A backend that can does this in one
     * system call. A call may stop early even though the system has room, as after 1,024 buffers.
     *
     * @param offset the index of the first buffer to write
     * @param length how many buffers to write
     * @throws IndexOutOfBoundsException if that range is not within the array
     */
    default long write(int fd, ByteBuffer[] from, int offset, int length) throws IOException {
        Objects.checkFromIndexSize(offset, length, from.length);
        long count = 0;
        for (int i = offset; i < offset + length; i++) {
            count += from[i].hasRemaining() ? write(fd, from[i]) : 0;
            if (from[i].hasRemaining()) {
                break;
            }
        }
        return count;
    }

    /**
     * Opens a regular file for {@link #sendFile}, following symbolic links. Close the descriptor with {@link #close}, and do
     * not register it with the loop. Opening and sending wait for the disk if the file is not in the system's cache.
     *
     * @throws java.nio.file.FileSystemException if the file is missing, unreadable, or not a regular file
     * @throws UnsupportedOperationException if this backend cannot send the file without a copy. Ours can, on Linux and for the
     *     default file system
     */
    default int openFile(Path file) throws IOException {
        throw new UnsupportedOperationException("this backend cannot send files");
    }

    /**
     * Copies the buffer's remaining bytes into a file in memory, which {@link #sendFile} can send any number of times. The
     * buffer's position does not move. Close the descriptor with {@link #close}. Bytes that are already on their way to a
     * peer are not affected by that.
     *
     * @throws UnsupportedOperationException if this backend has no such files. The native backends have them on Linux
     */
    default int memoryFile(ByteBuffer content) throws IOException {
        throw new UnsupportedOperationException("this backend has no files in memory");
    }

    /**
     * Reads once from a file at a position, and moves the buffer's position. It waits for the disk if the bytes are not in
     * the system's cache. Unlike a {@link java.nio.channels.FileChannel}, it is not affected by an interrupt.
     *
     * @param file a descriptor from {@link #openFile} or {@link #memoryFile}
     * @return how many bytes were read, which may be fewer than fit; 0 if the buffer is full; -1 if the file ends at or
     *     before {@code position}
     * @throws IllegalArgumentException if {@code position} is negative
     * @throws UnsupportedOperationException if this backend cannot read files, even if the buffer is full
     */
    default int readFile(int file, long position, ByteBuffer into) throws IOException {
        throw new UnsupportedOperationException("this backend cannot read files");
    }

    /**
     * Writes {@code head} to a stream socket, moving its position, and if all of that went, sends part of a file without a
     * copy. The head shares a packet with the file's first bytes where the system allows. To send the rest, call again with
     * the same head and a later position once the socket is {@code WRITABLE}. Where the file system cannot send without a
     * copy, the bytes are copied.
     *
     * @param head bytes to go before the file's, which may be none
     * @param file a descriptor from {@link #openFile} or {@link #memoryFile}
     * @param position where in the file to start
     * @param count the most bytes of the file to send
     * @return how many of the file's bytes were sent; 0 if the system has no room or {@code count} is 0; -1 if the file ends
     *     at or before {@code position}
     * @throws IllegalArgumentException if {@code position} or {@code count} is negative
     */
    default long sendFile(int fd, ByteBuffer head, int file, long position, long count) throws IOException {
        throw new UnsupportedOperationException("this backend cannot send files");
    }

    /**
     * Reads once from one stream socket, at most {@code rest.remaining()} bytes, and passes as many as it can straight to
     * another, without a copy. The bytes that were not passed on are put into {@code rest}, for you to write. That is all of
     * them on a backend that cannot do this, or if {@code to} has failed.
     *
     * <p>Only a failure of {@code from} is thrown. Write the rest before you next read from {@code to}: if {@code to} has been
     * reset, that write throws, whereas a read may find only the end of the stream.
     *
     * @return how many bytes were read in all; 0 if none are waiting or {@code rest} is full; -1 at the end of the stream
     */
    default int transfer(int from, int to, ByteBuffer rest) throws IOException {
        return read(from, rest);
    }

    /**
     * Sends the end of the stream, after what has been written. You can still read, and you still close the descriptor.
     */
    void shutdownOutput(int fd) throws IOException;

    /**
     * How many of the bytes written to a TCP connection the peer's system has yet to acknowledge, whether sent or not. The
     * end of the stream counts as one byte. Returns {@link #UNKNOWN} if this backend cannot count them. Once any call has
     * thrown a reset, do not rely on the count: FreeBSD's is then 0. For a Unix socket it is unspecified; on Linux it is
     * the kernel's memory for what the peer has not read.
     *
     * @throws java.net.SocketException if the backend sees a reset that no call has thrown yet. Once {@link #read} has
     *     returned the end of the stream, this is the one way to learn of a reset without writing. Ask before {@link
     *     #shutdownOutput}, since some backends cannot see one afterwards
     */
    default int unacknowledged(int fd) throws IOException {
        return UNKNOWN;
    }

    /**
     * Opens a pipe, and returns its read end and then its write end.
     */
    int[] pipe() throws IOException;

    /**
     * Opens two stream sockets that are connected to each other.
     */
    int[] socketPair() throws IOException;

    /** Opens a UDP socket with no options. */
    default int bindDatagram(SocketAddress local) throws IOException {
        return bindDatagram(local, Map.of());
    }

    /** Opens a UDP socket, sets the options and binds it to a resolved address. Port 0 picks a free port. */
    default int bindDatagram(SocketAddress local, Map<SocketOption<?>, ?> options) throws IOException {
        throw noDatagrams();
    }

    /**
     * Makes a UDP socket send to and receive from this peer only. If the peer refuses a datagram, the socket turns
     * {@code READABLE}, and the next send or receive throws {@link java.net.PortUnreachableException}.
     */
    default void connectDatagram(int fd, SocketAddress remote) throws IOException {
        throw noDatagrams();
    }

    /**
     * Sends the buffer's remaining bytes, even if there are none, as one datagram to the connected peer.
     *
     * @return true if it was sent, and the position has moved; false if the system has no room for it now
     * @throws java.net.SocketException if the datagram is too large, or the socket is not connected
     */
    default boolean send(int fd, ByteBuffer from) throws IOException {
        throw noDatagrams();
    }

    /**
     * As {@link #send(int, ByteBuffer)}, to the given address. On a connected socket, give no address but the peer's.
     */
    default boolean send(int fd, ByteBuffer from, SocketAddress to) throws IOException {
        throw noDatagrams();
    }

    /**
     * Takes one datagram into the buffer, and moves its position. What does not fit is discarded.
     *
     * @return the number of bytes stored, which is 0 for an empty datagram, or {@link #NO_DATAGRAM}
     * @throws java.nio.ReadOnlyBufferException if the buffer is read-only. No datagram is taken
     */
    default int receive(int fd, ByteBuffer into) throws IOException {
        throw noDatagrams();
    }

    /** As {@link #receive}, but returns the sender, or null if nothing has arrived. */
    default @Nullable SocketAddress receiveFrom(int fd, ByteBuffer into) throws IOException {
        throw noDatagrams();
    }

    /**
     * Sends several datagrams in order, in one system call where the backend can. They lie one after another from the
     * buffer's position, which moves past those that were sent. Only a failure of the first is thrown. A later failure ends
     * the call early, so call again with the rest. On a connected socket, that may hide a refusal.
     *
     * @param lengths the size of each datagram
     * @param to where each goes
     * @param offset the first datagram's index in both arrays
     * @return how many were sent, which may be fewer than {@code count}; 0 if the system has no room
     * @throws IndexOutOfBoundsException if the range is not within the arrays, or the first datagram not within the buffer
     */
    default int sendMany(int fd, ByteBuffer from, int[] lengths, SocketAddress[] to, int offset, int count)
            throws IOException {
        int limit = from.limit();
        int sent = 0;
        try {
            for (; sent < count; sent++) {
                int length = lengths[offset + sent];
                int end = Objects.checkFromIndexSize(from.position(), length, limit) + length;
                if (!send(fd, from.limit(end), to[offset + sent])) {
                    break;
                }
            }
        } catch (IOException | RuntimeException e) {
            if (sent == 0) {
                throw e;
            }
        } finally {
            from.limit(limit);
        }
        return sent;
    }

    /**
     * Takes up to {@code lengths.length} datagrams, in one system call where the backend can. The buffer's remaining room is
     * divided into that many equal slots, and datagram {@code i} is put at the start of slot {@code i}. What does not fit in
     * its slot is discarded. The position does not move. Failures are as in {@link #sendMany}.
     *
     * @param lengths gets the number of bytes stored of each datagram
     * @param senders gets the sender of each
     * @return how many were taken; 0 if nothing has arrived
     * @throws IllegalArgumentException if the arrays are empty, or differ in length
     */
    default int receiveMany(int fd, ByteBuffer into, int[] lengths, SocketAddress[] senders) throws IOException {
        int position = into.position();
        int limit = into.limit();
        int slot = into.remaining() / lengths.length;
        int taken = 0;
        try {
            for (; taken < lengths.length; taken++) {
                int start = position + taken * slot;
                SocketAddress sender = receiveFrom(fd, into.limit(start + slot).position(start));
                if (sender == null) {
                    break;
                }
                senders[taken] = sender;
                lengths[taken] = into.position() - start;
            }
        } catch (IOException e) {
            if (taken == 0) {
                throw e;
            }
        } finally {
            into.limit(limit).position(position);
        }
        return taken;
    }

    /**
     * Sets one of the options listed above on a socket.
     *
     * @throws IllegalArgumentException if the value is out of the option's range
     * @throws UnsupportedOperationException if the option is not listed, or this system lacks it
     * @throws java.net.SocketException if the socket refuses it, as a UDP socket does {@code TCP_NODELAY}
     */
    <T> void setOption(int fd, SocketOption<T> option, T value) throws IOException;

    /**
     * Returns the value of one of the options listed above. A system may round or limit the size of a buffer. {@code
     * SO_LINGER} is -1 while it is off, and {@code IP_MULTICAST_IF} is null until it has been set.
     *
     * @throws UnsupportedOperationException if the option is not listed, or this backend cannot read it
     * @throws java.net.SocketException if this kind of socket lacks it
     */
    default <T> T getOption(int fd, SocketOption<T> option) throws IOException {
        throw new UnsupportedOperationException("this backend cannot read socket options");
    }

    /**
     * Makes a UDP socket receive what is sent to a multicast group, at the socket's port, on one interface. Bind the socket
     * to the wildcard address of the group's family. Joining again changes nothing.
     *
     * @throws IllegalArgumentException if the address is not a multicast address
     * @throws java.net.SocketException if the socket is not a UDP socket of the group's family, or the interface cannot
     *     join it
     * @throws UnsupportedOperationException if this backend has no multicast
     */
    default void joinGroup(int fd, InetAddress group, NetworkInterface on) throws IOException {
        throw noMulticast();
    }

    /**
     * Undoes {@link #joinGroup}, and throws as it does. It does nothing if the socket is not a member.
     */
    default void leaveGroup(int fd, InetAddress group, NetworkInterface on) throws IOException {
        throw noMulticast();
    }

    /**
     * Takes over a stream socket that the process has inherited, as from systemd or inetd. The socket stops blocking, for
     * every process that shares it, loses any positive linger time, and is not passed on to child processes. From then on
     * you close it with {@link #close}.
     *
     * @param fd the system's own descriptor
     * @param listening true if it must be a listener, and false if it must be a connection
     * @return the descriptor to use from now on
     * @throws IOException if the descriptor is closed or of another kind. The message says what it is, and it is left as it
     *     was
     * @throws UnsupportedOperationException if this backend cannot use the system's descriptors, as nio cannot
     */
    default int adopt(int fd, boolean listening) throws IOException {
        throw new UnsupportedOperationException("this backend cannot adopt the system's descriptors");
    }

    /**
     * The addresses of a host, on a backend that has a network of its own, such as a simulated one. It never blocks. Empty
     * means that the name is the system's to look up.
     *
     * @throws java.net.UnknownHostException if the backend's network has no such host
     */
    default List<InetAddress> lookUp(String host) throws IOException {
        return List.of();
    }

    /**
     * Tells a backend that keeps a trace, such as a simulated one, of an exception that a library has caught from the
     * program's code, and that the loop will therefore never see. Other backends do nothing.
     */
    default void noteCaught(Exception thrown) {}

    /** The address that the socket is bound to. */
    SocketAddress localAddress(int fd) throws IOException;

    /** The address of the connected peer. After a reset it may throw, so keep it if you need it then. */
    SocketAddress remoteAddress(int fd) throws IOException;

    /**
     * Blocks the thread until the descriptor is ready, without running the loop or touching its registrations. A virtual
     * thread frees its carrier meanwhile; on nio before JDK 24, the JDK adds a carrier instead.
     *
     * @param millis how long to wait; negative for no limit
     * @return the ready directions among those in {@code mask}, or {@link Ae#NONE} once the time is up
     * @throws java.io.InterruptedIOException if the thread is interrupted; its flag stays set
     */
    int await(int fd, int mask, long millis) throws IOException;

    /**
     * Deletes the descriptor's events in this loop, and closes it. Its number may be given out again at once, so close it
     * only once. This works after the loop has closed too, and does nothing with a negative number.
     */
    void close(int fd);

    private static UnsupportedOperationException noMulticast() {
        return new UnsupportedOperationException("this backend has no multicast");
    }

    private static UnsupportedOperationException noDatagrams() {
        return new UnsupportedOperationException("this backend has no UDP");
    }
}
