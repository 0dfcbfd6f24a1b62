package org.ae4j.net.endpoint;

import java.util.List;

/**
 * Finds the moment at which all the loops of a group have finished their work. A task visits each loop in turn, and
 * waits there until every handler has had {@code onClose}. The round is repeated if any other task ran meanwhile, since
 * that task may have handed work to a loop that had already been visited.
 */
final class RollCall {
    /** The bound keeps a task that resubmits itself for ever from using up the grace period. */
    private static final int MOST_ROUNDS = 64;

    private final List<Site> sites;
    private final Runnable whenFinished;

    // Only one loop uses these at a time, and the task that moves on to the next loop publishes them.
    private int rounds;
    private long expectedTasks = -1;

    RollCall(List<Site> sites, Runnable whenFinished) {
        this.sites = sites;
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
            site.hub().whenAllReported(next);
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
        if ((++rounds > 1 && tasks == expectedTasks) || rounds == MOST_ROUNDS) {
            whenFinished.run();
        } else {
            expectedTasks = tasks;
            visit(0);
        }
    }
}
