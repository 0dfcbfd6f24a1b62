package org.ae4j.net.model;

import java.nio.ByteBuffer;
import org.ae4j.net.AeLimitException;

/** Input reaches the handler without a push (C7), and ahead of a failure (C6). */
final class InputRules implements Rule {
    /** How much data fits in a record that is as short as an alert with its padding. */
    private static final int LONGEST_ALERT = 18;

    private final Conversation talk;
    /** The handler left bytes that must come again, with no new input, as soon as it can be given any. */
    private boolean owed;

    private boolean owedAfterDrain;
    private boolean pausedTooLong;

    InputRules(Conversation talk) {
        this.talk = talk;
    }

    @Override
    public void offered(ByteBuffer in) {
        talk.check(in.hasRemaining(), "C7", "onData came with no bytes");
        int seen = (int) Math.min(talk.offered - talk.taken, in.remaining());
        ByteBuffer fresh = in.slice(in.position() + seen, in.remaining() - seen);
        talk.check(talk.input.matches(talk.taken + seen, fresh), "C1", "onData got the wrong bytes");
    }

    @Override
    public void took(int taken, int left) {
        owed = left > 0 && taken > 0;
        owedAfterDrain = left > 0 && !talk.connection.isWritable();
    }

    @Override
    public void resumed() {
        owed |= talk.offered > talk.taken && !talk.wire.closed;
    }

    @Override
    public void called(HandlerCall callback) {
        if (callback == HandlerCall.DATA || callback == HandlerCall.END) {
            talk.check(!talk.paused, "C7", "%s came during a pause", callback);
            talk.check(!talk.closeCalled() && !talk.aborted, "C7", "%s came after close or abort", callback);
        }
        switch (callback) {
            case DRAIN -> owed |= owedAfterDrain;
            case END -> {
                boolean drainWillCome = owedAfterDrain && talk.isOpen() && !talk.outputShut;
                talk.check(!owed && !drainWillCome, "C7", "onEnd came before what was left was offered again");
            }
            case CLOSE -> checkNothingWasDropped();
            default -> {}
        }
    }

    @Override
    public void socketClosed() {
        pausedTooLong = talk.paused && talk.now() - talk.wire.failedAt >= talk.settings.closeTimeout();
    }

    @Override
    public void atRest() {
        boolean heldBack = !talk.connection.isWritable() && (!talk.settings.fullDuplex() || mayHoldTooMuch());
        if (!talk.paused && !heldBack && !talk.closesByDefault()) {
            talk.check(!owed, "C7", "%d bytes that were left are not offered again", talk.offered - talk.taken);
            long stranded = talk.wire.read - talk.offered;
            talk.check(stranded <= (mayWaitAsAnAlert() ? LONGEST_ALERT : 0), "C7", "%d bytes are stranded", stranded);
        }
    }

    /** With no half-close, a record that may be {@code close_notify} stays unopened until the output has left. */
    private boolean mayWaitAsAnAlert() {
        return talk.isSecure() && !talk.world.security.hasHalfClose() && talk.unsent() > 0;
    }

    /** Even under full duplex, input waits for the drain once the handler has left more than there is room for. */
    private boolean mayHoldTooMuch() {
        long room = talk.settings.hasTightTotal() ? 16 << 10 : Long.MAX_VALUE;
        return talk.wire.read - talk.taken > Math.min(room, talk.settings.maxInput());
    }

    private void checkNothingWasDropped() {
        boolean gaveUp = talk.closeCalled() || talk.aborted || talk.thrown != null || talk.replyFailed || talk.idledOut;
        if (gaveUp
                || talk.closesByDefault()
                || talk.hitByFailedProc
                || talk.mayBeCutOff()
                || talk.cause instanceof AeLimitException) {
            return;
        }
        talk.check(talk.cause != null || talk.sawEnd, "C7", "it closed by itself with no cause and no onEnd");

        if (talk.wire.failed() && !pausedTooLong) {
            long dropped = talk.wire.read + talk.wire.abandoned - talk.offered;
            talk.check(dropped == 0, "C6", "the failure came ahead of %d bytes that had arrived", dropped);
            talk.check(!owed, "C6", "the failure came before what was left was offered again");
        }
    }
}
