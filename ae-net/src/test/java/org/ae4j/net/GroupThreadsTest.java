package org.ae4j.net;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import org.ae4j.Ae;
import org.ae4j.AeEventLoop;
import org.ae4j.net.endpoint.Watchdog;
import org.ae4j.spi.AeBackend;
import org.ae4j.spi.AePoller;
import org.ae4j.support.Installed;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Where a group's threads come from, and its warning of one that is blocked. */
@Timeout(60)
class GroupThreadsTest {
    private static final Logger LOGGER = Logger.getLogger("org.ae4j.net");

    private final BlockingQueue<LogRecord> warnings = new LinkedBlockingQueue<>();
    private final SpyBackend spy = new SpyBackend(Installed.named("nio"));
    private final Clocked clocked = new Clocked(spy);

    /** A backend whose clock moves only when it is told to. */
    private static final class Clocked implements AeBackend {
        private final AeBackend real;
        private volatile long now;

        Clocked(AeBackend real) {
            this.real = real;
        }

        synchronized void advance(long nanos) {
            now += nanos;
        }

        @Override
        public long nanoTime() {
            return now;
        }

        @Override
        public String name() {
            return "clocked";
        }

        @Override
        public int priority() {
            return 0;
        }

        @Override
        public void checkAvailable() {}

        @Override
        public AePoller openPoller() throws IOException {
            return real.openPoller();
        }
    }

    @BeforeEach
    void takeTheLog() {
        LOGGER.setFilter(line -> !warnings.add(line));
    }

    @AfterEach
    void giveTheLogBack() {
        LOGGER.setFilter(null);
    }

    @Test
    void theLoopsRunOnTheFactorysThreads() throws Exception {
        List<Thread> made = new ArrayList<>();
        ThreadFactory daemons = task -> {
            Thread thread = new Thread(task);
            thread.setDaemon(true);
            made.add(thread);
            return thread;
        };
        try (AeLoopGroup group = AeLoopGroup.start(2, daemons, builder -> builder.backend("nio"))) {
            assertEquals(2, made.size());
            for (Thread thread : made) {
                assertSame(
                        thread,
                        group.next().scheduler().submit(Thread::currentThread).get());
                assertTrue(thread.isDaemon());
            }
        }
        assertFalse(made.stream().anyMatch(Thread::isAlive));
    }

    @Test
    void aFactoryThatMakesNoThreadLeavesNoLoopOpen() {
        AtomicInteger asked = new AtomicInteger();
        ThreadFactory onlyOne = task -> asked.incrementAndGet() == 1 ? new Thread(task) : null;
        Throwable failure = assertThrows(
                NullPointerException.class, () -> AeLoopGroup.start(3, onlyOne, builder -> builder.backend(spy)));
        assertEquals("the thread factory made no thread", failure.getMessage());
        assertEquals(2, spy.calls("close"));
    }

    @Test
    void aGroupLogsTheStackOfABlockedLoopAndLeavesNoThread() throws Exception {
        Set<Thread> before = Thread.getAllStackTraces().keySet();
        Semaphore release = new Semaphore(0);
        List<Thread> started;
        try (AeLoopGroup group = AeLoopGroup.start(1, "stuck", builder -> builder.backend(clocked))) {
            started = Thread.getAllStackTraces().keySet().stream()
                    .filter(thread ->
                            !before.contains(thread) && thread.getName().equals("ae-watchdog"))
                    .toList();
            group.next().execute(release::acquireUninterruptibly);
            LogRecord warning;
            try {
                do {
                    clocked.advance(SECONDS.toNanos(1));
                    warning = warnings.poll(Watchdog.GAP / 4, NANOSECONDS);
                } while (warning == null);
            } finally {
                release.release();
            }
            assertEquals("the loop on stuck-0 has been blocked for two seconds", warning.getMessage());
            assertTrue(Arrays.toString(warning.getThrown().getStackTrace()).contains("acquireUninterruptibly"));
        }
        assertEquals(1, started.size());
        started.get(0).join();
    }

    @Test
    void eachBlockageGetsOneWarningAfterTwoSeconds() {
        try (AeEventLoop loop = Ae.builder().backend(clocked).build()) {
            Watchdog watchdog = new Watchdog(loop, Thread.currentThread());
            List<Integer> counts = new ArrayList<>();
            for (int millis : new int[] {1900, 1900, 2100, 60_000, 2100}) {
                loop.execute(() -> watch(watchdog, Duration.ofMillis(millis)));
                loop.processEvents(Ae.ALL_EVENTS);
                counts.add(warnings.size());
            }
            assertEquals(List.of(0, 0, 1, 2, 3), counts);
        }
    }

    @Test
    void aSleepingLoopIsNotBlocked() {
        try (AeEventLoop loop = Ae.builder().backend(clocked).build()) {
            Watchdog watchdog = new Watchdog(loop, Thread.currentThread());
            spy.intercept("poll", (args, real) -> {
                watch(watchdog, Duration.ofMinutes(1));
                return null;
            });
            loop.processEvents(Ae.ALL_EVENTS);
            assertEquals(Duration.ofMinutes(1), loop.stats().idleTime());
            assertEquals(0, warnings.size());
        }
    }

    @Test
    void aPauseOfTheWholeJvmIsNoBlockage() {
        try (AeEventLoop loop = Ae.builder().backend(clocked).build()) {
            Watchdog watchdog = new Watchdog(loop, Thread.currentThread());
            loop.execute(() -> {
                watchdog.look();
                clocked.advance(SECONDS.toNanos(60));
                watch(watchdog, Duration.ofMillis(500));
            });
            assertEquals(1, loop.processEvents(Ae.ALL_EVENTS));
            assertEquals(0, warnings.size());
        }
    }

    private void watch(Watchdog watchdog, Duration time) {
        for (long passed = 0; passed < time.toNanos(); passed += Watchdog.GAP) {
            clocked.advance(Watchdog.GAP);
            watchdog.look();
        }
    }
}
