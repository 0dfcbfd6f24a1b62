package org.ae4j.net;

import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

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
        long more = (long) cost(to) - cost(from);
        if (more == 0) {
            return;
        }
        used.addAndGet(more);
        while (used.get() > limit) {
            Connection offender = offender(asker, more);
            if (offender == null) {
                return;
            }
            AeLimitException cause = new AeLimitException("connections passed their total limit of " + limit
                    + " bytes, and this one held the most on its loop: "
                    + (offender.held() + (offender == asker ? more : 0)));
            if (offender == asker) {
                used.addAndGet(-more);
                throw cause;
            }
            offender.fail(cause);
        }
    }

    void shrink(int from, int to) {
        if (cost(from) != cost(to)) {
            used.addAndGet((long) cost(to) - cost(from));
        }
    }

    /** The largest holder on the asker's loop; null if other loops are to blame, and will find so when they grow. */
    private @Nullable Connection offender(Connection asker, long more) {
        Connection largest = asker;
        long most = asker.held() + more;
        long onThisLoop = more;
        for (Connection other : asker.hub.connections()) {
            if (other.options.budget == this) {
                onThisLoop += other.held();
                if (other.held() > most) {
                    largest = other;
                    most = other.held();
                }
            }
        }
        return onThisLoop > limit / (2L * Hub.count()) ? largest : null;
    }

    private static int cost(int capacity) {
        return capacity > FREE_CAPACITY ? capacity : 0;
    }
}
