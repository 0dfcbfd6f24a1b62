package org.ae4j.net.model;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** What the handler is told of the output that has gone to the kernel (C4). */
final class SendingRules implements Rule {
    private record Promise(CompletableFuture<Void> future, long bytes, int replies, boolean doomed) {}

    private final Conversation talk;
    private final List<Promise> promises = new ArrayList<>();

    SendingRules(Conversation talk) {
        this.talk = talk;
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // The check reports to the journal.
    public void promised(CompletableFuture<Void> whenSent) {
        Promise promise = new Promise(whenSent, talk.written, talk.replies.made(), talk.wroteInVain);
        promises.add(promise);
        whenSent.thenRun(() -> talk.check(isKept(promise), "C4", "whenSent completed too soon: %s", promise));
    }

    @Override
    public void wrote(int count) {
        checkUnsentBytes();
    }

    @Override
    public void called(HandlerCall callback) {
        checkUnsentBytes();
        if (callback == HandlerCall.CLOSE) {
            promises.forEach(p -> talk.check(p.future.isDone(), "C4", "onClose came before whenSent: %s", p));
        }
    }

    @Override
    public void atRest() {
        promises.forEach(p -> talk.check(p.future.isDone() == isKept(p), "C4", "whenSent is wrong at rest: %s", p));
    }

    @Override
    public void finished() {
        for (Promise promise : promises) {
            talk.check(promise.future.isDone(), "C4", "whenSent never ended: %s", promise);
            talk.check(
                    promise.future.isCompletedExceptionally() != isKept(promise),
                    "C4",
                    "whenSent failed, though all went to the kernel: %s",
                    promise);
        }
    }

    private boolean isKept(Promise promise) {
        return !promise.doomed && talk.wire.sent >= promise.bytes && !talk.replies.waitsAmong(promise.replies);
    }

    private void checkUnsentBytes() {
        if (talk.isOpen()) {
            long told = talk.connection.unsentBytes();
            talk.check(told == talk.unsent(), "C4", "unsentBytes is %d, not %d", told, talk.unsent());
        }
    }
}
