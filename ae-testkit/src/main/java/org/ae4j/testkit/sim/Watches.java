package org.ae4j.testkit.sim;

import static org.ae4j.Ae.NONE;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.ae4j.spi.AeFiredEvents;

/**
 * The descriptors that one loop watches. As in epoll, a socket announces that it may be ready, so a poll never examines
 * an idle one.
 */
final class Watches {
    private static final Comparator<Watch> BY_FD = Comparator.comparingInt(watch -> watch.fd);

    private final Map<Integer, Watch> byFd = new HashMap<>();
    /** Every watch that is ready, and some that have stopped being so since the last poll. */
    private final List<Watch> candidates = new ArrayList<>();

    private final Runnable onReady;

    Watches(Runnable onReady) {
        this.onReady = onReady;
    }

    /** Watches an open descriptor in these directions. */
    void set(int fd, Endpoint endpoint, int mask) {
        Watch watch = byFd.get(fd);
        if (watch == null || watch.endpoint != endpoint) {
            narrow(fd, NONE);
            watch = new Watch(fd, endpoint);
            byFd.put(fd, watch);
            endpoint.socket().addWatch(watch);
        }
        watch.mask = mask;
        watch.look();
    }

    /** Keeps only these directions of a descriptor, which may have been closed. */
    void narrow(int fd, int mask) {
        Watch watch = mask == NONE ? byFd.remove(fd) : byFd.get(fd);
        if (watch != null) {
            watch.mask &= mask;
            if (mask == NONE) {
                watch.endpoint.socket().removeWatch(watch);
            }
        }
    }

    void clear() {
        List.copyOf(byFd.keySet()).forEach(fd -> narrow(fd, NONE));
    }

    boolean anyReady() {
        for (int i = candidates.size() - 1; i >= 0; i--) {
            Watch watch = candidates.get(i);
            if (!watch.isReady()) {
                watch.isCandidate = false;
                candidates.set(i, candidates.get(candidates.size() - 1));
                candidates.remove(candidates.size() - 1);
            }
        }
        return !candidates.isEmpty();
    }

    void report(Dice dice, AeFiredEvents fired) {
        if (anyReady()) {
            candidates.sort(BY_FD);
            dice.shuffle(candidates);
            for (Watch watch : candidates) {
                fired.add(watch.fd, watch.endpoint.readiness());
            }
        }
    }

    /** One loop's interest in one descriptor. */
    final class Watch {
        private final int fd;
        private final Endpoint endpoint;
        private int mask;
        private boolean isCandidate;

        private Watch(int fd, Endpoint endpoint) {
            this.fd = fd;
            this.endpoint = endpoint;
        }

        /** Checks the socket, which may have become ready. */
        void look() {
            if (isReady()) {
                if (!isCandidate) {
                    isCandidate = true;
                    candidates.add(this);
                }
                onReady.run();
            }
        }

        /** The descriptor has been closed, perhaps behind the loop's back. */
        void cancel() {
            mask = NONE;
        }

        private boolean isReady() {
            return (endpoint.readiness() & mask) != NONE;
        }
    }
}
