package org.ae4j.netty;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.ByteBufUtil;
import io.netty.util.ResourceLeakDetector;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.logging.Logger;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Has Netty track every buffer, and fails a class that leaves one unreleased. */
final class Leaks implements BeforeAllCallback, AfterAllCallback {
    private static final String BAIT = "leaked on purpose";
    private static final List<String> FOUND = new CopyOnWriteArrayList<>();
    private static final Semaphore BAIT_FOUND = new Semaphore(0);
    private static final Logger LOG = Logger.getLogger(ResourceLeakDetector.class.getName());

    @Override
    public void beforeAll(ExtensionContext context) {
        ResourceLeakDetector.setLevel(ResourceLeakDetector.Level.PARANOID);
        LOG.setUseParentHandlers(false);
        ByteBufUtil.setLeakListener((type, records) -> {
            if (records.contains(BAIT)) {
                BAIT_FOUND.release();
            } else {
                FOUND.add(records);
            }
        });
    }

    /** Netty reports a leak only after a collection. Finding the bait shows that one has happened, and that detection works. */
    @Override
    public void afterAll(ExtensionContext context) throws InterruptedException {
        if (context.getRequiredTestClass().isMemberClass()) {
            return;
        }
        ByteBufAllocator.DEFAULT.buffer().touch(BAIT + context.getUniqueId());
        boolean seen = false;
        for (long end = System.nanoTime() + SECONDS.toNanos(30); !seen && System.nanoTime() - end < 0; ) {
            System.gc();
            Thread.sleep(20);
            ByteBufAllocator.DEFAULT.buffer().release();
            seen = BAIT_FOUND.tryAcquire();
        }
        assertTrue(seen, "leak detection is off");
        List<String> found = List.copyOf(FOUND);
        FOUND.clear();
        assertEquals(List.of(), found);
    }
}
