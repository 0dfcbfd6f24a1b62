package org.ae4j.net.model;

/** What becomes of the stages of {@code writeLater} (C34). The peer checks the order of the bytes, and other rules the rest. */
final class ReplyRules implements Rule {
    private final Conversation talk;

    ReplyRules(Conversation talk) {
        this.talk = talk;
    }

    @Override
    public void kernelTookEnd() {
        check(talk.replies.isEmpty() || talk.isSecure(), "the end of the stream overtook a reply");
    }

    @Override
    public void atRest() {
        int told = talk.connection.stats().waitingReplies();
        check(told == talk.replies.waiting().size(), "stats has %d replies, not %s", told, talk.replies.waiting());
    }

    @Override
    public void called(HandlerCall callback) {
        if (callback == HandlerCall.CLOSE) {
            talk.replies.waiting().forEach(r -> check(r.stage().isDone(), "onClose came before the cancel of %s", r));
            check(talk.replies.isEmpty() || talk.cause != null || talk.aborted, "a reply is lost, with no cause");
            check(talk.fatalReply == null || talk.fatalReply.isInstance(talk.cause), "the cause is not its stage's");
        }
    }

    @Override
    public void finished() {
        check(talk.replies.isEmpty() || !talk.peer.sawEnd || !talk.seesResets(), "a clean end hid a lost reply");
    }

    private void check(boolean holds, String format, Object... values) {
        talk.check(holds, "C34", format, values);
    }
}
