package org.ae4j.net.stream;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.ae4j.net.buffer.Tuning.QUIET;
import static org.ae4j.net.buffer.Tuning.STALL;
import static org.ae4j.net.buffer.Tuning.TICK;

import org.ae4j.AeEventLoop;
import org.ae4j.AeTimeProc;

/**
 * When the peer last moved, and the one timer for idling, stalling and lingering.
 *
 * <p><b>Only silence times out.</b> The timer decides nothing. It asks for a <i>look</i>, in which the connection tries to
 * write and to read, and asks the kernel what the peer has acknowledged. Silence is measured up to the last look, so no
 * delay of ours is blamed on the peer.
 */
final class Progress {
    private enum Phase {
        /** Nothing can time out, so the clock is not even read. */
        OFF,
        /** The timer has yet to be set. */
        STARTED,
        WAITING,
        DUE,
        LOOKED
    }

    private final AeEventLoop loop;
    private Phase phase = Phase.OFF;
    private long timer = -1;
    /** The time between looks while output waits for the peer, and otherwise zero. */
    private int gap;

    private long heard;
    private long took;
    private long looked;

    Progress(AeEventLoop loop) {
        this.loop = loop;
    }

    /** The peer has sent something, or its silence so far was our doing. */
    void heard() {
        if (phase != Phase.OFF) {
            heard = loop.nanoTime();
        }
    }

    /** The peer has taken output. */
    void took() {
        if (phase != Phase.OFF) {
            took = loop.nanoTime();
        }
    }

    /** Gives the peer a whole time-out again, and forgets what it has sent. */
    void restart() {
        stop();
        phase = Phase.STARTED;
        took = loop.nanoTime();
        looked = took;
        heard = took - QUIET;
    }

    void stop() {
        loop.deleteTimeEvent(timer);
        phase = Phase.OFF;
        gap = 0;
    }

    /** Asks for a look once the peer has been silent for this long. */
    void watchForSilence(long timeout, AeTimeProc proc) {
        if (phase == Phase.OFF && timeout != Settings.NEVER) {
            restart();
        }
        if (phase == Phase.STARTED || (phase == Phase.WAITING && gap > 0)) {
            if (timeout == Settings.NEVER) {
                stop();
            } else {
                gap = 0;
                lookIn(timeout - (loop.nanoTime() - lastMoved()), proc);
            }
        }
    }

    /**
     * Asks for looks at growing gaps. No event tells of an acknowledgement, and a slow reader can take output for minutes
     * before the socket turns writable.
     */
    void watchOutput(boolean endsSoon, AeTimeProc proc) {
        if (phase == Phase.OFF) {
            restart();
        }
        if (phase == Phase.STARTED || (phase == Phase.WAITING && gap == 0)) {
            long growing = gap == 0 && endsSoon ? TICK : gap == 0 ? STALL : Math.min(STALL, 2L * gap);
            gap = (int) Math.min(QUIET, Math.max(growing, gap == 0 ? 0 : outputSilence() / 4));
            lookIn(gap, proc);
        }
    }

    /** The timer has fired. */
    void askForLook() {
        phase = Phase.DUE;
    }

    /** Begins the look that is due, if there is one, and says whether it did. */
    boolean beginLook() {
        if (phase != Phase.DUE) {
            return false;
        }
        phase = Phase.LOOKED;
        looked = loop.nanoTime();
        return true;
    }

    /** Ends the look that has begun, if there is one, and says whether it did. */
    boolean endLook() {
        if (phase != Phase.LOOKED) {
            return false;
        }
        phase = Phase.STARTED;
        return true;
    }

    /** How long no byte had moved either way, at the last look. */
    long silence() {
        return looked - lastMoved();
    }

    /** How long the peer had sent nothing, at the last look. */
    long inputSilence() {
        return looked - heard;
    }

    /** How long the peer had taken no output, at the last look. */
    long outputSilence() {
        return looked - took;
    }

    /** Whether output waits for a peer that has taken none for this long. */
    boolean isStalledFor(long nanos) {
        return gap > 0 && outputSilence() >= nanos;
    }

    private long lastMoved() {
        return heard - took > 0 ? heard : took;
    }

    private void lookIn(long nanos, AeTimeProc proc) {
        if (!loop.resetTimeEvent(timer, nanos, NANOSECONDS)) {
            timer = loop.createTimeEvent(nanos, NANOSECONDS, proc, null, null);
        }
        phase = Phase.WAITING;
    }
}
