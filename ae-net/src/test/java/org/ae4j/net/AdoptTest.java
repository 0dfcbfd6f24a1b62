package org.ae4j.net;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.net.ssl.SSLException;
import org.ae4j.Ae;
import org.ae4j.AeIo;
import org.ae4j.net.tls.Engine;
import org.ae4j.net.tls.Identity;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.ValueSource;

/** Another loop's descriptors stand in for inherited ones, on the backends whose descriptors are the system's. */
@DisabledOnOs(value = OS.WINDOWS, disabledReason = "It needs a native backend")
class AdoptTest extends TlsFixture {
    static Stream<?> backends() {
        return realBackends()
                .filter(backend -> !backend.equals("nio"))
                .map(backend -> Arguments.of(backend, Engine.JDK));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void c33_aListenerIsServedWithThoseWhoWaitedAndClosedInTheEnd(boolean tls) throws IOException {
        int fd = outsideIo().listen(ANY_PORT, 8);
        SocketAddress address = outsideIo().localAddress(fd);
        Peer early = tls ? secure(dial(address), client(TLS_13)) : dial(address);
        AeServer server = AeServer.builder(loop)
                .options(tls ? NARROW.withTls(tls(Identity.LOCALHOST)) : NARROW)
                .adopt(fd, () -> probe(ECHO));
        assertEquals(address, server.address());
        early.expectEcho();
        server.close();
        assertThrows(IOException.class, () -> outsideIo().localAddress(fd));
    }

    @Test
    void c33_aGroupServesAUnixListenerAndLeavesItsFile(@TempDir Path directory) throws IOException {
        UnixDomainSocketAddress address = UnixDomainSocketAddress.of(directory.resolve("s"));
        AeServer server = AeServer.builder(group(2)).adopt(outsideIo().listen(address, 8), () -> ECHO);
        for (int i = 0; i < 4; i++) {
            try (Peer peer = dial(address)) {
                peer.expectEcho();
            }
        }
        await(server.shutdown(LONG));
        assertTrue(Files.exists(address.getPath()));
    }

    @Test
    void c33_aConnectionOpensAtOnceWithTheInputThatWaited() throws IOException {
        int[] ends = outsideIo().socketPair();
        Peer peer = closeLater(new Peer(this, new Wire.Descriptor(outsideIo(), ends[1])));
        peer.send("early");
        Probe probe = probe(ECHO);
        AeConnection c = AeClient.adopt(loop, ends[0], DEFAULTS, probe);
        assertSame(c, probe.connection);
        peer.end();
        peer.expectLast("early");
        assertNull(causeOf(new Pair(peer, probe)));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void c33_aConnectionWithTlsIsTheClientAndChecksTheAddress(boolean rightAddress) throws IOException {
        BareListener listener = listener(ANY_PORT, 1);
        int fd = outsideIo().connect(listener.address());
        Peer peer = secure(listener.accept(), server(rightAddress ? Identity.LOCALHOST : Identity.OTHER));
        AeClient.adopt(loop, fd, NARROW.withTls(tls()), probe(ECHO));
        if (rightAddress) {
            peer.expectEcho();
        } else {
            assertNames("subject ?alt", handshakeFailure());
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void c33_anAcceptedConnectionWithTlsIsTheServer(boolean peerSpeaksTls) throws IOException {
        int listener = outsideIo().listen(ANY_PORT, 1);
        closeLater(() -> outsideIo().close(listener));
        Peer plain = dial(outsideIo().localAddress(listener));
        outsideIo().await(listener, Ae.READABLE, -1);
        AeConnection c = AeServer.adoptConnection(
                loop, outsideIo().accept(listener), NARROW.withTls(tls(Identity.LOCALHOST)), probe(ECHO));
        if (peerSpeaksTls) {
            secure(plain, client(TLS_13)).expectEcho();
            assertEquals(TLS_13, c.tlsSession().orElseThrow().getProtocol());
        } else {
            plain.send("GET / HTTP/1.0\r\n\r\n");
            assertInstanceOf(SSLException.class, handshakeFailure());
        }
    }

    @Test
    void c33_aDescriptorOfTheWrongKindIsRefusedAndLeftAsItWas() throws IOException {
        AeIo io = outsideIo();
        int listener = io.listen(ANY_PORT, 1);
        int[] sockets = io.socketPair(), pipe = io.pipe();
        closeLater(() ->
                IntStream.of(listener, sockets[0], sockets[1], pipe[0], pipe[1]).forEach(io::close));
        for (int fd : new int[] {sockets[0], pipe[1]}) {
            assertThrows(IOException.class, () -> AeServer.builder(loop).adopt(fd, () -> ECHO));
            assertEquals(1, io.write(fd, text("x")));
        }
        for (int fd : new int[] {listener, pipe[0]}) {
            assertThrows(IOException.class, () -> AeClient.adopt(loop, fd, DEFAULTS, ECHO));
            assertThrows(IOException.class, () -> AeServer.adoptConnection(loop, fd, DEFAULTS, ECHO));
        }
        assertEquals(AeIo.NO_CONNECTION, io.accept(listener));
        assertLoopIsEmpty();
    }
}
