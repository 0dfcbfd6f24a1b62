package org.ae4j.net.model;

import static org.ae4j.net.model.Network.NEVER;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.ae4j.net.AeConnection;
import org.ae4j.net.AeLimitException;

/** One connection under test and its peer: the facts that the handler has seen and made, for the rules to judge. */
final class Conversation {
    static final int WEIGHT_OF_A_REPLY = 1 << 10;
    private static final int PEERS_TLS_BUFFERS = 40 << 10;

    final World world;
    final Settings settings;
    final boolean isClient;
    final Content input;
    final Peer peer;
    final Backlog backlog = new Backlog(this);
    final LateReplies replies = new LateReplies();
    Content output;
    Actor actor;

    private final String name;
    private final List<Rule> rules = new ArrayList<>();

    /** Null until the library has a socket. */
    Wire wire;
    /** Null until {@code onOpen}. */
    AeConnection connection;

    /** The bytes written while the connection was open, with those of replies that are still to come. */
    long written;
    /** The bytes that {@code onData} has been shown. */
    long offered;

    long taken;
    boolean wroteInVain;
    boolean paused;
    boolean outputShut;
    long closeCalledAt = NEVER;
    /** When the default {@code onEnd} or {@code onShutdown} first ran. */
    long defaultCloseAt = NEVER;

    boolean aborted;
    /** The default {@code onIdle} has run. */
    boolean idledOut;
    /** The first exception that left a callback before {@code onClose}. */
    Throwable thrown;
    /** A stage of {@code writeLater} has failed, or given null. */
    boolean replyFailed;
    /** The type of the cause, if the loop took such a stage while the connection was open. */
    Class<? extends Exception> fatalReply;
    /** From when a shutdown, or the close of the server or loop, may cut it off. */
    long cutOffAt = NEVER;

    /** Its output, or its end, was waiting for a before-sleep proc that threw. */
    boolean hitByFailedProc;
    /** The other half, if this is half of a proxy. */
    Conversation partner;
    /** Its input goes to the partner. */
    boolean piped;

    boolean pipedWhileOpen;
    boolean sawEnd;
    boolean closed;
    Throwable cause;
    /** The handler or a limit broke off a stream whose end had not left. */
    boolean brokenOff;

    Conversation(World world, int number, boolean isClient, Dice dice) {
        this.world = world;
        this.isClient = isClient;
        settings = world.settings;
        name = (isClient ? "client " : "served ") + number;
        input = new Content(dice.between(0, 1 << 20));
        peer = new Peer(this, dice);
    }

    /** Gives it a handler that writes. */
    Conversation withActor(Dice dice) {
        output = new Content(dice.between(0, 1 << 20));
        actor = new Actor(this, Style.draw(dice, peer.habits, operation -> true), dice.fork());
        rules.add(new Rule1CauseFollowsFromCounts(this));
        rules.add(new Rule2DefaultCloseWaitsForWhatIsOwed(this));
        rules.add(new Rule4OnlySilenceTimesOut(this));
        rules.addAll(List.of(new LifeRules(this), new EndRules(this), new InputRules(this)));
        rules.addAll(List.of(new ReplyRules(this), new HangUpRules(this)));
        rules.addAll(isSecure() ? List.of(new TlsRules(this)) : List.of(new SendingRules(this), new LimitRules(this)));
        if (settings.beforeSleepProc()) {
            rules.add(new ProcRules(this));
        }
        return this;
    }

    /** Makes it one half of a proxy, which may carry bytes in only one direction. */
    Conversation withPartner(Conversation other, boolean feeds, boolean isFed, Dice dice) {
        partner = other;
        output = other.input;
        actor = new PipeActor(this, feeds, Style.draw(dice, peer.habits, Operation::suitsAPipe), dice.fork());
        rules.addAll(List.of(new Rule2DefaultCloseWaitsForWhatIsOwed(this), new LifeRules(this)));
        if (isFed) {
            rules.add(new PipeRules(this, other));
        }
        return this;
    }

    boolean isProxy() {
        return partner != null;
    }

    boolean isSecure() {
        return peer.tls != null;
    }

    /** Whether the peer can tell a cut stream from a whole one. A Unix socket has no reset, but TLS has its own end. */
    boolean seesResets() {
        // A handshake that fails ends with an alert, after which the peer expects no more.
        return (isSecure() && peer.received >= peer.greeting) ? peer.tls.isEstablished() : !settings.unix();
    }

    long now() {
        return world.now();
    }

    boolean isLive() {
        return connection != null && !closed;
    }

    boolean isOpen() {
        return isLive() && connection.isOpen();
    }

    long unsent() {
        return peer.tls == null ? written - replies.missingBytes() - wire.sent : connection.unsentBytes();
    }

    long sent() {
        return written - replies.missingBytes() - unsent();
    }

    /** How much of the output waits for no reply. */
    long sendable() {
        return Math.min(written, replies.firstGap());
    }

    /** What counts towards the high-water mark. */
    long weight() {
        return unsent() + (long) WEIGHT_OF_A_REPLY * replies.waiting().size();
    }

    boolean closeCalled() {
        return closeCalledAt != NEVER;
    }

    boolean closesByDefault() {
        return defaultCloseAt != NEVER;
    }

    boolean mayHaveAskedForTheEnd() {
        return outputShut || closeCalled() || closesByDefault();
    }

    /** Whether something other than an orderly close or its time-out may have ended it. */
    boolean wasCutShort() {
        boolean tlsMayHaveFailed = isSecure() && (peer.left || (peer.ended && !world.security.hasHalfClose()));
        return aborted
                || thrown != null
                || replyFailed
                || idledOut
                || hitByFailedProc
                || mayBeCutOff()
                || cause instanceof AeLimitException
                || wire.failed()
                || tlsMayHaveFailed
                || (isProxy() && cause != null && !partner.isOpen());
    }

    boolean mayHaveFailedItsHandshake() {
        return isSecure()
                && (connection == null || connection.tlsSession().isEmpty())
                && now() - wire.openedAt >= Security.HANDSHAKE_TIMEOUT.toNanos();
    }

    boolean mayBeCutOff() {
        return now() >= cutOffAt;
    }

    /** Under TLS the end is {@code close_notify}, which may leave long before the socket's own. */
    boolean endMayHaveLeft() {
        return wire.endSent || (isSecure() && mayHaveAskedForTheEnd());
    }

    void breakOff() {
        brokenOff |= !closed && !endMayHaveLeft() && !wire.closed;
    }

    /** Whether the peer has read so much, over the time just past, that the library could have seen it move. */
    boolean peerMovedWithin(long period) {
        return visibleProgressWithin(period) > 0;
    }

    /** The least output that was acknowledged over the time just past. */
    long visibleProgressWithin(long period) {
        long roundTrip = world.network.roundTrip();
        long until = now() - (roundTrip == NEVER ? 0 : roundTrip);
        return peer.receivedBetween(now() - period, until) - peerCapacity();
    }

    /** The most output that can seem delivered while the peer has not read it. */
    int peerCapacity() {
        int unix = settings.unix() ? world.network.unixCapacity(settings.sendBuffer()) : 0;
        return world.network.unseenProgress(settings.receiveBuffer()) + unix + (isSecure() ? PEERS_TLS_BUFFERS : 0);
    }

    /** Whether the library must know by now that all the output that it could send is delivered. */
    boolean isSurelyDelivered() {
        return sendable() == 0
                || (peer.received == sendable() && now() - peer.lastReceived() > world.network.roundTrip());
    }

    void tell(Consumer<Rule> event) {
        rules.forEach(event);
    }

    void note(String format, Object... values) {
        world.journal.note(this, format, values);
    }

    void check(boolean holds, String rule, String format, Object... values) {
        world.journal.check(holds, rule, this, format, values);
    }

    String describe() {
        return name + ": " + actor.style + ", " + peer.habits;
    }

    @Override
    public String toString() {
        return name;
    }
}
