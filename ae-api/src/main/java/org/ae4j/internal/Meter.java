package org.ae4j.internal;

import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import org.ae4j.AeStats;

/** A loop's statistics. The loop's owner writes them with no fence and no lock, and any thread reads them. */
final class Meter {
    final Counter passes = new Counter();
    final Counter fileEventsRun = new Counter();
    final Counter timersRun = new Counter();
    final Counter fds = new Counter();
    final Stopwatch busy = new Stopwatch();
    private final Stopwatch idle = new Stopwatch();
    private final Counter totalLateness = new Counter();
    private final Counter maxLateness = new Counter();

    void fallAsleep(long now) {
        busy.stop(now);
        idle.start(now);
    }

    void wakeUp(long now) {
        idle.stop(now);
        busy.start(now);
    }

    void timerRuns(long latenessNanos) {
        timersRun.add(1);
        totalLateness.add(latenessNanos);
        maxLateness.set(Math.max(maxLateness.get(), latenessNanos));
    }

    AeStats snapshot(Clock clock, TimeEvents timers, RunQueue tasks) {
        return new AeStats(
                passes.get(),
                fileEventsRun.get(),
                timersRun.get(),
                tasks.started(),
                fds.get(),
                timers.size(),
                tasks.waiting(),
                busy.elapsed(clock),
                idle.elapsed(clock),
                Duration.ofNanos(totalLateness.get()),
                Duration.ofNanos(maxLateness.get()));
    }

    static final class Counter {
        private final AtomicLong value = new AtomicLong();

        long get() {
            return value.getOpaque();
        }

        void set(long amount) {
            value.setOpaque(amount);
        }

        void add(long amount) {
            set(value.getPlain() + amount);
        }
    }

    /** One word, so that a reader sees a whole state: twice the total; while it runs, less twice the start, plus 1. */
    static final class Stopwatch {
        private final Counter word = new Counter();

        void start(long now) {
            word.add(1 - 2 * now);
        }

        void stop(long now) {
            word.add(2 * now - 1);
        }

        Duration elapsed(Clock clock) {
            long state = word.get();
            return Duration.ofNanos(Math.max(0, (state >> 1) + ((state & 1) == 1 ? clock.now() : 0)));
        }
    }
}
