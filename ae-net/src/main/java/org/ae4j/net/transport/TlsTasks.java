package org.ae4j.net.transport;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;
import org.ae4j.AeEventLoop;
import org.jspecify.annotations.Nullable;

/** Runs an engine's delegated tasks, at once or on an executor. A task locks its engine, so the loop must keep off it meanwhile. */
final class TlsTasks {
    private final SSLEngine engine;
    private final AeEventLoop loop;
    /** Null if tasks run on the loop. */
    private @Nullable Executor executor;
    /** A task for the executor, from when the engine gives it until the handshake goes on. */
    private @Nullable Runnable due;

    private @Nullable CompletableFuture<Void> sent;

    TlsTasks(SSLEngine engine, AeEventLoop loop, @Nullable Executor executor) {
        this.engine = engine;
        this.loop = loop;
        this.executor = executor;
    }

    /** Runs the engine's next task, or keeps it for {@link #send}. */
    void runOrKeep() throws SSLException {
        Runnable task = engine.getDelegatedTask();
        if (task == null) {
            throw new SSLException("the TLS engine waits for a task that it does not have");
        }
        if (executor == null) {
            task.run();
        } else {
            due = task;
        }
    }

    /** Whether the engine waits for the executor. */
    boolean isAwaited() {
        return due != null;
    }

    /** Gives the executor a task that was kept. The action then runs on the loop, when the task is over. */
    void send(Runnable afterwards) {
        if (due != null && sent == null && executor != null) {
            sent = CompletableFuture.runAsync(due, executor);
            var unused = sent.whenCompleteAsync((nothing, failure) -> afterwards.run(), loop);
        }
    }

    boolean isRunning() {
        return sent != null && !sent.isDone();
    }

    /** Returns whether a task has ended since the last call, and throws what it threw. */
    boolean collect() {
        if (sent == null || !sent.isDone()) {
            return false;
        }
        sent.join();
        sent = null;
        due = null;
        return true;
    }

    /** The handshake is over. A task that has not begun is dropped, and later ones ask no manager, so they stay on the loop. */
    void stop() {
        if (sent != null) {
            sent.cancel(false);
        }
        executor = null;
    }
}
