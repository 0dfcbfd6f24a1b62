package org.ae4j.netty;

import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPipeline;
import io.netty.channel.ChannelPromise;
import io.netty.channel.socket.DuplexChannel;
import io.netty.handler.ssl.SslHandler;
import io.netty.handler.ssl.SslHandshakeCompletionEvent;
import io.netty.util.concurrent.Future;
import io.netty.util.concurrent.Promise;
import org.ae4j.net.AeConnection;
import org.jspecify.annotations.Nullable;

/**
 * Shows a connection's TLS to handlers that look for an {@link SslHandler}, as those for ALPN, WebSocket and HTTP/2 do. The
 * connection has done the handshake and does the encryption, so this passes everything on.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Netty's futures return themselves, for chaining.
final class TlsView extends SslHandler {
    private final DuplexChannel channel;

    private TlsView(SessionEngine engine, Channel channel) {
        super(engine);
        this.channel = (DuplexChannel) channel;
    }

    static void addIfSecure(AeConnection c, ChannelPipeline pipeline) {
        c.tlsSession()
                .map(session ->
                        new SessionEngine(session, c.applicationProtocol().orElse("")))
                .ifPresent(engine -> pipeline.addFirst(new TlsView(engine, pipeline.channel())));
    }

    @Override
    public @Nullable String applicationProtocol() {
        String protocol = engine().getApplicationProtocol();
        return protocol.isEmpty() ? null : protocol;
    }

    @Override
    public Future<Channel> handshakeFuture() {
        return channel.eventLoop().newSucceededFuture(channel);
    }

    @Override
    public Future<Channel> sslCloseFuture() {
        return channel.eventLoop()
                .newFailedFuture(
                        new UnsupportedOperationException("ae-net reports close_notify as the end of the input"));
    }

    @Override
    public Future<Channel> renegotiate(Promise<Channel> promise) {
        return promise.setFailure(new UnsupportedOperationException("ae-net does not renegotiate TLS"));
    }

    @Override
    public Future<Channel> renegotiate() {
        return renegotiate(channel.eventLoop().newPromise());
    }

    @Override
    public ChannelFuture closeOutbound() {
        return channel.shutdownOutput();
    }

    @Override
    public ChannelFuture closeOutbound(ChannelPromise promise) {
        return channel.shutdownOutput(promise);
    }

    @Override
    public void handlerAdded(ChannelHandlerContext ctx) {}

    @Override
    public void handlerRemoved0(ChannelHandlerContext ctx) {}

    @Override
    public void channelActive(ChannelHandlerContext ctx) {
        ctx.fireChannelActive().fireUserEventTriggered(SslHandshakeCompletionEvent.SUCCESS);
    }

    @Override
    public void channelInactive(ChannelHandlerContext ctx) {
        ctx.fireChannelInactive();
    }

    @Override
    public void channelRead(ChannelHandlerContext ctx, Object message) {
        ctx.fireChannelRead(message);
    }

    @Override
    public void channelReadComplete(ChannelHandlerContext ctx) {
        ctx.fireChannelReadComplete();
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext ctx, Throwable cause) {
        ctx.fireExceptionCaught(cause);
    }

    @Override
    public void read(ChannelHandlerContext ctx) {
        ctx.read();
    }

    @Override
    public void write(ChannelHandlerContext ctx, Object message, ChannelPromise promise) {
        ctx.write(message, promise);
    }

    @Override
    public void flush(ChannelHandlerContext ctx) {
        ctx.flush();
    }

    @Override
    public void close(ChannelHandlerContext ctx, ChannelPromise promise) {
        ctx.close(promise);
    }

    @Override
    public void disconnect(ChannelHandlerContext ctx, ChannelPromise promise) {
        ctx.disconnect(promise);
    }
}
