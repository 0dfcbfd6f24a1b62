package org.ae4j.net.datagram;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.lang.System.Logger.Level;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketOption;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.concurrent.RejectedExecutionException;
import org.ae4j.Ae;
import org.ae4j.AeEventLoop;
import org.ae4j.net.AeDatagramSocket;
import org.ae4j.net.buffer.Tuning;
import org.ae4j.net.transport.Wildcard;
import org.ae4j.shared.Failures;
import org.jspecify.annotations.Nullable;

/** A UDP socket's life, and the calls of its handler. Only the loop's owner may call it. */
public final class BoundSocket implements AeDatagramSocket, Sender.Owner {
    private static final System.Logger LOGGER = System.getLogger("org.ae4j.net");
    private static final int LARGEST_IPV4 = 65_507, LARGEST_IPV6 = 65_527;

    private enum State {
        OPEN,
        /** It has been closed, and still has datagrams to send. */
        CLOSING,
        CLOSED
    }

    private final AeEventLoop loop;
    private final LoopSockets shared;
    private final int fd;
    private final SocketAddress local;
    private final Handler handler;
    private final Sender sender;
    private final Runnable onAnnounced = this::onAnnounced;
    private State state = State.OPEN;
    /** The inbox that has datagrams for this socket, which its handler has not yet been given. */
    private @Nullable Inbox unread;

    private boolean announced;
    private long nextWarning;

    private BoundSocket(AeEventLoop loop, LoopSockets shared, int fd, SocketAddress local, Handler handler) {
        this.loop = loop;
        this.shared = shared;
        this.fd = fd;
        this.handler = handler;
        this.local = local;
        sender = new Sender(loop, fd, shared.queues(), this);
        nextWarning = loop.nanoTime();
    }

    /** See {@link AeDatagramSocket#bind(AeEventLoop, SocketAddress, Map, Handler)}. */
    public static AeDatagramSocket bind(
            AeEventLoop loop, SocketAddress local, Map<SocketOption<?>, ?> options, Handler handler)
            throws IOException {
        requireNonNull(handler, "handler");
        LoopSockets shared = loop.attachment(LoopSockets.class, LoopSockets::new);
        int fd = Wildcard.bind(local, address -> loop.io().bindDatagram(address, options));
        try {
            SocketAddress name = Wildcard.name(local, loop.io().localAddress(fd));
            BoundSocket socket = new BoundSocket(loop, shared, fd, name, handler);
            socket.listen();
            shared.add(socket);
            return socket;
        } catch (IOException | RuntimeException | Error e) {
            loop.io().close(fd);
            throw e;
        }
    }

    @Override
    public boolean send(ByteBuffer bytes, SocketAddress to) {
        loop.checkThread();
        if (!(requireNonNull(to, "to") instanceof InetSocketAddress peer) || peer.isUnresolved()) {
            throw new IllegalArgumentException("send: " + to + " is not a resolved IP address");
        }
        int largest = peer.getAddress() instanceof Inet4Address ? LARGEST_IPV4 : LARGEST_IPV6;
        if (bytes.remaining() > largest) {
            throw new IllegalArgumentException(
                    "send: a datagram to " + to + " holds " + largest + " bytes, not " + bytes.remaining());
        }
        return state == State.OPEN && sender.offer(bytes, to);
    }

    @Override
    public SocketAddress localAddress() {
        return local;
    }

    @Override
    public void joinGroup(InetAddress group, NetworkInterface on) throws IOException {
        loop.io().joinGroup(openFd("joinGroup"), group, on);
    }

    @Override
    public void leaveGroup(InetAddress group, NetworkInterface on) throws IOException {
        loop.io().leaveGroup(openFd("leaveGroup"), group, on);
    }

    @Override
    public void close() {
        loop.checkThread();
        if (state == State.OPEN) {
            state = State.CLOSING;
            loop.deleteFileEvent(fd, Ae.READABLE);
            if (sender.isEmpty()) {
                release();
            }
        }
    }

    @Override
    public String toString() {
        return "the UDP socket on " + local;
    }

    @Override
    public void onFailure(Exception cause, SocketAddress peer) {
        try {
            handler.onFailure(this, cause, peer);
        } catch (Exception e) {
            log(this + " lost a datagram to or from " + peer, e);
        }
    }

    @Override
    public void onEmpty() {
        if (state == State.CLOSING) {
            release();
        }
    }

    void onFailedSync() {
        sender.onFailedSync();
    }

    void onLoopClosed() {
        new Failures()
                .attempt(this::close)
                .attempt(sender::onLoopClosed)
                .attempt(this::release)
                .rethrow();
    }

    private void listen() {
        loop.createFileEvent(fd, Ae.READABLE, (l, ready, data, mask) -> onReadable());
    }

    private void onReadable() {
        try {
            if (unread == null) {
                receive();
            } else {
                deliverUnread();
            }
        } catch (IOException e) {
            log(this + " could not receive", e);
        } catch (Error e) {
            // The loop takes the event from a proc that throws, unless the proc has put another in its place.
            if (state == State.OPEN) {
                listen();
            }
            throw e;
        }
    }

    /** A turn ends after so many datagrams, or once the replies to them are a transfer. */
    private void receive() throws IOException {
        int enough = sender.queuedWeight() + Tuning.TRANSFER;
        Inbox inbox = shared.freeInbox();
        for (int left = Tuning.MOST_AT_ONCE; left > 0 && state == State.OPEN && sender.queuedWeight() < enough; ) {
            int count = inbox.fill(loop.io(), fd);
            unread = count > 0 ? inbox : null;
            deliverUnread();
            left = count < inbox.capacity() ? 0 : left - count;
        }
    }

    /** No poll reports what has left the system. So if the handler nests a pass or throws an error, a task goes on. */
    private void announceUnread() {
        try {
            if (!announced) {
                loop.execute(onAnnounced);
                announced = true;
            }
        } catch (RejectedExecutionException e) {
            // The loop is closing, and this socket with it.
        }
    }

    private void onAnnounced() {
        announced = false;
        deliverUnread();
    }

    private void deliverUnread() {
        while (unread != null) {
            Inbox inbox = unread;
            int index = inbox.takeNext();
            if (inbox.hasNext()) {
                announceUnread();
            } else {
                unread = null;
            }
            try {
                if (state == State.OPEN) {
                    deliver(inbox.datagram(index), inbox.sender(index));
                }
            } finally {
                inbox.finish();
            }
        }
    }

    private void deliver(ByteBuffer datagram, SocketAddress from) {
        Object timing = shared.slowHandlers().begin();
        try {
            handler.onDatagram(this, datagram, from);
        } catch (Exception e) {
            loop.io().noteCaught(e);
            onFailure(e, from);
        } finally {
            if (timing != null) {
                shared.slowHandlers().endHandler(timing, fd, handler);
            }
        }
    }

    private int openFd(String operation) throws SocketException {
        if (state != State.OPEN) {
            throw new SocketException(operation + ": " + this + " is closed");
        }
        return fd;
    }

    private void release() {
        if (state != State.CLOSED) {
            state = State.CLOSED;
            shared.remove(this);
            loop.io().close(fd);
        }
    }

    /** Strangers can cause failures at will, so they must not be able to fill the log. */
    private void log(String what, Exception cause) {
        long now = loop.nanoTime();
        boolean warn = now - nextWarning >= 0;
        if (warn) {
            nextWarning = now + Tuning.WARNING_GAP;
        }
        LOGGER.log(warn ? Level.WARNING : Level.DEBUG, what, cause);
    }
}
