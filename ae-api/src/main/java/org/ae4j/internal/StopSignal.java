package org.ae4j.internal;

/** The requests to stop and to close. Any thread makes them, and the loop's owner acts on them. */
final class StopSignal {
    private enum State {
        NONE,
        /** Has yet to end its one wait. */
        REQUESTED,
        /** Waits for a {@code run} to take it. */
        PENDING
    }

    private volatile State state = State.NONE;
    private volatile boolean closeRequested;
    private boolean inRun;

    void requestStop() {
        state = State.REQUESTED;
    }

    void requestClose() {
        closeRequested = true;
        requestStop();
    }

    boolean isCloseRequested() {
        return closeRequested;
    }

    void setInRun(boolean inRun) {
        this.inRun = inRun;
    }

    /** Whether the outermost pass is the last. */
    boolean isEnding() {
        return closeRequested || (inRun && state != State.NONE);
    }

    /** A nested pass gives up one wait only, or a proc that repeats them would spin. */
    boolean forbidsWait(boolean nested) {
        return state == State.REQUESTED || (!nested && isEnding());
    }

    void waitEnded() {
        if (state == State.REQUESTED) {
            state = State.PENDING;
        }
    }

    void take() {
        state = State.NONE;
    }
}
