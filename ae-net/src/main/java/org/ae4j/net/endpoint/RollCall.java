package org.ae4j.net.endpoint;

import java.util.List;
import java.util.function.Function;
import org.ae4j.net.buffer.Tuning;

/**
 * Finds the moment at which some connections have finished on all the loops of a group. A task visits each loop in turn,
 * and waits there until their handlers have had {@code onClose}. The round is repeated if any other task ran meanwhile,
 * since that task may have handed work to a loop that had already been visited.
 */
final class RollCall {
    private final List<Site> sites;
    private final Function<Site, Site.Side> side;
    private final Runnable whenFinished;

    // Only one loop uses these at a time, and the task that moves on to the next loop publishes them.
    private int rounds;
    private long expectedTasks = -1;

    RollCall(List<Site> sites, Function<Site, Site.Side> side, Runnable whenFinished) {
        this.sites = sites;
        this.side = side;
        this.whenFinished = whenFinished;
    }

    void start() {
        visit(0);
    }

    private void visit(int index) {
        if (index == sites.size()) {
            endRound();
            return;
        }
        Site site = sites.get(index);
        Runnable next = () -> visit(index + 1);
        boolean open = Site.submit(site.loop(), () -> {
            expectedTasks++;
            site.connections().whenNone(side.apply(site).and(connection -> !connection.isReported()), next);
        });
        if (!open) {
            next.run();
        }
    }

    private void endRound() {
        long tasks = sites.stream()
                .map(site -> site.loop().stats())
                .mapToLong(stats -> stats.tasksRun() + stats.tasksWaiting())
                .sum();
        // The bound keeps a task that resubmits itself for ever from using up the grace period.
        if ((++rounds > 1 && tasks == expectedTasks) || rounds == Tuning.MOST_AT_ONCE) {
            whenFinished.run();
        } else {
            expectedTasks = tasks;
            visit(0);
        }
    }
}
