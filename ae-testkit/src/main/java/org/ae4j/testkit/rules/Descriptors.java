package org.ae4j.testkit.rules;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assertions.fail;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.ae4j.Ae;
import org.ae4j.AeIo;

/**
 * Opens a test's descriptors, puts them in the state that it needs, and closes those that it leaves. Each method waits
 * until its effect can be seen, since not every system delivers on loopback at once.
 */
final class Descriptors {
    static final InetSocketAddress ANY_PORT = anyPortOf("127.0.0.1");
    static final InetSocketAddress ANY_IPV6_PORT = anyPortOf("::1");

    private static final int CHUNK = 64 * 1024;

    private final Set<Integer> open = new HashSet<>();
    private final AeIo io;
    private final Duration patience;

    Descriptors(AeIo io, Duration patience) {
        this.io = io;
        this.patience = patience;
    }

    static ByteBuffer bytes(String text) {
        return ByteBuffer.wrap(text.getBytes(US_ASCII));
    }

    /** The text that a read has put in a buffer. */
    static String textIn(ByteBuffer filled) {
        return US_ASCII.decode(filled.duplicate().flip()).toString();
    }

    @SuppressWarnings("AddressSelection") // a literal names one address
    static InetSocketAddress anyPortOf(String literal) {
        return new InetSocketAddress(literal, 0);
    }

    /** Has the fd closed when the test ends, and returns it. */
    int own(int fd) {
        assertTrue(fd >= 0 && open.add(fd), () -> "a new descriptor must have a free number, but got " + fd);
        return fd;
    }

    /** Leaves the closing of an fd to the caller. */
    int disown(int fd) {
        open.remove(fd);
        return fd;
    }

    void close(int fd) {
        io.close(disown(fd));
    }

    void close(Pair pair) {
        close(pair.near());
        close(pair.far());
    }

    void closeAll() {
        List.copyOf(open).forEach(this::close);
    }

    /** A socket pair, whose near end is writable and not readable. */
    Pair pair() throws IOException {
        return ownBoth(io.socketPair());
    }

    /** A socket pair, whose near end is writable and has one byte to read. */
    Pair readyPair() throws IOException {
        Pair pair = pair();
        send(pair, "x");
        return pair;
    }

    /** A pair that leaves lower numbers free, so that once it is closed nothing else in the JVM takes its numbers. */
    Pair highPair() throws IOException {
        List<Pair> lower = List.of(pair(), pair(), pair(), pair());
        Pair high = pair();
        lower.forEach(this::close);
        return high;
    }

    /** A new pair whose near end has the number of a closed fd, if the backend hands that out again. */
    Pair pairNumbered(int fd) throws IOException {
        List<Pair> others = new ArrayList<>();
        Pair pair = pair();
        while (pair.near() != fd && pair.far() != fd && others.size() < 64) {
            others.add(pair);
            pair = pair();
        }
        others.forEach(this::close);
        return pair.far() == fd ? pair.reversed() : pair;
    }

    int closedFd() throws IOException {
        Pair pair = highPair();
        close(pair);
        return pair.near();
    }

    Pair pipe() throws IOException {
        return ownBoth(io.pipe());
    }

    int listen(SocketAddress address) throws IOException {
        return own(io.listen(address, 16));
    }

    int connect(int listener) throws IOException {
        return own(io.connect(io.localAddress(listener)));
    }

    /** Connects, waits for the outcome, and throws if the connect fails. */
    void tryToConnect(SocketAddress remote) throws IOException {
        int client = own(io.connect(remote));
        await(client, Ae.WRITABLE);
        io.finishConnect(client);
    }

    int accept(int listener) throws IOException {
        await(listener, Ae.READABLE);
        int accepted = io.accept(listener);
        assertNotEquals(AeIo.NO_CONNECTION, accepted, "a readable listener must have a connection to accept");
        return own(accepted);
    }

    /** A connection to a listener: near is the accepted end. */
    Pair connection(int listener) throws IOException {
        return establish(listener, connect(listener));
    }

    Pair establish(int listener, int client) throws IOException {
        int accepted = accept(listener);
        awaitConnected(client);
        return new Pair(accepted, client);
    }

    void awaitConnected(int client) throws IOException {
        await(client, Ae.WRITABLE);
        assertTrue(io.finishConnect(client), "finishConnect must return true once the connection is writable");
    }

    /** Checks that this many clients can connect to a listener with this backlog, though none is accepted. */
    void expectBacklogHolds(int backlog, int clients) throws IOException {
        int listener = own(io.listen(ANY_PORT, backlog));
        for (int i = 0; i < clients; i++) {
            awaitConnected(connect(listener));
        }
    }

    Pair tcpPair() throws IOException {
        return connection(listen(ANY_PORT));
    }

    /** A TCP connection whose far end has so small a send buffer that a large write is short. */
    Pair narrowTcpPair() throws IOException {
        Pair pair = tcpPair();
        io.setOption(pair.far(), StandardSocketOptions.SO_SNDBUF, 50_000);
        io.setOption(pair.far(), StandardSocketOptions.TCP_NODELAY, true);
        return pair;
    }

    /** An address where nobody listens. A client socket holds its port, so no other program can listen there. */
    SocketAddress refusingAddress() throws IOException {
        int listener = listen(ANY_PORT);
        int client = own(io.connect(io.localAddress(listener), ANY_PORT, Map.of()));
        return io.localAddress(establish(listener, client).far());
    }

    /** Resets a TCP connection from its far end. */
    void reset(Pair pair) throws IOException {
        io.setOption(pair.far(), StandardSocketOptions.SO_LINGER, 0);
        close(pair.far());
        await(pair.near(), Ae.READABLE);
    }

    /** Writes at the far end, and waits until the near end is readable. */
    void send(Pair pair, String text) throws IOException {
        assertEquals(text.length(), io.write(pair.far(), bytes(text)), "a short write must be taken whole");
        await(pair.near(), Ae.READABLE);
    }

    /** Reads exactly the given text. */
    void expect(int fd, String text) throws IOException {
        ByteBuffer into = ByteBuffer.allocate(text.length());
        while (into.hasRemaining()) {
            await(fd, Ae.READABLE);
            assertTrue(io.read(fd, into) > 0, () -> "expected to read \"" + text + "\", but got only " + textIn(into));
        }
        assertEquals(text, textIn(into), "the bytes read must be the bytes written");
    }

    void expectEnd(int fd) throws IOException {
        await(fd, Ae.READABLE);
        assertEquals(-1, io.read(fd, ByteBuffer.allocate(1)), "read must return -1 at the end of the stream");
    }

    /** Checks that a connection carries bytes both ways. */
    void expectWorks(Pair pair) throws IOException {
        send(pair, "ping");
        expect(pair.near(), "ping");
        send(pair.reversed(), "pong");
        expect(pair.far(), "pong");
    }

    /** Writes until a write would block, and returns how many bytes that took. */
    long fill(int fd) throws IOException {
        ByteBuffer chunk = ByteBuffer.allocate(CHUNK);
        long total = 0;
        for (int i = 0; i < 4096; i++) {
            int count = io.write(fd, chunk.clear());
            if (count == 0) {
                return total;
            }
            total += count;
        }
        return fail("write must return 0 once the peer's buffers are full, but it took 4,096 chunks that nobody read");
    }

    /** As {@link #fill}, but goes on until the fd stays full, since bytes in flight can make room a moment later. */
    long block(int fd) throws IOException {
        long total = fill(fd);
        for (int i = 0; io.await(fd, Ae.WRITABLE, 2) != Ae.NONE; i++) {
            assertTrue(i < 1000, "an fd that takes no more output must not be writable");
            total += fill(fd);
        }
        return total;
    }

    /** Reads at the far end until the near end is writable again. */
    void unblock(Pair pair) throws IOException {
        for (int i = 0; io.await(pair.near(), Ae.WRITABLE, 0) == Ae.NONE; i++) {
            assertTrue(i < patience.toMillis(), "a socket must turn writable once its peer has read everything");
            drain(pair.far());
            io.await(pair.near(), Ae.WRITABLE, 1);
        }
    }

    /** Reads until a read would block, and returns the last read's result. */
    int drain(int fd) throws IOException {
        ByteBuffer chunk = ByteBuffer.allocate(CHUNK);
        int count;
        do {
            count = io.read(fd, chunk.clear());
        } while (count > 0);
        return count;
    }

    void await(int fd, int direction) throws IOException {
        assertEquals(
                direction,
                io.await(fd, direction, patience.toMillis()),
                () -> "expected fd " + fd + " to become ready for " + Calls.maskName(direction));
    }

    private Pair ownBoth(int[] ends) {
        return new Pair(own(ends[0]), own(ends[1]));
    }
}
