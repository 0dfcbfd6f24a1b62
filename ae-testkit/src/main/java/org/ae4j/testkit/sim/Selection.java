package org.ae4j.testkit.sim;

import java.util.EnumSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.ae4j.testkit.Fault;
import org.jspecify.annotations.Nullable;

/**
 * The part of a seed's trouble that a run keeps.
 *
 * @param disruptions their numbers, or null for all
 * @param variant picks the random numbers of everything but the plan, such as latencies. The seed's own are variant 0
 */
record Selection(@Nullable Set<Integer> disruptions, Set<Fault> faults, int variant) {
    static final Selection ALL = new Selection(null, EnumSet.allOf(Fault.class), 0);

    /** Reads what {@link #toString} gives. */
    static Selection parse(String text) {
        Set<Integer> disruptions = new TreeSet<>();
        Set<Fault> faults = EnumSet.noneOf(Fault.class);
        int variant = 0;
        for (String word : text.split(",", -1)) {
            if (word.matches("\\d+")) {
                disruptions.add(Integer.parseInt(word));
            } else if (word.matches("v\\d+")) {
                variant = Integer.parseInt(word.substring(1));
            } else {
                faults.add(Fault.valueOf(word));
            }
        }
        return new Selection(disruptions, faults, variant);
    }

    boolean keeps(int disruption) {
        return disruptions == null || disruptions.contains(disruption);
    }

    /** Such as {@code 4,9,LATENCY,v0}. */
    @Override
    public String toString() {
        return Stream.of(
                        new TreeSet<>(disruptions == null ? Set.of() : disruptions),
                        new TreeSet<>(faults),
                        Set.of("v" + variant))
                .flatMap(Set::stream)
                .map(String::valueOf)
                .collect(Collectors.joining(","));
    }
}
