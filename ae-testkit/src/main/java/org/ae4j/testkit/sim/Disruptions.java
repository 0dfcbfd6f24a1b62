package org.ae4j.testkit.sim;

import java.util.Locale;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Supplier;

/** Numbers the disruptions of all of a run's chaos, admits those that are selected, and remembers what they did. */
final class Disruptions {
    private final Selection selection;
    private final SortedMap<Integer, String> done = new TreeMap<>();
    private int numbered;

    Disruptions(Selection selection) {
        this.selection = selection;
    }

    int nextNumber() {
        return ++numbered;
    }

    /** Runs the disruption, unless it has been dropped. It returns a description of itself. */
    void carryOut(int number, long time, Supplier<String> disruption) {
        if (selection.keeps(number)) {
            done.put(
                    number,
                    String.format(Locale.ROOT, "%6d. at %s: %s\n", number, Trace.seconds(time), disruption.get()));
        }
    }

    /** A line of text for each disruption so far, by its number. */
    SortedMap<Integer, String> done() {
        return new TreeMap<>(done);
    }
}
