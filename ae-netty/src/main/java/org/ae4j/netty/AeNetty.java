package org.ae4j.netty;

import static java.util.Objects.requireNonNull;

import io.netty.channel.ChannelHandler;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import org.ae4j.AeEventLoop;
import org.ae4j.net.AeHandler;
import org.ae4j.net.AeLoopGroup;

/**
 * Runs Netty's handlers, and so its codecs, on ae4j's connections and loops. Any thread may call it.
 *
 * <pre>{@code
 * AeServer.builder(loop).listen(address, () -> AeNetty.handler(new io.netty.handler.logging.LoggingHandler()));
 * }</pre>
 *
 * <h2>In the simulator</h2>
 *
 * <ul>
 *   <li>All that asks the loop's {@code Ticker} follows the host's clock.
 *   <li>An {@code AssertionError} fails the seed if it reaches the end of the pipeline, or comes from a task. From a
 *       listener, an initializer or an HTTP/2 stream it does so only while Netty logs to {@code java.util.logging}, as
 *       it does by default.
 *   <li>A crash frees what the host's channels had allocated or queued, and calls no handler. Its channels look active,
 *       and their futures never complete.
 *   <li>Buffers are unpooled and kept for a crash, so Netty's leak detector sees none. To find leaks, set {@code
 *       ALLOCATOR} to an {@code UnpooledByteBufAllocator} of your own, and check its {@code metric()} before the
 *       simulation closes.
 * </ul>
 */
public final class AeNetty {
    /** The user events that a pipeline gets from ae4j. */
    public enum Event {
        /**
         * A graceful shutdown has begun. If this reaches the end of the pipeline, the channel is closed once all that was
         * flushed has been sent. A handler with a reply still to come keeps the event, and closes after that reply.
         */
        SHUTDOWN
    }

    private AeNetty() {}

    /**
     * Returns a handler for one connection of an {@link org.ae4j.net.AeServer} or {@link org.ae4j.net.AeClient}. When that
     * opens, it becomes an {@link AeSocketChannel} whose pipeline has the given handler.
     *
     * <p>If the connection uses TLS, the pipeline starts with an {@code SslHandler} that passes everything on. It gives the
     * session and the protocol that ALPN chose, and reports the handshake right after {@code channelActive}. The
     * peer's {@code close_notify} is only the end of the input, so {@code sslCloseFuture} fails.
     *
     * @param handler usually a {@link io.netty.channel.ChannelInitializer}
     */
    public static AeHandler handler(ChannelHandler handler) {
        AeSocketChannel channel = new AeSocketChannel();
        channel.pipeline().addLast(requireNonNull(handler, "handler"));
        return channel.link();
    }

    /**
     * Returns the loop as Netty's, for a bootstrap with {@link AeSocketChannel} or {@link AeServerSocketChannel}. It is the
     * same object at every call. It has no thread of its own, so nothing happens until the loop runs. Shutting it down closes
     * the loop, with no quiet period, and resets the peers whose output waits.
     */
    public static EventLoop eventLoop(AeEventLoop loop) {
        return Loop.of(requireNonNull(loop, "loop"));
    }

    /** Returns the group's loops as Netty's, each as by {@link #eventLoop}. Shutting it down closes them all. */
    public static EventLoopGroup eventLoopGroup(AeLoopGroup group) {
        return new LoopGroup(group);
    }
}
