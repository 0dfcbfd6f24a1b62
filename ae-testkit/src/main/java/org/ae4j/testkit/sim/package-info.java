/**
 * The simulator behind {@link org.ae4j.testkit.SimBackend}. Start at {@link org.ae4j.testkit.sim.Simulation}.
 *
 * <p>The {@code Scheduler} gives passes to loops, and moves the {@code Timeline}. A {@code Host} is a {@code Machine},
 * which is a kernel on the {@code Network}, with a {@code Disk} and one {@code SimProcess} after another. Every choice
 * comes from the {@code Dice}, and every event goes to the {@code Trace}. {@code Chaos} carries out a
 * {@code Plan}. The {@code SeedRunner} runs a test, and hands a {@code Failure} to the {@code Shrinker}.
 */
package org.ae4j.testkit.sim;
