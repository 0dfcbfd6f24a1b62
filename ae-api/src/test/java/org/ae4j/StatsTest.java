package org.ae4j;

import static java.time.Duration.ZERO;
import static java.time.Duration.ofNanos;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class StatsTest extends ScriptedLoop {
    @Test
    void countsWhatWaitsAndWhatRan() throws IOException {
        loop.createFileEvent(7, Ae.READABLE, (l, fd, data, mask) -> elapse(3));
        loop.createFileEvent(7, Ae.WRITABLE, (l, fd, data, mask) -> elapse(4));
        loop.createFileEvent(8, Ae.READABLE, (l, fd, data, mask) -> {});
        loop.after(ofNanos(10), () -> {});
        loop.after(ofNanos(90), () -> {});
        loop.after(ofNanos(900), () -> {});
        onPoll(fired -> {
            elapse(100);
            fired.add(7, Ae.READABLE | Ae.WRITABLE);
            loop.execute(() -> loop.execute(() -> {}));
        });
        assertEquals(new AeStats(0, 0, 0, 0, 2, 3, 0, ZERO, ZERO, ZERO, ZERO), loop.stats());

        loop.processEvents(Ae.ALL_EVENTS);
        elapse(50);

        assertEquals(
                new AeStats(1, 1, 2, 1, 2, 1, 1, ofNanos(7), ofNanos(100), ofNanos(97 + 17), ofNanos(97)),
                loop.stats());
    }

    @Test
    void anotherThreadSeesTheWaitOrTheCallbackThatIsUnderWay() throws IOException {
        List<AeStats> seen = new ArrayList<>();
        Runnable look = () -> {
            elapse(100);
            seen.add(CompletableFuture.supplyAsync(loop::stats).join());
        };
        onPoll(fired -> look.run());
        loop.after(ofNanos(1), look);

        loop.processEvents(Ae.ALL_EVENTS);

        assertEquals(
                List.of(ofNanos(100), ofNanos(100)),
                seen.stream().map(AeStats::idleTime).toList());
        assertEquals(
                List.of(ZERO, ofNanos(100)),
                seen.stream().map(AeStats::busyTime).toList());
    }

    @Test
    void aClosedLoopHasNothingWaiting() {
        loop.createFileEvent(7, Ae.READABLE, (l, fd, data, mask) -> {});
        loop.after(ofNanos(10), () -> {});
        loop.execute(() -> {});
        loop.close();
        assertEquals(new AeStats(0, 0, 0, 1, 0, 0, 0, ZERO, ZERO, ZERO, ZERO), loop.stats());
    }
}
