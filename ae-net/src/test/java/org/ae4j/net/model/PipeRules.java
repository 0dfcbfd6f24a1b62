package org.ae4j.net.model;

import org.ae4j.net.AeLimitException;

/** A connection whose output is another's input: its peer sees what it would have seen without the proxy (C28). */
final class PipeRules implements Rule {
    private static final int LARGEST_READ = 256 << 10;

    private final Conversation talk;
    private final Conversation source;
    private long synced;

    PipeRules(Conversation talk, Conversation source) {
        this.talk = talk;
        this.source = source;
    }

    @Override
    public void beforeSleepProcReturned() {
        synced = source.wire == null ? 0 : source.wire.read;
    }

    /** From outside there is no telling which of the source's input had been passed on. */
    @Override
    public void beforeSleepProcThrew() {
        talk.hitByFailedProc = true;
    }

    @Override
    public void kernelTookOutput() {
        boolean early = talk.wire.sent > synced || talk.world.isSkippingProc();
        talk.check(!(early && talk.settings.beforeSleepProc()), "C5", "bytes crossed ahead of the before-sleep proc");
    }

    @Override
    public void atRest() {
        long unsent = talk.connection.unsentBytes();
        long most = talk.settings.highWaterMark() + LARGEST_READ + source.offered;
        talk.check(unsent <= most, "C28", "the source was read on with %d unsent", unsent);
    }

    @Override
    public void finished() {
        boolean whole = source.piped && source.peer.ended && talk.wire.sent == source.peer.sent;
        boolean endedByTheProgram = talk.closeCalled() || talk.idledOut || !talk.pipedWhileOpen;
        if (talk.peer.sawEnd && talk.seesResets()) {
            talk.check(talk.peer.received == talk.wire.sent, "C3", "the peer saw a clean end with bytes missing");
            talk.check(whole || endedByTheProgram, "C28", "the peer saw a clean end that the source's did not send");
        }
        if (talk.cause == null) {
            talk.check(
                    whole || endedByTheProgram || talk.aborted, "C28", "the cause is null for a stream that was cut");
        } else {
            talk.check(explainsACause(talk) || explainsACause(source), "C28", "nothing explains %s", talk.cause);
        }
        // Only a peer that is gone, or too slow for the close time-out, can lose what came before the source's reset.
        if (talk.pipedWhileOpen
                && source.wire.failed()
                && !wasCutShort(talk)
                && !wasCutShort(source)
                && !talk.wire.failed()) {
            talk.check(
                    talk.wire.sent == source.wire.read || talk.peer.left || mayHaveTimedOut(),
                    "C28",
                    "%d bytes that came before the reset were dropped",
                    source.wire.read - talk.wire.sent);
        }
    }

    private boolean mayHaveTimedOut() {
        return talk.wire.closedAt - source.wire.failedAt >= talk.settings.closeTimeout();
    }

    private static boolean explainsACause(Conversation one) {
        return wasCutShort(one)
                || one.peer.left
                || one.wire == null
                || one.wire.failed()
                || (one.sawEnd && one.settings.idleTimeout() > 0);
    }

    private static boolean wasCutShort(Conversation one) {
        return one.aborted
                || one.thrown != null
                || one.closeCalled()
                || one.idledOut
                || one.hitByFailedProc
                || one.cutOffAt != Network.NEVER
                || one.cause instanceof AeLimitException;
    }
}
