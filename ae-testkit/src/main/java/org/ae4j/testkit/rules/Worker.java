package org.ae4j.testkit.rules;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.function.Executable;

/** Work on another thread, whose failure becomes that of the thread that joins it. */
final class Worker {
    private final Thread thread;
    private volatile @Nullable Throwable failure;

    private Worker(Executable work) {
        thread = new Thread(() -> perform(work), "ae-testkit");
        thread.setDaemon(true);
    }

    static Worker start(Executable work) {
        Worker worker = new Worker(work);
        worker.thread.start();
        return worker;
    }

    /** Starts the work once the caller has most likely begun to wait. A test must be right in either order. */
    static Worker soon(Executable work) {
        return start(() -> {
            Thread.sleep(15);
            work.execute();
        });
    }

    /** Waits for the work to end, and throws what it threw. */
    void join(String expected, Duration limit) {
        try {
            TimeUnit.NANOSECONDS.timedJoin(thread, limit.toNanos());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new AssertionError("interrupted while expecting " + expected, e);
        }
        if (thread.isAlive()) {
            Throwable where = new Throwable("the thread was here");
            where.setStackTrace(thread.getStackTrace());
            thread.interrupt();
            Assertions.fail("expected " + expected + " within " + limit.toMillis() + " ms", where);
        }
        Throwable thrown = failure;
        if (thrown != null) {
            Worker.<RuntimeException>rethrow(thrown);
        }
    }

    private void perform(Executable work) {
        try {
            work.execute();
        } catch (Throwable e) {
            failure = e;
        }
    }

    @SuppressWarnings("unchecked") // JUnit tells a skip from a failure by its type, so nothing may wrap it
    private static <T extends Throwable> void rethrow(Throwable thrown) throws T {
        throw (T) thrown;
    }
}
