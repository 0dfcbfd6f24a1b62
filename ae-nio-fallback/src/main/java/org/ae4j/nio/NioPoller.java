package org.ae4j.nio;

import static java.nio.channels.SelectionKey.OP_ACCEPT;
import static java.nio.channels.SelectionKey.OP_CONNECT;
import static java.nio.channels.SelectionKey.OP_READ;
import static java.nio.channels.SelectionKey.OP_WRITE;
import static org.ae4j.Ae.NONE;
import static org.ae4j.Ae.READABLE;
import static org.ae4j.Ae.WRITABLE;

import java.io.IOException;
import java.nio.channels.CancelledKeyException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.util.Arrays;
import java.util.BitSet;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import org.ae4j.AeIo;
import org.ae4j.nio.Endpoint.State;
import org.ae4j.spi.AeFiredEvents;
import org.ae4j.spi.AePoller;

/**
 * A {@link Selector}, with four of its habits hidden:
 *
 * <ul>
 *   <li>Registering after a cancel throws. So a key is never cancelled; with no direction left it is only idle.
 *   <li>A closed channel keeps its descriptor until the selector next selects. See {@link #releaseClosed}.
 *   <li>Such a select swallows a wake-up. So a wake-up also sets a flag, which only a poll clears.
 *   <li>It spins on {@code OP_READ} or {@code OP_WRITE} before a connect is finished, and on {@code OP_CONNECT} after.
 *       So each poll first looks at the streams that were not open when it last saw them.
 * </ul>
 */
final class NioPoller implements AePoller {
    private static final int READ_OPS = OP_READ | OP_ACCEPT;
    private static final long MILLISECOND = 1_000_000;
    /** The most closed streams that keep their descriptors until the next poll. */
    private static final int MAX_UNRELEASED = 64;

    private static final boolean WINDOWS = System.getProperty("os.name").startsWith("Windows");
    /** This many ready channels count as load. It is half of the 256 events that one select takes on Windows. */
    private static final int MANY_READY = 128;

    private static final AeFiredEvents NOBODY = (fd, mask) -> {};

    private final Selector selector = Selector.open();
    private final Probe probe = Sockets.orClose(selector, Probe::new);
    private final NioIo io = new NioIo(this, probe);
    private final Consumer<SelectionKey> onReady = this::onReady;

    /** Held while selecting. It is fair, so that a thread that wants a release gets in between two polls. */
    private final ReentrantLock selecting = new ReentrantLock(true);

    private final AtomicInteger releasers = new AtomicInteger();
    private final AtomicInteger unreleased = new AtomicInteger();
    private volatile boolean woken;

    /** The watched streams that are connecting or have failed to, and the directions wanted of them. */
    private final BitSet unsettled = new BitSet();

    private byte[] wanted = new byte[0];
    private boolean connectEnded;
    private int lastReady;
    private AeFiredEvents fired = NOBODY;

    NioPoller() throws IOException {}

    @Override
    public void update(int fd, int oldMask, int newMask) throws IOException {
        Endpoint endpoint = (newMask & ~oldMask) != 0 ? Handles.get(fd) : Handles.find(fd);
        if (endpoint == null) {
            unsettled.clear(fd);
        } else {
            watch(endpoint, newMask);
        }
    }

    @Override
    public void poll(long timeoutNanos, AeFiredEvents fired) throws IOException {
        this.fired = fired;
        selecting.lock();
        try {
            unreleased.set(0);
            boolean anyFailed = reviewUnsettled();
            dropStaleEvents();
            boolean mustNotWait = anyFailed || woken || releasers.get() > 0;
            lastReady = select(selector, onReady, mustNotWait ? 0 : timeoutNanos);
            if (connectEnded) {
                connectEnded = false;
                reviewUnsettled();
                dropStaleEvents();
                selector.selectNow(onReady);
            }
            woken = false;
        } finally {
            selecting.unlock();
        }
    }

    @Override
    public void wakeup() {
        woken = true;
        selector.wakeup();
    }

    @Override
    public AeIo io() {
        return io;
    }

    @Override
    public void close() throws IOException {
        selecting.lock();
        try (selector) {
            probe.close();
        } finally {
            selecting.unlock();
        }
    }

    /** Selects with a time-out in nanoseconds, where 0 means no wait and a negative time means no limit. */
    static int select(Selector selector, Consumer<SelectionKey> action, long nanos) throws IOException {
        if (nanos == 0) {
            return selector.selectNow(action);
        }
        // The time is rounded up, since the only ways to wait less than a millisecond are to spin or to ignore I/O.
        return selector.select(action, nanos < 0 ? 0 : (nanos - 1) / MILLISECOND + 1);
    }

    /** The selector's operations for these directions, of those that the endpoint has. */
    static int toOps(Endpoint endpoint, int mask) throws IOException {
        int ops = ((mask & READABLE) != 0 ? READ_OPS : 0) | ((mask & WRITABLE) != 0 ? OP_WRITE : 0);
        return ops & endpoint.selectable().validOps();
    }

    static int toMask(int ops) {
        return ((ops & READ_OPS) != 0 ? READABLE : NONE) | ((ops & OP_WRITE) != 0 ? WRITABLE : NONE);
    }

    boolean isClosed() {
        return !selector.isOpen();
    }

    /** Frees the descriptors of closed channels before it returns. Any thread may call it, during a poll too. */
    void releaseClosed() {
        releasers.incrementAndGet();
        endWait();
        selecting.lock();
        try {
            unreleased.set(0);
            if (selector.isOpen()) {
                selector.selectNow(key -> {});
            }
        } catch (IOException e) {
            // The next poll meets the same failure, and can report it.
        } finally {
            releasers.decrementAndGet();
            selecting.unlock();
        }
    }

    /** Leaves the release of a closed channel to the next poll, unless many are waiting. Any thread may call it. */
    void releaseClosedSoon() {
        if (unreleased.incrementAndGet() >= MAX_UNRELEASED) {
            releaseClosed();
        } else {
            endWait();
        }
    }

    void releaseClosedIfAny() {
        if (unreleased.get() > 0) {
            releaseClosed();
        }
    }

    /**
     * On Windows an event says what was ready when it was queued, and the first select after a direction is added only
     * cancels the old request. A select whose results are dropped renews every request. It is skipped under load, where
     * it could drop the same channels on every pass.
     */
    private void dropStaleEvents() throws IOException {
        if (WINDOWS && lastReady < MANY_READY) {
            selector.selectNow(key -> {});
        }
    }

    /** Ends a poll or an {@code await} that is under way, so that it lets go of a closed channel. */
    private void endWait() {
        if (selecting.isLocked()) {
            selector.wakeup();
        }
        probe.endWaits();
    }

    private void watch(Endpoint endpoint, int mask) throws IOException {
        int fd = endpoint.fd;
        boolean settled = mask == NONE || endpoint.state() == State.OPEN;
        if (!settled && fd >= wanted.length) {
            grow(fd);
        }
        endpoint.watchedBy(this);
        try {
            // The JDK allocates after it has made a new key's interests count, so a new key starts with none.
            SelectionKey key = endpoint.selectable().keyFor(selector);
            (key != null ? key : endpoint.selectable().register(selector, 0, endpoint))
                    .interestOps(settled ? toOps(endpoint, mask) : OP_CONNECT);
        } catch (ClosedChannelException | CancelledKeyException e) {
            // Its connect has failed, which reviewUnsettled reports, or another thread has just closed it.
        }
        unsettled.set(fd, !settled);
        if (!settled) {
            wanted[fd] = (byte) mask;
        }
    }

    /** Makes room in both tables, so that nothing has to be allocated once the selector has been told. */
    private void grow(int fd) {
        byte[] larger = Arrays.copyOf(wanted, 2 * fd);
        // A BitSet keeps the room that its highest bit needed.
        unsettled.set(larger.length);
        unsettled.clear(larger.length);
        wanted = larger;
    }

    /** Watches the streams that have connected, and reports those that failed. Returns whether any had failed. */
    private boolean reviewUnsettled() throws IOException {
        boolean anyFailed = false;
        for (int fd = unsettled.nextSetBit(0); fd >= 0; fd = unsettled.nextSetBit(fd + 1)) {
            Endpoint endpoint = Handles.find(fd);
            if (endpoint == null) {
                unsettled.clear(fd);
            } else if (endpoint.state() == State.OPEN) {
                watch(endpoint, wanted[fd]);
            } else if (endpoint.state() == State.FAILED) {
                fired.add(fd, READABLE | WRITABLE);
                anyFailed = true;
            }
        }
        return anyFailed;
    }

    private void onReady(SelectionKey key) {
        Endpoint endpoint = (Endpoint) key.attachment();
        try {
            int ops = key.readyOps();
            if (ops == OP_CONNECT) {
                connectEnded |= endpoint.settle() != State.CONNECTING;
            } else {
                fired.add(endpoint.fd, toMask(ops));
            }
        } catch (CancelledKeyException e) {
            // Another thread has just closed it.
        }
    }
}
