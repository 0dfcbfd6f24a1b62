package org.ae4j.net.model;

import static java.net.StandardSocketOptions.SO_LINGER;
import static java.net.StandardSocketOptions.SO_RCVBUF;
import static java.net.StandardSocketOptions.SO_SNDBUF;
import static java.net.StandardSocketOptions.TCP_NODELAY;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketOption;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.ae4j.AeIo;
import org.ae4j.net.tls.TlsChannel;

/** The far end of a conversation: a raw socket that sends and reads at its own pace, and remembers what it saw. */
final class Peer {
    private static final long BRISK = MILLISECONDS.toNanos(1), BORED = MILLISECONDS.toNanos(50);
    private static final ByteBuffer SCRATCH = ByteBuffer.allocateDirect(256 << 10);

    private final Conversation talk;
    private final World world;
    private final AeIo io;
    private final NavigableMap<Long, Long> receivedByTime = new TreeMap<>(Map.of(-Network.NEVER, 0L));
    private final ByteChannel socket = new Socket();
    private int listener = -1;
    private int fd = -1;
    private SocketAddress address;
    private boolean connected;
    private boolean endsAfterSending;
    private long stalledUntil;

    final Habits habits;
    /** Null without TLS. */
    final TlsChannel tls;

    /** How many of the first bytes come in the clear, before a handshake. */
    final int greeting;

    long toSend;
    long sent;
    long received;
    long lastActive;
    /** It shut down its output or closed, and did not ask for a reset. */
    boolean ended;

    /** It does nothing more until the connection has closed, and then finds out what it was sent. */
    boolean vanished;
    /** Its system takes nothing that is sent after it has left. */
    long mostItCouldGet = Long.MAX_VALUE;

    boolean askedForReset;
    boolean left;
    boolean sawEnd;
    boolean sawReset;
    private boolean readFailed;

    Peer(Conversation talk, Dice dice) {
        this.talk = talk;
        world = talk.world;
        io = world.network.io();
        habits = Habits.draw(dice, world.settings);
        toSend = habits.request();
        greeting = world.startsInTheClear() ? dice.size(world.settings.large() / 4) : 0;
        tls = world.security == null ? null : new TlsChannel(socket, world.security.peerEngine(!talk.isClient));
    }

    void dial(SocketAddress server) {
        try {
            fd = io.connect(server, world.settings.unix() ? world.newAddress() : null, socketOptions());
            address = io.localAddress(fd);
            takeTurn();
        } catch (IOException refused) {
            leave();
        }
    }

    SocketAddress listen() throws IOException {
        listener = io.listen(world.newAddress(), 1, socketOptions());
        address = io.localAddress(listener);
        takeTurn();
        return address;
    }

    boolean isAt(SocketAddress other) {
        // A socket that is still connecting may know only its port.
        return (address instanceof InetSocketAddress mine && other instanceof InetSocketAddress theirs)
                ? mine.getPort() == theirs.getPort()
                : (address != null && address.equals(other));
    }

    /** How much it read after the one time and up to the other. */
    long receivedBetween(long from, long to) {
        return to <= from
                ? 0
                : receivedByTime.floorEntry(to).getValue()
                        - receivedByTime.floorEntry(from).getValue();
    }

    /** How much data is in so many of the first bytes that it put on the wire. */
    long dataWithin(long bytes) {
        return tls == null ? bytes : tls.dataWithin(bytes);
    }

    long lastReceived() {
        return receivedByTime.lastKey();
    }

    /** Whether it will read no more. */
    boolean hasFinishedReading() {
        return left || sawEnd || readFailed;
    }

    boolean isGone() {
        return left || sawReset;
    }

    boolean hasMoreToSend() {
        return sent < toSend && !ended && !sawReset && !left;
    }

    void make(Move move, Dice dice) {
        if (connected && !left && !vanished) {
            talk.note("the peer's move is %s", move);
            try {
                move.make(this, dice);
            } catch (IOException e) {
                onReset(e);
            }
        }
    }

    void stall(long nanos) {
        stalledUntil = world.now() + nanos;
    }

    void talk(int bytes) throws IOException {
        if (!ended) {
            toSend += bytes;
            send();
        }
    }

    void halfClose() {
        endsAfterSending = true;
    }

    void close() {
        if (tls != null && tls.isEstablished()) {
            tls.end(() -> {});
        }
        ended = true;
        leave();
    }

    void reset() throws IOException {
        if (world.settings.unix()) {
            // A Unix socket has no reset, so the other end may see an end.
            ended = true;
        } else {
            io.setOption(fd, SO_LINGER, 0);
            askedForReset = true;
        }
        leave();
    }

    void vanish() {
        vanished = true;
    }

    /** Whether it may keep a connection waiting for ever. */
    boolean mayNeverRead() {
        return vanished || habits.neverReads();
    }

    void leave() {
        if (!left) {
            mostItCouldGet = talk.wire == null ? 0 : talk.wire.sent;
            left = true;
            io.close(fd);
            io.close(listener);
        }
    }

    private void takeTurn() {
        if (left) {
            return;
        }
        long before = sent + received;
        boolean awake = vanished ? talk.closed : (world.now() >= stalledUntil || world.isCalm());
        if (isConnected() && awake) {
            try {
                if (speaksTls()) {
                    tls.pump();
                }
                send();
            } catch (IOException e) {
                onReset(e);
            }
            if (wantsToRead()) {
                receive();
                // In TLS 1.2 its engine answers close_notify by itself.
                ended |= tls != null && world.security.isTls12() && tls.engine().isInboundDone();
            }
        }
        long pause = world.isCalm() ? BRISK : habits.period();
        world.peerAgenda.at(world.now() + (sent + received > before ? pause : Math.max(pause, BORED)), this::takeTurn);
    }

    private boolean isConnected() {
        try {
            if (!connected) {
                connected = listener >= 0 ? (fd = io.accept(listener)) >= 0 : io.finishConnect(fd);
            }
        } catch (IOException e) {
            talk.note("the peer cannot connect: %s", e);
            if (listener < 0) {
                leave();
            }
        }
        return connected;
    }

    private boolean speaksTls() {
        return tls != null && received >= greeting;
    }

    private boolean wantsToRead() {
        boolean busy = habits.neverReads() || (habits.writesFirst() && hasMoreToSend());
        return !hasFinishedReading() && (!busy || talk.closed || received < greeting);
    }

    private void send() throws IOException {
        if (hasMoreToSend() && received >= greeting) {
            int most = world.isCalm() ? SCRATCH.capacity() : habits.sendStep();
            ByteBuffer piece = talk.input.piece(sent, (int) Math.min(most, toSend - sent));
            int count = tls == null ? socket.write(piece) : tls.write(piece);
            if (count > 0) {
                sent += count;
                lastActive = world.now();
                talk.note("the peer sends %d, to %d", count, sent);
            }
        }
        if (endsAfterSending && sent == toSend && !ended && (tls == null || tls.isEstablished())) {
            ended = true;
            lastActive = world.now();
            talk.note("the peer ends");
            if (tls == null) {
                io.shutdownOutput(fd);
            } else {
                tls.end(() -> io.shutdownOutput(fd));
            }
        }
    }

    private void receive() {
        try {
            SCRATCH.clear().limit(world.isCalm() ? SCRATCH.capacity() : habits.readStep());
            if (received < greeting) {
                SCRATCH.limit((int) Math.min(SCRATCH.limit(), greeting - received));
            }
            int count = speaksTls() ? tls.read(SCRATCH) : socket.read(SCRATCH);
            if (count > 0) {
                talk.note("the peer reads %d, to %d", count, received + count);
                talk.check(talk.output.matches(received, SCRATCH.flip()), "C1", "the peer got the wrong bytes");
                received += count;
                lastActive = world.now();
                receivedByTime.put(lastActive, received);
            } else if (count < 0) {
                onEnd();
            }
        } catch (IOException e) {
            readFailed = true;
            onReset(e);
        }
    }

    private void onEnd() {
        // Once a write has reported the reset, Linux gives a read what looks like an end.
        readFailed = sawReset;
        sawEnd = !sawReset;
        talk.note(sawEnd ? "the peer sees a clean end" : "the peer has read all that the reset left");
        if (habits.closesAtEnd()) {
            close();
        }
    }

    private void onReset(IOException e) {
        sawReset = true;
        talk.note("the peer sees %s", e);
    }

    private Map<SocketOption<?>, ?> socketOptions() {
        int send = world.settings.sendBuffer(), receive = world.settings.receiveBuffer();
        return world.settings.unix()
                ? Map.of(SO_SNDBUF, send, SO_RCVBUF, receive)
                : Map.of(SO_SNDBUF, send, SO_RCVBUF, receive, TCP_NODELAY, true);
    }

    private final class Socket implements ByteChannel {
        @Override
        public int read(ByteBuffer into) throws IOException {
            return io.read(fd, into);
        }

        @Override
        public int write(ByteBuffer from) throws IOException {
            return io.write(fd, from);
        }

        @Override
        public boolean isOpen() {
            return !left;
        }

        @Override
        public void close() {
            leave();
        }
    }
}
