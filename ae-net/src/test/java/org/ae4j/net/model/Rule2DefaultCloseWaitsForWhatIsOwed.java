package org.ae4j.net.model;

import java.net.SocketTimeoutException;

/** A close that the handler did not ask for waits for all that is owed, and a dropped write is never silent (C3, C18). */
final class Rule2DefaultCloseWaitsForWhatIsOwed implements Rule {
    private final Conversation talk;
    /** What was owed when the connection was first seen not to be open. Only the cause can tell if that was wrong. */
    private String unpaid;

    private boolean seenClosing;
    private boolean resetIsDue;

    Rule2DefaultCloseWaitsForWhatIsOwed(Conversation talk) {
        this.talk = talk;
    }

    @Override
    public void afterStep() {
        if (!talk.isOpen() && !seenClosing) {
            seenClosing = true;
            unpaid = talk.actor.owes();
        }
    }

    @Override
    public void wroteInVain() {
        afterStep();
        if (!closedByDefault()) {
            return;
        }
        if (!talk.closed) {
            resetIsDue |= !talk.wire.closed && !talk.wire.endSent && !talk.isSecure();
        } else if (talk.cause == null) {
            check(talk.world.warnings.ofDroppedWrites() > 0, "a write after onClose was dropped without a word");
        }
    }

    @Override
    public void called(HandlerCall callback) {
        if (callback == HandlerCall.DATA) {
            check(!talk.closesByDefault() || talk.isProxy(), "onData came while a default close was waiting");
        } else if (callback == HandlerCall.CLOSE) {
            afterStep();
            boolean timedOut = talk.cause instanceof SocketTimeoutException;
            check(unpaid == null || !closedByDefault() || timedOut, "the default close did not wait for %s", unpaid);
        }
    }

    @Override
    public void socketClosed() {
        boolean hadAPlace = talk.wire.sent > 0 || talk.world.conversations.size() <= talk.settings.maxClients();
        if (talk.connection == null && !talk.isClient && hadAPlace && !talk.mayHaveFailedItsHandshake()) {
            check(talk.wasCutShort() || talk.settings.hasTightTotal(), "its handshake was given up before its time");
        }
    }

    @Override
    public void finished() {
        if (talk.peer.sawEnd && talk.seesResets()) {
            check(!resetIsDue, "a write came after the default close, and the peer saw a clean end");
        }
    }

    private boolean closedByDefault() {
        return talk.closesByDefault() && !talk.closeCalled() && !talk.outputShut && !talk.wasCutShort();
    }

    private void check(boolean holds, String format, Object... values) {
        talk.check(holds, "rule 2 (C3)", format, values);
    }
}
