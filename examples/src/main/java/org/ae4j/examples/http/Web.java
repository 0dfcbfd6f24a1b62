package org.ae4j.examples.http;

import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelPipeline;
import io.netty.handler.codec.http.HttpObjectAggregator;
import io.netty.handler.codec.http.HttpServerCodec;
import io.netty.handler.codec.http.HttpServerKeepAliveHandler;
import io.netty.handler.codec.http.HttpServerUpgradeHandler;
import io.netty.handler.codec.http.websocketx.WebSocketServerProtocolHandler;
import io.netty.handler.codec.http2.CleartextHttp2ServerUpgradeHandler;
import io.netty.handler.codec.http2.Http2CodecUtil;
import io.netty.handler.codec.http2.Http2FrameCodec;
import io.netty.handler.codec.http2.Http2FrameCodecBuilder;
import io.netty.handler.codec.http2.Http2MultiplexHandler;
import io.netty.handler.codec.http2.Http2ServerUpgradeCodec;
import io.netty.handler.codec.http2.Http2StreamFrameToHttpObjectCodec;
import io.netty.handler.ssl.ApplicationProtocolNames;
import io.netty.handler.ssl.ApplicationProtocolNegotiationHandler;
import io.netty.handler.ssl.SslHandler;

/** A pipeline for HTTP/1.1, HTTP/2 and WebSocket. It is plain Netty, and names nothing of ae4j. Any thread may use it. */
public final class Web extends ChannelInitializer<Channel> {
    private static final int LONGEST_MESSAGE = 4 << 20;

    @Override
    protected void initChannel(Channel channel) {
        if (channel.pipeline().get(SslHandler.class) == null) {
            addCleartext(channel.pipeline());
        } else {
            channel.pipeline().addLast(new Alpn());
        }
    }

    /** HTTP/2's handlers go in front of those for HTTP/1.1, and end in a site, which keeps their frames from the rest. */
    private static void addCleartext(ChannelPipeline pipeline) {
        HttpServerCodec http1 = new HttpServerCodec();
        HttpServerUpgradeHandler upgrade = new HttpServerUpgradeHandler(
                http1,
                protocol -> Http2CodecUtil.HTTP_UPGRADE_PROTOCOL_NAME.toString().contentEquals(protocol)
                        ? new Http2ServerUpgradeCodec(frames(), streams(), new Site())
                        : null,
                LONGEST_MESSAGE);
        ChannelHandler priorKnowledge = new ChannelInboundHandlerAdapter() {
            @Override
            public void handlerAdded(ChannelHandlerContext ctx) {
                ctx.pipeline()
                        .addAfter(ctx.name(), "frames", frames())
                        .addAfter("frames", "streams", streams())
                        .addAfter("streams", null, new Site());
            }
        };
        pipeline.addLast(new CleartextHttp2ServerUpgradeHandler(http1, upgrade, priorKnowledge));
        addAfterHttp1Codec(pipeline);
    }

    private static void addAfterHttp1Codec(ChannelPipeline pipeline) {
        pipeline.addLast(
                new HttpServerKeepAliveHandler(),
                new HttpObjectAggregator(LONGEST_MESSAGE),
                new WebSocketServerProtocolHandler("/ws", null, false, LONGEST_MESSAGE),
                new Site());
    }

    private static Http2FrameCodec frames() {
        return Http2FrameCodecBuilder.forServer().build();
    }

    private static Http2MultiplexHandler streams() {
        return new Http2MultiplexHandler(new ChannelInitializer<>() {
            @Override
            protected void initChannel(Channel stream) {
                stream.pipeline()
                        .addLast(
                                new Http2StreamFrameToHttpObjectCodec(true),
                                new HttpObjectAggregator(LONGEST_MESSAGE),
                                new Site());
            }
        });
    }

    private static final class Alpn extends ApplicationProtocolNegotiationHandler {
        Alpn() {
            super(ApplicationProtocolNames.HTTP_1_1);
        }

        @Override
        protected void configurePipeline(ChannelHandlerContext ctx, String protocol) {
            if (protocol.equals(ApplicationProtocolNames.HTTP_2)) {
                ctx.pipeline().addLast(frames(), streams(), new Site());
            } else {
                addAfterHttp1Codec(ctx.pipeline().addLast(new HttpServerCodec()));
            }
        }
    }
}
