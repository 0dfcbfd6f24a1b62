package org.ae4j.net.model;

import java.io.IOException;
import java.nio.ByteBuffer;
import org.ae4j.net.AeConnection;
import org.ae4j.net.AeHandler;
import org.ae4j.net.model.Rule.HandlerCall;

/**
 * One half of a proxy. It leaves its input unread, and pipes it to the other half at some time after both have opened.
 * The far half of a one-way proxy drops its input instead.
 */
final class PipeActor extends Actor {
    private final Conversation talk;
    private final Conversation other;
    private final boolean feeds;
    private final Dice dice;

    PipeActor(Conversation talk, boolean feeds, Style style, Dice dice) {
        super(talk, style, dice);
        this.talk = talk;
        this.feeds = feeds;
        other = talk.partner;
        this.dice = dice;
    }

    @Override
    public void onOpen(AeConnection c) throws IOException {
        talk.connection = c;
        if (dice.oneIn(2)) {
            pause();
        }
        if (other.connection != null) {
            World world = talk.world;
            Place place = dice.pick(Place.values());
            world.programAgenda.at(world.now() + dice.millis(0, 300), () -> place.run(world, this::connect));
        }
        super.onOpen(c);
    }

    @Override
    public void onData(AeConnection c, ByteBuffer in) throws IOException {
        talk.offered = talk.taken + in.remaining();
        if (!feeds) {
            talk.taken = talk.offered;
            in.position(in.limit());
        }
        enter(HandlerCall.DATA);
        talk.check(!talk.piped, "C28", "onData came in spite of the pipe");
        if (other.connection != null && dice.oneIn(4)) {
            connect();
        }
        leave();
    }

    @Override
    public void onEnd(AeConnection c) throws IOException {
        talk.offered = talk.wire.read;
        enter(HandlerCall.END);
        talk.sawEnd = true;
        maybeAct();
        if (isConnected()) {
            closeByDefault(() -> new Defaults().onEnd(c));
        }
        leave();
    }

    @Override
    public void onShutdown(AeConnection c) throws IOException {
        enter(HandlerCall.SHUTDOWN);
        if (isConnected()) {
            closeByDefault(() -> new Defaults().onShutdown(c));
        }
        leave();
    }

    @Override
    String owes() {
        if (talk.piped && talk.pipedWhileOpen && !talk.peer.ended) {
            return "the pipe from it";
        }
        boolean isFed = other.piped && talk.pipedWhileOpen && other.isOpen() && !other.peer.ended;
        return isFed ? "the pipe to it" : null;
    }

    @Override
    boolean hasSettled() {
        Peer from = talk.peer, to = other.peer;
        boolean deadlocked =
                from.habits.writesFirst() && to.habits.writesFirst() && from.hasMoreToSend() && to.hasMoreToSend();
        if (!talk.piped) {
            return other.connection == null || !feeds;
        }
        if (deadlocked || from.mayNeverRead() || to.mayNeverRead()) {
            return true;
        }
        if (!talk.isOpen() || from.hasMoreToSend()) {
            return false;
        }
        if (from.isGone() || !other.isLive()) {
            // Nothing tells a connection that its peer has gone, once it has seen the end and has nothing to send.
            return talk.sawEnd && talk.connection.unsentBytes() == 0;
        }
        return to.isGone() || (to.received == from.sent && to.sawEnd == from.ended);
    }

    private boolean isConnected() {
        return talk.piped || other.piped;
    }

    private void connect() {
        if (!isConnected()) {
            talk.pipedWhileOpen = talk.isOpen();
            other.pipedWhileOpen = other.isOpen();
            pipe();
            ((PipeActor) other.actor).pipe();
        }
    }

    private void pipe() {
        if (feeds) {
            talk.note("pipes to %s", other);
            talk.piped = true;
            talk.paused = false;
            call(() -> talk.connection.pipeTo(other.connection));
        } else {
            resume();
        }
    }

    private static final class Defaults implements AeHandler {
        @Override
        public void onData(AeConnection c, ByteBuffer in) {}
    }
}
