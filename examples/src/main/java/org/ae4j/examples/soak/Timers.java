package org.ae4j.examples.soak;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.SplittableRandom;
import org.ae4j.Ae;
import org.ae4j.AeEventFinalizerProc;
import org.ae4j.AeEventLoop;
import org.ae4j.AeTimeProc;
import org.jspecify.annotations.Nullable;

/** Creates, resets and deletes timers on one loop, on its thread, and checks each against the system's clock. */
final class Timers {
    private static final int SLOTS = 10_000;

    private final AeEventLoop loop;
    private final Faults faults;
    private final SplittableRandom random = new SplittableRandom();
    private final @Nullable Watched[] slots = new Watched[SLOTS];
    private long fired;
    private long live;

    Timers(AeEventLoop loop, Faults faults) {
        this.loop = loop;
        this.faults = faults;
    }

    void step(int count) {
        for (int i = 0; i < count; i++) {
            int slot = random.nextInt(SLOTS);
            Watched timer = slots[slot];
            if (timer == null || timer.finalized) {
                slots[slot] = new Watched();
            } else if (random.nextBoolean()) {
                timer.reset();
            } else {
                timer.delete();
            }
        }
    }

    /** Deletes those that are not yet due. The others must still run. */
    void finish() {
        for (Watched timer : slots) {
            if (timer != null && !timer.finalized) {
                timer.delete();
            }
        }
    }

    long fired() {
        return fired;
    }

    long live() {
        return live;
    }

    /**
     * A random delay, mostly short and at most 51 s. It is in whole ticks, so that timers fire together and a slow
     * poller can sleep.
     */
    private long someDelay() {
        return Soak.TICK_MILLIS * random.nextInt(1 << random.nextInt(9));
    }

    private final class Watched implements AeTimeProc, AeEventFinalizerProc {
        private final long id;
        private long notBefore;
        private int runsLeft = 1 + random.nextInt(3);
        private boolean finalized;

        Watched() {
            id = loop.createTimeEvent(arm(), this, null, this);
            live++;
        }

        void reset() {
            if (mayBeChanged() && !loop.resetTimeEvent(id, arm(), MILLISECONDS)) {
                faults.add("a live timer could not be reset");
            }
        }

        void delete() {
            if (mayBeChanged()) {
                runsLeft = 0;
                if (!loop.deleteTimeEvent(id) || !finalized) {
                    faults.add("a live timer could not be deleted");
                }
            }
        }

        @Override
        public long onTimeEvent(AeEventLoop loop, long id, @Nullable Object unused) {
            long early = notBefore - System.nanoTime();
            if (runsLeft <= 0 || id != this.id) {
                faults.add("a timer ran after its end, or under another's id");
            } else if (early > 0) {
                faults.add("a timer ran " + early + " ns early");
            }
            fired++;
            return --runsLeft > 0 ? arm() : Ae.NOMORE;
        }

        @Override
        public void onFinalize(AeEventLoop loop, @Nullable Object unused) {
            if (finalized || runsLeft > 0) {
                faults.add("a timer was finalized twice, or before its end");
            }
            finalized = true;
            live--;
        }

        /** Whether the timer may be reset or deleted. Changing one that is due would hide that it had been lost. */
        private boolean mayBeChanged() {
            if (faults.isOverdue(notBefore)) {
                faults.add("a timer was lost");
            }
            return notBefore - System.nanoTime() > 0;
        }

        private long arm() {
            long millis = someDelay();
            notBefore = System.nanoTime() + MILLISECONDS.toNanos(millis);
            return millis;
        }
    }
}
