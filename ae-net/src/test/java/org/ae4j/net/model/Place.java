package org.ae4j.net.model;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** Where, other than in a handler's callback, a program's code may run. */
enum Place {
    BETWEEN_PASSES,
    TIMER,
    TASK,
    TASK_FROM_ANOTHER_THREAD,
    ACTION,
    BEFORE_SLEEP_PROC;

    void run(World world, Runnable code) {
        if (world.isLoopClosed()) {
            return;
        }
        Runnable noted = () -> {
            world.journal.note("the program", "runs in %s", this);
            code.run();
        };
        switch (this) {
            case BETWEEN_PASSES -> noted.run();
            case TIMER -> world.loop.after(Duration.ZERO, noted);
            case TASK -> world.loop.execute(noted);
            case TASK_FROM_ANOTHER_THREAD -> onAnotherThread(() -> world.loop.execute(noted));
            case ACTION -> world.loop.beforeNextSleep(noted);
            case BEFORE_SLEEP_PROC -> world.inBeforeSleepProc(noted);
        }
    }

    /** It waits for the thread, so that a seed still replays. */
    static void onAnotherThread(Runnable code) {
        CompletableFuture.runAsync(code, task -> new Thread(task).start()).join();
    }
}
