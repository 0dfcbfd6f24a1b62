package org.ae4j.testkit.rules;

import static java.net.StandardSocketOptions.SO_BROADCAST;
import static java.net.StandardSocketOptions.SO_KEEPALIVE;
import static java.net.StandardSocketOptions.SO_LINGER;
import static java.net.StandardSocketOptions.SO_RCVBUF;
import static java.net.StandardSocketOptions.SO_REUSEADDR;
import static java.net.StandardSocketOptions.SO_REUSEPORT;
import static java.net.StandardSocketOptions.SO_SNDBUF;
import static java.net.StandardSocketOptions.TCP_NODELAY;
import static org.ae4j.Ae.NONE;
import static org.ae4j.Ae.READABLE;
import static org.ae4j.Ae.WRITABLE;
import static org.ae4j.testkit.rules.Descriptors.ANY_PORT;
import static org.ae4j.testkit.rules.Descriptors.bytes;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.BindException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketOption;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.ae4j.AeIo;
import org.ae4j.testkit.Capability;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

/** I8, I12 and I16: each socket option and the backlog take effect, however they are given. */
public abstract class OptionRules extends Rules {
    private static final List<SocketOption<Integer>> SIZES = List.of(SO_SNDBUF, SO_RCVBUF);

    /** The second needs more than 16 bits, and is below the most that systems allow by default. */
    private static final int SMALL = 12_000, LARGE = 100_000;

    private interface Opener {
        /** Returns a socket that has been given the options. */
        int open(Map<SocketOption<?>, ?> options) throws IOException;
    }

    private interface Connector {
        /** Returns a connection whose near end has been given the options. */
        Pair connect(Map<SocketOption<?>, ?> options) throws IOException;
    }

    static final SocketOption<Integer> UNLISTED = new Unlisted("SO_UNLISTED", Integer.class);

    private record Unlisted(String name, Class<Integer> type) implements SocketOption<Integer> {}

    @Test
    void i8_theListedOptionsAreAccepted() throws IOException {
        Map<SocketOption<?>, ?> options = Map.of(
                SO_REUSEADDR,
                true,
                SO_KEEPALIVE,
                true,
                TCP_NODELAY,
                true,
                SO_SNDBUF,
                65_536,
                SO_RCVBUF,
                65_536,
                SO_LINGER,
                -1);
        int listener = fds.own(io.listen(ANY_PORT, 16, options));
        Pair pair = fds.establish(listener, fds.own(io.connect(io.localAddress(listener), null, options)));
        for (SocketOption<Boolean> flag : List.of(SO_REUSEADDR, SO_KEEPALIVE, TCP_NODELAY)) {
            io.setOption(pair.near(), flag, false);
        }
        for (SocketOption<Integer> size : List.of(SO_SNDBUF, SO_RCVBUF)) {
            io.setOption(pair.near(), size, 32_768);
        }
        fds.expectWorks(pair);
    }

    @Test
    void i8_otherOptionsAreUnsupported() throws IOException {
        int fd = fds.tcpPair().near();
        List<Executable> attempts =
                List.of(() -> io.setOption(fd, UNLISTED, 0), () -> io.listen(ANY_PORT, 1, Map.of(UNLISTED, 0)));
        for (Executable attempt : attempts) {
            assertThrows(UnsupportedOperationException.class, attempt, "an option that is not listed must be refused");
        }
    }

    @Test
    void i8_reusePortLetsListenersShareAPort() throws IOException {
        require(Capability.REUSE_PORT);
        Map<SocketOption<?>, ?> shared = Map.of(SO_REUSEPORT, true);
        SocketAddress address = io.localAddress(fds.own(io.listen(ANY_PORT, 1, shared)));
        int second = fds.own(io.listen(address, 1, shared));
        assertEquals(address, io.localAddress(second), "both listeners must have the same address");
    }

    @Test
    void i8_aLingerOfZeroResetsAndANegativeOneDoesNot() throws IOException {
        for (Connector way : waysToGiveOptions().values()) {
            Pair reset = way.connect(Map.of(SO_LINGER, 0));
            fds.close(reset.near());
            fds.await(reset.far(), READABLE);
            assertThrows(
                    SocketException.class,
                    () -> io.read(reset.far(), ByteBuffer.allocate(1)),
                    "with SO_LINGER 0, closing a connection must reset it");

            Pair undone = way.connect(Map.of(SO_LINGER, 0));
            io.setOption(undone.near(), SO_LINGER, -1);
            for (Pair orderly : List.of(undone, way.connect(Map.of(SO_LINGER, -1)), way.connect(Map.of()))) {
                fds.close(orderly.near());
                fds.expectEnd(orderly.far());
            }
        }
    }

    @Test
    void i8_aLargerSendBufferTakesMore() throws IOException {
        requireLinuxHabits("keeps to the size of a send buffer");
        for (Map.Entry<String, Connector> way : waysToGiveOptions().entrySet()) {
            long small = bytesHeld(way.getValue(), SMALL);
            long large = bytesHeld(way.getValue(), LARGE);
            assertTrue(
                    small < large && large < 10 * LARGE,
                    () -> "SO_SNDBUF given to " + way.getKey() + " must bound the output that waits, but " + SMALL
                            + " held " + small + " bytes and " + LARGE + " held " + large);
        }
    }

    @Test
    void i8_aPortIsSharedOnlyIfBothSocketsAskForIt() throws IOException {
        require(Capability.REUSE_PORT);
        SocketAddress shared = io.localAddress(fds.own(io.listen(ANY_PORT, 1, Map.of(SO_REUSEPORT, true))));
        assertThrows(BindException.class, () -> fds.listen(shared), "SO_REUSEPORT must be off by default");
        assertThrows(
                BindException.class,
                () -> fds.own(io.listen(shared, 1, Map.of(SO_REUSEPORT, false))),
                "SO_REUSEPORT false must not share a port");
    }

    @Test
    void i8_connectSetsItsOptionsBeforeItBinds() throws IOException {
        require(Capability.REUSE_PORT);
        Map<SocketOption<?>, ?> shared = Map.of(SO_REUSEPORT, true);
        SocketAddress local = ANY_PORT;
        for (int i = 0; i < 2; i++) {
            int listener = fds.listen(ANY_PORT);
            int client = fds.own(io.connect(io.localAddress(listener), local, shared));
            local = io.localAddress(fds.establish(listener, client).far());
        }
    }

    @Test
    void u1_bindDatagramSetsItsOptionsBeforeItBinds() throws IOException {
        require(Capability.DATAGRAMS);
        require(Capability.REUSE_PORT);
        Map<SocketOption<?>, ?> shared = Map.of(SO_REUSEPORT, true);
        SocketAddress address = io.localAddress(fds.own(io.bindDatagram(ANY_PORT, shared)));
        assertEquals(address, io.localAddress(fds.own(io.bindDatagram(address, shared))), "both must have the port");
    }

    @Test
    void i12_aConnectionHasTheOptionsThatItWasGiven() throws IOException {
        requireGetOption();
        for (Map.Entry<String, Connector> way : waysToGiveOptions().entrySet()) {
            Opener opener = options -> way.getValue().connect(options).near();
            expectFlagsHold(way.getKey(), opener, List.of(SO_KEEPALIVE, TCP_NODELAY));
            expectSizesHold(way.getKey(), opener);
            assertEquals(0, io.getOption(opener.open(Map.of(SO_LINGER, 0)), SO_LINGER), "SO_LINGER must be 0");
            assertTrue(io.getOption(opener.open(Map.of(SO_LINGER, -1)), SO_LINGER) < 0, "SO_LINGER must be off");
        }
    }

    @Test
    void i12_aListenerHasTheOptionsThatItWasGiven() throws IOException {
        requireGetOption();
        Opener opener = options -> fds.own(io.listen(ANY_PORT, 1, options));
        expectFlagsHold("listen", opener, withReusePort(SO_REUSEADDR, SO_KEEPALIVE, TCP_NODELAY));
        expectSizesHold("listen", opener);
    }

    @Test
    void i12_aDatagramSocketHasTheOptionsThatItWasGiven() throws IOException {
        require(Capability.DATAGRAMS);
        requireGetOption();
        Opener bound = options -> fds.own(io.bindDatagram(ANY_PORT, options));
        for (Opener opener : List.of(bound, options -> set(bound.open(Map.of()), options))) {
            expectFlagsHold("a datagram socket", opener, withReusePort(SO_REUSEADDR, SO_BROADCAST));
            expectSizesHold("a datagram socket", opener);
        }
    }

    @Test
    void i12_aUnixSocketHasTheBufferSizesThatItWasGiven() throws IOException {
        requireGetOption();
        expectSizesHold("a socket pair", options -> set(fds.pair().near(), options));
    }

    @Test
    void i12_keepAliveHasTheTimesThatItWasGiven() throws IOException {
        requireGetOption();
        Map<SocketOption<?>, Integer> times = Map.of(
                Host.tcpOption("TCP_KEEPIDLE"),
                7000,
                Host.tcpOption("TCP_KEEPINTERVAL"),
                300,
                Host.tcpOption("TCP_KEEPCOUNT"),
                3);
        for (Map.Entry<String, Connector> way : waysToGiveOptions().entrySet()) {
            int fd = requireImplemented(() -> way.getValue().connect(times)).near();
            for (SocketOption<?> option : times.keySet()) {
                assertEquals(times.get(option), io.getOption(fd, option), option + " given to " + way.getKey());
            }
        }
    }

    @Test
    void i12_settingAnOptionChangesNoOtherOptionOrSocket() throws IOException {
        requireGetOption();
        Pair pair = fds.tcpPair();
        List<SocketOption<Boolean>> flags = withReusePort(SO_REUSEADDR, SO_KEEPALIVE, TCP_NODELAY);
        Map<SocketOption<?>, Object> peers = valuesOf(pair.near(), flags);
        Map<SocketOption<?>, Object> expected = valuesOf(pair.far(), flags);
        for (boolean value : new boolean[] {true, false}) {
            for (SocketOption<Boolean> flag : flags) {
                io.setOption(pair.far(), flag, value);
                expected.put(flag, value);
                assertEquals(expected, valuesOf(pair.far(), flags), "setOption must change " + flag + " alone");
                assertEquals(peers, valuesOf(pair.near(), flags), "setOption must change no other socket");
            }
        }
    }

    @Test
    void i12_aNewConnectionHasNoOptionThatNobodyAskedFor() throws IOException {
        requireGetOption();
        Pair pair = fds.tcpPair();
        for (int fd : new int[] {pair.near(), pair.far()}) {
            assertFalse(io.getOption(fd, SO_KEEPALIVE), "SO_KEEPALIVE must be off by default");
            assertFalse(io.getOption(fd, TCP_NODELAY), "TCP_NODELAY must be off by default");
            assertTrue(io.getOption(fd, SO_LINGER) < 0, "SO_LINGER must be off by default");
        }
    }

    @Test
    void i12_norHasANewListener() throws IOException {
        requireGetOption();
        int listener = fds.listen(ANY_PORT);
        assertFalse(io.getOption(listener, SO_KEEPALIVE), "SO_KEEPALIVE must be off by default");
        assertFalse(io.getOption(listener, TCP_NODELAY), "TCP_NODELAY must be off by default");
        assertTrue(io.getOption(listener, SO_LINGER) < 0, "SO_LINGER must be off by default");
        assertTrue(io.getOption(listener, SO_SNDBUF) > 0, "SO_SNDBUF must have a size by default");
    }

    @Test
    void u1_aDatagramSocketRefusesTcpsOption() throws IOException {
        require(Capability.DATAGRAMS);
        require(Capability.OS_NETWORK);
        requireLinuxHabits("refuses an option of another protocol");
        int fd = fds.own(io.bindDatagram(ANY_PORT));
        assertThrows(SocketException.class, () -> io.setOption(fd, TCP_NODELAY, true), "UDP has no such option");
    }

    @Test
    void i12_getOptionRefusesWhatSetOptionRefuses() throws IOException {
        requireGetOption();
        int socket = fds.tcpPair().near();
        assertThrows(UnsupportedOperationException.class, () -> io.getOption(socket, UNLISTED), "it is not listed");
        for (int fd : new int[] {fds.pipe().near(), fds.closedFd(), -1}) {
            assertThrows(IOException.class, () -> io.getOption(fd, SO_RCVBUF), "only an open socket has options");
        }
    }

    @Test
    void i16_aLargeBacklogHoldsThatManyConnections() throws IOException {
        int backlog = 100;
        int listener = fds.own(io.listen(ANY_PORT, backlog));
        Set<SocketAddress> clients = new HashSet<>();
        for (int i = 0; i < backlog; i++) {
            int client = fds.connect(listener);
            fds.awaitConnected(client);
            clients.add(io.localAddress(client));
        }
        while (!clients.isEmpty()) {
            assertTrue(clients.remove(io.remoteAddress(fds.accept(listener))), "each client must be accepted once");
        }
        assertEquals(AeIo.NO_CONNECTION, io.accept(listener), "nobody else is waiting");
    }

    @Test
    void i16_aBacklogOfZeroOrLessStillHoldsSeveral() throws IOException {
        for (int backlog : new int[] {0, -1, Integer.MAX_VALUE}) {
            fds.expectBacklogHolds(backlog, 4);
        }
    }

    @Test
    void i16_beyondASmallBacklogAConnectDoesNotEnd() throws IOException {
        require(Capability.OS_NETWORK);
        requireLinuxHabits("leaves a connect waiting while the backlog is full");
        int listener = fds.own(io.listen(ANY_PORT, 1));
        int client = fds.connect(listener);
        for (int connected = 0; io.await(client, WRITABLE, 10) != NONE; connected++) {
            assertTrue(connected < 12, "a backlog of 1 must not hold a dozen connections");
            client = fds.connect(listener);
        }
        assertFalse(io.finishConnect(client), "finishConnect must return false until the connect has ended");
        assertEquals(0, io.read(client, ByteBuffer.allocate(1)), "a read must return 0 until then");
        assertEquals(0, io.write(client, bytes("x")), "a write must return 0 until then");
        assertEquals(NONE, io.await(client, BOTH, 0), "the socket must not be ready until then");
        assertInstanceOf(Inet4Address.class, localHostOf(client), "the socket must have an address of its family");
        int bound = fds.own(io.connect(io.localAddress(listener), ANY_PORT, Map.of()));
        assertEquals(ANY_PORT.getAddress(), localHostOf(bound), "a local address must hold from the start");
        loop.createFileEvent(client, BOTH, calls.file("connected"));
        expectSleep("while a connect is under way");
    }

    /** The peer's receive buffer counts too, so it gets a fixed size: a host's default may be many megabytes. */
    private long bytesHeld(Connector way, int sendBuffer) throws IOException {
        Pair pair = way.connect(Map.of(SO_SNDBUF, sendBuffer));
        io.setOption(pair.far(), SO_RCVBUF, 65_536);
        return fds.block(pair.near());
    }

    private InetAddress localHostOf(int fd) throws IOException {
        return ((InetSocketAddress) io.localAddress(fd)).getAddress();
    }

    private Map<String, Connector> waysToGiveOptions() {
        return new TreeMap<>(Map.<String, Connector>of(
                "listen",
                options -> fds.connection(fds.own(io.listen(ANY_PORT, 16, options))),
                "connect",
                options -> connect(null, options),
                "connect from a local address",
                options -> connect(ANY_PORT, options),
                "setOption",
                options -> {
                    Pair pair = fds.tcpPair();
                    set(pair.near(), options);
                    return pair;
                }));
    }

    private Pair connect(@Nullable SocketAddress local, Map<SocketOption<?>, ?> options) throws IOException {
        int listener = fds.listen(ANY_PORT);
        return fds.establish(listener, fds.own(io.connect(io.localAddress(listener), local, options)))
                .reversed();
    }

    private int set(int fd, Map<SocketOption<?>, ?> options) throws IOException {
        for (Map.Entry<SocketOption<?>, ?> option : options.entrySet()) {
            set(fd, option.getKey(), option.getValue());
        }
        return fd;
    }

    private <T> void set(int fd, SocketOption<T> option, Object value) throws IOException {
        io.setOption(fd, option, option.type().cast(value));
    }

    /** Gives all the flags at once, with one of them differing from the others, so that a mix-up shows. */
    private void expectFlagsHold(String way, Opener opener, List<SocketOption<Boolean>> flags) throws IOException {
        for (SocketOption<Boolean> odd : flags) {
            for (boolean value : new boolean[] {true, false}) {
                Map<SocketOption<?>, Object> given = new HashMap<>();
                flags.forEach(flag -> given.put(flag, flag.equals(odd) == value));
                assertEquals(given, valuesOf(opener.open(given), flags), "the options given to " + way + " must hold");
            }
        }
    }

    /** Linux doubles a size, and other systems may raise it to many segments once the socket connects. */
    private void expectSizesHold(String way, Opener opener) throws IOException {
        for (SocketOption<Integer> larger : SIZES) {
            Map<SocketOption<?>, Integer> given = new HashMap<>();
            SIZES.forEach(option -> given.put(option, option.equals(larger) ? LARGE : SMALL));
            int fd = opener.open(given);
            for (SocketOption<Integer> option : SIZES) {
                int size = given.getOrDefault(option, 0);
                int actual = io.getOption(fd, option);
                assertTrue(
                        actual >= size * 0.9 && (actual <= size * 2.2 || !Host.isLinux()),
                        () -> option + " " + size + " given to " + way + " must hold, but it is " + actual);
            }
        }
    }

    private Map<SocketOption<?>, Object> valuesOf(int fd, List<SocketOption<Boolean>> flags) throws IOException {
        Map<SocketOption<?>, Object> values = new HashMap<>();
        for (SocketOption<Boolean> flag : flags) {
            values.put(flag, io.getOption(fd, flag));
        }
        return values;
    }

    @SafeVarargs
    private List<SocketOption<Boolean>> withReusePort(SocketOption<Boolean>... others) {
        List<SocketOption<Boolean>> flags = new ArrayList<>();
        for (SocketOption<Boolean> flag : others) {
            flags.add(flag);
        }
        if (supports(Capability.REUSE_PORT)) {
            flags.add(SO_REUSEPORT);
        }
        return flags;
    }

    private void requireGetOption() throws IOException {
        int listener = fds.listen(ANY_PORT);
        requireImplemented(() -> io.getOption(listener, SO_RCVBUF));
    }
}
