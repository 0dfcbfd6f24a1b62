package org.ae4j.testkit.sim;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A test's invariants, and the first failure, which is kept where no code can swallow it. Any thread may fail. */
final class Checks {
    /** A failure, and the last events before it. */
    record Failed(Throwable cause, List<String> ending) {}

    private final List<Runnable> invariants = new CopyOnWriteArrayList<>();
    private final Function<Throwable, List<String>> endingWith;
    private volatile @Nullable Failed failed;
    private boolean seen;

    Checks(Function<Throwable, List<String>> endingWith) {
        this.endingWith = endingWith;
    }

    void add(Runnable invariant) {
        invariants.add(invariant);
    }

    /** Keeps the cause, if it is the first. */
    void fail(Throwable cause) {
        if (failed == null) {
            keepIfFirst(new Failed(cause, endingWith.apply(cause)));
        }
    }

    @Nullable
    Failed failed() {
        return failed;
    }

    void testInvariants() {
        for (int i = 0; i < invariants.size() && failed == null; i++) {
            try {
                invariants.get(i).run();
            } catch (RuntimeException | Error e) {
                fail(e);
            }
        }
    }

    void throwFailure() {
        Failed first = failed;
        if (first == null) {
            return;
        }
        seen = true;
        if (first.cause instanceof RuntimeException unchecked) {
            throw unchecked;
        }
        throw first.cause instanceof Error error ? error : new AssertionError(first.cause);
    }

    /** Throws a new error, since a {@code try} block cannot add the one that it is throwing to itself. */
    void throwUnseenFailure() {
        Failed first = failed;
        if (first != null && !seen) {
            seen = true;
            throw new AssertionError(first.cause);
        }
    }

    private synchronized void keepIfFirst(Failed candidate) {
        if (failed == null) {
            failed = candidate;
        }
    }
}
