package org.ae4j.internal;

import org.ae4j.AeCallbackException.Kind;
import org.ae4j.AeEventLoop;
import org.ae4j.AeSleepProc;
import org.ae4j.shared.Failures;
import org.jspecify.annotations.Nullable;

/**
 * What runs before the poll: the before-sleep proc, the flushes, and the other actions. The proc typically syncs a log
 * and the actions send the replies, so the actions are held back when the proc fails.
 *
 * <p>Actions are promised to run before the poll, so their time has no limit. No other thread can queue one, so there
 * are only as many as the last pass's callbacks asked for.
 */
final class BeforeSleep {
    private final SleepHook hook;
    private final RunQueue flushes;
    private final RunQueue actions;
    private boolean flushesHeld;
    private boolean actionsHeld;

    BeforeSleep(AeEventLoop loop, Callbacks callbacks) {
        hook = new SleepHook(loop, callbacks, Kind.BEFORE_SLEEP);
        flushes = new RunQueue(callbacks, Kind.ACTION);
        actions = new RunQueue(callbacks, Kind.ACTION);
    }

    @Nullable
    AeSleepProc proc() {
        return hook.get();
    }

    void setProc(@Nullable AeSleepProc proc) {
        hook.set(proc);
    }

    void onFailure(Runnable action) {
        hook.onFailure(action);
    }

    void addFlush(Runnable flush) {
        flushes.offer(flush);
    }

    void addAction(Runnable action) {
        actions.offer(action);
    }

    /** Whether any flush or other action waits, held back or not. */
    boolean hasActions() {
        return !flushes.isEmpty() || !actions.isEmpty();
    }

    /** Whether a flush or another action waits only for the next pass. */
    boolean hasReadyActions() {
        return (!flushesHeld && !flushes.isEmpty()) || (!actionsHeld && !actions.isEmpty());
    }

    void run(boolean callProc, boolean nested) {
        // If the proc's last call failed, a nested pass that skips the proc must keep holding the actions back.
        actionsHeld = !hook.call(callProc) || (nested && !callProc && actionsHeld);
        flushesHeld = actionsHeld || (!callProc && hook.get() != null);
        if (!flushesHeld) {
            flushes.run(null);
        }
        if (!actionsHeld) {
            actions.run(null);
        }
    }

    /** Runs the proc and the actions once more, if any action waits, because the loop is stopping or closing. */
    void runLast(Failures failures) {
        // With the interrupt flag set, a proc that syncs a FileChannel would close the channel instead.
        boolean interrupted = Thread.interrupted();
        try {
            if (hasActions() && hook.call(true)) {
                flushes.drain(failures);
                actions.drain(failures);
            }
        } catch (Throwable e) {
            failures.add(e);
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
