package org.ae4j.net.stream;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.ae4j.AeEventLoop;
import org.ae4j.net.AeLimitException;
import org.ae4j.net.buffer.Account;
import org.ae4j.net.buffer.Buffers;
import org.ae4j.net.buffer.InputQueue;
import org.ae4j.net.buffer.Pool;
import org.ae4j.net.transport.Sockets;
import org.ae4j.net.transport.Tls;
import org.ae4j.shared.Failures;
import org.ae4j.shared.SlowCalls;
import org.jspecify.annotations.Nullable;

/** One loop's connections, and what they share. Only the loop's owner may call it. */
public final class Hub {
    private static final int INPUT_QUEUE_BYTES = 64;

    private final AeEventLoop loop;
    private final Buffers buffers;
    private final Pool.Shelf<Sender> senders;
    private final Pool.Shelf<InputQueue> inputQueues;
    private final Tls tls;
    private final Roster roster;
    private final Flusher flusher;
    private final LongMessages longMessages;
    private final SlowCalls slowHandlers = SlowCalls.ofHandlers();
    /** For each budget that has run out in this pass, the order in which its connections are closed. */
    private final Map<Account, Holders> holders = new HashMap<>();

    private final List<Runnable> whenAllReported = new ArrayList<>();
    private int unreported;

    /** The caller must {@linkplain #close close} the hub when the loop closes. */
    public Hub(AeEventLoop loop) {
        this.loop = loop;
        buffers = new Buffers(loop);
        senders = buffers.pool().shelf(Sender.BYTES, () -> new Sender(buffers));
        inputQueues = buffers.pool().shelf(INPUT_QUEUE_BYTES, () -> new InputQueue(buffers));
        tls = new Tls(loop, buffers);
        roster = new Roster(loop);
        flusher = new Flusher(loop, buffers, roster);
        longMessages = new LongMessages(loop);
    }

    /** A maker of transports that share this hub's memory. */
    public Sockets newSockets() {
        return new Sockets(loop, buffers.workspace());
    }

    /** Every connection that has a socket or still owes its handler a call. */
    public List<Connection> connections() {
        return roster.connections();
    }

    /** Closes the connections at once and tells their handlers, whether or not the before-sleep proc allows a flush. */
    public void closeNow(List<Connection> connections, String when) {
        Failures.forEach(connections, connection -> Endings.closeNow(connection, when));
        flusher.settleClosed();
    }

    /** Runs the action as soon as every handler has had its last call, which may be at once. */
    public void whenAllReported(Runnable action) {
        if (unreported == 0) {
            action.run();
        } else {
            whenAllReported.add(action);
        }
    }

    /** Gives up the loop's memory if no connection is left, and says whether it did. */
    public boolean close() {
        if (roster.size() > 0) {
            return false;
        }
        buffers.release();
        return true;
    }

    AeEventLoop loop() {
        return loop;
    }

    Buffers buffers() {
        return buffers;
    }

    Tls tls() {
        return tls;
    }

    Roster roster() {
        return roster;
    }

    Flusher flusher() {
        return flusher;
    }

    LongMessages longMessages() {
        return longMessages;
    }

    Pool.Shelf<Sender> senders() {
        return senders;
    }

    Pool.Shelf<InputQueue> inputQueues() {
        return inputQueues;
    }

    void add(Connection connection) {
        roster.put(connection, connection.settings().idleNanos());
        unreported++;
    }

    void reported() {
        if (--unreported == 0 && !whenAllReported.isEmpty()) {
            List<Runnable> due = List.copyOf(whenAllReported);
            whenAllReported.clear();
            due.forEach(Runnable::run);
        }
    }

    void remove(Connection connection) {
        roster.remove(connection);
        connection.account().leave();
        if (roster.size() == 0) {
            buffers.pool().clear();
        }
    }

    /** Finds room in the asker's budget: by sending what may leave now, and only then by closing connections. */
    void makeRoom(Connection asker, long more) throws AeLimitException {
        Account account = asker.account();
        boolean sent = true;
        while (sent && !account.budget().hasRoom(more)) {
            sent = flusher.sendEarly();
        }
        if (account.budget().hasRoom(more) || asker.isClosed()) {
            return;
        }
        if (holders.isEmpty()) {
            loop.beforeNextSleep(holders::clear);
        }
        holders.computeIfAbsent(account, key -> new Holders(key, connections())).makeRoom(asker, more);
    }

    void grew(Connection connection) {
        Holders ranking = holders.isEmpty() ? null : holders.get(connection.account());
        if (ranking != null) {
            ranking.add(connection);
        }
    }

    /** Call it before work that may call a handler, and give the result to {@link #endTiming}. */
    @Nullable
    Object beginTiming() {
        return slowHandlers.begin();
    }

    void endTiming(@Nullable Object timing, Connection connection) {
        if (timing != null) {
            slowHandlers.endHandler(timing, connection.transport().id(), connection.handler());
        }
    }
}
