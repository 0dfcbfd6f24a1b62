package org.ae4j.net;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import org.ae4j.Ae;
import org.ae4j.AeEventLoop;
import org.ae4j.AeTimeProc;
import org.jspecify.annotations.Nullable;

/** Cuts off a connection that takes too long to close: at its close time-out, or at a shutdown's deadline. */
final class CloseTimer implements AeTimeProc {
    private final Connection connection;
    private final AeEventLoop loop;
    private long timer = -1;
    private long deadline;

    CloseTimer(Connection connection) {
        this.connection = connection;
        this.loop = connection.hub.loop;
        // It may wrap, as only its distance from the present is used.
        this.deadline = loop.nanoTime() + Long.MAX_VALUE;
    }

    /** The close time-out starts again whenever the peer takes output, but never outlasts the deadline. */
    void restart() {
        long nanos = connection.isOpen() ? timeLeft() : Math.min(timeLeft(), connection.options.closeNanos);
        if (!loop.resetTimeEvent(timer, nanos, NANOSECONDS)) {
            timer = loop.createTimeEvent(nanos, NANOSECONDS, this, null, null);
        }
    }

    /** Of several deadlines, the earliest stands. */
    void setDeadline(long nanos) {
        deadline = loop.nanoTime() + Math.min(nanos, timeLeft());
        restart();
    }

    void cancel() {
        loop.deleteTimeEvent(timer);
    }

    @Override
    public long onTimeEvent(AeEventLoop loop, long id, @Nullable Object unused) {
        connection.closeAfterOneWrite();
        return Ae.NOMORE;
    }

    private long timeLeft() {
        return deadline - loop.nanoTime();
    }
}
