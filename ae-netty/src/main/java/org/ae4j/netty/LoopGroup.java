package org.ae4j.netty;

import io.netty.channel.AbstractEventLoopGroup;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelPromise;
import io.netty.channel.EventLoop;
import io.netty.util.concurrent.EventExecutor;
import io.netty.util.concurrent.Future;
import io.netty.util.concurrent.GlobalEventExecutor;
import io.netty.util.concurrent.Promise;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.ae4j.net.AeLoopGroup;

/** An ae4j group as Netty's. */
@SuppressWarnings("FutureReturnValueIgnored") // Netty's futures return themselves, for chaining.
final class LoopGroup extends AbstractEventLoopGroup {
    private final AeLoopGroup group;
    private final List<EventExecutor> loops;
    private final Promise<Boolean> terminated = GlobalEventExecutor.INSTANCE.newPromise();

    LoopGroup(AeLoopGroup group) {
        this.group = group;
        this.loops = group.loops().stream().<EventExecutor>map(Loop::of).toList();
        for (EventExecutor loop : loops) {
            loop.terminationFuture().addListener(done -> {
                if (isTerminated()) {
                    terminated.trySuccess(true);
                }
            });
        }
    }

    @Override
    public EventLoop next() {
        return Loop.of(group.next());
    }

    @Override
    public Iterator<EventExecutor> iterator() {
        return loops.iterator();
    }

    @Override
    public ChannelFuture register(Channel channel) {
        return next().register(channel);
    }

    @Override
    public ChannelFuture register(ChannelPromise promise) {
        return next().register(promise);
    }

    @Override
    @Deprecated
    @SuppressWarnings("InlineMeSuggester") // It is Netty that has deprecated it.
    public ChannelFuture register(Channel channel, ChannelPromise promise) {
        return next().register(channel, promise);
    }

    @Override
    public Future<?> shutdownGracefully(long quietPeriod, long timeout, TimeUnit unit) {
        loops.forEach(EventExecutor::shutdownGracefully);
        return terminated;
    }

    @Override
    @Deprecated
    @SuppressWarnings("InlineMeSuggester") // It is Netty that has deprecated it.
    public void shutdown() {
        shutdownGracefully();
    }

    @Override
    public Future<?> terminationFuture() {
        return terminated;
    }

    @Override
    public boolean isShuttingDown() {
        return loops.stream().allMatch(EventExecutor::isShuttingDown);
    }

    @Override
    public boolean isShutdown() {
        return isTerminated();
    }

    @Override
    public boolean isTerminated() {
        return loops.stream().allMatch(EventExecutor::isTerminated);
    }

    @Override
    public boolean awaitTermination(long timeout, TimeUnit unit) throws InterruptedException {
        return terminated.await(timeout, unit);
    }
}
