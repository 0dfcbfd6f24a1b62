package org.ae4j.nio;

import static java.nio.channels.SelectionKey.OP_CONNECT;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.ae4j.Ae.NONE;
import static org.ae4j.Ae.READABLE;
import static org.ae4j.Ae.WRITABLE;
import static org.ae4j.nio.Endpoint.failure;
import static org.ae4j.nio.NioPoller.toMask;
import static org.ae4j.nio.NioPoller.toOps;
import static org.ae4j.nio.Sockets.named;
import static org.ae4j.nio.Sockets.perform;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketOption;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.UnsupportedAddressTypeException;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.Consumer;
import org.ae4j.AeIo;
import org.ae4j.nio.Endpoint.State;
import org.jspecify.annotations.Nullable;

/** {@link AeIo} on handles. The methods that move bytes use no lambda, so that they allocate nothing. */
final class NioIo implements AeIo {
    /** The most that one call moves through a heap buffer. The largest datagram fits. */
    private static final int MAX_STAGED = 256 * 1024;

    private static final Map<Class<?>, String> KINDS = Map.of(
            Listener.class,
            "listener",
            Stream.class,
            "connection",
            Datagrams.class,
            "UDP socket",
            OpenFile.class,
            "file");

    private final NioPoller poller;
    private final Probe probe;

    NioIo(NioPoller poller, Probe probe) {
        this.poller = poller;
        this.probe = probe;
    }

    @Override
    public boolean usesOsDescriptors() {
        return false;
    }

    @Override
    public int listen(SocketAddress address, int backlog, Map<SocketOption<?>, ?> options) throws IOException {
        // A connection that was closed since the last poll may still hold the address.
        poller.releaseClosedIfAny();
        return Handles.add(Listener.open(address, backlog, options));
    }

    @Override
    public int accept(int fd) throws IOException {
        try {
            Stream accepted = get(fd, Listener.class).accept();
            return accepted == null ? NO_CONNECTION : Handles.add(accepted);
        } catch (IOException e) {
            throw failure("accept", e);
        }
    }

    @Override
    public int accept(int fd, Consumer<SocketAddress> peer) throws IOException {
        int client = accept(fd);
        if (client == NO_CONNECTION) {
            return NO_CONNECTION;
        }
        // The JDK keeps the address that accept gave it, so a reset does not lose it.
        return Sockets.orClose(() -> close(client), () -> {
            peer.accept(remoteAddress(client));
            return client;
        });
    }

    @Override
    public int connect(SocketAddress remote, @Nullable SocketAddress local, Map<SocketOption<?>, ?> options)
            throws IOException {
        if (local != null) {
            poller.releaseClosedIfAny();
        }
        return Handles.add(Stream.connect(remote, local, options));
    }

    @Override
    public boolean finishConnect(int fd) throws IOException {
        return named("connect", () -> Handles.get(fd).finishConnect());
    }

    @Override
    public int read(int fd, ByteBuffer into) throws IOException {
        int limit = narrow(into);
        try {
            return Handles.get(fd).read(into);
        } catch (IOException e) {
            throw failure("read", e);
        } finally {
            into.limit(limit);
        }
    }

    @Override
    public int write(int fd, ByteBuffer from) throws IOException {
        int limit = narrow(from);
        try {
            return Handles.get(fd).write(from);
        } catch (IOException e) {
            throw failure("write", e);
        } finally {
            from.limit(limit);
        }
    }

    @Override
    public long write(int fd, ByteBuffer[] from, int offset, int length) throws IOException {
        if (length == 0) {
            return 0;
        }
        // The call ends with the buffer that takes the heap bytes past what may be staged.
        int last = offset;
        int room = MAX_STAGED;
        while (last < offset + length - 1 && stagedSize(from[last]) < room) {
            room -= stagedSize(from[last++]);
        }
        int limit = narrow(from[last]);
        try {
            return Handles.get(fd).write(from, offset, last + 1 - offset);
        } catch (IOException e) {
            throw failure("write", e);
        } finally {
            from[last].limit(limit);
        }
    }

    @Override
    public int openFile(Path file) throws IOException {
        return Handles.add(OpenFile.open(file));
    }

    @Override
    public int readFile(int file, long position, ByteBuffer into) throws IOException {
        OpenFile.requireLinux();
        int limit = narrow(into);
        try {
            return into.hasRemaining() ? get(file, OpenFile.class).read(position, into) : 0;
        } catch (IOException e) {
            throw failure("readFile", e);
        } finally {
            into.limit(limit);
        }
    }

    @Override
    public long sendFile(int fd, ByteBuffer head, int file, long position, long count) throws IOException {
        OpenFile.requireLinux();
        int limit = narrow(head);
        try {
            // The file must wait for the part of the head that does not fit in one call.
            return get(file, OpenFile.class)
                    .send(get(fd, Stream.class), head, position, head.limit() < limit ? 0 : count);
        } catch (IOException e) {
            throw failure("sendFile", e);
        } finally {
            head.limit(limit);
        }
    }

    @Override
    public void shutdownOutput(int fd) throws IOException {
        try {
            Handles.get(fd).shutdownOutput();
        } catch (IOException e) {
            throw failure("shutdown", e);
        }
    }

    @Override
    public int unacknowledged(int fd) throws IOException {
        try {
            get(fd, Stream.class).throwHiddenReset(probe);
            return UNKNOWN;
        } catch (IOException e) {
            throw failure("unacknowledged", e);
        }
    }

    @Override
    public int[] pipe() throws IOException {
        return addBoth(named("pipe", PipeEnd::open));
    }

    @Override
    public int[] socketPair() throws IOException {
        return addBoth(named("socketpair", SocketPairs::open));
    }

    @Override
    public int bindDatagram(SocketAddress local, Map<SocketOption<?>, ?> options) throws IOException {
        return Handles.add(Datagrams.bind(local, options));
    }

    @Override
    public void connectDatagram(int fd, SocketAddress remote) throws IOException {
        perform(
                "connect " + Sockets.describe(remote),
                () -> get(fd, Datagrams.class).connect(remote));
    }

    @Override
    public boolean send(int fd, ByteBuffer from) throws IOException {
        return sendTo(fd, from, null);
    }

    @Override
    public boolean send(int fd, ByteBuffer from, SocketAddress to) throws IOException {
        return sendTo(fd, from, to);
    }

    @Override
    public int receive(int fd, ByteBuffer into) throws IOException {
        int position = into.position();
        return receiveFrom(fd, into) == null ? NO_DATAGRAM : into.position() - position;
    }

    @Override
    public @Nullable SocketAddress receiveFrom(int fd, ByteBuffer into) throws IOException {
        int limit = narrow(into);
        try {
            return get(fd, Datagrams.class).receive(into);
        } catch (IOException e) {
            throw failure("receive", e);
        } finally {
            into.limit(limit);
        }
    }

    @Override
    public <T> void setOption(int fd, SocketOption<T> option, T value) throws IOException {
        named("setOption " + option, () -> Handles.get(fd)).setOption(option, value);
    }

    @Override
    public <T> T getOption(int fd, SocketOption<T> option) throws IOException {
        return named("getOption " + option, () -> Handles.get(fd).options().get(option));
    }

    @Override
    public void joinGroup(int fd, InetAddress group, NetworkInterface on) throws IOException {
        perform(
                "joinGroup " + group.getHostAddress(),
                () -> get(fd, Datagrams.class).join(group, on));
    }

    @Override
    public void leaveGroup(int fd, InetAddress group, NetworkInterface on) throws IOException {
        perform(
                "leaveGroup " + group.getHostAddress(),
                () -> get(fd, Datagrams.class).leave(group, on));
    }

    @Override
    public int adopt(int fd, boolean listening) {
        throw new UnsupportedOperationException(
                "the nio backend cannot adopt the system's descriptors: use a native backend, such as epoll or kqueue");
    }

    @Override
    public SocketAddress localAddress(int fd) throws IOException {
        return named("localAddress", () -> Handles.get(fd).localAddress());
    }

    @Override
    public SocketAddress remoteAddress(int fd) throws IOException {
        return named("remoteAddress", () -> Handles.get(fd).remoteAddress());
    }

    @Override
    public int await(int fd, int mask, long millis) throws IOException {
        int ready;
        try {
            ready = awaitReady(fd, mask, millis < 0 ? Long.MAX_VALUE : MILLISECONDS.toNanos(millis));
        } catch (IOException e) {
            throw failure("await fd " + fd, e);
        }
        if (Thread.currentThread().isInterrupted()) {
            throw new InterruptedIOException("await: the thread was interrupted");
        }
        return ready;
    }

    @Override
    public void close(int fd) {
        Endpoint endpoint = Handles.remove(fd);
        if (endpoint != null) {
            endpoint.close();
        }
    }

    private boolean sendTo(int fd, ByteBuffer from, @Nullable SocketAddress to) throws IOException {
        int limit = narrow(from);
        try {
            return get(fd, Datagrams.class).send(from, to, probe);
        } catch (IOException | UnsupportedAddressTypeException e) {
            throw failure("send", e);
        } finally {
            from.limit(limit);
        }
    }

    /** Waits until the handle is ready, the time is up or the thread is interrupted. */
    private int awaitReady(int fd, int mask, long nanos) throws IOException {
        long start = System.nanoTime();
        Endpoint endpoint = Handles.get(fd);
        if (nanos > 0) {
            // The caller may be waiting for the effect of its own close.
            poller.releaseClosedIfAny();
            // If another thread closes the handle, the poller hears of it and ends the wait.
            endpoint.watchedBy(poller);
        }
        int ready;
        long left = nanos;
        do {
            ready = readyWithin(endpoint, mask, left);
            if (Handles.find(fd) != endpoint) {
                throw new SocketException(Endpoint.NOT_OPEN);
            }
            left = nanos - (System.nanoTime() - start);
        } while (ready == NONE && left > 0 && !Thread.currentThread().isInterrupted());
        return ready;
    }

    /** Waits once, and may return {@code NONE} before the time is up. */
    private int readyWithin(Endpoint endpoint, int mask, long nanos) throws IOException {
        try {
            if (nanos > 0 && endpoint.settle() == State.CONNECTING) {
                probe.awaitOps(endpoint.selectable(), OP_CONNECT, nanos);
                return readyWithin(endpoint, mask, 0);
            }
            return switch (endpoint.settle()) {
                case CONNECTING -> NONE;
                case FAILED -> mask & (READABLE | WRITABLE);
                case OPEN -> toMask(probe.awaitOps(endpoint.selectable(), toOps(endpoint, mask), nanos));
            };
        } catch (ClosedChannelException e) {
            // Another thread has closed the handle, or has found that its connect failed.
            return NONE;
        }
    }

    /**
     * The JDK stages all that remains of a heap buffer in native memory, however little the kernel then moves. So this
     * lowers the limit, and returns the old one for the caller to restore.
     */
    private static int narrow(ByteBuffer buffer) {
        int limit = buffer.limit();
        if (stagedSize(buffer) > MAX_STAGED) {
            buffer.limit(buffer.position() + MAX_STAGED);
        }
        return limit;
    }

    private static int stagedSize(ByteBuffer buffer) {
        return buffer.isDirect() ? 0 : buffer.remaining();
    }

    private static <E extends Endpoint> E get(int fd, Class<E> kind) throws SocketException {
        Endpoint endpoint = Handles.get(fd);
        if (!kind.isInstance(endpoint)) {
            throw new SocketException("fd " + fd + " is not a " + KINDS.get(kind));
        }
        return kind.cast(endpoint);
    }

    private static int[] addBoth(Endpoint[] ends) {
        try {
            return new int[] {Handles.add(ends[0]), Handles.add(ends[1])};
        } catch (OutOfMemoryError e) {
            Handles.discard(ends[0]);
            Handles.discard(ends[1]);
            throw e;
        }
    }
}
