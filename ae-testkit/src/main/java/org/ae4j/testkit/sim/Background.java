package org.ae4j.testkit.sim;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.Executor;

/** Stands for one more thread of a program. It runs tasks in order, each after a delay, until the program ends. */
final class Background implements Executor {
    private static final long SHORTEST_DELAY = MICROSECONDS.toNanos(10), LONGEST_DELAY = MILLISECONDS.toNanos(10);

    private final SimProcess process;
    private final Scheduler scheduler;
    private final Network network;
    private final Timeline timeline;
    private final Dice dice;
    /** A task stays at the head until it has returned, so that no other starts while it waits for a force. */
    private final Queue<Runnable> tasks = new ArrayDeque<>();

    Background(SimProcess process, Scheduler scheduler, Dice dice) {
        this.dice = dice;
        this.process = process;
        this.scheduler = scheduler;
        network = process.machine().network();
        timeline = network.timeline();
    }

    @Override
    public void execute(Runnable task) {
        scheduler.checkThread(process.machine().name());
        process.checkAlive();
        tasks.add(requireNonNull(task, "task"));
        if (tasks.size() == 1) {
            planNext();
        }
    }

    private void planNext() {
        scheduler.runAt(timeline.after(dice.spread(SHORTEST_DELAY, LONGEST_DELAY)), this::runNext);
    }

    private void runNext() {
        if (!process.isAlive()) {
            tasks.clear();
        } else if (process.pausedUntil() > timeline.now()) {
            scheduler.runAt(process.pausedUntil(), this::runNext);
        } else {
            network.trace().add(process.machine().name(), "runs a background task", "");
            try {
                process.executeInBackground(tasks.element());
            } finally {
                tasks.remove();
                if (!tasks.isEmpty()) {
                    planNext();
                }
            }
        }
    }
}
