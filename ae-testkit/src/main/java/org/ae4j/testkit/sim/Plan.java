package org.ae4j.testkit.sim;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.ae4j.testkit.Fault;

/**
 * What one stretch of chaos will do, and when. It is drawn beforehand from numbers of its own, so nothing that the program
 * does can move it. Each seed has its own pace, and uses only a few kinds of disruption and about half of the faults,
 * since a bug that needs one kind of trouble repeatedly seldom shows when all kinds are mixed.
 *
 * @param longestOutage how long one disruption may keep a host or a link out
 */
record Plan(List<Disruption> disruptions, Set<Fault> mutedFaults, long longestOutage) {
    private static final int FEWEST_DISRUPTIONS = 8, MOST_DISRUPTIONS = 64;
    private static final int KINDS_PER_SEED = 3;

    /** The kinds of disruption, which {@link Chaos} carries out. */
    enum Kind {
        CRASH,
        KILL,
        PAUSE,
        POWER_CUT,
        DISK_TRAP,
        CRASH_IN_RECOVERY,
        AMBUSH,
        HAUNT,
        ISOLATION,
        CUT_LINK
    }

    /**
     * One step of the plan. It draws its details from its own dice, so dropping it changes no other.
     *
     * @param delay from the start of the chaos
     */
    record Disruption(long delay, Kind kind, Dice dice) {}

    /** The kinds to draw from, for one host and for several. Those that find the most bugs are listed twice. */
    private static final List<Kind> ALONE = List.of(
            Kind.CRASH, Kind.KILL, Kind.PAUSE, Kind.DISK_TRAP, Kind.DISK_TRAP, Kind.CRASH_IN_RECOVERY, Kind.HAUNT);

    private static final List<Kind> TOGETHER = List.of(
            Kind.CRASH,
            Kind.KILL,
            Kind.PAUSE,
            Kind.POWER_CUT,
            Kind.DISK_TRAP,
            Kind.CRASH_IN_RECOVERY,
            Kind.AMBUSH,
            Kind.HAUNT,
            Kind.ISOLATION,
            Kind.ISOLATION,
            Kind.CUT_LINK);

    static Plan draw(Dice dice, int hosts, long length) {
        long meanGap = length / dice.spread(FEWEST_DISRUPTIONS, MOST_DISRUPTIONS) + 1;
        List<Kind> kinds = new ArrayList<>();
        for (int i = 0; i < KINDS_PER_SEED; i++) {
            kinds.add(dice.pick(hosts == 1 ? ALONE : TOGETHER));
        }
        List<Disruption> disruptions = new ArrayList<>();
        for (long left = length - 1 - dice.below(2 * meanGap); left > 0; left -= 1 + dice.below(2 * meanGap)) {
            disruptions.add(new Disruption(length - left, dice.pick(kinds), dice.fork("step " + disruptions.size())));
        }
        Set<Fault> muted = Arrays.stream(Fault.values())
                .filter(fault -> dice.fork(fault.name()).oneIn(2))
                .collect(Collectors.toSet());
        return new Plan(disruptions, muted, Math.min(length / 4, 4 * meanGap));
    }
}
