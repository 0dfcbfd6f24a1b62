package org.ae4j.net.model;

import java.net.SocketTimeoutException;

/** A time-out comes for the peer's own silence and for nothing else (C10, C11), and a pause hides no reset (C6). */
final class Rule4OnlySilenceTimesOut implements Rule {
    /** The acknowledgement of this much, at the end of the output, need not count as activity. */
    private static final int UNCOUNTED_TAIL = 64 << 10;

    private final Conversation talk;
    private final long timeout;
    /** The most time that can be held against the peer. */
    private long mostSilence;
    /** The least time that must be. */
    private long leastSilence;

    private boolean inputIsWaiting;
    private boolean resetIsWaiting;

    Rule4OnlySilenceTimesOut(Conversation talk) {
        this.talk = talk;
        timeout = talk.settings.idleTimeout();
    }

    @Override
    public void elapsed(long nanos) {
        boolean delivered = talk.isSurelyDelivered();
        mostSilence += (talk.paused || !talk.replies.isEmpty()) && delivered ? 0 : nanos;
        leastSilence = isListening() && delivered ? leastSilence + nanos : 0;
    }

    @Override
    public void kernelTookOutput() {
        restart();
    }

    @Override
    public void socketWasRead(long count) {
        inputIsWaiting = false;
        resetIsWaiting = false;
        if (count > 0) {
            restart();
        } else if (count < 0) {
            leastSilence = 0;
        }
    }

    @Override
    public void resumed() {
        leastSilence = 0;
    }

    @Override
    public void loopWasHeld() {
        inputIsWaiting = talk.peer.sent > talk.wire.read && talk.wire.isReadable();
        leastSilence = 0;
    }

    @Override
    public void called(HandlerCall callback) {
        if (callback == HandlerCall.IDLE) {
            talk.check(timeout > 0, "rule 4 (C10)", "onIdle came with no idle time-out");
            talk.check(
                    mostSilence >= timeout,
                    "rule 4 (C10)",
                    "onIdle came after %d ns of the peer's silence",
                    mostSilence);
            boolean mayBeDelivered = talk.sendable() - talk.peer.received <= talk.peerCapacity();
            // With no count of acknowledgements, only a write that succeeds shows progress.
            boolean canSee = talk.world.network.countsAcknowledgements() || talk.sendable() > talk.sent();
            talk.check(
                    !canSee || talk.visibleProgressWithin(timeout) <= (mayBeDelivered ? UNCOUNTED_TAIL : 0),
                    "rule 4 (C10)",
                    "onIdle came while the peer was taking output");
            talk.check(
                    !(inputIsWaiting && isListening()), "rule 4 (C10)", "onIdle came with input waiting in the socket");
        }
        if (callback == HandlerCall.IDLE || callback == HandlerCall.OPEN) {
            restart();
        }
        if (callback == HandlerCall.CLOSE && talk.cause instanceof SocketTimeoutException && !talk.wasCutShort()) {
            checkCloseTimeOut();
        }
    }

    /** A reset may land just after a poll, so it must be there at two rests before it counts as overlooked. */
    @Override
    public void afterStep() {
        Peer peer = talk.peer;
        if (!talk.paused || !peer.askedForReset || peer.ended || peer.sent > talk.taken) {
            resetIsWaiting = false;
        } else if (talk.world.isResting()) {
            talk.check(!resetIsWaiting, "rule 4 (C6)", "it is paused, and does not see its peer's reset");
            resetIsWaiting = talk.wire.isReadable();
        }
    }

    @Override
    public void atRest() {
        talk.check(
                timeout == 0 || leastSilence <= 2 * timeout,
                "rule 4 (C10)",
                "no onIdle in %d ns of silence",
                leastSilence);
    }

    private void checkCloseTimeOut() {
        if (talk.mayHaveFailedItsHandshake()) {
            return;
        }
        long period = talk.settings.closeTimeout();
        // Once both ends have ended, the idle time-out stands in for a close that nobody has to call.
        if (talk.outputShut && talk.sawEnd && timeout > 0 && !talk.peerMovedWithin(timeout)) {
            period = timeout;
        } else {
            long waited = talk.now() - Math.min(talk.closeCalledAt, talk.defaultCloseAt);
            talk.check(waited >= period, "rule 4 (C11)", "nothing explains %s", talk.cause);
        }
        talk.check(!talk.peerMovedWithin(period), "rule 4 (C11)", "a peer that moves was cut off: %s", talk.cause);
        talk.check(!talk.isSurelyDelivered(), "rule 4 (C11)", "all was delivered, yet: %s", talk.cause);
    }

    private boolean isListening() {
        return !talk.paused
                && talk.replies.isEmpty()
                && !talk.closesByDefault()
                && talk.connection.isWritable()
                && !talk.settings.hasTightTotal();
    }

    private void restart() {
        mostSilence = 0;
        leastSilence = 0;
    }
}
