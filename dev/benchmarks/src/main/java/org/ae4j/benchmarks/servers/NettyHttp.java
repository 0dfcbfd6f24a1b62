package org.ae4j.benchmarks.servers;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.DefaultFileRegion;
import java.io.File;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.util.function.Supplier;

/** Answers each request with a fixed head and a body, with no codec, and echoes a probe. */
@SuppressWarnings("FutureReturnValueIgnored") // A failed write comes to exceptionCaught.
final class NettyHttp extends Replier {
    private final ByteBuf head;
    private final Supplier<Object> body;

    private NettyHttp(Payload payload, Supplier<Object> body) throws IOException {
        this.head = Unpooled.wrappedBuffer(payload.head());
        this.body = body;
    }

    /** Opens the file for each request, as {@code writeFile} must. */
    static NettyHttp file(Payload payload) throws IOException {
        File file = payload.file().toFile();
        long size = payload.size();
        return new NettyHttp(payload, () -> new DefaultFileRegion(file, 0, size));
    }

    /** Keeps the file open, as nginx's cache does. */
    static NettyHttp openFile(Payload payload) throws IOException {
        FileChannel file = FileChannel.open(payload.file());
        long size = payload.size();
        return new NettyHttp(payload, () -> new DefaultFileRegion(file, 0, size) {
            @Override
            protected void deallocate() {}
        });
    }

    static NettyHttp memory(Payload payload, String kind) throws IOException {
        return new NettyHttp(payload, Unpooled.wrappedBuffer(payload.read(kind))::retainedDuplicate);
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        ByteBuf in = (ByteBuf) message;
        if (in.getByte(in.readerIndex()) == Payload.PROBE) {
            context.write(in, context.voidPromise());
            return;
        }
        if (in.readableBytes() >= Integer.BYTES
                && in.getInt(in.writerIndex() - Integer.BYTES) == Payload.END_OF_REQUEST) {
            context.write(head.retainedDuplicate(), context.voidPromise());
            context.write(body.get(), context.voidPromise());
        }
        in.release();
    }
}
