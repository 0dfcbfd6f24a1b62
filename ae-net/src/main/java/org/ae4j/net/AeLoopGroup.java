package org.ae4j.net;

import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.ae4j.Ae;
import org.ae4j.AeEventLoop;

/**
 * Loops that run on threads of their own, for {@link AeServer#builder(AeLoopGroup)} and for clients. What a callback
 * throws is logged to the {@link System.Logger} {@code org.ae4j.net}, and its thread lives on. Any thread may call it.
 */
public final class AeLoopGroup implements AutoCloseable {
    private static final Duration DEFAULT_GRACE = Duration.ofSeconds(5);
    private static final Duration POLL_PAUSE = Duration.ofMillis(20);
    private static final int MOST_FAILED_POLLS = 50;

    private final List<AeEventLoop> loops;
    private final List<Thread> threads = new ArrayList<>();
    private final AtomicInteger turn = new AtomicInteger();

    private AeLoopGroup(List<AeEventLoop> loops, String name) {
        this.loops = List.copyOf(loops);
        for (AeEventLoop loop : loops) {
            Thread thread = new Thread(() -> runUntilClosed(loop), name + "-" + threads.size());
            thread.setDaemon(false);
            threads.add(thread);
        }
    }

    /** Starts default loops, on threads named {@code ae-loop-0} and so on. They keep the JVM alive until closed. */
    public static AeLoopGroup start(int size) {
        return start(size, "ae-loop", builder -> {});
    }

    /**
     * Starts loops on threads named {@code name-0} and so on.
     *
     * @param settings changes the builder that makes them, to pick a backend for instance
     */
    public static AeLoopGroup start(int size, String name, Consumer<Ae.Builder> settings) {
        if (size <= 0) {
            throw new IllegalArgumentException("a group needs at least one loop, not " + size);
        }
        Log.prepare();
        Ae.Builder builder = Ae.builder().onError((loop, error) -> Log.warn("a callback threw", error));
        settings.accept(builder);
        List<AeEventLoop> loops = new ArrayList<>();
        try {
            while (loops.size() < size) {
                loops.add(builder.build());
            }
            AeLoopGroup group = new AeLoopGroup(loops, name);
            group.threads.forEach(Thread::start);
            // Until a thread has its loop, a call from another would not be caught, and a close would race with it.
            loops.forEach(loop -> CompletableFuture.runAsync(() -> {}, loop).join());
            return group;
        } catch (RuntimeException | Error e) {
            loops.forEach(AeEventLoop::close);
            throw e;
        }
    }

    /** The loops. Reach them with {@code execute}. */
    public List<AeEventLoop> loops() {
        return loops;
    }

    /** Each loop in turn. */
    public AeEventLoop next() {
        return loops.get(Math.floorMod(turn.getAndIncrement(), loops.size()));
    }

    /**
     * Shuts down every server and connection on the loops, as {@link AeServer#shutdown} does, and closes each loop once
     * its connections have gone. It waits for the threads to end, unless it is called from one of them or is
     * interrupted.
     */
    public void shutdown(Duration grace) {
        AeConnectionOptions.nanos("the grace period", grace);
        for (AeEventLoop loop : loops) {
            Hub.submit(loop, () -> {
                loop.after(grace, loop::close);
                Hub.of(loop).shutdown(loop::close);
            });
        }
        if (!threads.contains(Thread.currentThread())) {
            try {
                for (Thread thread : threads) {
                    thread.join();
                }
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** Shuts down with a grace period of five seconds. */
    @Override
    public void close() {
        shutdown(DEFAULT_GRACE);
    }

    /** A stop or an interrupt would leave the loop's clients hanging, so only closing it ends the thread. */
    private static void runUntilClosed(AeEventLoop loop) {
        int failedPolls = 0;
        while (true) {
            long passes = loop.stats().passes();
            try {
                if (loop.awaitClosed(Duration.ZERO)) {
                    return;
                }
                loop.run();
            } catch (InterruptedException e) {
                // That has cleared the flag, so the loop can run again.
            } catch (UncheckedIOException e) {
                failedPolls = loop.stats().passes() - passes > 1 ? 1 : failedPolls + 1;
                afterFailedPoll(loop, failedPolls, e);
            } catch (RuntimeException | Error e) {
                // Another thread may close the loop between two runs, and that is no fault.
                if (!(e instanceof IllegalStateException) || Hub.submit(loop, () -> {})) {
                    Log.warn("a callback threw", e);
                }
            }
        }
    }

    /** A kernel that is short of memory for a moment is no reason to drop every client. */
    private static void afterFailedPoll(AeEventLoop loop, int inARow, UncheckedIOException why) {
        if (inARow == MOST_FAILED_POLLS) {
            Log.warn("a loop cannot poll, and is closing", why);
            loop.close();
            return;
        }
        if (inARow == 1) {
            Log.warn("a loop cannot poll just now, and will try again", why);
        }
        LockSupport.parkNanos(POLL_PAUSE.toNanos());
    }
}
