package org.ae4j.netty;

import io.netty.buffer.AbstractByteBufAllocator;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.UnpooledHeapByteBuf;

/**
 * A channel's default. A connection copies small messages both ways, so direct memory gains them nothing, and Netty's pools
 * take a lock on a thread that is not its own. So small buffers are plain heap objects, and the rest are Netty's default.
 */
final class Allocator extends AbstractByteBufAllocator {
    static final Allocator INSTANCE = new Allocator();

    /** Up to here, clearing an array costs less than a trip to the pool. */
    private static final int MOST_UNPOOLED = 2048;

    @Override
    public ByteBuf ioBuffer() {
        return heapBuffer();
    }

    @Override
    public ByteBuf ioBuffer(int capacity) {
        return ioBuffer(capacity, Integer.MAX_VALUE);
    }

    @Override
    public ByteBuf ioBuffer(int capacity, int most) {
        return capacity <= MOST_UNPOOLED
                ? heapBuffer(capacity, most)
                : ByteBufAllocator.DEFAULT.ioBuffer(capacity, most);
    }

    @Override
    protected ByteBuf newHeapBuffer(int capacity, int most) {
        return capacity <= MOST_UNPOOLED
                ? toLeakAwareBuffer(new UnpooledHeapByteBuf(this, capacity, most))
                : ByteBufAllocator.DEFAULT.heapBuffer(capacity, most);
    }

    @Override
    protected ByteBuf newDirectBuffer(int capacity, int most) {
        return ByteBufAllocator.DEFAULT.directBuffer(capacity, most);
    }

    @Override
    public boolean isDirectBufferPooled() {
        return ByteBufAllocator.DEFAULT.isDirectBufferPooled();
    }
}
