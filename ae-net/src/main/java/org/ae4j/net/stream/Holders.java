package org.ae4j.net.stream;

import static java.util.Comparator.comparing;

import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import org.ae4j.net.AeLimitException;
import org.ae4j.net.buffer.Account;
import org.jspecify.annotations.Nullable;

/**
 * One loop's connections on a budget that has run out, in the order in which they are closed: first those that hold
 * much output for a stalled peer, and then the largest holders. The order is kept for a whole pass, since thousands may
 * have to be closed, and searching for each of them would hold up the loop.
 */
final class Holders {
    /** A connection as it was when it was ranked. The entry is stale if the connection has changed since. */
    private record Entry(Connection connection, boolean stalled, long held) {
        Entry(Connection connection, long more) {
            this(
                    connection,
                    isLongStalled(connection) && connection.account().budget().isLarge(connection.held()),
                    connection.held() + more);
        }
    }

    private static final Comparator<Entry> FIRST_TO_GO =
            comparing(Entry::stalled).thenComparingLong(Entry::held).reversed();

    private final Account account;
    private final PriorityQueue<Entry> entries = new PriorityQueue<>(FIRST_TO_GO);
    private @Nullable AeLimitException firstCause;

    Holders(Account account, List<Connection> connections) {
        this.account = account;
        connections.forEach(this::add);
    }

    /** Call it again when a connection's buffers have grown. */
    void add(Connection connection) {
        if (connection.account() == account && connection.held() > 0) {
            entries.add(new Entry(connection, 0));
        }
    }

    /** Closes other connections until the asker has room. If the asker itself must be closed, this throws the cause. */
    void makeRoom(Connection asker, long more) throws AeLimitException {
        long limit = account.budget().limit();
        // If other loops hold most of the budget, they close their own connections when they next need room.
        while (!account.budget().hasRoom(more) && account.isToBlame(more)) {
            Entry asking = new Entry(asker, more);
            Entry offender = asking.held > limit ? asking : firstToGo(asking);
            AeLimitException cause = new AeLimitException("connections passed their total limit of " + limit
                    + " bytes, and this one needed " + offender.held
                    + (offender.stalled ? " for a peer that takes nothing" : ", the most on its loop"));
            if (firstCause == null) {
                firstCause = cause;
            } else {
                cause.initCause(firstCause);
            }
            if (offender.connection == asker) {
                throw cause;
            }
            offender.connection.fail(cause);
        }
    }

    private static boolean isLongStalled(Connection connection) {
        Sender sender = connection.sender();
        return sender != null && sender.isLongStalled();
    }

    private Entry firstToGo(Entry asking) {
        while (!entries.isEmpty() && FIRST_TO_GO.compare(entries.element(), asking) < 0) {
            Entry first = entries.remove();
            if (first.equals(new Entry(first.connection, 0))) {
                return first;
            }
            add(first.connection);
        }
        return asking;
    }
}
