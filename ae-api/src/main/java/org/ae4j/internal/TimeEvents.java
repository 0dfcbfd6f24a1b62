package org.ae4j.internal;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.LongConsumer;
import org.ae4j.AeCallbackException.Kind;
import org.ae4j.AeEventFinalizerProc;
import org.ae4j.AeEventLoop;
import org.ae4j.AeTimeEvent;
import org.ae4j.AeTimeProc;
import org.ae4j.shared.Failures;
import org.ae4j.timers.TimerQueue;
import org.jspecify.annotations.Nullable;

/** A loop's timers: creating, moving and deleting them, and running their procs and finalizers. */
final class TimeEvents {
    private static final long NO_DEADLINE = -1;

    private final AeEventLoop loop;
    private final Clock clock;
    private final Callbacks callbacks;
    private final Meter meter;
    private final TimerQueue queue = new TimerQueue();
    private final TimerProcs procs = new TimerProcs(queue);
    private final LongConsumer fire = this::fire;
    private final LongConsumer delete = this::delete;

    /** The timers whose procs are running, one for each nested pass. */
    private final long[] runningIds = new long[Ownership.MAX_DEPTH];
    /** For each running timer, the deadline that a reset has given it, or {@link #NO_DEADLINE}. */
    private final long[] resets = new long[Ownership.MAX_DEPTH];

    private int running;
    private long phaseTime;

    TimeEvents(AeEventLoop loop, Clock clock, Callbacks callbacks, Meter meter) {
        this.loop = loop;
        this.clock = clock;
        this.callbacks = callbacks;
        this.meter = meter;
    }

    long create(long deadline, AeTimeProc proc, @Nullable Object data, @Nullable AeEventFinalizerProc finalizer) {
        return procs.add(deadline, proc, data, finalizer);
    }

    boolean reset(long id, long delayNanos) {
        long deadline = clock.deadlineAfter(delayNanos);
        int depth = depthOf(id);
        if (depth < 0) {
            return queue.reschedule(id, deadline);
        }
        // A running timer is re-armed only when its proc is over. Otherwise a nested pass could run it again.
        resets[depth] = deadline;
        return queue.contains(id);
    }

    boolean delete(long id) {
        int row = procs.rowOf(id);
        if (!queue.remove(id)) {
            return false;
        }
        // Most timers have no finalizer, and deleting one is faster if its client data is never read.
        if (procs.hasFinalizer(row) && depthOf(id) < 0) {
            Object data = procs.clientData(row);
            AeEventFinalizerProc finalizer = requireNonNull(procs.finalizer(row));
            procs.remove(row);
            runFinalizer(id, finalizer, data);
        } else {
            procs.remove(row);
        }
        return true;
    }

    /** The number of live timers. Any thread may ask, though another thread may get an old answer. */
    int size() {
        return queue.size();
    }

    long nextExpiry() {
        return queue.nextExpiry();
    }

    /** Runs the timers that are due, until the turn ends, and returns how many ran. */
    int runDue(Turn turn) {
        if (queue.size() == 0) {
            return 0;
        }
        phaseTime = clock.now();
        int count = queue.expire(phaseTime, fire, turn);
        procs.trim();
        return count;
    }

    /** Deletes every timer, whatever the finalizers throw. Expiring them needs no memory, as listing them would. */
    void deleteAll(Failures failures) {
        while (queue.size() > 0) {
            try {
                queue.expire(Clock.NEVER, delete);
            } catch (Throwable e) {
                failures.add(e);
            }
        }
        procs.trim();
    }

    List<AeTimeEvent> list() {
        return Arrays.stream(queue.ids())
                .mapToObj(this::snapshot)
                .sorted(Comparator.comparingLong(AeTimeEvent::deadlineNanos))
                .toList();
    }

    private void fire(long id) {
        int row = procs.rowOf(id);
        AeTimeProc proc = procs.proc(row);
        Object data = procs.clientData(row);
        AeEventFinalizerProc finalizer = procs.finalizer(row);
        meter.countTimer(phaseTime - queue.deadline(id));
        long next;
        try {
            next = call(id, proc, data);
        } catch (Throwable e) {
            try {
                end(id, finalizer, data);
            } catch (Throwable ofFinalizer) {
                new Failures()
                        .add(ofFinalizer)
                        .attempt(() -> callbacks.report(Kind.TIMER, id, data, e))
                        .rethrow();
            }
            callbacks.report(Kind.TIMER, id, data, e);
            return;
        }
        if (next == NO_DEADLINE || !queue.reschedule(id, next)) {
            end(id, finalizer, data);
        }
    }

    /** Runs the proc, and returns the timer's next deadline, if it asks for one. */
    private long call(long id, AeTimeProc proc, @Nullable Object data) {
        int depth = running++;
        runningIds[depth] = id;
        resets[depth] = NO_DEADLINE;
        Object timing = callbacks.begin();
        try {
            long millis = proc.onTimeEvent(loop, id, data);
            long nanos = proc instanceof ActionTimer timer ? timer.periodNanos() : MILLISECONDS.toNanos(millis);
            return resets[depth] != NO_DEADLINE || nanos < 0 ? resets[depth] : clock.deadlineAfter(nanos);
        } finally {
            running = depth;
            // Our own procs only wrap the user's code, which is their client data.
            boolean wraps = proc instanceof ActionTimer || proc instanceof TimedJob;
            callbacks.end(timing, Kind.TIMER, id, wraps && data != null ? data : proc);
        }
    }

    /** Ends a timer whose proc is over. If the proc deleted it, only the finalizer is left to do. */
    private void end(long id, @Nullable AeEventFinalizerProc finalizer, @Nullable Object data) {
        if (!delete(id) && finalizer != null) {
            runFinalizer(id, finalizer, data);
        }
    }

    private void runFinalizer(long id, AeEventFinalizerProc finalizer, @Nullable Object data) {
        Object timing = callbacks.begin();
        try {
            finalizer.onFinalize(loop, data);
        } catch (Exception e) {
            callbacks.report(Kind.FINALIZER, id, data, e);
        } finally {
            callbacks.end(timing, Kind.FINALIZER, id, finalizer);
        }
    }

    /** The index of the timer among those that are running, or -1 if its proc is not running. */
    private int depthOf(long id) {
        int depth = running - 1;
        while (depth >= 0 && runningIds[depth] != id) {
            depth--;
        }
        return depth;
    }

    private AeTimeEvent snapshot(long id) {
        int row = procs.rowOf(id);
        int depth = depthOf(id);
        long deadline = depth >= 0 && resets[depth] != NO_DEADLINE ? resets[depth] : queue.deadline(id);
        return new Snapshot(
                id, clock.toBackendTime(deadline), procs.proc(row), procs.finalizer(row), procs.clientData(row));
    }

    private record Snapshot(
            long id,
            long deadlineNanos,
            AeTimeProc proc,
            @Nullable AeEventFinalizerProc finalizer,
            @Nullable Object clientData)
            implements AeTimeEvent {}
}
