package org.ae4j.testkit.sim;

import static java.net.StandardSocketOptions.SO_LINGER;
import static java.net.StandardSocketOptions.SO_RCVBUF;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.ae4j.Ae.NONE;
import static org.ae4j.Ae.READABLE;
import static org.ae4j.Ae.WRITABLE;

import java.net.ConnectException;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketOption;
import java.nio.ByteBuffer;
import java.util.Map;

/** One end of a TCP connection, which behaves as on Linux. It affects its peer only by sending packets. */
final class TcpSocket extends StreamSocket {
    private static final int CONNECT_RETRIES = 6;
    /** How long Linux tries to connect to a machine that does not answer. */
    private static final long SILENT_HOST_NANOS = SECONDS.toNanos(127);

    private enum State {
        CONNECTING,
        REFUSED,
        TIMED_OUT,
        OPEN,
        /** Reset, or ended in both directions. Input may still be waiting to be read. */
        OVER
    }

    private final TcpSocket peer;
    private final Route route;
    private final SendQueue output = new SendQueue();
    private Link link;
    private State state = State.OPEN;
    private long received;
    private long announcedWindowEnd;
    private boolean inputEnded;
    /** The program has closed the socket, which goes on sending what it holds. */
    private boolean orphaned;

    private boolean owesReset;

    /** Makes both ends. No program can use the other end until a listener has accepted it. */
    TcpSocket(
            Machine machine,
            SocketAddress local,
            Machine target,
            SocketAddress remote,
            Map<SocketOption<?>, ?> options) {
        super(machine, local, options);
        route = new Route(machine.network());
        link = new Link(route, machine, target);
        peer = machine == target && local.equals(remote) ? this : new TcpSocket(this, target, remote);
    }

    private TcpSocket(TcpSocket peer, Machine machine, SocketAddress local) {
        super(machine, local, Map.of());
        this.route = peer.route;
        this.link = new Link(route, machine, peer.machine());
        this.peer = peer;
    }

    @Override
    void connect() {
        state = State.CONNECTING;
        link.send(() -> knock(0));
        if (peer.machine() != machine()) {
            Timeline timeline = network().timeline();
            timeline.schedule(timeline.after(SILENT_HOST_NANOS), () -> endConnect(State.TIMED_OUT));
        }
    }

    @Override
    boolean finishConnect() throws SocketException {
        throwError("connect");
        checkConnectDidNotFail();
        if (state == State.OVER) {
            throw new ConnectException("connect: Socket is not connected");
        }
        return state == State.OPEN;
    }

    @Override
    public int read(ByteBuffer into) throws SocketException {
        checkConnectDidNotFail();
        if (unread() > 0 || !into.hasRemaining()) {
            int count = takeInput(into);
            // As on Linux, a read is announced only once the peer believes that half of the window is used up.
            if (2 * (announcedWindowEnd - received) <= receiveBuffer()) {
                acknowledge();
            }
            return count;
        }
        // The end of the stream hides a reset that follows it.
        if (!inputEnded) {
            throwError("read");
        }
        return inputEnded || state == State.OVER ? -1 : 0;
    }

    @Override
    public int admit(long offered) throws SocketException {
        checkConnectDidNotFail();
        throwError("write");
        if (state == State.OVER || output.isEnded()) {
            throw new SocketException("write: " + BROKEN_PIPE);
        }
        return writeCount(offered, state == State.OPEN ? room() : 0);
    }

    @Override
    public void write(ByteBuffer admitted) {
        output.add(admitted);
        transmit();
    }

    @Override
    void shutdownOutput() throws SocketException {
        checkConnected("shutdown");
        output.end();
        transmit();
        changed();
    }

    @Override
    int unacknowledged() throws SocketException {
        checkConnectDidNotFail();
        throwError("unacknowledged");
        return output.unacknowledged();
    }

    @Override
    void setOption(SocketOption<?> option, Object value) {
        super.setOption(option, value);
        if (option.equals(SO_RCVBUF)) {
            acknowledge();
        }
    }

    @Override
    SocketAddress remote() throws SocketException {
        checkConnected("remoteAddress");
        return peerAddress();
    }

    @Override
    SocketAddress peerAddress() {
        return peer.local();
    }

    @Override
    public int readiness() {
        if (state != State.OPEN) {
            return state == State.CONNECTING ? NONE : READABLE | WRITABLE;
        }
        return (inputEnded || unread() > 0 ? READABLE : NONE)
                | (output.isEnded() || 3 * room() >= sendBuffer() ? WRITABLE : NONE);
    }

    @Override
    public void close() {
        machine().streams().release(this);
        orphaned = true;
        if (state == State.CONNECTING || unread() > 0 || option(SO_LINGER) == 0) {
            abort();
        } else {
            output.end();
            transmit();
        }
    }

    @Override
    void abort() {
        if (state != State.OVER) {
            state = State.OVER;
            link.send(peer::onReset);
        }
    }

    /**
     * Handles the connect's request where it arrives. A listener whose backlog is full does not answer, so the request
     * is repeated at growing intervals.
     */
    private void knock(int retries) {
        if (state != State.CONNECTING) {
            return;
        }
        Machine target = peer.machine();
        if (!target.isPowered()) {
            target.whenBack(() -> link.send(() -> knock(retries)));
            return;
        }
        peer.renewLink();
        if (peer == this) {
            // The socket has dialled its own address, which TCP treats as two peers connecting at the same moment.
            establish();
        } else if (!(target.streams().find(peer.local(), local()) instanceof Listener listener)
                || listener.refusesNow()) {
            peer.link.send(() -> onAnswer(State.REFUSED));
        } else if (!listener.isFull()) {
            listener.add(peer);
            establish();
        } else {
            // The last request is given its interval too, which makes 127 seconds in all.
            Runnable next = retries < CONNECT_RETRIES
                    ? () -> link.send(() -> knock(retries + 1))
                    : () -> endConnect(State.TIMED_OUT);
            network().timeline().schedule(network().timeline().after(SECONDS.toNanos(1L << retries)), next);
        }
    }

    /** Completes the handshake, in which each end learns the other's receive window. */
    private void establish() {
        peer.output.acknowledge(0, receiveBuffer());
        int window = peer.receiveBuffer();
        peer.link.send(() -> {
            output.acknowledge(0, window);
            onAnswer(State.OPEN);
        });
    }

    private void onAnswer(State outcome) {
        if (outcome != State.OPEN || takesPacket()) {
            endConnect(outcome);
        }
    }

    private void endConnect(State outcome) {
        if (state == State.CONNECTING) {
            state = outcome;
            changed();
        }
    }

    /**
     * Whether this socket can take a packet. After its machine has crashed it cannot, and the machine answers with a
     * reset once it has power again.
     */
    private boolean takesPacket() {
        if (!link.isForgotten()) {
            return true;
        }
        state = State.OVER;
        if (machine().isPowered()) {
            renewLink();
            link.send(peer::onReset);
        } else if (!owesReset) {
            owesReset = true;
            machine().whenBack(() -> {
                owesReset = false;
                takesPacket();
            });
        }
        return false;
    }

    /** Gives the socket a new link if its machine has restarted since the old one was made. */
    private void renewLink() {
        if (link.isForgotten()) {
            link = new Link(route, machine(), peer.machine());
        }
    }

    /** Sends what the peer has room for. */
    private void transmit() {
        if (state != State.OPEN) {
            return;
        }
        ByteBuffer segment = output.takeSegment();
        if (segment != null) {
            sendOrReset(() -> peer.onData(segment));
        }
        if (output.takeEnd()) {
            sendOrReset(peer::onEnd);
        }
    }

    private void sendOrReset(Runnable onArrival) {
        if (route.resetsNow()) {
            network().trace().milestone(machine().name(), "has its connection " + this + " reset by the network");
            // The reset takes the segment's place, so that no later one arrives after a gap.
            link.send(() -> {
                peer.onReset();
                peer.link.send(this::onReset);
            });
        } else {
            link.send(onArrival);
        }
    }

    /** Tells the peer how much has arrived, and how much more there is room for. */
    private void acknowledge() {
        if (state == State.OPEN) {
            long position = received + (inputEnded ? 1 : 0);
            long windowEnd = received - unread() + receiveBuffer();
            announcedWindowEnd = windowEnd;
            link.send(() -> peer.onAcknowledgement(position, windowEnd));
        }
    }

    private void onData(ByteBuffer segment) {
        if (!takesPacket()) {
            return;
        }
        if (orphaned) {
            abort();
        } else if (state == State.OPEN) {
            received += segment.remaining();
            addInput(segment);
            acknowledge();
        }
    }

    private void onEnd() {
        if (takesPacket() && state == State.OPEN) {
            inputEnded = true;
            acknowledge();
            finishIfBothEnded();
            changed();
        }
    }

    private void onAcknowledgement(long position, long windowEnd) {
        if (takesPacket() && state == State.OPEN) {
            output.acknowledge(position, windowEnd);
            transmit();
            finishIfBothEnded();
            changed();
        }
    }

    private void onReset() {
        if (state == State.OPEN) {
            state = State.OVER;
            setError(inputEnded && !output.isEnded() ? BROKEN_PIPE : RESET);
            changed();
        }
    }

    private void finishIfBothEnded() {
        if (inputEnded && output.isEnded() && output.unacknowledged() == 0) {
            state = State.OVER;
        }
    }

    private long room() {
        return (long) sendBuffer() - output.unacknowledged();
    }

    private void checkConnected(String operation) throws SocketException {
        if (state != State.OPEN) {
            throw notConnected(operation);
        }
    }

    private void checkConnectDidNotFail() throws ConnectException {
        if (state == State.REFUSED || state == State.TIMED_OUT) {
            String cause = state == State.REFUSED ? "refused" : "timed out";
            throw new ConnectException("connect " + peer.local() + ": Connection " + cause);
        }
    }
}
