package org.ae4j.testkit.sim;

import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;
import org.ae4j.testkit.Fault;

/**
 * The source of every random choice. A fault that is off draws no number. Every choice is derived here from plain
 * longs, since a JDK is free to change how it draws from a range or shuffles.
 */
final class Dice {
    private final long seed;
    private final Faults faults;
    private final SplittableRandom random;

    Dice(long seed, Faults faults) {
        this.seed = seed;
        this.faults = faults;
        // The split keeps a test that gives the same seed to a generator of its own from drawing the same numbers.
        random = new SplittableRandom(seed).split();
    }

    /** Dice for one purpose. Their numbers depend only on the seed and the name, and not on what others have drawn. */
    Dice fork(String name) {
        long mixed = seed;
        for (int i = 0; i < name.length(); i++) {
            mixed = new SplittableRandom(mixed).nextLong() + name.charAt(i);
        }
        return new Dice(mixed, faults);
    }

    boolean isOn(Fault fault) {
        return faults.use(fault);
    }

    long anyLong() {
        return random.nextLong();
    }

    long below(long bound) {
        return (random.nextLong() >>> 1) % bound;
    }

    boolean oneIn(long odds) {
        return below(odds) == 0;
    }

    <T> T pick(List<T> items) {
        return items.get((int) below(items.size()));
    }

    boolean strikes(Fault fault, long odds) {
        return isOn(fault) && oneIn(odds);
    }

    /** From {@code least}, which is positive, to {@code most}, with each power of two as likely as the next. */
    long spread(long least, long most) {
        int magnitudes = Long.numberOfLeadingZeros(least) - Long.numberOfLeadingZeros(most) + 1;
        long power = Long.highestOneBit(least) << below(magnitudes);
        long from = Math.max(least, power);
        return from + below(Math.min(most, power + (power - 1)) - from + 1);
    }

    /** Returns the count, or half the time, if the fault is on, a smaller number that is at least one. */
    int shorten(Fault fault, int count) {
        return count > 1 && strikes(fault, 2) ? (int) spread(1, count - 1) : count;
    }

    void shuffle(List<?> items) {
        if (isOn(Fault.SHUFFLED_READINESS)) {
            for (int size = items.size(); size > 1; size--) {
                Collections.swap(items, size - 1, (int) below(size));
            }
        }
    }
}
