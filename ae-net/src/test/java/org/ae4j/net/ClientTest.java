package org.ae4j.net;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.net.UnixDomainSocketAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

class ClientTest extends NetFixture {
    private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

    private final Probe client = new Probe(DISCARD);

    @Test
    void aLargeRequestToAnEchoServerDoesNotDeadlock() throws IOException {
        AeConnection c = await(AeClient.connect(loop, serve(NARROW, ECHO).address(), LONG, NARROW, client));
        assertSame(c, client.connection);
        c.write(ByteBuffer.allocate(4 * MIB));
        c.shutdownOutput();
        until(client::isClosed);
        assertEquals(4 * MIB, client.consumed);
        assertNull(client.cause);
    }

    @Test
    void connectsToAUnixSocket(@TempDir Path directory) throws IOException {
        SocketAddress address = UnixDomainSocketAddress.of(directory.resolve("s"));
        AeServer.builder(loop).listen(address, () -> ECHO);
        await(AeClient.connect(loop, address, LONG, client)).write(text("ping"));
        until(() -> client.consumed == 4);
    }

    @Test
    void aRefusalFailsTheFuture() throws IOException {
        assertFails(ConnectException.class, AeClient.connect(loop, deafAddress(), LONG, client));
    }

    @Test
    void timesOut() throws IOException {
        CompletableFuture<AeConnection> connect = pendingConnect();
        skip(LONG);
        assertFails(SocketTimeoutException.class, connect);
    }

    @Test
    void cancellingClosesTheSocket() throws IOException {
        CompletableFuture<AeConnection> connect = pendingConnect();
        spy.forgetCalls();
        connect.cancel(false);
        passes(1);
        assertEquals(1, spy.calls("close"));
        assertLoopIsEmpty();
    }

    @Test
    void closingTheLoopFailsPendingAndLaterConnects() throws IOException {
        CompletableFuture<AeConnection> connecting = pendingConnect();
        CompletableFuture<AeConnection> resolving = connectByName(1, new CompletableFuture<>());
        loop.close();
        assertFails(SocketException.class, connecting);
        assertFails(SocketException.class, resolving);
        assertFails(SocketException.class, AeClient.connect(loop, deafAddress(), LONG, client));
    }

    @Test
    void whatOnOpenThrowsFailsTheFuture() throws IOException {
        IOException failure = new IOException();
        Probe faulty = new Probe(Scripted.on("open", c -> {
            throw failure;
        }));
        CompletableFuture<AeConnection> connect =
                AeClient.connect(loop, serve(NARROW, ECHO).address(), LONG, faulty);
        assertSame(
                failure,
                assertThrows(CompletionException.class, () -> await(connect)).getCause());
        until(faulty::isClosed);
    }

    @Test
    void resolvesLocalhost() throws IOException {
        int port = port(serve(NARROW, ECHO).address());
        assertTrue(await(AeClient.connect(loop, InetSocketAddress.createUnresolved("localhost", port), LONG, client))
                .isOpen());
    }

    @Test
    @EnabledOnOs(value = OS.LINUX, disabledReason = "It needs several loopback addresses")
    void triesEachAddressPastARefusingAndASilentOne() throws IOException {
        InetSocketAddress silent = silentAddress();
        InetAddress refusing = InetAddress.getByAddress(new byte[] {127, 0, 0, 2});
        InetAddress serving = InetAddress.getByAddress(new byte[] {127, 0, 0, 3});
        closeLater(SocketChannel.open()).bind(new InetSocketAddress(refusing, silent.getPort()));
        AeServer server = AeServer.builder(loop).listen(new InetSocketAddress(serving, silent.getPort()), () -> ECHO);
        CompletableFuture<AeConnection> connect = connectByName(
                silent.getPort(), CompletableFuture.completedFuture(List.of(refusing, LOOPBACK, serving)));
        until(() -> spy.calls("connect") == 2);
        skip(LONG.dividedBy(2));
        assertEquals(server.address(), await(connect).remoteAddress());
    }

    @Test
    void keepsTheFailureOfEveryAddress() throws IOException {
        CompletableFuture<AeConnection> connect =
                connectByName(port(deafAddress()), CompletableFuture.completedFuture(List.of(LOOPBACK, LOOPBACK)));
        assertInstanceOf(
                ConnectException.class,
                assertFails(ConnectException.class, connect).getSuppressed()[0]);
    }

    @Test
    void aFailedLookUpFailsTheFuture() {
        assertFails(
                UnknownHostException.class,
                connectByName(1, CompletableFuture.failedFuture(new UnknownHostException())));
    }

    @Test
    void theTimeOutCoversTheLookUp() {
        CompletableFuture<List<InetAddress>> lookUp = new CompletableFuture<>();
        CompletableFuture<AeConnection> connect = connectByName(1, lookUp);
        skip(LONG);
        assertFails(SocketTimeoutException.class, connect);
        assertTrue(lookUp.isCancelled());
    }

    private CompletableFuture<AeConnection> connectByName(int port, CompletableFuture<List<InetAddress>> lookUp) {
        return new Dialer(loop, NARROW, client)
                .start(InetSocketAddress.createUnresolved("localhost", port), LONG, name -> lookUp);
    }

    private CompletableFuture<AeConnection> pendingConnect() throws IOException {
        CompletableFuture<AeConnection> connect = AeClient.connect(loop, silentAddress(), LONG, client);
        assertSleeps();
        assertFalse(connect.isDone());
        return connect;
    }

    /** Bound, so that nobody else has it, but not listening. */
    private SocketAddress deafAddress() throws IOException {
        return closeLater(SocketChannel.open()).bind(ANY_PORT).getLocalAddress();
    }

    /** A listener whose backlog is full, so that the kernel ignores further clients. */
    private InetSocketAddress silentAddress() throws IOException {
        SocketAddress address =
                closeLater(ServerSocketChannel.open()).bind(ANY_PORT, 1).getLocalAddress();
        for (int i = 0; i < 4; i++) {
            SocketChannel waiting = closeLater(SocketChannel.open());
            waiting.configureBlocking(false);
            waiting.connect(address);
        }
        return (InetSocketAddress) address;
    }

    private AeConnection await(CompletableFuture<AeConnection> connect) throws IOException {
        until(connect::isDone);
        return connect.join();
    }

    private Throwable assertFails(Class<? extends Throwable> type, CompletableFuture<AeConnection> connect) {
        Throwable cause =
                assertThrows(CompletionException.class, () -> await(connect)).getCause();
        assertInstanceOf(type, cause);
        assertEquals(List.of(), client.events);
        assertLoopIsEmpty();
        return cause;
    }

    private static int port(SocketAddress address) {
        return ((InetSocketAddress) address).getPort();
    }
}
