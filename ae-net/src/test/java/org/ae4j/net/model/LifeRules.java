package org.ae4j.net.model;

import java.io.IOException;
import java.net.SocketAddress;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/** The order of a handler's calls (C1, C18), and the addresses that it sees in them (C9). */
final class LifeRules implements Rule {
    private static final Set<HandlerCall> ONCE =
            Set.of(HandlerCall.OPEN, HandlerCall.HANG_UP, HandlerCall.END, HandlerCall.SHUTDOWN, HandlerCall.CLOSE);

    private final Conversation talk;
    private final Set<HandlerCall> seen = EnumSet.noneOf(HandlerCall.class);
    private List<SocketAddress> addresses;

    LifeRules(Conversation talk) {
        this.talk = talk;
    }

    @Override
    public void called(HandlerCall callback) {
        talk.check(seen.isEmpty() == (callback == HandlerCall.OPEN), "C1", "%s came after %s", callback, seen);
        talk.check(!talk.closed, "C1", "%s came after onClose", callback);
        talk.check(seen.add(callback) || !ONCE.contains(callback), "C1", "%s came twice", callback);
        talk.check(talk.world.callsUnderWay == 0, "C1", "a method of a connection called a handler");
        if (callback == HandlerCall.END) {
            talk.check(talk.peer.ended, "C1", "onEnd came, but the peer had not ended its stream");
            talk.check(talk.offered == talk.peer.sent, "C1", "onEnd came after %d of %d", talk.offered, talk.peer.sent);
        }
        checkAddresses();
    }

    @Override
    public void atRest() {
        boolean shuttingDown = !talk.isClient && talk.cutOffAt != Network.NEVER;
        talk.check(seen.contains(HandlerCall.SHUTDOWN) == shuttingDown, "C18", "onShutdown must come with a shutdown");
    }

    private void checkAddresses() {
        try {
            List<SocketAddress> now = List.of(talk.connection.localAddress(), talk.connection.remoteAddress());
            addresses = addresses == null ? now : addresses;
            talk.check(now.equals(addresses), "C9", "the addresses were %s and are %s", addresses, now);
        } catch (IOException e) {
            talk.check(false, "C9", "an address is lost: %s", e);
        }
    }
}
