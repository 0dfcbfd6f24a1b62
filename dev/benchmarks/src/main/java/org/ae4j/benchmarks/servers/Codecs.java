package org.ae4j.benchmarks.servers;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpServerCodec;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.handler.codec.http2.DefaultHttp2DataFrame;
import io.netty.handler.codec.http2.DefaultHttp2Headers;
import io.netty.handler.codec.http2.DefaultHttp2HeadersFrame;
import io.netty.handler.codec.http2.Http2FrameCodecBuilder;
import io.netty.handler.codec.http2.Http2HeadersFrame;
import io.netty.util.ReferenceCountUtil;
import java.io.IOException;
import java.net.SocketAddress;
import java.util.List;
import org.ae4j.Ae;
import org.ae4j.AeEventLoop;
import org.ae4j.net.AeServer;
import org.ae4j.netty.AeNetty;

/** The pipelines that run both on ae-netty and on Netty's own transports. */
@SuppressWarnings("FutureReturnValueIgnored") // The load notices a reply that is missing.
final class Codecs {
    private Codecs() {}

    static void startOnAe(String kind, String backend, SocketAddress address, List<String> settings)
            throws IOException {
        ChannelHandler pipeline = kind.equals("echo") ? new Replier() : pipeline(kind, new Payload(settings.get(0)));
        AeEventLoop loop = Ae.builder().backend(backend).build();
        AeServer.builder(loop).listen(address, () -> AeNetty.handler(pipeline));
        new Thread(loop::run, "loop").start();
    }

    static ChannelHandler pipeline(String kind, Payload payload) throws IOException {
        ByteBuf body = Unpooled.unreleasableBuffer(Unpooled.wrappedBuffer(payload.read("direct")));
        return new ChannelInitializer<>() {
            @Override
            protected void initChannel(Channel channel) {
                if (kind.equals("http1")) {
                    channel.pipeline().addLast(new HttpServerCodec(), new Http1(body));
                } else {
                    channel.pipeline()
                            .addLast(Http2FrameCodecBuilder.forServer().build(), new Http2(body));
                }
            }
        };
    }

    /** It flushes each reply, as most handlers do. */
    private static final class Http1 extends Replier {
        private final ByteBuf body;

        Http1(ByteBuf body) {
            this.body = body;
        }

        @Override
        public void channelRead(ChannelHandlerContext context, Object message) {
            if (message instanceof LastHttpContent) {
                FullHttpResponse reply =
                        new DefaultFullHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.OK, body.duplicate());
                reply.headers().setInt(HttpHeaderNames.CONTENT_LENGTH, body.readableBytes());
                context.writeAndFlush(reply);
            }
            ReferenceCountUtil.release(message);
        }
    }

    /** It flushes once for each read, which is the best case for Netty's own transport. */
    private static final class Http2 extends Replier {
        private final ByteBuf body;

        Http2(ByteBuf body) {
            this.body = body;
        }

        @Override
        public void channelRead(ChannelHandlerContext context, Object message) {
            if (message instanceof Http2HeadersFrame request) {
                context.write(new DefaultHttp2HeadersFrame(
                                new DefaultHttp2Headers().status(HttpResponseStatus.OK.codeAsText()))
                        .stream(request.stream()));
                context.write(new DefaultHttp2DataFrame(body.duplicate(), true).stream(request.stream()));
            }
            ReferenceCountUtil.release(message);
        }
    }
}
