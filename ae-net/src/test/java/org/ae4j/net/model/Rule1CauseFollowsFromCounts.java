package org.ae4j.net.model;

import java.io.IOException;
import java.net.SocketTimeoutException;

/** The cause is null only if all that was written was delivered, and every other cause has a reason (C2). */
final class Rule1CauseFollowsFromCounts implements Rule {
    private final Conversation talk;
    private boolean claimedDelivery;

    Rule1CauseFollowsFromCounts(Conversation talk) {
        this.talk = talk;
    }

    @Override
    public void called(HandlerCall callback) {
        if (callback != HandlerCall.CLOSE || talk.aborted) {
            return;
        }
        claimedDelivery = talk.cause == null;
        if (claimedDelivery) {
            checkTheCounts();
        } else {
            checkTheReason();
        }
    }

    @Override
    public void afterStep() {
        if (talk.isOpen() && !talk.isSecure()) {
            long counted = talk.wire.sent + talk.connection.unsentBytes() + talk.replies.missingBytes();
            check(counted == talk.written, "of %d that were written, %d are sent or unsent", talk.written, counted);
        }
    }

    @Override
    public void finished() {
        long missing = talk.written - talk.peer.received;
        if (claimedDelivery && (talk.peer.sawEnd || !talk.peer.left)) {
            check(missing <= talk.world.network.unseenTail(), "the cause was null, yet %d are lost", missing);
        }
        if (talk.closeCalled()
                && talk.wire.sent == talk.written
                && talk.replies.isEmpty()
                && !talk.isSecure()
                && !talk.wasCutShort()) {
            check(!talk.wire.reset || talk.wroteInVain, "output that was with the kernel was reset for a doubt");
        }
    }

    private void checkTheCounts() {
        int unseen = talk.world.network.unseenTail();
        check(talk.thrown == null, "a callback threw, and the cause is null");
        check(!talk.idledOut, "the default onIdle closed it with no cause");
        check(!talk.wroteInVain, "a write was dropped, and the cause is null");
        check(talk.wire.sent >= talk.written, "the cause is null with %d unsent", talk.written - talk.wire.sent);
        // Records are longer than their data, so this holds under TLS too.
        long unacknowledged = talk.written - (talk.wire.sent - talk.wire.unacknowledged());
        check(unacknowledged <= unseen, "the cause is null with %d unacknowledged", unacknowledged);
        long late = talk.written - talk.peer.mostItCouldGet;
        check(late <= unseen, "the cause is null, but %d were sent after the peer had left", late);
        long unread = talk.written - talk.peer.received;
        check(
                unread <= talk.peerCapacity(),
                "the cause is null, but the peer's system cannot hold the %d that it has not read",
                unread);
    }

    /** {@link Rule4OnlySilenceTimesOut} judges a time-out, and {@link LimitRules} a limit. */
    private void checkTheReason() {
        check(
                talk.cause instanceof IOException || (talk.replyFailed && talk.cause instanceof NullPointerException),
                "the cause is %s",
                talk.cause);
        check(
                !talk.wire.failed() || talk.peer.left || talk.world.network.resetsByItself(),
                "its socket failed, though the peer is there");
        check(
                talk.wasCutShort() || talk.wroteInVain || talk.cause instanceof SocketTimeoutException,
                "nothing explains %s",
                talk.cause);
    }

    private void check(boolean holds, String format, Object... values) {
        talk.check(holds, "rule 1 (C2)", format, values);
    }
}
