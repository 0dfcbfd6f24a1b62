package org.ae4j.spi;

import java.io.IOException;

/**
 * A way to poll, found by {@link java.util.ServiceLoader} or given to the builder. Constructing one must load nothing
 * native, since every installed backend is constructed on every system. Any thread may call it.
 */
public interface AeBackend {
    /** The name that users choose it by, such as {@code epoll}. */
    String name();

    /** The highest available one wins. Ours are evport 500, epoll 400, kqueue 300, select 200 and nio 100. */
    int priority();

    /** Returns if the backend can run here. What it throws is the reason that users see. */
    void checkAvailable() throws IOException;

    /** Opens the poller of one loop. If it throws, it has released whatever it opened. */
    AePoller openPoller() throws IOException;

    /** The monotonic clock that timers and the poller's time-outs run on. */
    default long nanoTime() {
        return System.nanoTime();
    }
}
