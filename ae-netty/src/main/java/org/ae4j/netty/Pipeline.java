package org.ae4j.netty;

import io.netty.channel.Channel;
import io.netty.channel.DefaultChannelPipeline;

/** Acts on what no handler has kept. */
final class Pipeline extends DefaultChannelPipeline {
    Pipeline(Channel channel) {
        super(channel);
    }

    @Override
    protected void onUnhandledInboundException(Throwable cause) {
        Simulated simulated = ((Loop) channel().eventLoop()).simulated();
        if (simulated != null) {
            simulated.onCaught(cause);
        }
        super.onUnhandledInboundException(cause);
    }

    @Override
    protected void onUnhandledInboundUserEventTriggered(Object event) {
        if (event == AeNetty.Event.SHUTDOWN && channel() instanceof AeSocketChannel socket) {
            socket.closeWhenSent();
        }
        super.onUnhandledInboundUserEventTriggered(event);
    }
}
