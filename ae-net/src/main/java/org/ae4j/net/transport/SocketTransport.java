package org.ae4j.net.transport;

import static java.net.StandardSocketOptions.SO_LINGER;
import static org.ae4j.Ae.READABLE;
import static org.ae4j.Ae.WRITABLE;

import java.io.IOException;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketOption;
import java.nio.ByteBuffer;
import java.util.concurrent.Callable;
import org.ae4j.AeEventLoop;
import org.ae4j.AeFileProc;
import org.ae4j.AeIo;
import org.ae4j.net.buffer.Sink;
import org.ae4j.net.buffer.Tuning;
import org.jspecify.annotations.Nullable;

/** A TCP or Unix socket. It counts the bytes that it has given the kernel until the peer is known to have them. */
final class SocketTransport implements Transport, Sink.Plain, AeFileProc {
    private final Sockets sockets;
    private final int fd;
    private final RemoteAddress remote;
    private @Nullable SocketAddress local;
    /** Null once it has closed. */
    private @Nullable Events events;

    private @Nullable SendQueue sendQueue;

    private long unconfirmed;
    /** The kernel has been seen to hold output, so even the last acknowledgement counts as the peer's activity. */
    private boolean lagging;

    private boolean moved;
    private boolean inputEnded;
    private boolean outputEnded;

    SocketTransport(Sockets sockets, int fd, @Nullable SocketAddress local, @Nullable SocketAddress remote) {
        this.sockets = sockets;
        this.fd = fd;
        this.local = local;
        this.remote = new RemoteAddress(remote);
    }

    @Override
    public void start(Events events) {
        this.events = events;
    }

    @Override
    public void onFileEvent(AeEventLoop loop, int fd, @Nullable Object unused, int mask) {
        if ((mask & WRITABLE) != 0 && events != null) {
            events.onWritable();
        }
        if ((mask & READABLE) != 0 && events != null) {
            events.onReadable();
        }
    }

    @Override
    public int read(ByteBuffer into) throws IOException {
        if (into.isDirect()) {
            return received(io().read(fd, into));
        }
        ByteBuffer stage = sockets.workspace().stage(into.remaining());
        int count = read(stage);
        into.put(stage.flip());
        return count;
    }

    @Override
    public int transferTo(Transport target, ByteBuffer rest) throws IOException {
        if (!(target instanceof SocketTransport socket)) {
            return read(rest);
        }
        int room = rest.remaining();
        int count = io().transfer(fd, socket.fd, rest);
        socket.sent(Math.max(0, count) - (room - rest.remaining()));
        return received(count);
    }

    @Override
    public int discardInput() throws IOException {
        ByteBuffer unwanted = sockets.workspace().stage(Integer.MAX_VALUE);
        int count = 0;
        // The bound is for a peer that keeps filling the socket.
        for (int reads = 0; reads < Tuning.MOST_TRIES && !inputEnded && count == reads * unwanted.capacity(); reads++) {
            count += Math.max(0, read(unwanted.clear()));
        }
        return inputEnded ? -1 : count;
    }

    @Override
    public int write(ByteBuffer from) throws IOException {
        if (from.isDirect()) {
            return (int) sent(io().write(fd, from));
        }
        ByteBuffer stage = sockets.workspace().stage(from.remaining());
        int count = write(stage.put(0, from, from.position(), stage.limit()));
        from.position(from.position() + count);
        return count;
    }

    @Override
    public long write(ByteBuffer[] parts) throws IOException {
        return sent(io().write(fd, parts, 0, parts.length));
    }

    /** A call that sends a part may have swallowed a reset, so it goes on until a call sends nothing or throws. */
    @Override
    public long sendFile(ByteBuffer head, int file, long position, long count) throws IOException {
        long done = 0;
        long last;
        do {
            int start = head.position();
            last = io().sendFile(fd, head, file, position + done, count - done);
            done += Math.max(0, last);
            sent(head.position() - start + Math.max(0, last));
        } while (last > 0 && done < count);
        return last < 0 ? last : done;
    }

    /** Where acknowledgements are not counted, the end waits for the queue to drain, since it would hide the queue. */
    @Override
    public boolean endOutput() throws IOException {
        confirm();
        if (unconfirmed > 0 && sendQueue != null) {
            return false;
        }
        io().shutdownOutput(fd);
        outputEnded = true;
        return true;
    }

    @Override
    public void watchInput(boolean on) {
        watch(READABLE, on && !inputEnded);
    }

    @Override
    public void watchOutput(boolean on) {
        watch(WRITABLE, on);
    }

    @Override
    public boolean peerTookOutput(boolean lastChance) throws IOException {
        if (sendQueue != null) {
            return lastChance && unconfirmed > 0 && sendQueue.hasShrunk();
        }
        count();
        boolean result = moved;
        moved = false;
        return result;
    }

    @Override
    public void confirm() throws IOException {
        if (count()) {
            return;
        }
        if (sendQueue == null && unconfirmed > SendQueue.UNSEEN) {
            sendQueue = new SendQueue(io(), fd);
        }
        if (sendQueue == null) {
            unconfirmed = 0;
        } else if (sendQueue.isWritable()) {
            // A reset empties the queue too, and this throws it.
            count();
            unconfirmed = 0;
        }
    }

    @Override
    public long unconfirmed() {
        return unconfirmed;
    }

    /** Closing alone sends no end while another descriptor has the socket, as under inetd. */
    @Override
    public void close() {
        try {
            if (events != null && !outputEnded) {
                io().shutdownOutput(fd);
            }
        } catch (IOException e) {
            // The peer has gone, so there is nobody to tell.
        } finally {
            release();
        }
    }

    @Override
    public void reset() {
        try {
            if (events != null) {
                io().setOption(fd, SO_LINGER, 0);
            }
        } catch (IOException | UnsupportedOperationException e) {
            // The peer has gone, or this kind of socket has no reset. A plain close is all that is left.
        } finally {
            release();
        }
    }

    @Override
    public SocketAddress localAddress() throws IOException {
        if (local == null && events == null) {
            throw new SocketException("localAddress: the connection closed before the system named it");
        }
        return local != null ? local : io().localAddress(fd);
    }

    @Override
    public SocketAddress remoteAddress() throws IOException {
        return remote.get();
    }

    @Override
    public <T> T getOption(SocketOption<T> option) throws IOException {
        return io().getOption(fdFor(option), option);
    }

    @Override
    public <T> void setOption(SocketOption<T> option, T value) throws IOException {
        io().setOption(fdFor(option), option, value);
    }

    /** Any thread may call it. A Unix peer picks its own name, which must not forge a line of a log. */
    @Override
    public String toString() {
        return (nameOf(this::localAddress) + " <-> " + nameOf(this::remoteAddress))
                .replaceAll("[\\p{Cc}\\p{Zl}\\p{Zp}]", "?");
    }

    @Override
    public int id() {
        return fd;
    }

    private static String nameOf(Callable<SocketAddress> address) {
        try {
            String name = address.call().toString();
            return name.isEmpty() ? "unnamed" : name;
        } catch (Exception e) {
            // Only the kernel knows it, and either the socket has gone or this is not the loop's thread.
            return "unknown";
        }
    }

    /** A closed socket's number may be another connection's by now. */
    private int fdFor(SocketOption<?> option) throws SocketException {
        if (events == null) {
            throw new SocketException(option.name() + ": the connection has closed");
        }
        return fd;
    }

    private void release() {
        if (events == null) {
            return;
        }
        try {
            local = localAddress();
        } catch (IOException e) {
            // Whoever asks later gets an exception of their own.
        } finally {
            events = null;
            io().close(fd);
        }
    }

    private int received(int count) {
        if (count < 0) {
            inputEnded = true;
            watch(READABLE, false);
        }
        return count;
    }

    /** What is written to a Unix socket is with the peer at once. */
    private long sent(long count) {
        unconfirmed += remote.isUnix() ? 0 : count;
        return count;
    }

    /** Brings the count up to date, without the end of the stream. Returns false if the backend cannot count. */
    private boolean count() throws IOException {
        int count = unconfirmed == 0 ? 0 : io().unacknowledged(fd);
        if (count == AeIo.UNKNOWN) {
            return false;
        }
        int left = outputEnded ? Math.max(0, count - 1) : count;
        // A short reply is acknowledged at once. Counting that only now would make every idle time-out a period late.
        moved |= left < unconfirmed && (left > 0 || lagging || unconfirmed > Tuning.BATCH);
        unconfirmed = left;
        lagging = left > 0;
        return true;
    }

    private void watch(int direction, boolean on) {
        AeEventLoop loop = sockets.loop();
        if (events == null || on == ((loop.getFileEvents(fd) & direction) != 0)) {
            return;
        }
        if (on) {
            loop.createFileEvent(fd, direction, this);
        } else {
            loop.deleteFileEvent(fd, direction);
        }
    }

    private AeIo io() {
        return sockets.io();
    }
}
