package org.ae4j.netty;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelException;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.DefaultFileRegion;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.socket.SocketChannel;
import io.netty.handler.ssl.ApplicationProtocolNegotiationHandler;
import io.netty.handler.ssl.SslHandler;
import io.netty.pkitesting.CertificateBuilder;
import io.netty.pkitesting.X509Bundle;
import io.netty.util.concurrent.Future;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManager;
import org.ae4j.net.AeClient;
import org.ae4j.net.AeConnectionOptions;
import org.ae4j.net.AeLimitException;
import org.ae4j.net.AeLoopGroup;
import org.ae4j.net.AeServer;
import org.ae4j.net.AeTls;
import org.ae4j.support.Installed;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What Netty's suite does not reach: hosted pipelines, and the ways in which a connection or a loop can end. */
@ParameterizedClass
@MethodSource(Installed.NAMES)
@ExtendWith(Leaks.class)
@Timeout(60)
@SuppressWarnings("FutureReturnValueIgnored")
class ChannelTest {
    private static final InetSocketAddress ANY_PORT = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
    /** More than the kernel takes for a peer that does not read. */
    private static final int TOO_MUCH = 16 << 20;

    @Parameter
    String backend;

    private final Recorder events = new Recorder();
    private final Socket peer = new Socket();
    private AeLoopGroup group;
    private AeServer server;

    @BeforeEach
    void start() {
        group = AeLoopGroup.start(2, "test", loops -> loops.backend(backend));
    }

    @AfterEach
    void stop() throws IOException {
        peer.close();
        group.shutdown(Duration.ZERO);
    }

    @Test
    void eventsComeInNettysOrder() throws Exception {
        SocketChannel channel = open();
        assertEquals(peer.getLocalSocketAddress(), channel.remoteAddress());
        assertEquals(peer.getRemoteSocketAddress(), channel.localAddress());
        peer.getOutputStream().write('a');
        peer.shutdownOutput();
        events.expect("registered", "active", "read a", "inactive", "unregistered");
        assertEquals(-1, peer.getInputStream().read());
    }

    @Test
    void aFlushThatIsFollowedByACloseIsSentAndSucceeds() throws Exception {
        SocketChannel channel = open();
        ChannelFuture written = channel.eventLoop()
                .submit(() -> {
                    ChannelFuture write = channel.writeAndFlush(Unpooled.copiedBuffer("bye", US_ASCII));
                    channel.close();
                    assertFalse(channel.isActive());
                    return write;
                })
                .get();
        assertEquals("bye", new String(peer.getInputStream().readAllBytes(), US_ASCII));
        written.sync();
    }

    @Test
    void aPromiseAndWritabilityWaitForASlowPeer() throws Exception {
        SocketChannel channel = open();
        ChannelFuture written = channel.writeAndFlush(zeros(TOO_MUCH));
        events.skipTo("writable false");
        peer.getInputStream().skipNBytes(1);
        assertFalse(written.isDone());
        channel.shutdownOutput();
        assertEquals(TOO_MUCH - 1, peer.getInputStream().readAllBytes().length);
        written.sync();
        events.skipTo("writable true");
    }

    @Test
    void smallWritesKeepTheirOrderBehindAFileAndAStalledPeer(@TempDir Path folder) throws Exception {
        SocketChannel channel = open();
        byte[] content = new byte[1 << 20];
        new Random(1).nextBytes(content);
        Path file = Files.write(folder.resolve("file"), content);
        channel.write(zeros(TOO_MUCH));
        channel.write(new DefaultFileRegion(file.toFile(), 0, content.length));
        ChannelFuture last = null;
        for (int i = 0; i < 1000; i++) {
            last = channel.writeAndFlush(
                    Unpooled.wrappedBuffer(ByteBuffer.allocate(4).putInt(0, i)));
        }
        peer.getInputStream().skipNBytes(TOO_MUCH);
        assertArrayEquals(content, peer.getInputStream().readNBytes(content.length));
        int[] numbers = new int[1000];
        ByteBuffer.wrap(peer.getInputStream().readNBytes(4000)).asIntBuffer().get(numbers);
        assertArrayEquals(IntStream.range(0, 1000).toArray(), numbers);
        last.sync();
    }

    @ParameterizedTest
    @ValueSource(strings = {"reset", "close", "server", "loop"})
    void lostWritesFailAndAreReleased(String ending) throws Exception {
        SocketChannel channel = open();
        List<ByteBuf> buffers = List.of(zeros(TOO_MUCH), zeros(10), zeros(10));
        List<ChannelFuture> writes = List.of(
                channel.write(buffers.get(0)), channel.writeAndFlush(buffers.get(1)), channel.write(buffers.get(2)));
        peer.getInputStream().skipNBytes(1);
        switch (ending) {
            case "reset" -> reset();
            case "close" -> channel.close();
            case "server" -> server.close();
            default -> channel.eventLoop().shutdownGracefully();
        }
        for (ChannelFuture write : writes) {
            assertInstanceOf(IOException.class, write.await().cause());
        }
        events.skipTo("inactive");
        events.expect("unregistered");
        peer.close();
        AeNetty.eventLoopGroup(group).shutdownGracefully().sync();
        buffers.forEach(buffer -> assertEquals(0, buffer.refCnt()));
    }

    @Test
    void aFileThatIsCutShortResetsThePeer(@TempDir Path folder) throws Exception {
        SocketChannel channel = open();
        Path file = Files.write(folder.resolve("file"), new byte[10]);
        assertInstanceOf(
                IOException.class,
                channel.writeAndFlush(new DefaultFileRegion(file.toFile(), 0, 11))
                        .await()
                        .cause());
        assertThrows(SocketException.class, peer.getInputStream()::readAllBytes);
        events.skipTo("inactive");
    }

    @Test
    void aResetDoesNotInviteAProducerToRefillTheQueue() throws Exception {
        SocketChannel channel = open();
        AtomicInteger refills = new AtomicInteger();
        channel.pipeline().addFirst(new ChannelInboundHandlerAdapter() {
            @Override
            public void channelWritabilityChanged(ChannelHandlerContext ctx) {
                while (channel.isActive() && channel.isWritable() && refills.incrementAndGet() < 1000) {
                    ctx.writeAndFlush(zeros(8192));
                }
            }
        });
        channel.writeAndFlush(zeros(TOO_MUCH));
        peer.getInputStream().skipNBytes(1);
        reset();
        events.skipTo("inactive");
        assertEquals(0, refills.get());
    }

    @Test
    void manyFlushesAreSentByALoopThatClosesInTheSamePass() throws Exception {
        SocketChannel channel = open();
        channel.eventLoop().execute(() -> {
            IntStream.range(0, 200).forEach(i -> channel.writeAndFlush(zeros(10)));
            channel.eventLoop().shutdownGracefully();
        });
        assertEquals(2000, peer.getInputStream().readAllBytes().length);
    }

    @Test
    void aLargeMessageThatACloseCutsShortIsLetGoAndResetsThePeer() throws Exception {
        SocketChannel channel = open();
        ChannelFuture written = channel.writeAndFlush(zeros(TOO_MUCH));
        channel.close();
        assertInstanceOf(IOException.class, written.await().cause());
        assertThrows(SocketException.class, peer.getInputStream()::readAllBytes);
    }

    @Test
    void shuttingTheOutputDownFailsIfTheOutputIsLost() throws Exception {
        SocketChannel channel = open();
        channel.writeAndFlush(zeros(TOO_MUCH));
        ChannelFuture shut = channel.shutdownOutput();
        peer.getInputStream().skipNBytes(1);
        reset();
        assertInstanceOf(IOException.class, shut.await().cause());
    }

    @Test
    void theLastThreadToSetAutoReadDecides() throws Exception {
        SocketChannel channel = open();
        CompletableFuture<Void> cleared = new CompletableFuture<>();
        channel.eventLoop().execute(() -> {
            cleared.join();
            channel.config().setAutoRead(true);
        });
        channel.config().setAutoRead(false);
        cleared.complete(null);
        channel.eventLoop().submit(() -> {}).sync();
        peer.getOutputStream().write('a');
        events.expect("registered", "active", "read a");
    }

    @Test
    void aBootstrapsChannelQueuesMoreThanTheDefaultLimit() throws Exception {
        peer.connect(listen(AeNetty.eventLoopGroup(group), events).localAddress());
        SocketChannel channel = events.channel();
        ByteBuf shared = zeros(TOO_MUCH);
        IntStream.range(0, 40).forEach(i -> channel.writeAndFlush(shared.retainedDuplicate()));
        shared.release();
        peer.getInputStream().skipNBytes(TOO_MUCH);
        assertTrue(channel.eventLoop().submit(channel::isActive).get());
    }

    @Test
    void aListenerResetsAClientAndClosesOnceItsGroupShutsDown() throws Exception {
        CompletableFuture<Object> told = new CompletableFuture<>();
        Recorder lingers = new Recorder() {
            @Override
            public void userEventTriggered(ChannelHandlerContext ctx, Object event) {
                told.complete(event);
            }
        };
        Channel listener = listen(AeNetty.eventLoop(group.loops().get(0)), lingers);
        peer.connect(listener.localAddress());
        Channel first = lingers.channel();
        CompletableFuture<Void> finished = CompletableFuture.runAsync(() -> group.shutdown(Duration.ofSeconds(30)));
        told.get();
        try (Socket late = new Socket()) {
            assertThrows(SocketException.class, () -> {
                late.connect(listener.localAddress());
                late.getInputStream().read();
            });
        }
        listener.closeFuture().sync();
        first.close();
        peer.close();
        finished.get();
    }

    @Test
    void theServersOutputLimitHolds() throws Exception {
        SocketChannel channel = open(AeConnectionOptions.defaults().withMaxOutput(1 << 20));
        assertInstanceOf(
                AeLimitException.class,
                channel.writeAndFlush(zeros(TOO_MUCH)).await().cause());
        events.skipTo("AeLimitException");
        events.skipTo("inactive");
    }

    @Test
    void aResetIsAnExceptionEvenWithoutAutoRead() throws Exception {
        open().config().setAutoRead(false);
        reset();
        events.expect("registered", "active", "SocketException", "inactive", "unregistered");
    }

    @Test
    void aShutdownSendsWhatWasFlushedAndThenCloses() throws Exception {
        SocketChannel channel = open();
        ChannelFuture written = channel.writeAndFlush(zeros(TOO_MUCH));
        peer.getInputStream().skipNBytes(1);
        CompletableFuture<Void> finished = server.shutdown(Duration.ofSeconds(30));
        events.skipTo("Event");
        assertEquals(TOO_MUCH - 1, peer.getInputStream().readAllBytes().length);
        peer.close();
        written.sync();
        finished.get();
    }

    @Test
    void whatCannotBeHonouredFailsWithItsName() throws Exception {
        SocketChannel channel = open();
        assertTrue(channel.writeAndFlush("text").await().cause().getMessage().contains("java.lang.String"));
        Exception refusal = assertThrows(
                ChannelException.class, () -> channel.config().setOption(ChannelOption.TCP_FASTOPEN_CONNECT, true));
        assertTrue(refusal.getMessage().contains("TCP_FASTOPEN_CONNECT"));
        assertTrue(channel.isActive());
    }

    @Test
    void alpnAndTheSessionReachNettysOwnHandlersAtBothEnds() throws Exception {
        X509Bundle identity = new CertificateBuilder()
                .subject("CN=test")
                .addSanIpAddress(ANY_PORT.getAddress())
                .setIsCertificateAuthority(true)
                .buildSelfSigned();
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(
                identity.toKeyManagerFactory().getKeyManagers(), new TrustManager[] {identity.toTrustManager()}, null);
        AeConnectionOptions tls = AeConnectionOptions.defaults()
                .withTls(AeTls.of(context).withParameters(p -> p.setApplicationProtocols(new String[] {"h2"})));
        List<CompletableFuture<String>> seen = List.of(new CompletableFuture<>(), new CompletableFuture<>());
        server = AeServer.builder(group).options(tls).listen(ANY_PORT, () -> AeNetty.handler(negotiator(seen.get(0))));
        AeClient.connect(
                        group.next(),
                        server.address(),
                        Duration.ofSeconds(30),
                        tls,
                        AeNetty.handler(negotiator(seen.get(1))))
                .get();
        assertEquals("h2 CN=test true", seen.get(0).get());
        assertEquals("h2 CN=test false", seen.get(1).get());
    }

    @Test
    void aRefusedConnectFailsAndClosesTheChannel() throws Exception {
        peer.bind(ANY_PORT); // The port is ours, and nobody listens on it.
        ChannelFuture connect = new Bootstrap()
                .group(AeNetty.eventLoopGroup(group))
                .channel(AeSocketChannel.class)
                .handler(events)
                .connect(peer.getLocalSocketAddress());
        assertInstanceOf(ConnectException.class, connect.await().cause());
        events.expect("registered", "unregistered");
    }

    @Test
    void aListenerWaitsForAReadAndServesOnAnotherLoopAndClosesWithItsOwn() throws Exception {
        EventLoop boss = AeNetty.eventLoop(group.loops().get(0));
        EventLoop worker = AeNetty.eventLoop(group.loops().get(1));
        Channel listener = new ServerBootstrap()
                .group(boss, worker)
                .channel(AeServerSocketChannel.class)
                .option(ChannelOption.AUTO_READ, false)
                .childHandler(events)
                .bind(ANY_PORT)
                .sync()
                .channel();
        peer.connect(listener.localAddress());
        boss.schedule(() -> {}, 5, MILLISECONDS).sync();
        worker.submit(() -> {}).sync();
        assertFalse(events.hasAny());
        listener.read();
        assertSame(worker, events.channel().eventLoop());
        assertSame(listener, events.channel().parent());

        Future<?> never = boss.schedule(() -> {}, 1, DAYS);
        boss.shutdownGracefully().sync();
        assertTrue(listener.closeFuture().isDone());
        assertTrue(never.isCancelled());
        assertThrows(RejectedExecutionException.class, () -> boss.execute(() -> {}));
        assertTrue(events.channel().isActive());
    }

    @Test
    void writesFromManyThreadsArriveWhole() throws Exception {
        SocketChannel channel = open();
        List<Thread> threads = new ArrayList<>();
        for (int t = 0; t < 4; t++) {
            int id = t;
            threads.add(new Thread(() -> IntStream.range(0, 100)
                    .forEach(i -> channel.writeAndFlush(Unpooled.wrappedBuffer(new byte[] {(byte) id, (byte) i})))));
        }
        threads.forEach(Thread::start);
        int[] next = new int[4];
        ByteBuffer all = ByteBuffer.wrap(peer.getInputStream().readNBytes(800));
        while (all.hasRemaining()) {
            assertEquals(next[all.get()]++, all.get());
        }
        assertArrayEquals(new int[] {100, 100, 100, 100}, next);
    }

    private static ApplicationProtocolNegotiationHandler negotiator(CompletableFuture<String> seen) {
        return new ApplicationProtocolNegotiationHandler("none") {
            @Override
            protected void configurePipeline(ChannelHandlerContext ctx, String protocol) throws Exception {
                var engine = ctx.pipeline().get(SslHandler.class).engine();
                var session = engine.getSession();
                var server =
                        session.getLocalPrincipal() != null ? session.getLocalPrincipal() : session.getPeerPrincipal();
                seen.complete(
                        protocol + " " + server.getName() + " " + (ctx.channel().parent() != null));
            }
        };
    }

    private SocketChannel open() throws Exception {
        return open(AeConnectionOptions.defaults());
    }

    private SocketChannel open(AeConnectionOptions options) throws Exception {
        server = AeServer.builder(group).options(options).listen(ANY_PORT, () -> AeNetty.handler(events));
        peer.setReceiveBufferSize(128 << 10);
        peer.setSoTimeout(30_000);
        peer.connect(server.address());
        return events.channel();
    }

    private static Channel listen(EventLoopGroup loops, Recorder handler) throws InterruptedException {
        return new ServerBootstrap()
                .group(loops)
                .channel(AeServerSocketChannel.class)
                .childHandler(new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel child) {
                        child.pipeline().addLast(handler);
                    }
                })
                .bind(ANY_PORT)
                .sync()
                .channel();
    }

    private void reset() throws IOException {
        peer.setSoLinger(true, 0);
        peer.close();
    }

    private static ByteBuf zeros(int size) {
        return Unpooled.directBuffer(size).writerIndex(size);
    }
}
