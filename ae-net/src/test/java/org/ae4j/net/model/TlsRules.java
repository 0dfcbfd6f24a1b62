package org.ae4j.net.model;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** What the handler is told of its output (C4, C12), judged loosely, since records hide what the socket carries (C31). */
final class TlsRules implements Rule {
    private record Promise(CompletableFuture<Void> future, long bytes, int replies, boolean doomed) {}

    private final Conversation talk;
    private final List<Promise> promises = new ArrayList<>();

    TlsRules(Conversation talk) {
        this.talk = talk;
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // The check reports to the journal.
    public void promised(CompletableFuture<Void> whenSent) {
        Promise promise = new Promise(whenSent, talk.written, talk.replies.made(), talk.wroteInVain);
        promises.add(promise);
        whenSent.thenRun(() ->
                talk.check(!promise.doomed && talk.wire.sent >= promise.bytes, "C4", "whenSent completed too soon"));
    }

    @Override
    public void atRest() {
        long sent = talk.sent();
        talk.check(sent <= talk.wire.sent, "C4", "unsentBytes leaves out what the kernel does not have");
        promises.forEach(p -> talk.check(
                p.future.isDone() == (sent >= p.bytes && !talk.replies.waitsAmong(p.replies)),
                "C4",
                "whenSent is wrong at rest"));
        boolean writable = talk.connection.isWritable();
        talk.check(!writable || talk.weight() <= talk.settings.highWaterMark(), "C12", "it is writable past the mark");
    }

    @Override
    public void called(HandlerCall callback) {
        if (callback == HandlerCall.CLOSE) {
            promises.forEach(p -> talk.check(p.future.isDone(), "C4", "onClose came before whenSent"));
        }
    }
}
