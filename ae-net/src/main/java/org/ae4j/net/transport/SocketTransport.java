package org.ae4j.net.transport;

import static java.net.StandardSocketOptions.SO_LINGER;
import static java.util.Objects.requireNonNull;
import static org.ae4j.Ae.READABLE;
import static org.ae4j.Ae.WRITABLE;

import java.io.IOException;
import java.net.SocketAddress;
import java.net.SocketException;
import java.nio.ByteBuffer;
import org.ae4j.AeEventLoop;
import org.ae4j.AeFileProc;
import org.ae4j.AeIo;
import org.jspecify.annotations.Nullable;

/** A TCP or Unix socket. Its counters are narrow because every idle connection pays for them. */
final class SocketTransport extends RemoteAddress implements Transport, AeFileProc {
    private enum Output {
        FLOWING,
        /** The kernel took less than it was given. */
        FULL,
        /** The end waits for the kernel's queue to drain, since a queue cannot be measured after the end. */
        DRAINING,
        ENDED,
        CLOSED
    }

    /** The counters saturate at this value. A peer's kernel takes about this much, whether or not its program reads. */
    private static final int MUCH = Character.MAX_VALUE;
    /** This many reads empty a receive buffer. The bound is for a peer that keeps filling it. */
    private static final int MOST_LAST_READS = 32;

    private final Sockets.Context context;
    private final int fd;
    private @Nullable SocketAddress local;
    private @Nullable Events events;
    private @Nullable Linger linger;
    private @Nullable SendQueue sendQueue;

    private Output output = Output.FLOWING;
    private boolean peerEnded;
    /** The bytes written since all output was last known to be delivered. */
    private char unconfirmed;
    /** The bytes written since the last call of {@link #peerTookOutput}. */
    private char burst;

    SocketTransport(Sockets.Context context, int fd, @Nullable SocketAddress local, @Nullable SocketAddress remote) {
        super(remote);
        this.context = context;
        this.fd = fd;
        this.local = local;
    }

    @Override
    public void start(Events events) {
        this.events = events;
    }

    @Override
    public void onFileEvent(AeEventLoop loop, int fd, @Nullable Object unused, int mask) {
        if ((mask & WRITABLE) != 0) {
            events().onWritable();
        }
        if ((mask & READABLE) == 0 || output == Output.CLOSED) {
            return;
        }
        if (linger == null) {
            events().onReadable();
        } else {
            linger.look();
        }
    }

    @Override
    public int read(ByteBuffer into) throws IOException {
        return received(context.io().read(fd, into));
    }

    @Override
    public int transferTo(Transport target, ByteBuffer rest) throws IOException {
        if (!(target instanceof SocketTransport socket)) {
            return read(rest);
        }
        int room = rest.remaining();
        int count = context.io().transfer(fd, socket.fd, rest);
        socket.sent(Math.max(0, count) - (room - rest.remaining()), false);
        return received(count);
    }

    @Override
    public int write(ByteBuffer from) throws IOException {
        int count = context.io().write(fd, from);
        sent(count, from.hasRemaining());
        return count;
    }

    @Override
    public boolean isPlain() {
        return true;
    }

    @Override
    public long write(ByteBuffer[] parts) throws IOException {
        long count = context.io().write(fd, parts, 0, parts.length);
        sent(count, parts[parts.length - 1].hasRemaining());
        return count;
    }

    @Override
    public long sendFile(ByteBuffer head, int file, long position, long count) throws IOException {
        int start = head.position();
        long sent = context.io().sendFile(fd, head, file, position, count);
        sent(head.position() - start + Math.max(0, sent), sent < count);
        return sent;
    }

    @Override
    public boolean endOutput() throws IOException {
        // Some backends see a reset only behind the input, and only until our end has been sent.
        if (linger != null) {
            linger.dropInput();
        }
        output = Output.DRAINING;
        int unacknowledged = unacknowledged();
        if (unacknowledged == AeIo.UNKNOWN && measure() > 0) {
            return false;
        }
        if (unacknowledged <= 0) {
            unconfirmed = 0;
        }
        // If the socket is about to close anyway, that sends the end and saves a call.
        if (linger == null || !peerEnded || unconfirmed > 0) {
            context.io().shutdownOutput(fd);
        }
        output = Output.ENDED;
        return true;
    }

    @Override
    public void watchInput(boolean on) {
        if (linger == null) {
            watch(READABLE, on && !peerEnded);
        }
    }

    @Override
    public void watchOutput(boolean on) {
        watch(WRITABLE, on);
    }

    @Override
    public boolean peerTookOutput() throws IOException {
        int unacknowledged = unacknowledged();
        if (unacknowledged == AeIo.UNKNOWN && output == Output.FULL) {
            // Measuring would fix the size of the send buffer, and a write that succeeds tells as much.
            return false;
        }
        boolean wroteMuch = burst == MUCH;
        burst = 0;
        int length = unacknowledged == AeIo.UNKNOWN ? measure() : unacknowledged;
        if (length == 0) {
            boolean hadQueue = sendQueue != null;
            sendQueue = null;
            unconfirmed = 0;
            return hadQueue || wroteMuch;
        }
        long now = context.loop().nanoTime();
        if (sendQueue == null) {
            sendQueue = new SendQueue(now);
        }
        return sendQueue.changedTo(length, now);
    }

    @Override
    public void discardInput() {
        if (linger == null) {
            watch(READABLE, !peerEnded);
            linger = new Linger(this, context.loop(), events());
        }
    }

    @Override
    public void linger(long timeoutNanos) {
        discardInput();
        watch(WRITABLE, false);
        requireNonNull(linger).start(timeoutNanos);
    }

    @Override
    public boolean confirmDelivery() throws IOException {
        // Closing a socket with input unread would reset it.
        int reads = 0;
        while (reads < MOST_LAST_READS && dropInput()) {
            reads++;
        }
        return isDelivered();
    }

    @Override
    public boolean isDelivered() throws IOException {
        int unacknowledged = unacknowledged();
        return (unacknowledged == AeIo.UNKNOWN ? measure() : unacknowledged) == 0;
    }

    @Override
    public void close() {
        if (output == Output.CLOSED) {
            return;
        }
        try {
            local = localAddress();
        } catch (IOException e) {
            // Whoever asks later gets an exception of their own.
        } finally {
            output = Output.CLOSED;
            if (linger != null) {
                linger.stop();
            }
            context.io().close(fd);
        }
    }

    @Override
    public void reset() {
        try {
            if (output != Output.CLOSED) {
                context.io().setOption(fd, SO_LINGER, 0);
            }
        } catch (IOException | UnsupportedOperationException e) {
            // The peer has gone, or this kind of socket has no reset. A plain close is all that is left.
        } finally {
            close();
        }
    }

    @Override
    public SocketAddress localAddress() throws IOException {
        if (local == null && output == Output.CLOSED) {
            throw new SocketException("localAddress: the connection closed before the system named it");
        }
        return local != null ? local : context.io().localAddress(fd);
    }

    @Override
    public int id() {
        return fd;
    }

    boolean hasPeerEnded() {
        return peerEnded;
    }

    /** Whether all output had been delivered when the kernel was last asked. */
    boolean isConfirmed() {
        return unconfirmed == 0 || isUnix();
    }

    /** Reads once, and says whether there was input. */
    boolean dropInput() throws IOException {
        if (peerEnded) {
            return false;
        }
        ByteBuffer unwanted = context.workspace().borrowReadBuffer();
        try {
            return read(unwanted) > 0;
        } finally {
            context.workspace().returnReadBuffer();
        }
    }

    private int received(int count) {
        if (count < 0) {
            peerEnded = true;
            watch(READABLE, false);
        }
        return count;
    }

    private void sent(long count, boolean full) {
        unconfirmed = (char) Math.min(MUCH, unconfirmed + count);
        burst = (char) Math.min(MUCH, burst + count);
        if (full != (output == Output.FULL)) {
            output = full ? Output.FULL : Output.FLOWING;
        }
    }

    /** What is written to a Unix socket is with the peer at once. The end of the stream is not counted. */
    private int unacknowledged() throws IOException {
        if (isConfirmed()) {
            return 0;
        }
        int count = context.io().unacknowledged(fd);
        return output == Output.ENDED ? Math.max(0, count - 1) : count;
    }

    private int measure() throws IOException {
        if (unconfirmed <= SendQueue.UNSEEN) {
            return 0;
        }
        int sizeAfter = output == Output.DRAINING ? SendQueue.LEAST_BUFFER : context.sendBufferSize();
        return SendQueue.measure(context.io(), fd, sizeAfter);
    }

    private void watch(int direction, boolean on) {
        AeEventLoop loop = context.loop();
        if (output == Output.CLOSED || on == ((loop.getFileEvents(fd) & direction) != 0)) {
            return;
        }
        if (on) {
            loop.createFileEvent(fd, direction, this);
        } else {
            loop.deleteFileEvent(fd, direction);
        }
    }

    private Events events() {
        return requireNonNull(events, "the transport has not been started");
    }
}
