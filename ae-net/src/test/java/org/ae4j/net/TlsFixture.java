package org.ae4j.net;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;
import org.ae4j.net.tls.Engine;
import org.ae4j.net.tls.Identity;
import org.ae4j.net.tls.TlsChannel;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.provider.Arguments;

/** Runs a class's tests with the JDK's engine on every backend, and with Conscrypt's on two. Peers use the JDK's. */
abstract class TlsFixture extends NetFixture {
    static final String TLS_13 = "TLSv1.3", TLS_12 = "TLSv1.2";

    /** A peer's socket with TLS on it. */
    record SecureWire(Wire plain, TlsChannel tls) implements Wire {
        @Override
        public int read(ByteBuffer into) throws IOException {
            return tls.read(into);
        }

        @Override
        public int write(ByteBuffer from) throws IOException {
            return tls.write(from);
        }

        /** Only {@code close_notify}: the socket stays open both ways. */
        @Override
        public void shutdownOutput() {
            tls.end(() -> {});
        }

        @Override
        public void reset() throws IOException {
            plain.reset();
        }

        @Override
        public List<SocketAddress> addresses() throws IOException {
            return plain.addresses();
        }

        @Override
        public boolean isOpen() {
            return plain.isOpen();
        }

        @Override
        public void close() throws IOException {
            plain.close();
        }
    }

    @Parameter(1)
    Engine engine;

    /** The peers whose handshakes and records go on whenever the test waits. */
    final List<SecureWire> wires = new ArrayList<>();

    static Stream<?> backends() {
        return Stream.concat(
                NetFixture.backends().map(backend -> Arguments.of(backend, Engine.JDK)),
                Stream.of(realBackends().findFirst().orElseThrow(), Network.SIMULATOR)
                        .map(backend -> Arguments.of(backend, Engine.CONSCRYPT)));
    }

    /** For tests in which the backend plays no part. */
    static Stream<?> onOneBackend() {
        String backend = realBackends().findFirst().orElseThrow();
        return Stream.of(Engine.values()).map(engine -> Arguments.of(backend, engine));
    }

    /** For tests in which the engine plays no part. */
    static Stream<?> withOneEngine() {
        return NetFixture.backends().map(backend -> Arguments.of(backend, Engine.JDK));
    }

    @BeforeEach
    void checkEngine() {
        assumeTrue(engine.isAvailable(), "Conscrypt has no build for this system and CPU");
    }

    @Override
    void until(Condition condition) throws IOException {
        super.until(() -> {
            wires.stream().filter(Wire::isOpen).forEach(wire -> wire.tls.pump());
            return condition.holds();
        });
    }

    /** For the end under test, with these keys. */
    AeTls tls(Identity... identities) {
        return AeTls.of(engine.shared(identities));
    }

    AeServer serveTls(AeConnectionOptions options, AeHandler handler) throws IOException {
        return serve(options.withTls(tls(Identity.LOCALHOST)), handler);
    }

    /** For a test that runs both with TLS and in the clear. */
    AeServer serve(boolean tls, AeConnectionOptions options, AeHandler handler) throws IOException {
        return tls ? serveTls(options, handler) : serve(options, handler);
    }

    Pair join(boolean tls, AeServer server) throws IOException {
        return tls ? joinTls(server, client(TLS_13)) : join(server);
    }

    static SSLEngine client(String protocol, Identity... identities) {
        return client(Engine.JDK.shared(identities), "localhost", protocol);
    }

    static SSLEngine client(SSLContext context, String name, String protocol) {
        SSLEngine client = context.createSSLEngine(name, 443);
        client.setUseClientMode(true);
        client.setEnabledProtocols(new String[] {protocol});
        return client;
    }

    static SSLEngine server(Identity identity) {
        SSLEngine server = Engine.JDK.shared(identity).createSSLEngine();
        server.setUseClientMode(false);
        return server;
    }

    Peer secure(Peer plain, SSLEngine peerEngine) {
        SecureWire wire = new SecureWire(plain.wire(), new TlsChannel(plain.wire(), peerEngine));
        wires.add(wire);
        return new Peer(this, wire);
    }

    /** Connects, and waits until both ends have finished the handshake. */
    Pair joinTls(AeServer server, SSLEngine peerEngine) throws IOException {
        Pair pair = opened(() -> secure(dial(server.address()), peerEngine));
        until(channel(pair.peer())::isEstablished);
        return pair;
    }

    Pair tlsPair(String protocol, AeConnectionOptions options, AeHandler handler) throws IOException {
        return joinTls(serveTls(options, handler), client(protocol));
    }

    Pair tlsPair(AeHandler handler) throws IOException {
        return tlsPair(TLS_13, NARROW, handler);
    }

    /** An address under a name, which is never looked up, or under none for null. */
    static SocketAddress named(String name, SocketAddress address) throws IOException {
        return new InetSocketAddress(InetAddress.getByAddress(name, LOOPBACK.getAddress()), port(address));
    }

    CompletableFuture<AeConnection> connect(String name, SocketAddress address, AeTls tls, AeHandler handler)
            throws IOException {
        return AeClient.connect(loop, named(name, address), LONG, NARROW.withTls(tls), handler);
    }

    /** Waits for the latest client to fail its handshake at a server. */
    Throwable handshakeFailure() throws IOException {
        until(() -> !probes.isEmpty() && probes.get(probes.size() - 1).cause != null);
        Probe probe = probes.remove(probes.size() - 1);
        passes(3);
        assertEquals(List.of("handshakeFailure"), probe.events);
        return probe.cause;
    }

    static TlsChannel channel(Peer peer) {
        return ((SecureWire) peer.wire()).tls;
    }

    /** The peer's socket, beneath its TLS if it has any. */
    static Wire socket(Peer peer) {
        return peer.wire() instanceof SecureWire secure ? secure.plain : peer.wire();
    }

    /** The first flight of a client. */
    static byte[] hello(SSLEngine client) throws SSLException {
        ByteBuffer record = ByteBuffer.allocate(32 * KIB);
        client.wrap(ByteBuffer.allocate(0), record);
        return Arrays.copyOf(record.array(), record.position());
    }

    static void expectAlert(Peer peer) {
        assertMentions("fatal alert", assertThrows(SSLException.class, peer::receiveToEnd));
    }

    /** Providers word a fault differently, and some name it only in a cause. */
    static void assertNames(String regex, Throwable thrown) {
        String all = Stream.iterate(thrown, Objects::nonNull, Throwable::getCause)
                .toList()
                .toString();
        assertTrue(Pattern.compile(regex, Pattern.CASE_INSENSITIVE).matcher(all).find(), all);
    }
}
