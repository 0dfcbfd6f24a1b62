package org.ae4j.internal;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import org.ae4j.Ae;
import org.ae4j.AeEventLoop;
import org.ae4j.AeTimeProc;
import org.ae4j.timers.TimerQueue;
import org.jspecify.annotations.Nullable;

/**
 * The jobs that other threads have scheduled for much later. Most are time-outs that will be cancelled, and handing each
 * to the loop's thread and back would cost several times more than keeping it here. One timer, the <i>alarm</i>, gives
 * each job a timer of its own shortly before it is due. Any thread may call this class.
 */
final class DistantJobs implements AeTimeProc {
    /** A job gets its timer at least this long before it is due. */
    private static final long LEAD_NANOS = MILLISECONDS.toNanos(250);
    /** The alarm takes every job that is due within this time, so it rings at most four times a second. */
    static final long HORIZON_NANOS = 2 * LEAD_NANOS;

    /** A larger batch is spread over several passes, so that it holds up neither the loop nor other threads. */
    private static final int BATCH = 1024;

    private final EventLoop loop;
    private final Clock clock;
    private final Runnable setAlarm = this::setAlarm;
    private final TimerQueue queue = new TimerQueue();
    private final TimerProcs jobs = new TimerProcs(queue);

    /** The alarm is set, or a task is queued that will set it, in time for this deadline and all later ones. */
    private long covered = Clock.NEVER;

    private long alarmId;

    DistantJobs(EventLoop loop, Clock clock) {
        this.loop = loop;
        this.clock = clock;
    }

    /** Keeps the job, unless a shutdown has already cancelled or withdrawn it. If this throws, it is not kept. */
    synchronized void add(TimedJob<?> job, long deadline, Object task) {
        if (job.isAbandoned()) {
            return;
        }
        if (deadline < covered) {
            loop.execute(setAlarm);
            covered = deadline;
        }
        job.setDistantId(jobs.add(deadline, job, task, null));
    }

    /** Removes the job, and returns whether it was here. The alarm goes with the last job. */
    synchronized boolean remove(TimedJob<?> job) {
        int row = jobs.rowOf(job.distantId());
        if (!queue.remove(job.distantId())) {
            return false;
        }
        jobs.remove(row);
        if (queue.size() == 0) {
            loop.runOnOwner(setAlarm);
        }
        return true;
    }

    @Override
    public synchronized long onTimeEvent(AeEventLoop unused, long id, @Nullable Object data) {
        try {
            queue.expire(clock.deadlineAfter(HORIZON_NANOS), this::arm, armed -> armed < BATCH);
        } finally {
            jobs.trim();
            setAlarm();
        }
        return Ae.NOMORE;
    }

    private void arm(long id) {
        int row = jobs.rowOf(id);
        TimedJob<?> job = (TimedJob<?>) jobs.proc(row);
        Object task = requireNonNull(jobs.clientData(row));
        queue.remove(id);
        jobs.remove(row);
        job.arm(task);
    }

    private synchronized void setAlarm() {
        loop.deleteTimeEvent(alarmId);
        covered = Clock.NEVER;
        long earliest = queue.nextExpiry();
        if (earliest == Clock.NEVER) {
            return;
        }
        // An alarm in the past would go ahead of every other timer, in each pass of a long batch.
        long ringsAt = Math.min(earliest, Math.max(clock.now(), earliest - LEAD_NANOS));
        try {
            alarmId = loop.createTimerAt(ringsAt, this, null);
            covered = earliest;
        } catch (OutOfMemoryError e) {
            // With no alarm the jobs would never run, so try again in the next pass.
            loop.execute(setAlarm);
            throw e;
        }
    }
}
