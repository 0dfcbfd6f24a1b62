package org.ae4j.tests.contract;

import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import org.ae4j.AeIo;
import org.ae4j.spi.AeBackend;
import org.ae4j.spi.AeFiredEvents;
import org.ae4j.spi.AePoller;
import org.ae4j.tests.Backends;

/** Passes every call on to a real poller. A subclass overrides one, to break it. */
class WrappedPoller implements AePoller {
    private final AePoller real;

    WrappedPoller(AePoller real) {
        this.real = real;
    }

    /** The best real backend, with each of its pollers wrapped. */
    static AeBackend backend(Function<AePoller, WrappedPoller> wrap) {
        AeBackend real = Backends.named(Backends.names().get(0));
        return new AeBackend() {
            @Override
            public String name() {
                return "wrapped";
            }

            @Override
            public int priority() {
                return 0;
            }

            @Override
            public void checkAvailable() {}

            @Override
            public AePoller openPoller() throws IOException {
                return wrap.apply(real.openPoller());
            }
        };
    }

    /** Sees each call of the {@link AeIo} that returned, and gives the result that the caller gets. */
    Object afterIo(String method, Object[] arguments, Object result) {
        return result;
    }

    /** The mask of each ready fd, lowest first. */
    final Map<Integer, Integer> pollReal(long timeoutNanos) throws IOException {
        Map<Integer, Integer> ready = new TreeMap<>();
        real.poll(timeoutNanos, (fd, mask) -> ready.merge(fd, mask, (one, other) -> one | other));
        return ready;
    }

    @Override
    public void update(int fd, int oldMask, int newMask) throws IOException {
        real.update(fd, oldMask, newMask);
    }

    @Override
    public void poll(long timeoutNanos, AeFiredEvents fired) throws IOException {
        real.poll(timeoutNanos, fired);
    }

    @Override
    public void wakeup() {
        real.wakeup();
    }

    @Override
    public AeIo io() {
        return (AeIo) Proxy.newProxyInstance(
                AeIo.class.getClassLoader(),
                new Class<?>[] {AeIo.class},
                (proxy, method, arguments) -> afterIo(method.getName(), arguments, call(method, arguments)));
    }

    @Override
    public void close() throws IOException {
        real.close();
    }

    private Object call(Method method, Object[] arguments) throws Throwable {
        try {
            return method.invoke(real.io(), arguments);
        } catch (InvocationTargetException e) {
            throw e.getCause();
        }
    }
}
