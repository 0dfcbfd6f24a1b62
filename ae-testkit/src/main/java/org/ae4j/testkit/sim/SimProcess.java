package org.ae4j.testkit.sim;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/** One run of a program on a machine. It keeps the program's code from touching anything once the run has ended. */
final class SimProcess {
    /** The host that started the process, which decides what becomes of it. */
    interface Parent {
        /** The parent of the loops outside the hosts, whose process never ends. */
        Parent NONE = new Parent() {};

        /** The program has stopped its loop, and the pass has ended. */
        default void loopStopped() {}

        /** The program has closed its loop. */
        default void loopClosed() {}

        /** The program is about to wait in a pass that it makes itself. */
        default void waits() {}

        /**
         * The program has let an exception escape. If the parent ends the process for it, the exception does not fail
         * the test.
         */
        default void threw(Throwable thrown) {}

        /** The program's code has returned, or has been unwound. */
        default void returned() {}
    }

    /** Unwinds the code of a program that has ended in the middle of a call. */
    static final class Ended extends Error {
        private static final long serialVersionUID = 1;

        Ended(String fate) {
            super(fate + ": let this error through, so that none of its code runs", null, true, false);
        }
    }

    private final Machine machine;
    private final Parent parent;
    private @Nullable String fate;
    private boolean executing;
    private boolean inBackground;
    private int blockedCalls;
    private long pausedUntil;

    SimProcess(Machine machine, Parent parent) {
        this.machine = machine;
        this.parent = parent;
    }

    Machine machine() {
        return machine;
    }

    boolean isAlive() {
        return fate == null;
    }

    /** How the process has ended, which it must have. */
    String fate() {
        return requireNonNull(fate);
    }

    boolean isExecuting() {
        return executing;
    }

    /** Whether some of its code is on the stack, beneath the code that is running. */
    boolean isBlocked() {
        return blockedCalls > 0;
    }

    long pausedUntil() {
        return pausedUntil;
    }

    void pauseUntil(long time) {
        pausedUntil = Math.max(pausedUntil, time);
    }

    /** Runs some of the program's code. Whatever that throws after the process has ended is ignored. */
    void execute(Runnable code) {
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
        }
        executing = false;
        if (!isBlocked()) {
            parent.returned();
        }
    }

    /** As {@link #execute}, for code that stands for another thread than the loop's. */
    void executeInBackground(Runnable code) {
        inBackground = true;
        try {
            execute(code);
        } finally {
            inBackground = false;
        }
    }

    boolean isInBackground() {
        return inBackground;
    }

    /** Lets other code run in the middle of one of the program's calls, and unwinds that call if the program ends. */
    void block(Runnable meanwhile) {
        boolean wasExecuting = executing;
        boolean wasInBackground = inBackground;
        executing = false;
        inBackground = false;
        blockedCalls++;
        try {
            meanwhile.run();
        } finally {
            blockedCalls--;
            executing = wasExecuting;
            inBackground = wasInBackground;
        }
        checkAlive();
    }

    void waits() {
        parent.waits();
    }

    void loopStopped() {
        if (isAlive()) {
            parent.loopStopped();
        }
    }

    void loopClosed() {
        if (isAlive()) {
            parent.loopClosed();
        }
    }

    /** Ends the process. The fate says how, and is the message of the exception that any later use throws. */
    void end(String fate) {
        this.fate = fate;
    }

    /** Throws if the process has ended. Call it before doing anything on the program's behalf. */
    void checkAlive() {
        if (fate != null && executing) {
            throw new Ended(fate);
        }
        if (fate != null) {
            throw new IllegalStateException(fate);
        }
    }
}
