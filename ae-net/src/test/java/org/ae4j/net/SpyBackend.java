package org.ae4j.net;

import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.ae4j.AeIo;
import org.ae4j.spi.AeBackend;
import org.ae4j.spi.AePoller;

/** A backend whose calls are counted, and whose clock can be put forward. One thread may use it. */
final class SpyBackend implements AeBackend {
    /** Stands in for a method, to play a system that behaves otherwise. */
    interface Interceptor {
        Object call(Object[] args, RealCall real) throws Throwable;
    }

    interface RealCall {
        Object proceed() throws Throwable;
    }

    private final AeBackend real;
    private final Map<String, Interceptor> interceptors = new HashMap<>();
    private final Map<String, Integer> calls = new HashMap<>();
    private final Set<Integer> sockets = new HashSet<>();
    private final Set<Integer> files = new HashSet<>();
    private int lastSocket;
    private long bytesWritten;
    private long skipped;
    private SocketAddress forcedLocal;

    SpyBackend(AeBackend real) {
        this.real = real;
    }

    /** How many sockets that were accepted or connected are still open. */
    int sockets() {
        return sockets.size();
    }

    /** How many files that the backend opened, on disk or in memory, are still open. */
    int files() {
        return files.size();
    }

    int lastSocket() {
        return lastSocket;
    }

    /** How many bytes the kernel has taken, over all sockets. */
    long bytesWritten() {
        return bytesWritten;
    }

    /** Makes the kernel's choice of a local address for it. */
    void connectFrom(SocketAddress local) {
        forcedLocal = local;
    }

    /** How often a method of the poller or its I/O has been called since the last {@link #forgetCalls}. */
    int calls(String method) {
        return calls.getOrDefault(method, 0);
    }

    /** From now on, calls of this method of the poller or its I/O go to the interceptor. */
    void intercept(String method, Interceptor interceptor) {
        interceptors.put(method, interceptor);
    }

    void forgetCalls() {
        calls.clear();
    }

    void skip(Duration time) {
        skipped += time.toNanos();
    }

    @Override
    public long nanoTime() {
        return real.nanoTime() + skipped;
    }

    @Override
    public String name() {
        return real.name();
    }

    @Override
    public int priority() {
        return real.priority();
    }

    @Override
    public void checkAvailable() throws IOException {
        real.checkAvailable();
    }

    @Override
    public AePoller openPoller() throws IOException {
        return spy(AePoller.class, real.openPoller());
    }

    private <T> T spy(Class<T> type, T target) {
        return type.cast(Proxy.newProxyInstance(
                type.getClassLoader(), new Class<?>[] {type}, (proxy, method, args) -> call(target, method, args)));
    }

    private Object call(Object target, Method method, Object[] args) throws Throwable {
        if (!method.getName().equals("wakeup")) {
            calls.merge(method.getName(), 1, Integer::sum);
        }
        if (forcedLocal != null && method.getName().equals("connect")) {
            args[1] = forcedLocal;
        }
        Interceptor interceptor = interceptors.get(method.getName());
        return interceptor == null
                ? invoke(target, method, args)
                : interceptor.call(args, () -> invoke(target, method, args));
    }

    private Object invoke(Object target, Method method, Object[] args) throws Throwable {
        try {
            long room = room(args);
            Object result = method.invoke(target, args);
            if (target instanceof AeIo) {
                note(method.getName(), args, result, room - room(args));
            }
            return result instanceof AeIo io ? spy(AeIo.class, io) : result;
        } catch (InvocationTargetException e) {
            throw e.getCause();
        }
    }

    private static long room(Object[] args) {
        return args == null
                ? 0
                : Arrays.stream(args)
                        .mapToLong(arg -> arg instanceof ByteBuffer b ? b.remaining() : 0)
                        .sum();
    }

    /** The call has moved the position of its buffer by {@code moved}. */
    private void note(String method, Object[] args, Object result, long moved) {
        switch (method) {
            case "accept", "connect" -> {
                if (result instanceof Integer fd && fd != AeIo.NO_CONNECTION) {
                    sockets.add(fd);
                    lastSocket = fd;
                }
            }
            case "openFile", "memoryFile" -> files.add((Integer) result);
            case "close" -> {
                sockets.remove((Integer) args[0]);
                files.remove((Integer) args[0]);
            }
            case "write" -> bytesWritten += ((Number) result).longValue();
            case "sendFile" -> bytesWritten += moved + Math.max(0, (Long) result);
            case "transfer" -> bytesWritten += Math.max(0, (Integer) result) - moved;
            default -> {}
        }
    }
}
