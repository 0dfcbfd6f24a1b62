package org.ae4j.testkit.sim;

import org.jspecify.annotations.Nullable;

/** One run of a program on a machine. It keeps the program's code from touching anything once the run has ended. */
final class SimProcess {
    /** Who started the process, and decides what becomes of it. */
    interface Parent {
        /** The loops outside the hosts, whose process never ends. */
        Parent NONE = new Parent() {};

        /** The program has closed its loop. */
        default void loopClosed() {}

        /** The program is about to wait in a pass that it makes itself. */
        default void waits() {}

        /** The program has let this escape. If the process is ended for it, the test goes on. */
        default void threw(Throwable thrown) {}

        /** The program's code has returned, or has been unwound. */
        default void returned() {}
    }

    /** Unwinds the code of a program that has ended in the middle of a call. */
    private static final class Ended extends Error {
        private static final long serialVersionUID = 1;

        Ended(String fate) {
            super(fate + ": let this error through, so that none of its code runs", null, false, false);
        }
    }

    private static final ThreadLocal<@Nullable SimProcess> CURRENT = new ThreadLocal<>();

    private final Machine machine;
    private final Parent parent;
    private @Nullable String fate;
    private boolean executing;
    private long pausedUntil;

    SimProcess(Machine machine, Parent parent) {
        this.machine = machine;
        this.parent = parent;
    }

    /** The process whose code the calling thread is executing, if any. */
    static @Nullable SimProcess current() {
        return CURRENT.get();
    }

    Machine machine() {
        return machine;
    }

    boolean isAlive() {
        return fate == null;
    }

    boolean isExecuting() {
        return executing;
    }

    long pausedUntil() {
        return pausedUntil;
    }

    void pauseUntil(long time) {
        pausedUntil = Math.max(pausedUntil, time);
    }

    /** Runs some of the program's code. Whatever it throws once the process has ended is of no account. */
    void execute(Runnable code) {
        SimProcess caller = CURRENT.get();
        CURRENT.set(this);
        executing = true;
        try {
            code.run();
        } catch (RuntimeException | Error e) {
            executing = false;
            if (isAlive()) {
                parent.threw(e);
            }
            if (isAlive()) {
                throw e;
            }
        } finally {
            CURRENT.set(caller);
        }
        executing = false;
        parent.returned();
    }

    void note(String text) {
        synchronized (machine.network().timeline()) {
            machine.network().trace().milestone(machine.name(), text);
        }
    }

    void waits() {
        parent.waits();
    }

    void loopClosed() {
        if (isAlive()) {
            parent.loopClosed();
        }
    }

    /** The fate is a sentence, for whoever uses the process later. */
    void end(String fate) {
        this.fate = fate;
    }

    /** Call it before anything that is done for the program. */
    void checkAlive() {
        if (fate != null && executing) {
            throw new Ended(fate);
        }
        if (fate != null) {
            throw new IllegalStateException(fate);
        }
    }
}
