package org.ae4j.testkit.sim;

import java.util.List;
import java.util.Locale;

/** What a crash keeps of the changes that were not forced. */
enum Survivors {
    NONE,
    ALL,
    /** The first few, and of a write any first part. */
    A_FIRST_PART,
    /** Each change, and each sector of a write, on its own. So a later change may outlive an earlier one. */
    SOME_PARTS;

    /** Losing everything finds the most bugs, so it is listed twice. */
    private static final List<Survivors> ODDS = List.of(NONE, NONE, ALL, A_FIRST_PART, SOME_PARTS);

    static Survivors draw(Dice dice) {
        return dice.pick(ODDS);
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', ' ');
    }
}
