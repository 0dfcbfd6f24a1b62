package org.ae4j.net;

import java.util.concurrent.atomic.AtomicLong;

/** The limit on the buffers of a set of connections, which may be on several loops. */
final class Budget {
    /** Smaller buffers are not counted, so that small messages never contend for the counter. */
    private static final int FREE_CAPACITY = 512;

    private final long limit;
    private final AtomicLong used = new AtomicLong();

    Budget(long limit) {
        this.limit = limit;
    }

    /** Whether so much is in use that connections should take input in small pieces. */
    boolean isTight() {
        return used.get() > limit / 4;
    }

    /** Accounts for a buffer that is about to grow. Closes larger holders to make room, or else throws. */
    void grow(Connection asker, int from, int to) throws AeLimitException {
        long more = cost(to) - cost(from);
        if (more == 0) {
            return;
        }
        used.addAndGet(more);
        while (used.get() > limit) {
            Holders holders = holders(asker.hub);
            if (holders.total() + more <= limit / (2L * Hub.count())) {
                // Other loops are to blame, and will find so when they grow.
                break;
            }
            Connection offender = holders.largest(asker, asker.held() + more);
            AeLimitException cause = new AeLimitException(
                    "connections passed their total limit of " + limit
                            + " bytes, and this one held the most on its loop: "
                            + (offender.held() + (offender == asker ? more : 0)),
                    holders.closeAnother());
            if (offender == asker) {
                used.addAndGet(-more);
                throw cause;
            }
            offender.fail(cause);
        }
        resized(asker, more);
    }

    void shrink(Connection holder, int from, int to) {
        long less = cost(from) - cost(to);
        if (less != 0) {
            used.addAndGet(-less);
            resized(holder, -less);
        }
    }

    static long cost(int capacity) {
        return capacity > FREE_CAPACITY ? capacity : 0;
    }

    private Holders holders(Hub hub) {
        Holders holders = hub.holders.get(this);
        if (holders == null) {
            holders = new Holders(hub, this);
            hub.holders.put(this, holders);
            Hub.submit(hub.loop, () -> hub.holders.remove(this));
        }
        return holders;
    }

    private void resized(Connection connection, long by) {
        Holders holders = connection.hub.holders.get(this);
        if (holders != null) {
            holders.resized(connection, by);
        }
    }
}
