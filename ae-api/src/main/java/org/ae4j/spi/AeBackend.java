package org.ae4j.spi;

import java.io.IOException;

/**
 * A polling mechanism, such as epoll. It is found by {@link java.util.ServiceLoader}, or given to the loop's builder.
 * Its constructor must load nothing native, since every installed backend is constructed on every system. Any thread
 * may call it.
 *
 * <pre>{@code
 * try (AeEventLoop own = Ae.builder().backend(new MyBackend()).build()) {
 *     System.out.println(own.getApiName());
 * }
 * }</pre>
 *
 * <p>To install a backend, name its class in {@code META-INF/services/org.ae4j.spi.AeBackend}, and in a {@code
 * provides} clause of its module.
 */
public interface AeBackend {
    /** The name that users choose it by, such as {@code epoll}. */
    String name();

    /**
     * Decides which backend is the default: the available one with the highest priority. Ours are evport 500, epoll
     * 400, kqueue 300, select 200 and nio 100.
     */
    int priority();

    /**
     * Checks that the backend can run on this system, and may load native code to find out.
     *
     * @throws IOException if it cannot; users see the message as the reason
     */
    void checkAvailable() throws IOException;

    /** Opens the poller of one loop. If it throws, it has released whatever it opened. */
    AePoller openPoller() throws IOException;

    /** The monotonic clock that timers and the poller's time-outs run on. */
    default long nanoTime() {
        return System.nanoTime();
    }
}
