package org.ae4j.net.model;

import java.io.IOException;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.ae4j.net.AeConnection;
import org.ae4j.net.AeConnectionOptions;
import org.ae4j.net.AeHandler;
import org.ae4j.net.AeServer;

/** The server under test, and the rules of its shutdown (C18). */
final class Service {
    /** The last write of a shutdown may wait this long for its acknowledgements. */
    private static final long LAST_WAIT = Duration.ofMillis(200).toNanos();

    private final World world;
    private final AeServer server;
    private CompletableFuture<Void> shutdown;
    private long cutOffAt = Network.NEVER;

    Service(World world, AeConnectionOptions options) throws IOException {
        this.world = world;
        server = AeServer.builder(world.loop)
                .options(options)
                .maxClients(world.settings.maxClients())
                .listen(world.newAddress(), Reception::new);
    }

    /** A port that the server has given up may be anybody's, so no peer dials it. */
    void receive(Peer peer) {
        if (cutOffAt == Network.NEVER && !world.isLoopClosed()) {
            peer.dial(server.address());
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The check reports to the journal.
    void shutDown(long grace) {
        world.journal.note("the server", "shuts down within %d ns", grace);
        cutOffAt(world.now() + grace);
        shutdown = server.shutdown(Duration.ofNanos(grace));
        shutdown.whenComplete((done, failure) -> check(
                failure == null && served().noneMatch(Conversation::isLive),
                "C18",
                "the shutdown failed, or ended before an onClose"));
    }

    void close() {
        world.journal.note("the server", "closes");
        cutOffAt(world.now());
        server.close();
    }

    void atRest() {
        boolean overdue = world.now() > cutOffAt + LAST_WAIT;
        check(!overdue || served().noneMatch(Conversation::isLive), "C18", "a connection outlasts the grace period");
        check(!overdue || shutdown == null || shutdown.isDone(), "C18", "the shutdown outlasts its grace period");
        check(server.clients() >= served().filter(Conversation::isOpen).count(), "C16", "clients() is too low");
    }

    void finished() {
        check(shutdown == null || shutdown.isDone(), "C18", "the shutdown never ended");
        check(server.clients() == 0, "C16", "clients() is not 0 at the end");
        check(server.refused() == 0 || served().count() > world.settings.maxClients(), "C16", "it refused with room");
    }

    private void cutOffAt(long time) {
        cutOffAt = Math.min(cutOffAt, time);
        served().forEach(talk -> talk.cutOffAt = Math.min(talk.cutOffAt, time));
    }

    private Stream<Conversation> served() {
        return world.conversations.stream().filter(talk -> !talk.isClient);
    }

    private void check(boolean holds, String rule, String message) {
        world.journal.check(holds, rule, "the server", message);
    }

    /** Finds out which peer has come, and hands each call to the actor of that conversation. */
    private final class Reception implements AeHandler {
        /** This serves a stranger: another program may dial any port of loopback. */
        private AeHandler actor = (c, in) -> c.abort();

        @Override
        public void onOpen(AeConnection c) throws IOException {
            SocketAddress remote = c.remoteAddress();
            served().filter(talk -> talk.connection == null && talk.wire != null && !talk.wire.closed)
                    .filter(talk -> talk.peer.isAt(remote))
                    .findFirst()
                    .ifPresentOrElse(talk -> actor = talk.actor, c::abort);
            actor.onOpen(c);
        }

        @Override
        public void onData(AeConnection c, ByteBuffer in) throws IOException {
            actor.onData(c, in);
        }

        @Override
        public void onDrain(AeConnection c) throws IOException {
            actor.onDrain(c);
        }

        @Override
        public void onHangUp(AeConnection c) throws IOException {
            actor.onHangUp(c);
        }

        @Override
        public void onEnd(AeConnection c, ByteBuffer unread) throws IOException {
            actor.onEnd(c, unread);
        }

        @Override
        public void onIdle(AeConnection c) throws IOException {
            actor.onIdle(c);
        }

        @Override
        public void onShutdown(AeConnection c) throws IOException {
            actor.onShutdown(c);
        }

        @Override
        public void onClose(AeConnection c, Throwable cause) {
            actor.onClose(c, cause);
        }
    }
}
