package org.ae4j.net.stream;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.ae4j.net.buffer.Tuning.QUIET;
import static org.ae4j.net.buffer.Tuning.STALL;
import static org.ae4j.net.buffer.Tuning.TICK;

import org.ae4j.AeEventLoop;
import org.ae4j.AeTimeProc;

/**
 * When the peer last moved, and the one timer for idling, stalling and lingering. The timer decides nothing. It asks for a
 * <i>look</i>, in which the connection tries to write and to read, and asks the kernel what the peer has acknowledged.
 * Silence is measured up to the last look, so no delay of ours is blamed on the peer.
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
        heard = phase == Phase.OFF ? 0 : loop.nanoTime();
    }

    /** The peer has taken output. */
    void took() {
        took = phase == Phase.OFF ? 0 : loop.nanoTime();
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
    void watchSilence(long timeout, AeTimeProc proc) {
        if (timeout == Settings.NEVER) {
            if (phase != Phase.OFF) {
                stop();
            }
        } else if (needsTimer(false)) {
            gap = 0;
            lookIn(timeout - silence() - (loop.nanoTime() - looked), proc);
        }
    }

    /**
     * Asks for looks at growing gaps. No event tells of an acknowledgement, and a slow reader can take output for minutes
     * before the socket turns writable.
     */
    void watchOutput(long timeout, boolean endsSoon, AeTimeProc proc) {
        if (needsTimer(true)) {
            long next = Math.max(Math.min(STALL, 2L * gap), Math.min(QUIET, outputSilence() / 4));
            gap = (int) (gap > 0 ? next : endsSoon ? TICK : STALL);
            long left = timeout - Math.max(0, outputSilence());
            long wait = left > 0 ? Math.min(gap, left) : gap;
            // First looks fall on whole ticks, so that many share a wake-up.
            lookIn(gap == TICK ? wait + Math.floorMod(-loop.nanoTime(), TICK) : wait, proc);
        }
    }

    /** The timer has fired. */
    void askForLook() {
        phase = Phase.DUE;
    }

    /** Begins the look that is due, if there is one, and says whether it did. */
    boolean beginLook() {
        boolean due = phase == Phase.DUE;
        if (due) {
            phase = Phase.LOOKED;
            looked = loop.nanoTime();
        }
        return due;
    }

    /** Ends the look that has begun, if there is one, and says whether it did. */
    boolean endLook() {
        boolean begun = phase == Phase.LOOKED;
        phase = begun ? Phase.STARTED : phase;
        return begun;
    }

    /** Whether no look has been due since the restart, and the first is no more than two ticks away. */
    boolean awaitsFirstLook() {
        return phase == Phase.STARTED ? gap == 0 : phase == Phase.WAITING && gap == TICK;
    }

    long inputSilence() {
        return looked - heard;
    }

    long outputSilence() {
        return looked - took;
    }

    long silence() {
        return Math.min(inputSilence(), outputSilence());
    }

    /** Whether output waits for a peer that has taken none for this long. */
    boolean isStalledFor(long nanos) {
        return gap > 0 && outputSilence() >= nanos;
    }

    private boolean needsTimer(boolean forOutput) {
        if (phase == Phase.OFF) {
            restart();
        }
        return phase == Phase.STARTED || (phase == Phase.WAITING && forOutput == (gap == 0));
    }

    private void lookIn(long nanos, AeTimeProc proc) {
        if (!loop.resetTimeEvent(timer, nanos, NANOSECONDS)) {
            timer = loop.createTimeEvent(nanos, NANOSECONDS, proc, null, null);
        }
        phase = Phase.WAITING;
    }
}
