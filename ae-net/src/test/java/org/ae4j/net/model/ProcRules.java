package org.ae4j.net.model;

/** Output waits for the before-sleep proc, and never leaves if that call of the proc throws (C5). */
final class ProcRules implements Rule {
    private final Conversation talk;
    private long synced;
    private boolean hasWritten;
    private boolean endIsSynced;
    private boolean lost;

    ProcRules(Conversation talk) {
        this.talk = talk;
    }

    @Override
    public void wrote(int count) {
        hasWritten = true;
    }

    @Override
    public void beforeSleepProcReturned() {
        if (!lost) {
            synced = talk.sendable();
            hasWritten = false;
            endIsSynced = talk.outputShut || !talk.isOpen();
        }
    }

    @Override
    public void beforeSleepProcThrew() {
        boolean endWaits = !endIsSynced && (talk.outputShut || !talk.isOpen());
        lost = !talk.wire.closed && (hasWritten || endWaits);
        talk.hitByFailedProc |= lost;
    }

    @Override
    public void kernelTookOutput() {
        if (!talk.isSecure()) {
            checkSynced(talk.wire.sent);
            talk.check(!talk.world.isSkippingProc(), "C5", "bytes left in a pass that skipped the before-sleep proc");
        }
    }

    /** Records hide what the socket carries, so under TLS the two ends must tell. */
    @Override
    public void afterStep() {
        checkSynced(talk.isOpen() ? talk.sent() : talk.peer.received);
    }

    @Override
    public void kernelTookEnd() {
        if (!talk.idledOut && !talk.mayBeCutOff() && !talk.isSecure()) {
            talk.check(endIsSynced, "C5", "the end of the stream left ahead of the before-sleep proc");
        }
    }

    @Override
    public void finished() {
        checkSynced(talk.peer.received);
        if (lost) {
            talk.check(talk.cause != null || talk.aborted, "C5", "the proc threw, and the cause is null");
            talk.check(!talk.peer.sawEnd || !talk.seesResets(), "C5", "the proc threw, and the peer saw a clean end");
        }
    }

    private void checkSynced(long sent) {
        talk.check(sent <= synced, "C5", "%d bytes left with no return of the before-sleep proc", sent - synced);
    }
}
