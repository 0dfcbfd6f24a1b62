package org.ae4j.testkit.sim;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Drops a failing run's disruptions and faults for as long as it still fails in the same way.
 *
 * <p>Dropping a disruption changes all that follows, so a failure may vanish although that disruption was not its cause.
 * While many are left, the search is therefore repeated with other variants of the latencies and lost writes.
 */
final class Shrinker {
    /** So few disruptions are easily read, and not worth a search through variants. */
    private static final int FEW = 3;

    private static final int MOST_RUNS = 1_000;

    /** Runs the test on a simulation, which it first hands to {@code prepare}. */
    interface Player {
        @Nullable
        Failure play(Selection selection, Consumer<Simulation> prepare);
    }

    private final Player player;
    private final long start = System.nanoTime();
    private final long nanos;
    private final Failure original;
    private Failure least;
    private int variant;
    private int runs;

    Shrinker(Player player, long seconds, Failure failure, int variant) {
        this.player = player;
        this.nanos = SECONDS.toNanos(seconds);
        this.original = failure;
        this.least = failure;
        this.variant = variant;
    }

    /** Returns the least that still fails, or null if nothing could be dropped. */
    @Nullable
    Selection shrink() {
        int other = variant;
        dropWhatCanGo();
        while (least.disruptions().size() > FEW && hasBudget()) {
            int tried = ++other;
            if (drop(
                    failure -> failure.disruptions().keySet(),
                    kept -> fails(new Selection(kept, least.faults(), tried)))) {
                dropWhatCanGo();
            }
        }
        return least.equals(original) ? null : new Selection(least.disruptions().keySet(), least.faults(), variant);
    }

    private void dropWhatCanGo() {
        boolean dropped = true;
        while (dropped) {
            dropped = drop(
                    failure -> failure.disruptions().keySet(),
                    kept -> fails(new Selection(kept, least.faults(), variant)));
            dropped |= drop(
                    Failure::faults,
                    kept -> fails(new Selection(least.disruptions().keySet(), kept, variant)));
        }
    }

    /** Tries to drop all the items, then each half, each quarter and so on. Returns whether any could go. */
    private <T> boolean drop(Function<Failure, Collection<T>> items, Predicate<Set<T>> failsWith) {
        boolean dropped = false;
        for (int size = items.apply(least).size(); size > 0; size = size == 1 ? 0 : (size + 1) / 2) {
            int from = 0;
            while (from < items.apply(least).size() && hasBudget()) {
                List<T> kept = new ArrayList<>(items.apply(least));
                kept.subList(from, Math.min(from + size, kept.size())).clear();
                if (failsWith.test(Set.copyOf(kept))) {
                    dropped = true;
                } else {
                    from += size;
                }
            }
        }
        return dropped;
    }

    /** If the selection fails in the same way, it becomes the least. */
    private boolean fails(Selection selection) {
        runs++;
        Failure failure = player.play(selection, sim -> sim.invariant(() -> giveUpIfLate(sim)));
        if (failure == null || !failure.isLike(original)) {
            return false;
        }
        least = failure;
        variant = selection.variant();
        return true;
    }

    /** A run that is long past the failure is not worth finishing, and may wait for ever for what was dropped. */
    private void giveUpIfLate(Simulation sim) {
        if (sim.now() / 2 > original.time() || isTimeUp()) {
            throw new IllegalStateException("shrinking has given this run up");
        }
    }

    private boolean hasBudget() {
        return runs < MOST_RUNS && !isTimeUp();
    }

    private boolean isTimeUp() {
        return System.nanoTime() - start >= nanos;
    }
}
