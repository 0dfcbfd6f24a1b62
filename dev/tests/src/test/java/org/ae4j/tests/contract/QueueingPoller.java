package org.ae4j.tests.contract;

import java.io.IOException;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import org.ae4j.spi.AeFiredEvents;
import org.ae4j.spi.AePoller;

/** Takes one more write than the socket has room for, and sends it later. One kind of call forgets about that. */
final class QueueingPoller extends WrappedPoller {
    private final Map<Integer, ByteBuffer> queued = new HashMap<>();
    private final AePoller real;
    private final String overtaker;

    private QueueingPoller(AePoller real, String overtaker) {
        super(real);
        this.real = real;
        this.overtaker = overtaker;
    }

    static Function<AePoller, WrappedPoller> overtakenBy(String method) {
        return real -> new QueueingPoller(real, method);
    }

    @Override
    Object callIo(Method method, Object[] arguments) throws Throwable {
        if (method.getName().equals(overtaker)) {
            queued.remove(arguments[0]);
        } else if (method.getName().equals("write") && arguments[1] instanceof ByteBuffer from) {
            return write((int) arguments[0], from);
        }
        return super.callIo(method, arguments);
    }

    @Override
    public void poll(long timeoutNanos, AeFiredEvents fired) throws IOException {
        for (var queue : queued.entrySet()) {
            real.io().write(queue.getKey(), queue.getValue());
        }
        super.poll(timeoutNanos, fired);
    }

    private int write(int fd, ByteBuffer from) throws IOException {
        if (queued.containsKey(fd) && queued.get(fd).hasRemaining()) {
            return 0;
        }
        int count = from.remaining();
        real.io().write(fd, from);
        queued.put(fd, ByteBuffer.allocate(from.remaining()).put(from).flip());
        return count;
    }
}
