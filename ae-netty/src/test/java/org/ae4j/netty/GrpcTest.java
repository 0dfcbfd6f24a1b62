package org.ae4j.netty;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.grpc.CallOptions;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.Server;
import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.ServerCalls;
import io.netty.channel.EventLoopGroup;
import io.netty.util.concurrent.BlockingOperationException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.ae4j.net.AeLoopGroup;
import org.ae4j.testkit.Fault;
import org.ae4j.testkit.SimBackend;
import org.ae4j.testkit.SimHost;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;

/** A library that is given only a group and a channel class. */
@ExtendWith(Leaks.class)
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class GrpcTest {
    /** Longer than a frame of HTTP/2. */
    private static final String REQUEST = "hello ".repeat(4000);

    private static final MethodDescriptor<String, String> SHOUT = MethodDescriptor.newBuilder(new Text(), new Text())
            .setType(MethodDescriptor.MethodType.UNARY)
            .setFullMethodName("test/shout")
            .build();

    @Test
    void aCallWorksOnRealSockets() throws Exception {
        EventLoopGroup group = AeNetty.eventLoopGroup(AeLoopGroup.start(2));
        try {
            Server server = server(group, new InetSocketAddress(InetAddress.getLoopbackAddress(), 0))
                    .start();
            ManagedChannel client = client(group, server.getListenSockets().get(0));
            assertEquals(REQUEST.toUpperCase(Locale.ROOT), call(client).get());
            client.shutdown();
            server.shutdown().awaitTermination();
        } finally {
            group.shutdownGracefully().sync();
        }
    }

    @Test
    void aCallSucceedsOrIsUnavailableUnderFaults() {
        Set<Fault> faults =
                Set.of(Fault.LATENCY, Fault.SHORT_READS, Fault.SHORT_WRITES, Fault.RESETS, Fault.REFUSED_ACCEPTS);
        SimBackend.forEachSeed(4, faults, sim -> {
            SimHost host = sim.host("server", (self, loop) -> {});
            FutureTask<Server> start =
                    new FutureTask<>(server(AeNetty.eventLoop(host.loop()), new InetSocketAddress(80))::start);
            new Thread(start).start();
            while (!start.isDone()) {
                sim.advance(Duration.ZERO);
                Thread.sleep(1);
            }
            start.get();
            ManagedChannel client = client(
                    AeNetty.eventLoop(sim.host("client", (self, loop) -> {}).loop()),
                    new InetSocketAddress(host.address(), 80));
            for (int tries = 0, replies = 0; replies < 2; tries++) {
                assertTrue(tries < 200, "no call gets through");
                Future<String> reply = call(client);
                assertTrue(sim.runUntil(reply::isDone, Duration.ofMinutes(10)));
                try {
                    assertEquals(REQUEST.toUpperCase(Locale.ROOT), reply.get());
                    replies++;
                } catch (ExecutionException e) {
                    assertEquals(
                            Status.Code.UNAVAILABLE, Status.fromThrowable(e).getCode(), e::toString);
                    sim.advance(Duration.ofMinutes(3));
                }
            }
            client.shutdownNow();
            sim.advance(Duration.ofSeconds(1));
        });
    }

    @Test
    void startingAServerInASetUpFailsAndSaysWhy() {
        try (SimBackend sim = new SimBackend()) {
            Exception refusal = assertThrows(
                    BlockingOperationException.class,
                    () -> sim.host(
                            "server",
                            (host, loop) -> server(AeNetty.eventLoop(loop), new InetSocketAddress(80))
                                    .start()));
            assertTrue(refusal.getMessage().contains("would hang the simulation"));
        }
    }

    private static Server server(EventLoopGroup group, SocketAddress address) {
        return NettyServerBuilder.forAddress(address)
                .bossEventLoopGroup(group)
                .workerEventLoopGroup(group)
                .channelType(AeServerSocketChannel.class)
                .directExecutor()
                .addService(ServerServiceDefinition.builder("test")
                        .addMethod(SHOUT, ServerCalls.asyncUnaryCall((text, reply) -> {
                            reply.onNext(text.toUpperCase(Locale.ROOT));
                            reply.onCompleted();
                        }))
                        .build())
                .build();
    }

    private static ManagedChannel client(EventLoopGroup group, SocketAddress address) {
        return NettyChannelBuilder.forAddress(address)
                .eventLoopGroup(group)
                .channelType(AeSocketChannel.class)
                .directExecutor()
                .offloadExecutor(Runnable::run)
                .usePlaintext()
                .build();
    }

    private static Future<String> call(ManagedChannel client) {
        return ClientCalls.futureUnaryCall(client.newCall(SHOUT, CallOptions.DEFAULT), REQUEST);
    }

    private static final class Text implements MethodDescriptor.Marshaller<String> {
        @Override
        public InputStream stream(String value) {
            return new ByteArrayInputStream(value.getBytes(UTF_8));
        }

        @Override
        public String parse(InputStream stream) {
            try {
                return new String(stream.readAllBytes(), UTF_8);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }
}
