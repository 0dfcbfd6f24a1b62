package org.ae4j.testkit.sim;

import static java.util.Objects.requireNonNull;
import static org.ae4j.Ae.ALL_EVENTS;
import static org.ae4j.Ae.CALL_AFTER_SLEEP;
import static org.ae4j.Ae.CALL_BEFORE_SLEEP;
import static org.ae4j.Ae.NONE;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.ae4j.AeEventLoop;
import org.ae4j.AeIo;
import org.ae4j.AeTimeEvent;
import org.ae4j.spi.AeFiredEvents;
import org.ae4j.spi.AePoller;
import org.jspecify.annotations.Nullable;

/** One loop's view of the network. Left to itself its wait moves the clock; in a {@link #step} it only notes it. */
final class SimPoller implements AePoller {
    private final Network network;
    private final Timeline timeline;
    private final List<SimPoller> openPollers;
    private final AeIo io;
    private final Map<Integer, Integer> watched = new TreeMap<>();

    private @Nullable AeEventLoop loop;
    private boolean woken;
    private boolean stepping;
    private long wakesAt;

    SimPoller(Network network, List<SimPoller> openPollers) {
        this.network = network;
        this.timeline = network.timeline;
        this.openPollers = openPollers;
        this.io = new SimIo(network);
    }

    @Override
    public void attach(AeEventLoop loop) {
        this.loop = loop;
        openPollers.add(this);
    }

    @Override
    public void update(int fd, int oldMask, int newMask) throws IOException {
        synchronized (timeline) {
            if ((newMask & ~oldMask) != 0) {
                network.handles.get("watch", fd, Endpoint.class);
            }
            if (newMask == NONE) {
                watched.remove(fd);
            } else {
                watched.put(fd, newMask);
            }
        }
    }

    @Override
    public void poll(long timeoutNanos, AeFiredEvents fired) {
        synchronized (timeline) {
            if (stepping) {
                // Only for the step's own poll: a nested pass that waits must move the clock, or it would never end.
                stepping = false;
                wakesAt = timeline.after(timeoutNanos);
            } else if (timeoutNanos == 0 || hasNews()) {
                chargeBusyPass();
            } else {
                sleep(timeoutNanos);
            }
            woken = false;
            List<Integer> ready = readyFds();
            network.dice.shuffle(ready);
            ready.forEach(fd -> fired.add(fd, network.handles.readiness(fd)));
        }
    }

    @Override
    public void wakeup() {
        synchronized (timeline) {
            woken = true;
            timeline.notifyAll();
        }
    }

    @Override
    public AeIo io() {
        return io;
    }

    @Override
    public void close() {
        openPollers.remove(this);
    }

    AeEventLoop loop() {
        return requireNonNull(loop, "a poller that wraps the simulation's must pass attach on");
    }

    /** Makes one pass that takes no time. Returns true if the loop had nothing to do and would have slept. */
    boolean step() {
        if (!openPollers.contains(this)) {
            return true;
        }
        stepping = true;
        try {
            return loop().processEvents(ALL_EVENTS | CALL_BEFORE_SLEEP | CALL_AFTER_SLEEP) == 0
                    && wakesAt > timeline.now();
        } finally {
            stepping = false;
        }
    }

    /** When the last step's wait would have ended. */
    long wakesAt() {
        return wakesAt;
    }

    /** The first deadline still to come. It is slow to find, but the time-out of a busy loop is always zero. */
    long nextTimer() {
        return loop().listTimeEvents().stream()
                .mapToLong(AeTimeEvent::deadlineNanos)
                .filter(deadline -> deadline > timeline.now())
                .findFirst()
                .orElse(Timeline.NEVER);
    }

    private void chargeBusyPass() {
        long cost = timeline.chargeBusyPass();
        if (cost > 0) {
            timeline.moveTowards(Math.min(timeline.after(cost), nextTimer()));
        }
    }

    private void sleep(long timeoutNanos) {
        try {
            timeline.await(this::hasNews, timeoutNanos);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private boolean hasNews() {
        return woken || !readyFds().isEmpty();
    }

    private List<Integer> readyFds() {
        List<Integer> ready = new ArrayList<>();
        watched.forEach((fd, mask) -> {
            if ((network.handles.readiness(fd) & mask) != NONE) {
                ready.add(fd);
            }
        });
        return ready;
    }
}
