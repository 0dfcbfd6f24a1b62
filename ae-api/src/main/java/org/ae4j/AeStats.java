package org.ae4j;

import java.time.Duration;

/**
 * A loop's counters, from its creation on. Immutable, so any thread may use it. If another thread than the loop's takes
 * them, each figure is recent, but they may come from slightly different moments.
 *
 * <pre>{@code
 * AeStats stats = loop.stats();
 * System.out.println(stats.tasksWaiting() + " tasks wait; busy for " + stats.busyTime());
 * }</pre>
 *
 * @param passes passes begun
 * @param fileEventsRun descriptors whose procs were called, each counted once in each pass
 * @param timersRun calls of time procs
 * @param tasksRun tasks run
 * @param fdsWaiting descriptors that are registered
 * @param timersWaiting live timers
 * @param tasksWaiting tasks accepted and not yet started
 * @param busyTime time spent running the loop, less the idle time; it grows while a callback is stuck
 * @param idleTime time spent in polls that were allowed to wait
 * @param totalTimerLateness the sum, over the timers run, of how long past its deadline each was when its pass came to
 *     the timers
 * @param maxTimerLateness the longest that any one timer was late
 */
public record AeStats(
        long passes,
        long fileEventsRun,
        long timersRun,
        long tasksRun,
        long fdsWaiting,
        long timersWaiting,
        long tasksWaiting,
        Duration busyTime,
        Duration idleTime,
        Duration totalTimerLateness,
        Duration maxTimerLateness) {}
