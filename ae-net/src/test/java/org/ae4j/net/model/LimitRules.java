package org.ae4j.net.model;

import java.util.List;
import org.ae4j.net.AeLimitException;

/** Back-pressure (C12), and that a limit closes those connections that pass it and no others (C13, C14, C16). */
final class LimitRules implements Rule {
    private final Conversation talk;
    private final Settings settings;
    private boolean drainIsOwed;
    private boolean wroteTooMuch;
    private boolean leftTooMuch;
    private boolean gotInputWhileBlocked;
    private boolean answeredWhileBlocked;

    LimitRules(Conversation talk) {
        this.talk = talk;
        settings = talk.settings;
    }

    @Override
    public void wrote(int count) {
        talk.world.memory.weigh();
        answeredWhileBlocked |= gotInputWhileBlocked;
        wroteTooMuch |= talk.backlog.mostTowardsTheLimit() > settings.maxOutput();
        if (talk.backlog.leastTowardsTheLimit() > settings.maxOutput()) {
            talk.breakOff();
            talk.check(!talk.isOpen(), "C14", "it is open with %d unsent", talk.unsent());
        } else if (talk.isOpen() && !talk.outputShut) {
            boolean writable = talk.connection.isWritable();
            boolean pastMark = talk.weight() > settings.highWaterMark();
            talk.check(!(writable && pastMark), "C12", "it is writable with %d unsent", talk.unsent());
            talk.check(
                    writable || pastMark || drainIsOwed || settings.hasTightTotal(),
                    "C12",
                    "it turned unwritable with %d unsent",
                    talk.unsent());
            drainIsOwed |= !writable;
        }
    }

    @Override
    public void socketWasRead(long count) {
        talk.world.memory.weigh();
    }

    @Override
    public void took(int taken, int left) {
        leftTooMuch = taken == 0 && left > settings.maxInput() && !talk.paused && talk.connection.isWritable();
    }

    @Override
    public void called(HandlerCall callback) {
        switch (callback) {
            case OPEN -> checkMaxClients();
            case DRAIN -> {
                talk.check(talk.weight() <= settings.highWaterMark(), "C12", "onDrain with %d unsent", talk.unsent());
                drainIsOwed = gotInputWhileBlocked = answeredWhileBlocked = false;
            }
            case DATA -> {
                talk.check(
                        !isBlocked() || settings.fullDuplex() || (alwaysReadsAhead() && !answeredWhileBlocked),
                        "C12",
                        "onData came while it was not writable");
                gotInputWhileBlocked = isBlocked();
                answeredWhileBlocked &= isBlocked();
            }
            case CLOSE -> checkLimitWasPassed();
            default -> {}
        }
    }

    @Override
    public void atRest() {
        talk.check(
                !leftTooMuch || talk.paused || !talk.connection.isWritable(),
                "C14",
                "it left too much input and is still open");
        boolean drained = settings.hasTightTotal()
                ? talk.isSurelyDelivered() && talk.replies.isEmpty()
                : talk.weight() <= settings.highWaterMark() / 2;
        if (drained && !talk.outputShut) {
            talk.check(talk.connection.isWritable(), "C12", "it is not writable with %d unsent", talk.unsent());
            talk.check(!drainIsOwed, "C12", "it is writable again, and onDrain has not come");
        }
    }

    private void checkLimitWasPassed() {
        if (!(talk.cause instanceof AeLimitException) || wroteTooMuch || talk.world.memory.mayHaveRunOut()) {
            return;
        }
        long held = talk.wire.read - talk.taken;
        if (talk.offered - talk.taken > settings.maxInput()) {
            return;
        }
        long aheadLimit =
                Boolean.FALSE.equals(settings.readAhead()) && !settings.fullDuplex() ? 0 : settings.maxInput();
        talk.check(held >= aheadLimit, "C14", "it held %d and was closed with %s", held, talk.cause);
        talk.check(talk.peer.toSend > talk.offered, "C13", "a peer that sends no more was cut off with %s", talk.cause);
        talk.check(
                !talk.peerMovedWithin(settings.closeTimeout()),
                "C13",
                "a peer that moves was cut off with %s",
                talk.cause);
    }

    private void checkMaxClients() {
        List<Conversation> admitted = talk.world.conversations.stream()
                .filter(other -> !other.isClient && other.connection != null)
                .toList();
        long handlers = admitted.stream().filter(Conversation::isLive).count();
        long lingering = admitted.stream()
                .filter(other -> other.closed && !other.wire.closed)
                .count();
        talk.check(handlers <= settings.maxClients(), "C16", "the server has %d handlers", handlers);
        talk.check(lingering <= settings.maxClients(), "C16", "%d sockets linger", lingering);
    }

    private boolean isBlocked() {
        return talk.isOpen() && !talk.connection.isWritable() && !talk.outputShut;
    }

    private boolean alwaysReadsAhead() {
        return settings.readAhead() == null ? talk.isClient : settings.readAhead();
    }
}
