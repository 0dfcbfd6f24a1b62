package org.ae4j.benchmarks.servers;

import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import org.ae4j.net.AeHandler;

/** Echo servers whose replies come from a pool of threads. */
final class PoolEcho {
    private static final int THREADS = 4;

    private final Executor pool = Executors.newFixedThreadPool(THREADS);

    AeHandler handler() {
        return (c, in) -> {
            ByteBuffer request = ByteBuffer.allocate(in.remaining()).put(in);
            c.writeLater(CompletableFuture.supplyAsync(request::flip, pool));
        };
    }

    ChannelHandler nettyHandler() {
        return new FromThePool();
    }

    /** Netty's cheapest way, which copies nothing. Unlike ours, it neither keeps replies in order nor bounds their number. */
    @ChannelHandler.Sharable
    @SuppressWarnings("FutureReturnValueIgnored") // A failed write comes to exceptionCaught.
    private final class FromThePool extends Replier {
        @Override
        public void channelRead(ChannelHandlerContext context, Object request) {
            pool.execute(() -> context.writeAndFlush(request, context.voidPromise()));
        }

        @Override
        public void channelReadComplete(ChannelHandlerContext context) {}
    }
}
