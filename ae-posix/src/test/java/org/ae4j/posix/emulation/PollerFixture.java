package org.ae4j.posix.emulation;

import static org.junit.jupiter.api.Assertions.assertEquals;

import com.sun.management.ThreadMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.ae4j.Ae;
import org.ae4j.spi.AeFiredEvents;
import org.ae4j.spi.AePoller;
import org.junit.jupiter.api.AfterEach;

/** For tests that drive one poller directly. It closes the poller and the descriptors afterwards. */
public abstract class PollerFixture {
    protected static final int BOTH = Ae.READABLE | Ae.WRITABLE;

    protected AePoller poller;
    private final Set<Integer> open = new HashSet<>();

    @AfterEach
    final void closeAll() throws IOException {
        open.forEach(poller.io()::close);
        poller.close();
    }

    protected final int[] own(int... fds) {
        for (int fd : fds) {
            open.add(fd);
        }
        return fds;
    }

    protected final int[] pair() throws IOException {
        return own(poller.io().socketPair());
    }

    protected final void close(int fd) {
        open.remove(fd);
        poller.io().close(fd);
    }

    protected final void send(int fd) throws IOException {
        assertEquals(1, poller.io().write(fd, ByteBuffer.allocate(1)));
    }

    /** The ready directions of each descriptor. */
    protected final Map<Integer, Integer> poll(long nanos) throws IOException {
        Map<Integer, Integer> ready = new HashMap<>();
        poller.poll(nanos, (fd, mask) -> {
            if (mask != Ae.NONE) {
                ready.merge(fd, mask, (a, b) -> a | b);
            }
        });
        return ready;
    }

    /** For a poller on a kernel that allocates nothing itself, and reports this descriptor on every poll. */
    protected static void assertGarbageFree(AePoller canned, int fd) throws IOException {
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        int[] reports = new int[1];
        AeFiredEvents fired = (ready, mask) -> reports[0] += ready == fd ? 1 : 0;
        long least = Long.MAX_VALUE;
        // The first round loads classes, and the JIT may disturb another.
        for (int round = 0; round < 5; round++) {
            long before = threads.getCurrentThreadAllocatedBytes();
            for (int i = 0; i < 100; i++) {
                canned.update(fd, Ae.NONE, BOTH);
                canned.wakeup();
                canned.poll(1, fired);
                canned.update(fd, BOTH, Ae.READABLE);
                canned.poll(0, fired);
                canned.update(fd, Ae.READABLE, Ae.NONE);
            }
            least = Math.min(least, threads.getCurrentThreadAllocatedBytes() - before);
        }
        assertEquals(1000, reports[0], "reports");
        assertEquals(0, least, "bytes allocated");
    }
}
