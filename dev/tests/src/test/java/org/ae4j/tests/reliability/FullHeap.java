package org.ae4j.tests.reliability;

import static org.ae4j.Ae.NONE;
import static org.ae4j.Ae.WRITABLE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.ae4j.AeIo;
import org.ae4j.spi.AeFiredEvents;
import org.ae4j.spi.AePoller;
import org.ae4j.support.Ballast;
import org.ae4j.support.Installed;

/** Makes each poller's tables grow in a full heap, freeing a little after each failure, so that each allocation fails. */
public final class FullHeap implements AeFiredEvents {
    private static final int STEP_BYTES = 128;
    private static final long MILLISECOND = 1_000_000;

    private final AePoller poller;
    private final byte[][] steps = new byte[200][STEP_BYTES];
    private final Ballast ballast = new Ballast();
    private int target;
    private int reported;

    private FullHeap(AePoller poller) {
        this.poller = poller;
    }

    public static void main(String[] args) throws Exception {
        for (String name : Installed.names()) {
            try (AePoller poller = Installed.named(name).openPoller()) {
                new FullHeap(poller).run(name);
            }
        }
    }

    @Override
    public void add(int fd, int mask) {
        reported |= fd == target ? mask : NONE;
    }

    private void run(String name) throws Exception {
        AeIo io = poller.io();
        List<Integer> fds = new ArrayList<>();
        while (fds.size() < 900) {
            IntStream.of(io.pipe()).forEach(fds::add);
        }
        // Classes load, and scratch memory is taken, while there is room.
        target = fds.get(1);
        poller.update(target, NONE, WRITABLE);
        assertEquals(WRITABLE, ready());
        failWhileReporting();
        poller.update(target, WRITABLE, NONE);
        poller.poll(MILLISECOND, this);

        target = fds.get(fds.size() - 1);
        int failures = registerInFullHeap();
        assertTrue(failures > 0, name + " never ran out of memory");
        assertEquals(WRITABLE, ready(), name);
        poller.update(target, WRITABLE, NONE);
        assertEquals(NONE, ready(), name);
        fds.forEach(io::close);
    }

    /** The poll fails with an earlier wait's deadline among its events. Later waits must end all the same. */
    private void failWhileReporting() throws Exception {
        poller.poll(MILLISECOND, this);
        Thread.sleep(5);
        assertThrows(
                OutOfMemoryError.class,
                () -> poller.poll(0, (fd, mask) -> {
                    throw new OutOfMemoryError("the loop's list of events");
                }));
    }

    private int registerInFullHeap() throws IOException {
        ballast.fill();
        try {
            for (int failures = 0; ; steps[failures++] = null) {
                try {
                    poller.update(target, NONE, WRITABLE);
                    return failures;
                } catch (OutOfMemoryError e) {
                    if (readyUnlessOutOfMemory() != NONE) {
                        ballast.release();
                        throw new AssertionError("an update that failed took effect", e);
                    }
                }
            }
        } finally {
            ballast.release();
        }
    }

    private int readyUnlessOutOfMemory() throws IOException {
        try {
            return ready();
        } catch (OutOfMemoryError e) {
            return NONE;
        }
    }

    private int ready() throws IOException {
        reported = NONE;
        poller.poll(0, this);
        return reported;
    }
}
