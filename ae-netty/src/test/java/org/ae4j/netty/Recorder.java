package org.ae4j.netty;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.socket.SocketChannel;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;

/** Notes a pipeline's events, for a test on another thread. */
class Recorder extends ChannelInboundHandlerAdapter {
    private final BlockingQueue<String> events = new LinkedBlockingQueue<>();
    private final CompletableFuture<SocketChannel> channel = new CompletableFuture<>();

    SocketChannel channel() throws Exception {
        return channel.get(30, SECONDS);
    }

    boolean hasAny() {
        return !events.isEmpty();
    }

    /** The next events are these. */
    void expect(String... wanted) throws InterruptedException {
        for (String event : wanted) {
            assertEquals(event, events.poll(30, SECONDS));
        }
    }

    void skipTo(String wanted) throws InterruptedException {
        String event;
        do {
            event = events.poll(30, SECONDS);
        } while (event != null && !event.equals(wanted));
        assertEquals(wanted, event);
    }

    @Override
    public void channelRegistered(ChannelHandlerContext ctx) {
        events.add("registered");
    }

    @Override
    public void channelActive(ChannelHandlerContext ctx) {
        events.add("active");
        channel.complete((SocketChannel) ctx.channel());
    }

    @Override
    public void channelRead(ChannelHandlerContext ctx, Object message) {
        events.add("read " + ((ByteBuf) message).toString(US_ASCII));
        ((ByteBuf) message).release();
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext ctx) {
        events.add("writable " + ctx.channel().isWritable());
    }

    @Override
    public void userEventTriggered(ChannelHandlerContext ctx, Object event) {
        events.add(event.getClass().getSimpleName());
        ctx.fireUserEventTriggered(event);
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext ctx, Throwable cause) {
        events.add(cause.getClass().getSimpleName());
    }

    @Override
    public void channelInactive(ChannelHandlerContext ctx) {
        events.add("inactive");
    }

    @Override
    public void channelUnregistered(ChannelHandlerContext ctx) {
        events.add("unregistered");
    }
}
