package org.ae4j.net.model;

import org.ae4j.net.AeLimitException;

/** The handler hears that its peer has ended or gone: truly, first, and without having to read (C35). */
final class HangUpRules implements Rule {
    private static final int READ_AHEAD = 16 << 10;

    private final Conversation talk;
    private boolean told;
    private boolean endWasRead;
    private boolean newsIsWaiting;

    HangUpRules(Conversation talk) {
        this.talk = talk;
    }

    @Override
    public void socketWasRead(long count) {
        endWasRead |= count < 0;
        newsIsWaiting = false;
    }

    @Override
    public void called(HandlerCall callback) {
        switch (callback) {
            case HANG_UP -> {
                told = true;
                check(talk.peer.ended || talk.peer.left || talk.wire.failed(), "onHangUp came, and the peer is there");
                check(!talk.closeCalled() && !talk.aborted, "onHangUp came after close or abort");
            }
            case END -> check(told, "onEnd came before onHangUp");
            case CLOSE ->
                check(
                        told || !talk.wire.failed() || wasEndedByUs() || isHandshaking(),
                        "its socket failed, and no onHangUp came");
            default -> {}
        }
    }

    /** The end may land just after a poll, so it must be there at two rests before it counts as overlooked. */
    @Override
    public void atRest() {
        Peer peer = talk.peer;
        boolean looks = talk.paused || !talk.replies.isEmpty() || talk.connection.isWritable();
        boolean hasRoom = peer.sent - talk.taken < Math.min(READ_AHEAD, talk.settings.maxInput())
                && !talk.settings.hasTightTotal();
        boolean isDue = !told && (peer.ended || peer.askedForReset) && looks && hasRoom;
        check(!(isDue && (endWasRead || newsIsWaiting)), "its peer has hung up, and no onHangUp comes");
        newsIsWaiting = isDue && talk.wire.isReadable();
    }

    private boolean isHandshaking() {
        return talk.isSecure() && talk.connection.tlsSession().isEmpty();
    }

    private boolean wasEndedByUs() {
        return talk.mayHaveAskedForTheEnd()
                || talk.aborted
                || talk.thrown != null
                || talk.replyFailed
                || talk.idledOut
                || talk.hitByFailedProc
                || talk.mayBeCutOff()
                || talk.cause instanceof AeLimitException;
    }

    private void check(boolean holds, String message) {
        talk.check(holds, "C35", message);
    }
}
