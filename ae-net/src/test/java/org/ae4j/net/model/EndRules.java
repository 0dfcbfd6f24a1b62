package org.ae4j.net.model;

import org.ae4j.net.AeLimitException;

/** The peer may not take a cut stream for a whole one (C3). */
final class EndRules implements Rule {
    private final Conversation talk;
    private boolean endWasDue;

    EndRules(Conversation talk) {
        this.talk = talk;
    }

    @Override
    public void called(HandlerCall callback) {
        if (callback == HandlerCall.CLOSE) {
            endWasDue = talk.mayHaveAskedForTheEnd() || talk.idledOut || talk.mayBeCutOff();
            talk.brokenOff |= talk.cause instanceof AeLimitException && !talk.endMayHaveLeft();
        }
    }

    @Override
    public void finished() {
        if (talk.peer.sawEnd && talk.seesResets()) {
            long missing = talk.written - talk.peer.received;
            talk.check(missing == 0, "C3", "the peer saw a clean end with %d bytes missing", missing);
            talk.check(!talk.brokenOff, "C3", "the peer saw a clean end after a throw, an abort or a limit");
            talk.check(endWasDue, "C3", "the peer saw a clean end that nobody asked for");
        }
    }
}
