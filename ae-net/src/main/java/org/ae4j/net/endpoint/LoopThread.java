package org.ae4j.net.endpoint;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.locks.LockSupport;
import org.ae4j.AeEventLoop;
import org.ae4j.net.buffer.Tuning;
import org.ae4j.net.stream.Log;

/**
 * Runs one loop of a group until the loop closes. It outlives a stop or an interrupt, which would leave the loop's
 * clients hanging.
 */
final class LoopThread {
    interface Call<T> {
        T run() throws IOException;
    }

    /** Looking up a class takes memory, and the first pause may come when there is none. */
    @SuppressWarnings("UnusedVariable")
    private static final Class<?> PRELOADED = LockSupport.class;

    private final AeEventLoop loop;
    private final Thread thread;
    private long lastFailedPass;
    private int failedPolls;

    LoopThread(AeEventLoop loop, ThreadFactory factory) {
        this.loop = loop;
        this.thread = requireNonNull(factory.newThread(this::run), "the thread factory made no thread");
        // Java 17 has no Thread.isVirtual.
        if (thread.getClass().getName().endsWith("VirtualThread")) {
            throw new IllegalArgumentException("the thread factory made a virtual thread, which cannot run a loop");
        }
    }

    /** Makes a call on a loop that another thread runs, and waits for its result or for what it throws. */
    static <T> T call(AeEventLoop loop, Call<T> call) throws IOException {
        CompletableFuture<T> result = new CompletableFuture<>();
        loop.execute(() -> {
            try {
                result.complete(call.run());
            } catch (Throwable e) {
                result.completeExceptionally(e);
            }
        });
        try {
            return result.join();
        } catch (CompletionException e) {
            if (e.getCause() instanceof IOException cause) {
                throw cause;
            }
            if (e.getCause() instanceof Error cause) {
                throw cause;
            }
            throw e.getCause() instanceof RuntimeException cause ? cause : e;
        }
    }

    AeEventLoop loop() {
        return loop;
    }

    Thread thread() {
        return thread;
    }

    /** Whether a callback has called {@link System#exit}, which waits for the shutdown hooks and never returns. */
    boolean isExiting() {
        return Arrays.stream(thread.getStackTrace())
                .anyMatch(frame -> frame.getClassName().equals(Runtime.class.getName())
                        && frame.getMethodName().equals("exit"));
    }

    /** It allocates nothing before a run, so that accepted tasks still run when the heap is full. */
    private void run() {
        while (true) {
            try {
                if (loop.awaitClosed(Duration.ZERO)) {
                    return;
                }
                runOnce();
            } catch (InterruptedException e) {
                // Throwing the exception has cleared the interrupt flag, so the loop can run again.
            } catch (RuntimeException | Error e) {
                // Reporting a failure has failed too, as it does on a full heap. The loop still needs its thread.
                LockSupport.parkNanos(Tuning.RETRY);
            }
        }
    }

    private void runOnce() {
        try {
            loop.run();
        } catch (UncheckedIOException e) {
            afterFailedPoll(e);
        } catch (RuntimeException | Error e) {
            if (e instanceof IllegalStateException && isTakenOrClosed()) {
                // Another thread may close the loop between two runs, and that is no fault.
                LockSupport.parkNanos(Tuning.RETRY);
            } else {
                Log.warn("a callback threw", e);
            }
        }
    }

    /** A thread that closes a loop takes it first, and the loop refuses tasks from a moment later. */
    private boolean isTakenOrClosed() {
        return !Site.isUsableHere(loop) || !Site.submit(loop, () -> {});
    }

    /**
     * Waits before the next poll, since the kernel may be short of memory for only a moment. It closes the loop if
     * polls keep failing.
     */
    private void afterFailedPoll(UncheckedIOException why) {
        long pass = loop.stats().passes();
        failedPolls = pass - lastFailedPass > 1 ? 1 : failedPolls + 1;
        lastFailedPass = pass;
        if (failedPolls == Tuning.QUIET / Tuning.RETRY) {
            Log.warn("a loop cannot poll, and is closing", why);
            loop.close();
            return;
        }
        if (failedPolls == 1) {
            Log.warn("a loop cannot poll just now, and will try again", why);
        }
        LockSupport.parkNanos(Tuning.RETRY);
    }
}
