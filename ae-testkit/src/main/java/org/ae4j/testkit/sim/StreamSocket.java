package org.ae4j.testkit.sim;

import static java.net.StandardSocketOptions.SO_LINGER;
import static java.net.StandardSocketOptions.SO_RCVBUF;
import static java.net.StandardSocketOptions.SO_SNDBUF;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.ae4j.Ae.NONE;
import static org.ae4j.Ae.READABLE;
import static org.ae4j.Ae.WRITABLE;
import static org.ae4j.testkit.Fault.SHORT_READS;
import static org.ae4j.testkit.Fault.SHORT_WRITES;

import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketOption;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Map;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/** One end of a TCP or Unix connection. It acts on its peer by packets, which arrive in order. */
final class StreamSocket extends SimSocket implements ByteStream {
    private static final int DEFAULT_BUFFER = 32 << 10;
    private static final int CONNECT_RETRIES = 6;

    private enum State {
        CONNECTING,
        REFUSED,
        TIMED_OUT,
        OPEN,
        RESET,
        CLOSED
    }

    private final StreamSocket peer;
    /** Null for a Unix socket, which has no network to cross. */
    private final @Nullable Route route;

    private final Queue<ByteBuffer> input = new ArrayDeque<>();
    private State state = State.OPEN;
    private boolean inputEnded;
    private boolean outputEnded;
    /** The bytes written here that the peer has not read, be they in flight or in its input. */
    private long unread;

    private long lastArrival;

    /** Makes both ends. The other is out of reach until a listener takes it. */
    StreamSocket(Network network, SocketAddress local, SocketAddress remote, Map<SocketOption<?>, ?> options) {
        super(network, local, options);
        route = remote instanceof InetSocketAddress ? new Route(network) : null;
        peer = new StreamSocket(this, remote);
    }

    private StreamSocket(StreamSocket peer, SocketAddress local) {
        super(peer.network, local, Map.of());
        this.route = peer.route;
        this.peer = peer;
    }

    StreamSocket peer() {
        return peer;
    }

    void connect() {
        state = State.CONNECTING;
        send(() -> knock(0));
    }

    boolean finishConnect() throws SocketException {
        checkNotFailed("connect");
        return state == State.OPEN;
    }

    @Override
    public int read(ByteBuffer into) throws SocketException {
        if (input.isEmpty()) {
            checkNotFailed("read");
            return inputEnded && into.hasRemaining() ? -1 : 0;
        }
        long arrived = input.stream().mapToLong(ByteBuffer::remaining).sum();
        int count = network.dice.shorten(SHORT_READS, (int) Math.min(arrived, into.remaining()));
        for (int left = count; left > 0; ) {
            ByteBuffer packet = input.element();
            int part = Math.min(left, packet.remaining());
            into.put(packet.slice(packet.position(), part));
            if (!packet.position(packet.position() + part).hasRemaining()) {
                input.remove();
            }
            left -= part;
        }
        peer.unread -= count;
        return count;
    }

    @Override
    public int write(ByteBuffer from) throws SocketException {
        checkNotFailed("write");
        if (isBroken()) {
            throw new SocketException("write: Broken pipe");
        }
        long room = state == State.OPEN ? Math.max(0, capacity() - unread) : 0;
        int count = network.dice.shorten(SHORT_WRITES, (int) Math.min(room, from.remaining()));
        if (count > 0) {
            byte[] bytes = new byte[count];
            from.get(bytes);
            unread += count;
            sendOrReset(() -> peer.onData(bytes));
        }
        return count;
    }

    void shutdownOutput() throws SocketException {
        checkConnected("shutdown");
        endOutput();
    }

    @Override
    SocketAddress remote() throws SocketException {
        checkConnected("remoteAddress");
        return peer.local;
    }

    @Override
    boolean hears(SocketAddress sender) {
        return false;
    }

    @Override
    public int readiness() {
        if (state != State.OPEN) {
            return state == State.CONNECTING ? NONE : READABLE | WRITABLE;
        }
        return (inputEnded || !input.isEmpty() ? READABLE : NONE)
                | (isBroken() || unread <= capacity() / 2 ? WRITABLE : NONE);
    }

    @Override
    public void close() {
        network.streams.release(this);
        if (state != State.OPEN || !input.isEmpty() || (route != null && option(SO_LINGER, -1) == 0)) {
            abort();
        } else {
            endOutput();
            state = State.CLOSED;
        }
    }

    void abort() {
        state = State.CLOSED;
        send(peer::onReset);
    }

    /** The connect has reached the far side. A full backlog does not answer, so it is tried again, ever later. */
    private void knock(int retries) {
        if (state != State.CONNECTING) {
            return;
        }
        if (!(network.streams.find(peer.local, local) instanceof Listener listener) || listener.refusesNow()) {
            answer(State.REFUSED);
        } else if (!listener.isFull()) {
            listener.add(peer);
            answer(State.OPEN);
        } else if (retries < CONNECT_RETRIES) {
            long later = network.timeline.after(SECONDS.toNanos(1L << retries));
            network.timeline.schedule(later, () -> send(() -> knock(retries + 1)));
        } else {
            state = State.TIMED_OUT;
        }
    }

    private void answer(State outcome) {
        peer.send(() -> state = state == State.CONNECTING ? outcome : state);
    }

    private void onData(byte[] bytes) {
        if (state == State.OPEN) {
            input.add(ByteBuffer.wrap(bytes));
        } else {
            send(peer::onReset);
        }
    }

    private void onReset() {
        if (state == State.OPEN) {
            state = State.RESET;
            // Some systems let a program read what came before the reset, but none that is portable counts on it.
            if (route != null) {
                input.clear();
            }
        }
    }

    private void endOutput() {
        if (!outputEnded) {
            outputEnded = true;
            sendOrReset(() -> peer.inputEnded = true);
        }
    }

    private void sendOrReset(Runnable onArrival) {
        if (route != null && route.resetsNow()) {
            send(peer::onReset);
            peer.send(this::onReset);
        } else {
            send(onArrival);
        }
    }

    private void send(Runnable onArrival) {
        lastArrival = Math.max(lastArrival, route == null ? network.timeline.now() : route.arrival());
        network.timeline.schedule(lastArrival, onArrival);
    }

    /** TCP learns that its peer has closed only from the reset that answers a write. */
    private boolean isBroken() {
        return outputEnded || (route == null && peer.state == State.CLOSED);
    }

    private long capacity() {
        return Math.max(1, (long) option(SO_SNDBUF, DEFAULT_BUFFER) + peer.option(SO_RCVBUF, DEFAULT_BUFFER));
    }

    private void checkConnected(String operation) throws SocketException {
        if (state != State.OPEN && route != null) {
            throw notConnected(operation);
        }
    }

    private void checkNotFailed(String operation) throws SocketException {
        switch (state) {
            case REFUSED -> throw new ConnectException("connect " + peer.local + ": Connection refused");
            case TIMED_OUT -> throw new ConnectException("connect " + peer.local + ": Connection timed out");
            case RESET -> throw new SocketException(operation + ": Connection reset by peer");
            default -> {}
        }
    }
}
