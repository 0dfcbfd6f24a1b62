package org.ae4j.net;

import static java.util.Comparator.comparingLong;

import java.util.PriorityQueue;

/**
 * One loop's connections that count towards a {@link Budget}, the largest first. It is made when the limit is passed,
 * and lasts for that pass: thousands may have to go, and a search for each would hold up the loop.
 */
final class Holders {
    /** It is out of date if the connection's buffers have changed since. */
    private record Entry(Connection connection, long held) {}

    private final PriorityQueue<Entry> entries =
            new PriorityQueue<>(comparingLong(Entry::held).reversed());
    private long total;
    private boolean closedAny;

    Holders(Hub hub, Budget budget) {
        for (Connection connection : hub.connections()) {
            if (connection.options.budget == budget) {
                total += Budget.cost(connection.input.capacity()) + Budget.cost(connection.output.capacity());
                add(connection, connection.held());
            }
        }
    }

    /** What they count for together. */
    long total() {
        return total;
    }

    /** Call it before the buffer changes. */
    void resized(Connection connection, long by) {
        total += by;
        if (by > 0) {
            add(connection, connection.held() + by);
        }
    }

    /** The asker, unless another holds more than it would. */
    Connection largest(Connection asker, long wouldHold) {
        while (!entries.isEmpty() && entries.element().held > wouldHold) {
            Entry first = entries.element();
            if (first.held == first.connection.held()) {
                return first.connection;
            }
            entries.remove();
            add(first.connection, first.connection.held());
        }
        return asker;
    }

    /** Counts a close, and says whether there was one before. */
    boolean closeAnother() {
        boolean before = closedAny;
        closedAny = true;
        return before;
    }

    private void add(Connection connection, long held) {
        if (held > 0) {
            entries.add(new Entry(connection, held));
        }
    }
}
