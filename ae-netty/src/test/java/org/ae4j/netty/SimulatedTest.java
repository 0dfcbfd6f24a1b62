package org.ae4j.netty;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.ConnectTimeoutException;
import io.netty.channel.EventLoop;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.group.ChannelGroup;
import io.netty.channel.group.DefaultChannelGroup;
import io.netty.handler.codec.LineBasedFrameDecoder;
import io.netty.handler.timeout.IdleStateHandler;
import io.netty.util.concurrent.BlockingOperationException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.ae4j.net.AeServer;
import org.ae4j.testkit.Fault;
import org.ae4j.testkit.SimBackend;
import org.ae4j.testkit.SimHost;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@ExtendWith(Leaks.class)
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
@SuppressWarnings("FutureReturnValueIgnored")
class SimulatedTest {
    private static final int PORT = 80;

    private final SimBackend sim = new SimBackend();

    @AfterEach
    void close() {
        sim.close();
    }

    @Test
    void idlenessAndScheduledTasksFollowTheSimulatedClock() {
        List<String> times = new ArrayList<>();
        SimHost server = serve(sim, channel -> {
            channel.eventLoop().scheduleAtFixedRate(() -> times.add("tick " + minutes()), 40, 40, MINUTES);
            channel.eventLoop()
                    .schedule(() -> times.add("cancelled"), 1, MINUTES)
                    .cancel(false);
            channel.pipeline().addLast(new IdleStateHandler(1, 0, 0, HOURS), new ChannelInboundHandlerAdapter() {
                @Override
                public void userEventTriggered(ChannelHandlerContext ctx, Object event) {
                    times.add("idle " + minutes());
                }
            });
        });
        connect(sim, "client", server, channel -> {});
        sim.advance(Duration.ofMinutes(90));
        assertEquals(List.of("tick 40", "idle 60", "tick 80"), times);
    }

    @Test
    void aConnectTimesOutOnTheSimulatedClock() {
        SimHost server = serve(sim, channel -> {});
        server.crash();
        ChannelFuture connect = connect(sim, "client", server, channel -> {});
        sim.advance(Duration.ofSeconds(29));
        assertFalse(connect.isDone());
        sim.advance(Duration.ofSeconds(2));
        assertSame(ConnectTimeoutException.class, connect.cause().getClass());
    }

    @Test
    void aBroadcastToAGroupGivesTheSameTraceTwice() {
        SimBackend.forEachSeedTwice(5, Set.of(Fault.LATENCY, Fault.SHORT_READS, Fault.SHORT_WRITES), seeded -> {
            List<String> heard = new ArrayList<>();
            SimHost server = seeded.host("server", (host, loop) -> {
                ChannelGroup all = new DefaultChannelGroup(AeNetty.eventLoop(loop));
                new ServerBootstrap()
                        .group(AeNetty.eventLoop(loop))
                        .channel(AeServerSocketChannel.class)
                        .childHandler(initializer(all::add))
                        .bind(PORT);
                loop.after(Duration.ofSeconds(5), () -> all.writeAndFlush(text("hello\n")));
            });
            for (int i = 0; i < 6; i++) {
                connect(seeded, "client" + i, server, channel -> onLine(channel, heard::add));
            }
            seeded.advance(Duration.ofSeconds(10));
            assertEquals(6, heard.stream().filter("hello"::equals).count());
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"initializer", "handler", "listener", "task", "submitted", "scheduled"})
    void anAssertionThatNettyCatchesFailsTheRun(String place) {
        AssertionError planted = new AssertionError(place);
        Runnable fail = () -> {
            throw planted;
        };
        SimHost server = serve(sim, channel -> {
            EventLoop loop = channel.eventLoop();
            switch (place) {
                case "initializer" -> fail.run();
                case "handler" -> onLine(channel, line -> fail.run());
                case "listener" -> channel.writeAndFlush(text("x")).addListener(done -> fail.run());
                case "task" -> loop.execute(fail);
                case "submitted" -> loop.submit(fail);
                default -> loop.schedule(fail, 1, MINUTES);
            }
        });
        connect(sim, "client", server, channel -> {})
                .addListener(done -> ((ChannelFuture) done).channel().writeAndFlush(text("line\n")));
        assertSame(planted, assertThrows(AssertionError.class, () -> sim.advance(Duration.ofHours(1))));
    }

    @Test
    void aCrashFreesEveryBufferAndRunsNoHandler() {
        UnpooledByteBufAllocator allocator = new UnpooledByteBufAllocator(true);
        ByteBuf unsent = Unpooled.directBuffer().writeZero(8 << 20);
        ByteBuf unflushed = Unpooled.buffer().writeZero(10);
        List<Channel> channels = new ArrayList<>();
        SimHost server = serve(sim, channel -> {
            channels.add(channel);
            channel.config().setOption(ChannelOption.ALLOCATOR, allocator);
            onLine(channel, line -> {
                channel.writeAndFlush(unsent);
                channel.write(unflushed);
            });
        });
        connect(sim, "client", server, channel -> channel.config().setAutoRead(false))
                .addListener(done -> ((ChannelFuture) done).channel().writeAndFlush(text("go\nhalf a li")));
        sim.advance(Duration.ofSeconds(1));
        assertTrue(allocator.metric().usedDirectMemory() > 0 && unsent.refCnt() > 0);
        server.crash();
        assertEquals(
                0, allocator.metric().usedDirectMemory() + allocator.metric().usedHeapMemory());
        assertEquals(0, unsent.refCnt() + unflushed.refCnt());
        assertFalse(channels.get(0).closeFuture().isDone());
    }

    @Test
    void aCrashSoonAfterACloseFreesNothingTwice() {
        ByteBuf unflushed = Unpooled.buffer().writeZero(10);
        List<Channel> channels = new ArrayList<>();
        SimHost server = serve(sim, channels::add);
        connect(sim, "client", server, channel -> {});
        sim.advance(Duration.ofSeconds(1));
        channels.get(0).write(unflushed);
        channels.get(0).close();
        server.crash();
        assertEquals(0, unflushed.refCnt());
    }

    @Test
    void aBlockingSetUpFailsAndSaysWhy() {
        Exception refusal = assertThrows(
                BlockingOperationException.class,
                () -> sim.host(
                        "server",
                        (host, loop) -> new ServerBootstrap()
                                .group(AeNetty.eventLoop(loop))
                                .channel(AeServerSocketChannel.class)
                                .childHandler(initializer(channel -> {}))
                                .bind(PORT)
                                .sync()));
        assertTrue(refusal.getMessage().contains("would hang the simulation"));
    }

    private long minutes() {
        return NANOSECONDS.toMinutes(sim.nanoTime());
    }

    private static SimHost serve(SimBackend sim, Consumer<Channel> setUp) {
        return sim.host(
                "server",
                (host, loop) -> AeServer.builder(loop)
                        .listen(new InetSocketAddress(PORT), () -> AeNetty.handler(initializer(setUp))));
    }

    private static ChannelFuture connect(SimBackend sim, String name, SimHost server, Consumer<Channel> setUp) {
        return new Bootstrap()
                .group(AeNetty.eventLoop(sim.host(name, (host, loop) -> {}).loop()))
                .channel(AeSocketChannel.class)
                .handler(initializer(setUp))
                .connect(server.address(), PORT);
    }

    private static void onLine(Channel channel, Consumer<String> action) {
        channel.pipeline().addLast(new LineBasedFrameDecoder(100), new SimpleChannelInboundHandler<ByteBuf>() {
            @Override
            protected void channelRead0(ChannelHandlerContext ctx, ByteBuf line) {
                action.accept(line.toString(US_ASCII));
            }
        });
    }

    private static ChannelHandler initializer(Consumer<Channel> setUp) {
        return new ChannelInitializer<>() {
            @Override
            protected void initChannel(Channel channel) {
                setUp.accept(channel);
            }
        };
    }

    private static ByteBuf text(String text) {
        return Unpooled.wrappedBuffer(text.getBytes(US_ASCII));
    }
}
