package org.ae4j.testkit.sim;

import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import org.ae4j.testkit.Fault;

/** Every choice that the seed makes. A fault that is off draws nothing. */
final class Dice {
    private final Set<Fault> faults = EnumSet.noneOf(Fault.class);
    private final Random random;

    Dice(long seed, Set<Fault> faults) {
        this.faults.addAll(faults);
        // Random's algorithm is the same on every JDK, but neighbouring seeds start alike unless they are mixed.
        this.random = new Random(new SplittableRandom(seed).nextLong());
    }

    boolean strikes(Fault fault, long oneIn) {
        return faults.contains(fault) && random.nextLong(oneIn) == 0;
    }

    /** From {@code least} to {@code most}, with each order of magnitude as likely as the next; 0 if it is off. */
    long size(Fault fault, long least, long most) {
        if (!faults.contains(fault)) {
            return 0;
        }
        double drawn = least * StrictMath.pow((most + 1.0) / least, random.nextDouble());
        return Math.min(most, (long) drawn);
    }

    /** Half the time the whole count, and otherwise any part of it but none. */
    int shorten(Fault fault, int count) {
        return count > 1 && strikes(fault, 2) ? (int) size(fault, 1, count - 1) : count;
    }

    void shuffle(List<?> items) {
        if (faults.contains(Fault.SHUFFLED_READINESS)) {
            Collections.shuffle(items, random);
        }
    }
}
