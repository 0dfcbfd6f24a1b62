package org.ae4j.tests.contract;

import java.io.IOException;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import org.ae4j.spi.AeFiredEvents;
import org.ae4j.spi.AePoller;

/** Backends whose loops all use one static thing. They pause while they do, so that one core shows the fault too. */
final class Sharing {
    private static final ByteBuffer STAGE = ByteBuffer.allocateDirect(1 << 16);
    private static volatile Object answer;
    private static volatile List<Map.Entry<Integer, Integer>> events;

    private Sharing() {}

    /** Copies the buffer that is this method's second argument to the stage, and sends it from there. */
    static Function<AePoller, WrappedPoller> staging(String staged) {
        return real -> new WrappedPoller(real) {
            @Override
            Object callIo(Method method, Object[] arguments) throws Throwable {
                if (!method.getName().equals(staged) || !(arguments[1] instanceof ByteBuffer from)) {
                    return super.callIo(method, arguments);
                }
                ByteBuffer copy = STAGE.duplicate().put(from.duplicate()).flip();
                letOthersRun();
                arguments[1] = copy;
                Object result = super.callIo(method, arguments);
                from.position(from.position() + copy.position());
                return result;
            }
        };
    }

    static Function<AePoller, WrappedPoller> answering(String asked) {
        return real -> new WrappedPoller(real) {
            @Override
            Object afterIo(String method, Object[] arguments, Object result) {
                if (!method.equals(asked)) {
                    return result;
                }
                answer = result;
                letOthersRun();
                return answer;
            }
        };
    }

    static WrappedPoller reporting(AePoller real) {
        return new WrappedPoller(real) {
            @Override
            public void poll(long timeoutNanos, AeFiredEvents fired) throws IOException {
                events = List.copyOf(pollReal(timeoutNanos).entrySet());
                for (int i = 0; i < events.size(); i++) {
                    fired.add(events.get(i).getKey(), events.get(i).getValue());
                }
            }
        };
    }

    private static void letOthersRun() {
        LockSupport.parkNanos(50_000);
    }
}
