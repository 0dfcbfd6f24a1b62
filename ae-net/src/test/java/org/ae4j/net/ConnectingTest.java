package org.ae4j.net;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.BindException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.net.UnixDomainSocketAddress;
import java.net.UnknownHostException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.ae4j.net.endpoint.Dialer;
import org.ae4j.net.endpoint.Resolver;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** A connect tries all that it may within its time-out. */
class ConnectingTest extends NetFixture {
    private static final Duration TIMEOUT = ofSeconds(50);

    private final Probe client = new Probe(DISCARD);
    private final CompletableFuture<Void> testIsOver = new CompletableFuture<>();

    @AfterEach
    void endLookUps() {
        testIsOver.complete(null);
    }

    @Test
    void c21_connectsToAUnixSocket(@TempDir Path directory) throws IOException {
        SocketAddress address = UnixDomainSocketAddress.of(directory.resolve("s"));
        AeServer.builder(loop).listen(address, () -> ECHO);
        await(AeClient.connect(loop, address, LONG, client)).write(text("ping"));
        until(() -> client.consumed == 4);
    }

    @Test
    void c21_aRefusalFailsTheFuture() throws IOException {
        assertFails(ConnectException.class, AeClient.connect(loop, deafAddress(), LONG, client));
    }

    @Test
    void c21_timesOut() throws IOException {
        CompletableFuture<AeConnection> connect = pendingConnect();
        skip(TIMEOUT.dividedBy(2));
        assertFalse(connect.isDone());
        skip(TIMEOUT.dividedBy(2));
        assertFails(SocketTimeoutException.class, connect);
    }

    @Test
    void c21_cancellingClosesTheSocket() throws IOException {
        CompletableFuture<AeConnection> connect = pendingConnect();
        spy.forgetCalls();
        connect.cancel(false);
        passes(1);
        assertEquals(1, spy.calls("close"));
        assertLoopIsEmpty();
    }

    @Test
    void c21_closingTheLoopFailsPendingConnects() throws IOException {
        CompletableFuture<AeConnection> connecting = pendingConnect();
        CompletableFuture<AeConnection> resolving = connect("hangs", 1, LONG, new Resolver(this::hang));
        passes(1);
        loop.close();
        assertFails(SocketException.class, connecting);
        assertFails(SocketException.class, resolving);
    }

    @Test
    void c21_whatOnOpenThrowsFailsTheFuture() throws IOException {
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
    void c21_resolvesLocalhost() throws IOException {
        int port = port(serve(NARROW, ECHO).address());
        assertTrue(await(AeClient.connect(loop, InetSocketAddress.createUnresolved("localhost", port), LONG, client))
                .isOpen());
    }

    @Test
    @EnabledOnOs(value = OS.LINUX, disabledReason = "It needs several loopback addresses")
    void c21_triesEachAddressPastARefusingAndASilentOneAndClosesTheLosers() throws IOException {
        int port = port(listener(ANY_PORT, 1).silenced().address());
        AeServer server = AeServer.builder(loop).listen(new InetSocketAddress(host(3), port), () -> ECHO);
        CompletableFuture<AeConnection> connect = connect(port, LONG, deafHost(2, port), LOOPBACK, host(3));
        until(() -> spy.calls("connect") >= 2);
        skip(ofMillis(250));
        assertEquals(3, spy.calls("connect"));
        assertEquals(server.address(), await(connect).remoteAddress());
        until(() -> server.clients() == 1);
        assertEquals(2, spy.sockets(), "the winner's two ends");
    }

    @Test
    @EnabledOnOs(value = OS.LINUX, disabledReason = "It needs several loopback addresses")
    void c21_aSlowAddressIsNotAbandonedWhenTheOthersRefuse() throws IOException {
        BareListener slow = listener(ANY_PORT, 1).silenced();
        int port = port(slow.address());
        CompletableFuture<AeConnection> connect =
                connect(port, ofSeconds(3), LOOPBACK, deafHost(2, port), deafHost(3, port), deafHost(4, port));
        until(() -> spy.calls("connect") > 0);
        // The kernel has dropped the first SYN, and sends the next after a second.
        slow.acceptWaiting();
        assertEquals(slow.address(), await(connect).remoteAddress());
        assertEquals(4, spy.calls("connect"));
    }

    @Test
    @EnabledOnOs(value = OS.LINUX, disabledReason = "It needs several loopback addresses")
    void c21_silentAddressesOverlapAndAreAllKeptUntilTheTimeOut() throws IOException {
        int port = port(listener(ANY_PORT, 1).silenced().address());
        listener(new InetSocketAddress(host(2), port), 1).silenced();
        long start = loop.nanoTime();
        CompletableFuture<AeConnection> connect = connect(port, TIMEOUT, LOOPBACK, host(2));
        until(() -> spy.sockets() == 2);
        assertTrue(loop.nanoTime() - start >= ofMillis(250).toNanos());
        elapse(TIMEOUT.dividedBy(2));
        assertEquals(2, spy.sockets());
        skip(TIMEOUT.dividedBy(2));
        assertFails(SocketTimeoutException.class, connect);
    }

    @Test
    @EnabledOnOs(value = OS.LINUX, disabledReason = "It needs several loopback addresses")
    void c21_theFamiliesTakeTurns() throws IOException {
        InetAddress six = ipv6Loopback();
        int port = port(listener(new InetSocketAddress(six, 0), 4).address());
        await(connect(port, LONG, deafHost(2, port), deafHost(3, port), six));
        assertEquals(2, spy.calls("connect"));
    }

    @Test
    @EnabledOnOs(value = OS.LINUX, disabledReason = "It needs several loopback addresses")
    void c21_keepsTheFailureOfEveryAddress() throws IOException {
        int port = port(deafAddress());
        Throwable failure = assertFails(ConnectException.class, connect(port, LONG, LOOPBACK, deafHost(2, port)));
        assertInstanceOf(ConnectException.class, failure.getSuppressed()[0]);
    }

    @Test
    @EnabledOnOs(value = OS.LINUX, disabledReason = "Other kernels report a full backlog as a refusal")
    void c21_allConnectToABusyUnixServerWithAShortBacklog(@TempDir Path directory) throws IOException {
        SocketAddress address = UnixDomainSocketAddress.of(directory.resolve("s"));
        BareListener busy = listener(address, 4);
        List<CompletableFuture<AeConnection>> connects = Stream.generate(
                        () -> AeClient.connect(loop, address, ofSeconds(10), DISCARD))
                .limit(10)
                .toList();
        elapse(ofMillis(300));
        until(() -> {
            busy.acceptWaiting();
            return connects.stream().allMatch(CompletableFuture::isDone);
        });
        connects.forEach(connect -> assertTrue(connect.join().isOpen()));
    }

    @Test
    @EnabledOnOs(value = OS.LINUX, disabledReason = "Other kernels report a full backlog as a refusal")
    void c21_aUnixBacklogThatStaysFullTimesOut(@TempDir Path directory) throws IOException {
        SocketAddress address = UnixDomainSocketAddress.of(directory.resolve("s"));
        listener(address, 1);
        assertThrows(SocketException.class, () -> {
            for (int i = 0; i < 10; i++) {
                closeLater(new Wire.Descriptor(outsideIo(), outsideIo().connect(address)));
            }
        });
        CompletableFuture<AeConnection> connect = AeClient.connect(loop, address, TIMEOUT, client);
        assertSleeps();
        elapse(TIMEOUT.dividedBy(2));
        assertFalse(connect.isDone());
        elapse(TIMEOUT);
        assertFails(SocketTimeoutException.class, connect);
    }

    @Test
    @EnabledOnOs(value = OS.LINUX, disabledReason = "Other kernels report a full backlog as a refusal")
    void c21_onlyTheFirstInLineRetriesAFullUnixBacklog(@TempDir Path directory) throws IOException {
        SocketAddress address = UnixDomainSocketAddress.of(directory.resolve("s"));
        BareListener busy = listener(address, 1);
        List<CompletableFuture<AeConnection>> connects = Stream.generate(
                        () -> AeClient.connect(loop, address, LONG, DISCARD))
                .limit(100)
                .toList();
        until(() -> spy.calls("connect") >= 100);
        spy.forgetCalls();
        skip(ofMillis(20));
        assertTrue(spy.calls("connect") <= 3, "at most one in each pass");

        // Those behind move up when the first ones leave.
        connects.subList(0, 95).forEach(connect -> connect.cancel(false));
        until(() -> {
            busy.acceptWaiting();
            return connects.stream().allMatch(CompletableFuture::isDone);
        });
        connects.subList(95, 100).forEach(connect -> assertTrue(connect.join().isOpen()));
    }

    @Test
    void c21_aRefusalIsNotHiddenByAnAddressThatCannotBeReached() throws IOException {
        int port = port(deafAddress());
        InetAddress six = InetAddress.getAllByName("::1")[0];
        SocketException unreachable = new SocketException("Network is unreachable");
        spy.intercept("connect", (args, real) -> {
            if (((InetSocketAddress) args[0]).getAddress().equals(six)) {
                throw unreachable;
            }
            return real.proceed();
        });
        for (InetAddress[] hosts : new InetAddress[][] {{LOOPBACK, six}, {six, LOOPBACK}}) {
            Throwable failure = assertFails(ConnectException.class, connect(port, LONG, hosts));
            assertEquals(List.of(unreachable), List.of(failure.getSuppressed()));
        }
    }

    @Test
    void c21_theLoopRefusesToWaitForItsOwnConnect() throws IOException {
        CompletableFuture<AeConnection> connect = pendingConnect();
        await(CompletableFuture.runAsync(
                () -> {
                    for (CompletableFuture<?> stage : List.of(connect, connect.thenApply(AeConnection::isOpen))) {
                        assertThrows(IllegalStateException.class, stage::join);
                        assertThrows(IllegalStateException.class, stage::get);
                        assertThrows(IllegalStateException.class, () -> stage.get(1, TimeUnit.SECONDS));
                    }
                    connect.cancel(false);
                    assertThrows(CancellationException.class, connect::join);
                },
                loop));
    }

    @Test
    void c23_anInternationalNameIsLookedUpInAscii() throws IOException {
        Resolver resolver = new Resolver(name -> {
            throw new UnknownHostException(name);
        });
        Map.of("B\u00fccher.test", "xn--bcher-kva.test", "a_b.test.", "a_b.test.", "\u00fc..test", "not a valid")
                .forEach((name, told) -> assertMentions(
                        told,
                        assertDoesNotThrow(
                                () -> assertFails(UnknownHostException.class, connect(name, 1, LONG, resolver)))));
    }

    /** Linux gives a client the very port that it dials once in some thousand tries. The spy makes it every time. */
    @Test
    @EnabledOnOs(value = OS.LINUX, disabledReason = "Other kernels may not let a socket connect to itself")
    void c22_aClientThatMeetsItselfIsRefusedAndTheServerCanRestart() throws IOException {
        AeServer stopped = serve(DEFAULTS, ECHO);
        stopped.close();
        spy.connectFrom(stopped.address());
        for (int i = 0; i < 3; i++) {
            assertFails(ConnectException.class, AeClient.connect(loop, stopped.address(), LONG, client));
        }
        AeServer.builder(loop).listen(stopped.address(), () -> ECHO);
        dial(stopped.address()).expectEcho();
    }

    @Test
    void c23_retriesOfANameThatHangsShareALookUpAndDelayNoOtherName() throws IOException {
        AtomicInteger hung = new AtomicInteger();
        Resolver resolver = hangingExceptOnHealthy(hung);
        for (int retry = 0; retry < 8; retry++) {
            CompletableFuture<AeConnection> connect = connect("hangs", 1, TIMEOUT, resolver);
            passes(1);
            until(() -> hung.get() > 0);
            // A look-up that was not shared needs a moment to start on a thread of its own.
            LockSupport.parkNanos(5_000_000);
            skip(TIMEOUT);
            assertFails(SocketTimeoutException.class, connect);
        }
        assertTrue(await(connect("healthy", port(serve(DEFAULTS, ECHO).address()), LONG, resolver))
                .isOpen());
        assertEquals(1, hung.get());
    }

    @Test
    void c23_manyNamesThatHangDelayNoOtherName() throws IOException {
        Resolver resolver = hangingExceptOnHealthy(new AtomicInteger());
        List<CompletableFuture<AeConnection>> hanging = IntStream.range(0, 40)
                .mapToObj(i -> connect("hangs" + i, 1, LONG, resolver))
                .toList();
        assertTrue(await(connect("healthy", port(serve(DEFAULTS, ECHO).address()), LONG, resolver))
                .isOpen());
        assertTrue(hanging.stream().noneMatch(CompletableFuture::isDone));
    }

    @Test
    void c23_oneWhoGivesUpDoesNotSpoilTheLookUpForAnother() throws IOException {
        int port = port(serve(DEFAULTS, ECHO).address());
        CompletableFuture<List<InetAddress>> answer = new CompletableFuture<>();
        Resolver resolver = new Resolver(name -> answer.join());
        CompletableFuture<AeConnection> cancelled = connect("slow", port, LONG, resolver);
        CompletableFuture<AeConnection> hasty = connect("slow", port, TIMEOUT, resolver);
        CompletableFuture<AeConnection> patient = connect("slow", port, LONG, resolver);
        passes(1);
        cancelled.cancel(false);
        skip(TIMEOUT);
        answer.complete(List.of(LOOPBACK));
        assertInstanceOf(SocketTimeoutException.class, failureOf(hasty));
        assertTrue(await(patient).isOpen());
        assertEquals(1, spy.calls("connect"));
    }

    @Test
    void c23_aFailedLookUpFailsTheFutureAndIsNotRemembered() throws IOException {
        AtomicInteger lookUps = new AtomicInteger();
        Resolver resolver = new Resolver(name -> {
            lookUps.incrementAndGet();
            throw new UnknownHostException(name);
        });
        assertFails(UnknownHostException.class, connect("unknown", 1, LONG, resolver));
        assertFails(UnknownHostException.class, connect("unknown", 1, LONG, resolver));
        assertEquals(2, lookUps.get());
    }

    @Test
    @EnabledOnOs(value = OS.LINUX, disabledReason = "It needs several loopback addresses")
    void c24_aClientConnectsFromItsLocalAddress() throws IOException {
        BareListener listener = listener(ANY_PORT, 4);
        AeConnectionOptions options = DEFAULTS.withLocalAddress(new InetSocketAddress(host(2), 0));
        AeConnection c = await(AeClient.connect(loop, listener.address(), LONG, options, client));
        assertEquals(host(2), ((InetSocketAddress) c.localAddress()).getAddress());
        assertEquals(c.localAddress(), listener.accept().addresses().get(1));
    }

    @Test
    void c24_aLocalAddressThatIsTakenFailsTheConnect() throws IOException {
        AeConnectionOptions options =
                DEFAULTS.withLocalAddress(listener(ANY_PORT, 4).address());
        assertFails(
                BindException.class,
                AeClient.connect(loop, listener(ANY_PORT, 4).address(), LONG, options, client));
    }

    @Test
    void c24_aLocalAddressOfAnotherKindFailsTheConnect(@TempDir Path directory) throws IOException {
        AeConnectionOptions options = DEFAULTS.withLocalAddress(UnixDomainSocketAddress.of(directory.resolve("s")));
        assertFails(
                Exception.class, AeClient.connect(loop, listener(ANY_PORT, 4).address(), LONG, options, client));
    }

    private Resolver hangingExceptOnHealthy(AtomicInteger hung) {
        return new Resolver(name -> {
            if (name.equals("healthy")) {
                return List.of(LOOPBACK);
            }
            hung.incrementAndGet();
            return hang(name);
        });
    }

    private List<InetAddress> hang(String name) throws UnknownHostException {
        testIsOver.join();
        throw new UnknownHostException(name);
    }

    private CompletableFuture<AeConnection> connect(int port, Duration timeout, InetAddress... hosts) {
        return connect("name", port, timeout, new Resolver(name -> List.of(hosts)));
    }

    private CompletableFuture<AeConnection> connect(String name, int port, Duration timeout, Resolver resolver) {
        return Dialer.connect(
                loop, InetSocketAddress.createUnresolved(name, port), timeout, DEFAULTS.settings(), client, resolver);
    }

    private CompletableFuture<AeConnection> pendingConnect() throws IOException {
        CompletableFuture<AeConnection> connect =
                AeClient.connect(loop, listener(ANY_PORT, 1).silenced().address(), TIMEOUT, client);
        assertSleeps();
        assertFalse(connect.isDone());
        return connect;
    }

    private SocketAddress deafAddress() throws IOException {
        InetSocketAddress address = new InetSocketAddress(LOOPBACK, freePort());
        reserve(address);
        return address;
    }

    private InetAddress deafHost(int last, int port) throws IOException {
        reserve(new InetSocketAddress(host(last), port));
        return host(last);
    }

    private Throwable assertFails(Class<? extends Throwable> type, CompletableFuture<AeConnection> connect)
            throws IOException {
        Throwable cause = assertInstanceOf(type, failureOf(connect));
        assertEquals(List.of(), client.events);
        assertEquals(0, spy.sockets());
        assertLoopIsEmpty();
        return cause;
    }

    private static InetAddress host(int last) throws UnknownHostException {
        return InetAddress.getByAddress(new byte[] {127, 0, 0, (byte) last});
    }
}
