package org.ae4j.testkit.sim;

import org.ae4j.testkit.Fault;

/**
 * The odds of one fault on one connection or disk. Each draws its own odds, since with any fixed odds either short runs
 * would meet no fault or long runs would never finish.
 */
final class Hazard {
    private static final long SHORTEST_ODDS = 8;

    private final Dice dice;
    private final Fault fault;
    private final long longestOdds;
    /** Drawn when first needed, since the fault may be turned on later. */
    private long odds;

    Hazard(Dice dice, Fault fault, long longestOdds) {
        this.dice = dice;
        this.fault = fault;
        this.longestOdds = longestOdds;
    }

    boolean strikes() {
        if (!dice.isOn(fault)) {
            return false;
        }
        if (odds == 0) {
            odds = dice.spread(SHORTEST_ODDS, longestOdds);
        }
        return dice.oneIn(odds);
    }
}
