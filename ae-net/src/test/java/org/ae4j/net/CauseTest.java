package org.ae4j.net;

import static java.time.Duration.ofMillis;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.ae4j.Ae;
import org.ae4j.net.tls.Identity;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Success is never reported for output that was lost, nor for input that was cut. */
class CauseTest extends TlsFixture {
    @TempDir
    Path directory;

    static Stream<?> backends() {
        return withOneEngine();
    }

    @ParameterizedTest
    @CsvSource({"close,false", "close,true", "half-close,false", "half-close,true", "pipelined,false"})
    void c2_aReplyToAClientThatHasClosedItsSocketGivesACause(String how, boolean tls) throws IOException {
        Pair pair = join(tls, serve(tls, DEFAULTS, ECHO));
        // The echo also makes the client read its session ticket, so that its close is no reset.
        pair.peer().expectEcho();
        AeConnection c = pair.connection();
        c.pauseReading();
        pair.peer().send(how.equals("pipelined") ? "next" : "");
        pair.peer().close();
        skip(ofMillis(100));
        c.write(ByteBuffer.allocate(48 * KIB));
        if (how.equals("half-close")) {
            c.shutdownOutput();
            c.resumeReading();
        } else {
            c.close();
        }
        assertInstanceOf(IOException.class, causeOf(pair));
    }

    @ParameterizedTest
    @CsvSource({"close,false", "close,true", "shutdown,false", "abort,false"})
    @SuppressWarnings("FutureReturnValueIgnored") // The test needs only the start of the shutdown.
    void c4_aSharedBufferIsNotReadOnceWhenSentIsDoneEitherWay(String ending, boolean tls) throws IOException {
        AeServer server = serve(tls, NARROW, DISCARD);
        Pair pair = join(tls, server);
        AeConnection c = pair.connection();
        byte[] body = new byte[MIB / 2];
        c.writeShared(ByteBuffer.wrap(body));
        passes(3);
        switch (ending) {
            case "close" -> c.close();
            case "abort" -> c.abort();
            default -> server.shutdown(LONG);
        }
        passes(3);
        c.write(ByteBuffer.allocate(1));
        CompletableFuture<Void> sent = c.whenSent().whenComplete((done, failure) -> Arrays.fill(body, (byte) 1));
        byte[] received = receiveUntilItStops(pair.peer());
        assertArrayEquals(new byte[received.length], received);
        assertTrue(sent.isDone());
        // A write after abort may warn, which is not this test's subject.
        logged.clear();
    }

    private byte[] receiveUntilItStops(Peer peer) throws IOException {
        ByteBuffer in = ByteBuffer.allocate(MIB);
        try {
            until(() -> peer.read(in) < 0);
        } catch (SocketException reset) {
            // What came before the reset counts too.
        }
        return Arrays.copyOf(in.array(), in.position());
    }

    @Test
    @EnabledOnOs(value = OS.LINUX, disabledReason = "It needs Linux's sendfile")
    void c1_aResetThatSendfileSwallowsIsNoEnd() throws IOException {
        assumeTrue(loop.io().usesOsDescriptors(), "It needs a native backend");
        Pair pair = pair(NARROW.withFullDuplex(true), Scripted.on("end", AeConnection::close));
        // If a reset comes after sendfile has sent a part, Linux returns the count and forgets the error.
        spy.intercept("sendFile", (args, real) -> {
            Object count = real.proceed();
            if (pair.peer().wire().isOpen()) {
                int fd = (Integer) args[0];
                pair.peer().reset();
                outsideIo().await(fd, Ae.READABLE, 20_000);
                assertThrows(SocketException.class, () -> outsideIo().read(fd, ByteBuffer.allocate(1)));
            }
            return count;
        });
        pair.connection().writeFile(Files.write(directory.resolve("f"), new byte[MIB]));
        assertInstanceOf(SocketException.class, causeOf(pair));
        assertEquals(List.of("open", "close"), pair.probe().events);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void c33_thePeerSeesTheEndThoughTheSocketHasOtherDescriptors(boolean peerEndsFirst) throws IOException {
        assumeTrue(loop.io().usesOsDescriptors(), "It needs a native backend");
        int listener = outsideIo().listen(ANY_PORT, 1);
        closeLater(() -> outsideIo().close(listener));
        Peer peer = dial(outsideIo().localAddress(listener));
        outsideIo().await(listener, Ae.READABLE, 20_000);
        int fd = outsideIo().accept(listener);
        // While another descriptor refers to a socket, closing one does nothing to it.
        spy.intercept(
                "close",
                (args, real) -> args != null && args[0].equals(fd)
                        ? closeLater(() -> outsideIo().close(fd))
                        : real.proceed());
        Probe probe = probe(ECHO);
        AeServer.adoptConnection(loop, fd, DEFAULTS, probe);
        peer.expectEcho();
        if (peerEndsFirst) {
            peer.end();
        } else {
            probe.connection.close();
        }
        peer.expectLast("");
        peer.close();
        assertNull(causeOf(new Pair(peer, probe)));
    }

    @ParameterizedTest
    @ValueSource(strings = {"server", "loop", "grace", "reset"})
    void c2_clearOutputThatIsStillInTheKernelAfterStartTlsIsACause(String ending) throws IOException {
        AeServer server = serve(DEEP, ECHO);
        Pair pair = withOutputInTheKernel(server);
        pair.connection().startTls(tls(Identity.LOCALHOST));
        passes(3);
        switch (ending) {
            case "server" -> server.close();
            case "loop" -> loop.close();
            case "grace" -> await(server.shutdown(ofMillis(10)));
            default -> pair.peer().reset();
        }
        assertInstanceOf(IOException.class, causeOf(pair));
    }
}
