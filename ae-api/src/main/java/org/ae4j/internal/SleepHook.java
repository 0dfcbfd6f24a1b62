package org.ae4j.internal;

import static org.ae4j.internal.Callbacks.NO_KEY;

import java.util.ArrayList;
import java.util.List;
import org.ae4j.AeCallbackException.Kind;
import org.ae4j.AeEventLoop;
import org.ae4j.AeSleepProc;
import org.jspecify.annotations.Nullable;

/** The before-sleep or the after-sleep proc, which a nested pass does not re-enter. */
final class SleepHook {
    private final AeEventLoop loop;
    private final Callbacks callbacks;
    private final Kind kind;
    private final List<Runnable> failureActions = new ArrayList<>();
    private @Nullable AeSleepProc proc;
    private boolean running;

    SleepHook(AeEventLoop loop, Callbacks callbacks, Kind kind) {
        this.loop = loop;
        this.callbacks = callbacks;
        this.kind = kind;
    }

    @Nullable
    AeSleepProc get() {
        return proc;
    }

    void set(@Nullable AeSleepProc proc) {
        this.proc = proc;
    }

    void onFailure(Runnable action) {
        failureActions.add(action);
    }

    /**
     * Calls the proc, if there is one and the pass asks for it. Returns false if it threw, or if this is a nested pass
     * that the proc itself has started.
     */
    boolean call(boolean asked) {
        AeSleepProc current = proc;
        if (running || current == null || !asked) {
            return !running;
        }
        running = true;
        Object timing = callbacks.begin();
        try {
            current.onSleep(loop);
            return true;
        } catch (Throwable e) {
            callbacks.report(kind, NO_KEY, null, runFailureActions(e));
            return false;
        } finally {
            running = false;
            callbacks.end(timing, kind, NO_KEY, current);
        }
    }

    /** Returns the failure to report. It makes no iterator, since the proc may have failed for want of memory. */
    private Throwable runFailureActions(Throwable ofProc) {
        Throwable failure = ofProc;
        for (int i = 0, count = failureActions.size(); i < count; i++) {
            try {
                runFailureAction(failureActions.get(i));
            } catch (Throwable e) {
                if (e instanceof Error && !(failure instanceof Error)) {
                    // An error must propagate, so it cannot hide behind an exception.
                    e.addSuppressed(failure);
                    failure = e;
                } else if (e != failure) {
                    failure.addSuppressed(e);
                }
            }
        }
        return failure;
    }

    private void runFailureAction(Runnable action) {
        Object timing = callbacks.begin();
        try {
            action.run();
        } finally {
            callbacks.end(timing, Kind.ACTION, NO_KEY, action);
        }
    }
}
