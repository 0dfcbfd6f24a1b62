package org.ae4j.benchmarks.servers;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.socket.DatagramPacket;
import io.netty.channel.unix.SegmentedDatagramPacket;
import java.util.List;
import org.ae4j.net.AeDatagramSocket;

/** UDP servers that answer each datagram with so many copies of it. */
final class Copies {
    private final int copies;

    Copies(List<String> settings) {
        copies = Integer.parseInt(settings.get(0));
    }

    AeDatagramSocket.Handler handler() {
        return (socket, in, from) -> {
            for (int i = 0; i < copies; i++) {
                socket.send(in.rewind(), from);
            }
        };
    }

    /** The copies share the request's memory, and a flush is one sendmmsg. */
    ChannelHandler nettyHandler() {
        return new Replier() {
            @Override
            @SuppressWarnings("FutureReturnValueIgnored") // A failed write comes to exceptionCaught.
            public void channelRead(ChannelHandlerContext context, Object request) {
                DatagramPacket packet = (DatagramPacket) request;
                for (int i = 1; i <= copies; i++) {
                    ByteBuf copy = i < copies ? packet.content().retainedDuplicate() : packet.content();
                    context.write(new DatagramPacket(copy, packet.sender()), context.voidPromise());
                }
            }
        };
    }

    /** The program itself joins the copies, and asks for UDP_SEGMENT. */
    ChannelHandler nettySegmentingHandler() {
        return new Replier() {
            @Override
            Object reply(Object request) {
                DatagramPacket packet = (DatagramPacket) request;
                ByteBuf content = packet.content();
                int size = content.readableBytes();
                ByteBuf run = content.alloc().directBuffer(copies * size);
                for (int i = 0; i < copies; i++) {
                    run.writeBytes(content, content.readerIndex(), size);
                }
                Object reply = new SegmentedDatagramPacket(run, size, packet.sender());
                packet.release();
                return reply;
            }
        };
    }
}
