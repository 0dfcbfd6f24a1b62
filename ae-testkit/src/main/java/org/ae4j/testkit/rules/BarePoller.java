package org.ae4j.testkit.rules;

import static org.ae4j.Ae.NONE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.ae4j.spi.AeBackend;
import org.ae4j.spi.AePoller;

/** Calls a poller as a loop would, but shows the test all that it does. A loop would hide a poller that wakes too often. */
final class BarePoller implements AutoCloseable {
    private static final Duration SHORT_WAIT = Duration.ofMillis(2);

    private final Map<Integer, Integer> masks = new HashMap<>();
    private final AeBackend backend;
    private final AePoller poller;
    private final Duration patience;

    BarePoller(AeBackend backend, AePoller poller, Duration patience) {
        this.backend = backend;
        this.poller = poller;
        this.patience = patience;
    }

    /** Sets the directions that are watched, and calls the poller only if they change. */
    void watch(int fd, int mask) throws IOException {
        int oldMask = maskOf(fd);
        if (oldMask != mask) {
            poller.update(fd, oldMask, mask);
            masks.put(fd, mask);
        }
    }

    void wakeup() {
        poller.wakeup();
    }

    /** Polls once, and returns the watched directions that it reported for each fd. */
    Map<Integer, Integer> poll(long timeoutNanos) throws IOException {
        return poll(timeoutNanos, Step.NOTHING);
    }

    /** The same, and takes a step in the middle of the poll, at its first report. */
    Map<Integer, Integer> poll(long timeoutNanos, Step meanwhile) throws IOException {
        Map<Integer, Integer> ready = new TreeMap<>();
        poller.poll(timeoutNanos, (fd, mask) -> {
            if (ready.isEmpty()) {
                meanwhile.runUnchecked();
            }
            if ((mask & maskOf(fd)) != NONE) {
                ready.merge(fd, mask & maskOf(fd), (one, other) -> one | other);
            }
        });
        return ready;
    }

    /** Polls until a time has passed, and checks that this took few polls and that they reported nothing. */
    void sleep(Duration time, String when) throws IOException {
        long deadline = backend.nanoTime() + time.toNanos();
        long left = time.toNanos();
        for (int polls = 0; left > 0; polls++, left = deadline - backend.nanoTime()) {
            assertTrue(polls < Rules.HANDFUL, () -> "the poll must sleep " + when + ", but it keeps returning at once");
            assertEquals(Map.of(), poll(left), () -> "the poll must report nothing " + when);
        }
    }

    void expectSleep(String when) throws IOException {
        sleep(SHORT_WAIT, when);
    }

    /** Polls with a long time-out, checks that the poll ends long before it, and returns what was reported. */
    Map<Integer, Integer> expectPromptPoll(String rule) throws IOException {
        long start = backend.nanoTime();
        Map<Integer, Integer> ready = poll(patience.toNanos());
        assertTrue(backend.nanoTime() - start < patience.toNanos() / 2, () -> rule + ", but the poll waited");
        return ready;
    }

    /** Stops watching every fd, and leaves the poller to its loop. */
    @Override
    public void close() throws IOException {
        for (int fd : List.copyOf(masks.keySet())) {
            watch(fd, NONE);
        }
    }

    private int maskOf(int fd) {
        return masks.getOrDefault(fd, NONE);
    }
}
