package org.ae4j.net.stream;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import org.ae4j.Ae;
import org.ae4j.AeEventLoop;
import org.ae4j.AeTimeProc;
import org.jspecify.annotations.Nullable;

/**
 * Finds out whether the peer of a blocked sender still takes output. A slow reader can do so for minutes with no event,
 * so a timer starts a check, here called a look: the next flush tries a write, and then asks the transport what the
 * peer has acknowledged.
 */
final class StallWatch implements AeTimeProc {
    private enum State {
        OFF,
        WAITING,
        LOOKING
    }

    private static final long LEAST_GAP = MILLISECONDS.toNanos(100), LONG_STALL = MILLISECONDS.toNanos(1000);

    private final Sender sender;
    private State state = State.OFF;
    private long timer = -1;
    private boolean movedSinceLook;
    private boolean stalled;
    /** The time of the last look that found progress, which is never before the progress itself. */
    private long lastMoved;

    StallWatch(Sender sender) {
        this.sender = sender;
    }

    void start() {
        if (state == State.OFF) {
            begin();
        }
    }

    /** Gives the peer the whole time-out again. */
    void restart() {
        if (state != State.OFF) {
            begin();
        }
    }

    void stop() {
        if (state != State.OFF) {
            loop().deleteTimeEvent(timer);
            state = State.OFF;
            stalled = false;
        }
    }

    void peerMoved() {
        movedSinceLook = true;
        stalled = false;
    }

    /** Whether the last look found no progress, and there has been none since. */
    boolean isStalled() {
        return stalled;
    }

    /** Whether the peer has been stalled for a second. A shorter stall is usual, since TCP shows progress in steps. */
    boolean isLongStalled() {
        return stalled && loop().nanoTime() - lastMoved >= LONG_STALL;
    }

    boolean isLooking() {
        return state == State.LOOKING;
    }

    /** Ends a look, and says whether the peer has taken nothing for the close time-out. */
    boolean hasTimedOut() {
        long now = loop().nanoTime();
        // A sender that is not blocked waits for its turn, which is no fault of the peer's.
        stalled = !movedSinceLook && sender.waitsForPeer();
        movedSinceLook = false;
        if (!stalled) {
            lastMoved = now;
        }
        lookAgain(now - lastMoved);
        return stalled && now - lastMoved >= timeout();
    }

    @Override
    public long onTimeEvent(AeEventLoop loop, long id, @Nullable Object unused) {
        state = State.LOOKING;
        sender.retry();
        sender.connection().schedule();
        return Ae.NOMORE;
    }

    private void begin() {
        lastMoved = loop().nanoTime();
        movedSinceLook = false;
        lookAgain(0);
    }

    private void lookAgain(long stalledFor) {
        long gap = Math.max(LEAST_GAP, Math.min(stalledFor, timeout()) / 4);
        long timeLeft = timeout() - stalledFor;
        long delay = timeLeft > 0 ? Math.min(gap, timeLeft) : gap;
        if (!loop().resetTimeEvent(timer, delay, NANOSECONDS)) {
            timer = loop().createTimeEvent(delay, NANOSECONDS, this, null, null);
        }
        state = State.WAITING;
    }

    private long timeout() {
        return sender.connection().settings().closeNanos();
    }

    private AeEventLoop loop() {
        return sender.connection().loop();
    }
}
