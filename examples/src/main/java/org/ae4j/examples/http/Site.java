package org.ae4j.examples.http;

import static io.netty.handler.codec.http.HttpHeaderNames.ALLOW;
import static io.netty.handler.codec.http.HttpHeaderNames.CONTENT_TYPE;
import static java.nio.charset.StandardCharsets.US_ASCII;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.FullHttpRequest;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.QueryStringDecoder;
import io.netty.handler.codec.http.websocketx.WebSocketFrame;
import java.lang.System.Logger.Level;

/** Answers requests of either version of HTTP, and sends WebSocket messages back. */
@SuppressWarnings("FutureReturnValueIgnored") // A write that fails also closes the channel.
final class Site extends SimpleChannelInboundHandler<Object> {
    @Override
    protected void channelRead0(ChannelHandlerContext ctx, Object message) {
        if (message instanceof WebSocketFrame frame) {
            ctx.writeAndFlush(frame.retain());
        } else if (message instanceof FullHttpRequest request) {
            FullHttpResponse reply = answer(request);
            HttpUtil.setContentLength(reply, reply.content().readableBytes());
            HttpUtil.setKeepAlive(reply, request.decoderResult().isSuccess() && HttpUtil.isKeepAlive(request));
            if (request.method().equals(HttpMethod.HEAD)) {
                reply.content().clear();
            }
            ctx.writeAndFlush(reply);
        }
    }

    /** A client that vanishes or talks nonsense must not be able to fill the log. */
    @Override
    public void exceptionCaught(ChannelHandlerContext ctx, Throwable cause) {
        System.getLogger(Site.class.getName()).log(Level.DEBUG, "closing a connection", cause);
        ctx.close();
    }

    private static FullHttpResponse answer(FullHttpRequest request) {
        if (request.decoderResult().isFailure()) {
            return refusal(HttpResponseStatus.BAD_REQUEST);
        }
        HttpMethod method = request.method();
        return switch (new QueryStringDecoder(request.uri()).rawPath()) {
            case "/" ->
                method.equals(HttpMethod.GET) || method.equals(HttpMethod.HEAD)
                        ? text(HttpResponseStatus.OK, "Hello from ae4j")
                        : onlyFor("GET, HEAD");
            case "/echo" ->
                method.equals(HttpMethod.POST)
                        ? reply(
                                HttpResponseStatus.OK,
                                "application/octet-stream",
                                request.content().retain())
                        : onlyFor("POST");
            default -> refusal(HttpResponseStatus.NOT_FOUND);
        };
    }

    private static FullHttpResponse onlyFor(String methods) {
        FullHttpResponse reply = refusal(HttpResponseStatus.METHOD_NOT_ALLOWED);
        reply.headers().set(ALLOW, methods);
        return reply;
    }

    private static FullHttpResponse refusal(HttpResponseStatus status) {
        return text(status, status.reasonPhrase());
    }

    private static FullHttpResponse text(HttpResponseStatus status, String line) {
        return reply(status, "text/plain", Unpooled.wrappedBuffer((line + "\n").getBytes(US_ASCII)));
    }

    private static FullHttpResponse reply(HttpResponseStatus status, String type, ByteBuf body) {
        FullHttpResponse reply = new DefaultFullHttpResponse(HttpVersion.HTTP_1_1, status, body);
        reply.headers().set(CONTENT_TYPE, type);
        return reply;
    }
}
