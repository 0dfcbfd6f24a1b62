package org.ae4j.testkit.sim;

import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import org.ae4j.testkit.Fault;

/**
 * The source of every random choice. A fault that is off draws no number. Every choice is derived here from plain
 * longs, since a JDK is free to change how it draws from a range or shuffles.
 */
final class Dice {
    private final SplittableRandom random;
    private final EnumSet<Fault> muted = EnumSet.noneOf(Fault.class);
    private EnumSet<Fault> faults = EnumSet.noneOf(Fault.class);

    Dice(long seed) {
        // The split keeps a test that gives the same seed to a generator of its own from drawing the same numbers.
        random = new SplittableRandom(seed).split();
    }

    void setFaults(Set<Fault> wanted) {
        faults = wanted.isEmpty() ? EnumSet.noneOf(Fault.class) : EnumSet.copyOf(wanted);
    }

    /** Leaves out about half of the faults for a while. */
    void muteSomeFaults() {
        for (Fault fault : faults) {
            if (oneIn(2)) {
                muted.add(fault);
            }
        }
    }

    void unmuteFaults() {
        muted.clear();
    }

    boolean isOn(Fault fault) {
        return faults.contains(fault) && !muted.contains(fault);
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
