package org.ae4j.net.buffer;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.ae4j.AeEventLoop;

/**
 * A future that a loop completes. It refuses to block that loop's thread, which would wait for itself, and so do the
 * stages that are made from it. Any thread may call it.
 *
 * @param <T> the result
 */
public class LoopFuture<T> extends CompletableFuture<T> {
    private final List<AeEventLoop> loops;

    /** A future that cannot complete unless this loop runs. */
    public LoopFuture(AeEventLoop loop) {
        this(List.of(loop));
    }

    /** A future that cannot complete unless all these loops run. */
    public LoopFuture(List<AeEventLoop> loops) {
        this.loops = loops;
    }

    @Override
    public <U> CompletableFuture<U> newIncompleteFuture() {
        return new LoopFuture<>(loops);
    }

    @Override
    public T join() {
        refuseToWaitOnTheLoop();
        return super.join();
    }

    @Override
    public T get() throws InterruptedException, ExecutionException {
        refuseToWaitOnTheLoop();
        return super.get();
    }

    @Override
    public T get(long timeout, TimeUnit unit) throws InterruptedException, ExecutionException, TimeoutException {
        if (timeout > 0) {
            refuseToWaitOnTheLoop();
        }
        return super.get(timeout, unit);
    }

    private void refuseToWaitOnTheLoop() {
        if (!isDone() && loops.stream().anyMatch(AeEventLoop::inEventLoop)) {
            throw new IllegalStateException("the loop's thread cannot wait for a future that needs the loop to run."
                    + " Add a stage instead, as with whenComplete");
        }
    }
}
