package org.ae4j.spi;

import java.io.Closeable;
import java.io.IOException;
import org.ae4j.AeEventLoop;
import org.ae4j.AeIo;

/**
 * Reports level-triggered readiness to one loop. Masks hold {@code READABLE} and {@code WRITABLE} only.
 *
 * <p>One thread at a time calls it, except for {@link #wakeup}. The loop calls {@code close} once, and after it only
 * {@code io().close}. Closing releases what the poller opened, and leaves the registered descriptors open.
 *
 * <p>The loop drives a poller like this:
 *
 * <pre>{@code
 * int fd = poller.io().listen(address, 0);
 * poller.update(fd, Ae.NONE, Ae.READABLE);
 * poller.poll(1_000_000, (readyFd, mask) -> System.out.println(readyFd + " is ready"));
 * poller.update(fd, Ae.READABLE, Ae.NONE);
 * poller.close();
 * }</pre>
 */
public interface AePoller extends Closeable {
    /**
     * Changes the directions watched on a descriptor, wholly or not at all. The two masks differ.
     *
     * <p>Adding a direction throws if the descriptor is not open. Taking one away works even then, and an update to
     * {@code NONE} never fails.
     */
    void update(int fd, int oldMask, int newMask) throws IOException;

    /**
     * Waits for readiness, a wake-up or the time-out, and reports what is ready. It may return early, as on a signal,
     * but must not round a short wait down to none, nor up by more than the system's timer needs. An error or a hang-up
     * counts as both directions. If one call cannot report everything, later calls must get to the rest.
     *
     * @param timeoutNanos zero not to wait, negative for no limit; as large as {@link Long#MAX_VALUE}
     */
    void poll(long timeoutNanos, AeFiredEvents fired) throws IOException;

    /** Ends the poll under way, or else the next. Any thread may call it, but never during or after {@code close}. */
    void wakeup();

    /**
     * The I/O whose descriptors this poller can watch. The loop checks the thread and the arguments before it calls: a
     * descriptor is not negative, an address is resolved, an option is a listed one with a valid value, and a buffer to read
     * into is writable.
     */
    AeIo io();

    /**
     * Tells the poller which loop it serves, before any user has that loop. Only a backend that runs the passes of its
     * loops itself, such as a simulator, needs to know.
     */
    default void attach(AeEventLoop loop) {}
}
