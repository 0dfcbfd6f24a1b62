package org.ae4j.net.endpoint;

import java.util.concurrent.TimeoutException;
import org.ae4j.AeEventLoop;
import org.ae4j.AeStats;
import org.ae4j.net.buffer.Tuning;
import org.ae4j.net.stream.Log;

/**
 * Warns, once, of each pass that keeps a loop busy for two seconds. It reads only the statistics that the loop keeps
 * anyway. One thread, which is not the loop's, calls it.
 */
public final class Watchdog {
    /** The time between two looks. */
    public static final long GAP = Tuning.STALL;

    private static final long BLOCKED = 2 * Tuning.QUIET;

    private final AeEventLoop loop;
    private final Thread thread;
    private AeStats last;
    private long busyInPass;

    /** Watches a loop that this thread runs. */
    public Watchdog(AeEventLoop loop, Thread thread) {
        this.loop = loop;
        this.thread = thread;
        this.last = loop.stats();
    }

    /** Notes how far the loop has come since the last look. */
    public void look() {
        AeStats now = loop.stats();
        // A look that comes very late means that the whole JVM was paused, which is not the loop's fault.
        long busy = Math.min(now.busyTime().minus(last.busyTime()).toNanos(), 2 * GAP);
        boolean warned = busyInPass >= BLOCKED;
        busyInPass = now.passes() == last.passes() ? busyInPass + Math.max(0, busy) : 0;
        last = now;
        if (busyInPass >= BLOCKED && !warned) {
            Log.warn("the loop on " + thread.getName() + " has been blocked for two seconds", whereIs(thread));
        }
    }

    /** An exception that has the thread's stack as its own. */
    static TimeoutException whereIs(Thread thread) {
        TimeoutException where = new TimeoutException(thread.getName() + " is here");
        where.setStackTrace(thread.getStackTrace());
        return where;
    }
}
