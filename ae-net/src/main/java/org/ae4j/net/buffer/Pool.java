package org.ae4j.net.buffer;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.ae4j.Ae;
import org.ae4j.AeEventLoop;

/**
 * One loop's spare objects, so that steady work makes no garbage. What goes unused for a second is let go, unless the
 * pool is too small to be worth a timer.
 */
public final class Pool {
    private static final long NO_TIMER = -1;

    private final AeEventLoop loop;
    private final List<Shelf<?>> shelves = new ArrayList<>();
    private long pooled;
    private long trimTimer = NO_TIMER;

    Pool(AeEventLoop loop) {
        this.loop = loop;
    }

    /** Adds a shelf for objects of about this many bytes each. */
    <T> Shelf<T> shelf(int bytesEach, Supplier<T> maker) {
        Shelf<T> shelf = new Shelf<>(bytesEach, maker);
        shelves.add(shelf);
        return shelf;
    }

    /** Lets go of everything, so that a loop with no connections has no timer of ours. */
    public void clear() {
        if (trimTimer != NO_TIMER) {
            loop.deleteTimeEvent(trimTimer);
            trimTimer = NO_TIMER;
            shelves.forEach(shelf -> shelf.discard(shelf.spares.size()));
        }
    }

    private long trim() {
        for (Shelf<?> shelf : shelves) {
            shelf.discard(shelf.fewest);
        }
        if (pooled > Tuning.BATCH) {
            return NANOSECONDS.toMillis(Tuning.QUIET);
        }
        trimTimer = NO_TIMER;
        return Ae.NOMORE;
    }

    /** The spares of one kind. */
    public final class Shelf<T> {
        private final int bytesEach;
        private final Supplier<T> maker;
        private final ArrayList<T> spares = new ArrayList<>();
        /** The fewest spares that the shelf has held since the last trim. That many were not needed. */
        private int fewest;

        private Shelf(int bytesEach, Supplier<T> maker) {
            this.bytesEach = bytesEach;
            this.maker = maker;
        }

        /** The spare that was used last, or a new one. */
        public T take() {
            if (spares.isEmpty()) {
                return maker.get();
            }
            fewest = Math.min(fewest, spares.size() - 1);
            pooled -= bytesEach;
            return spares.remove(spares.size() - 1);
        }

        /** Keeps the object for the next taker, if there is room. */
        public void give(T spare) {
            if (pooled + bytesEach > Tuning.MOST_POOLED) {
                return;
            }
            spares.add(spare);
            pooled += bytesEach;
            if (trimTimer == NO_TIMER && pooled > Tuning.BATCH) {
                trimTimer = loop.createTimeEvent(NANOSECONDS.toMillis(Tuning.QUIET), (l, id, data) -> trim());
            }
        }

        private void discard(int count) {
            spares.subList(0, count).clear();
            spares.trimToSize();
            pooled -= (long) count * bytesEach;
            fewest = spares.size();
        }
    }
}
