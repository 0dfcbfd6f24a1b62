package org.ae4j.testkit.rules;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.ae4j.Ae.NONE;
import static org.ae4j.Ae.READABLE;
import static org.ae4j.Ae.WRITABLE;
import static org.ae4j.testkit.rules.Descriptors.ANY_PORT;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.ConnectException;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import org.ae4j.testkit.Capability;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

/** S1 to S4, and S6: what a poller reports and what wakes it, with no loop between it and the test. */
public abstract class PollerRules extends Rules {
    private static final int[] MASKS = {NONE, READABLE, WRITABLE, BOTH};

    @Test
    void s1_everyChangeOfMaskHoldsFromTheNextPoll() throws IOException {
        BarePoller poller = barePoller();
        Map<Integer, Integer> readiness = fdsInEveryState();
        for (int from : MASKS) {
            for (int to : MASKS) {
                for (boolean pollBetween : new boolean[] {true, false}) {
                    for (int fd : readiness.keySet()) {
                        poller.watch(fd, NONE);
                        poller.watch(fd, from);
                    }
                    if (pollBetween) {
                        poller.poll(0);
                    }
                    for (int fd : readiness.keySet()) {
                        poller.watch(fd, to);
                    }
                    Map<Integer, Integer> expected = readyAmong(readiness, fd -> to);
                    assertEquals(expected, poller.poll(0), "the ready fds and their masks " + change(from, to));
                    assertEquals(expected, poller.poll(0), "the same in the second poll " + change(from, to));
                }
            }
        }
    }

    @Test
    void s1_aDirectionThatIsTakenAwayNoLongerEndsTheWait() throws IOException {
        BarePoller poller = barePoller();
        for (Map.Entry<Integer, Integer> state : fdsInEveryState().entrySet()) {
            int fd = state.getKey();
            int ready = state.getValue();
            for (int from : MASKS) {
                for (int to : MASKS) {
                    if ((from & ready) != NONE && (to & ready) == NONE) {
                        poller.watch(fd, from);
                        poller.expectPromptPoll("a ready fd must end the wait");
                        poller.watch(fd, to);
                        poller.expectSleep(change(from, to));
                        poller.watch(fd, from);
                        poller.watch(fd, to);
                        poller.expectSleep(change(from, to) + " with no poll between");
                    }
                }
            }
            poller.watch(fd, NONE);
        }
    }

    @Test
    void s1_aDirectionThatStaysIsReportedWhenItBecomesReady() throws IOException {
        BarePoller poller = barePoller();
        Pair pair = fds.pair();
        for (int from : new int[] {NONE, WRITABLE, BOTH}) {
            poller.watch(pair.near(), from);
            poller.poll(0);
            poller.watch(pair.near(), READABLE);
            poller.poll(0);
            fds.send(pair, "x");
            assertEquals(Map.of(pair.near(), READABLE), poller.poll(0), "new input " + change(from, READABLE));
            fds.expect(pair.near(), "x");
            assertEquals(Map.of(), poller.poll(0), "input that has been read must not be reported");
        }
        for (int from : new int[] {NONE, READABLE, BOTH}) {
            boolean reported;
            do {
                fds.block(pair.near());
                poller.watch(pair.near(), from);
                poller.poll(0);
                poller.watch(pair.near(), WRITABLE);
                reported = !poller.poll(0).isEmpty();
                // If the pair is a TCP connection, a delayed acknowledgement may have made room. A write tells.
                assertTrue(!reported || fds.fill(pair.near()) > 0, "a full socket must not be reported");
            } while (reported);
            fds.unblock(pair);
            assertEquals(Map.of(pair.near(), WRITABLE), poller.poll(0), "new room " + change(from, WRITABLE));
        }
    }

    /** The fds span several words of a bitmap, and outgrow a small table while some are watched. */
    @Test
    void s1_aChangeTouchesNoOtherFd() throws IOException {
        BarePoller poller = barePoller();
        Map<Integer, Integer> readiness = new TreeMap<>();
        for (int i = 0; i < 100; i++) {
            Pair pair = fds.readyPair();
            readiness.put(pair.near(), BOTH);
            readiness.put(pair.far(), WRITABLE);
        }
        List<Integer> all = List.copyOf(readiness.keySet());
        Map<Integer, Integer> watched = new HashMap<>();
        Random random = new Random(1);
        for (int round = 0; round < 2 * all.size(); round++) {
            int fd = all.get(round < all.size() ? round : random.nextInt(all.size()));
            watched.put(fd, MASKS[random.nextInt(MASKS.length)]);
            poller.watch(fd, watched.getOrDefault(fd, NONE));
            if (round % 20 == 19) {
                expectAllReported(poller, readyAmong(readiness, each -> watched.getOrDefault(each, NONE)));
            }
        }
        poller.close();
        poller.expectSleep("once no fd is watched");
    }

    @Test
    void s1_aConnectThatHasSucceededIsReportedByTheFirstPoll() throws IOException {
        BarePoller poller = barePoller();
        int listener = fds.listen(ANY_PORT);
        int client = fds.connect(listener);
        poller.watch(client, WRITABLE);
        fds.accept(listener);
        assertEquals(Map.of(client, WRITABLE), poller.poll(0), "a connection that has been accepted is writable");
    }

    @Test
    void s1_eachOfManyConnectsIsReported() throws IOException {
        BarePoller poller = barePoller();
        int listener = fds.own(io.listen(ANY_PORT, 100));
        Map<Integer, Integer> clients = new TreeMap<>();
        for (int i = 0; i < 70; i++) {
            int client = fds.connect(listener);
            poller.watch(client, WRITABLE);
            clients.put(client, WRITABLE);
        }
        for (int client : clients.keySet()) {
            fds.await(client, WRITABLE);
        }
        expectAllReported(poller, clients);
    }

    @Test
    void s1_watchingAConnectTouchesNoOtherFd() throws IOException {
        BarePoller poller = barePoller();
        int listener = fds.listen(ANY_PORT);
        poller.watch(fds.connect(listener), READABLE);
        for (int i = 0; i < 10; i++) {
            fds.readyPair();
        }
        poller.poll(0);
        poller.expectSleep("while only fds that are not watched are ready");
    }

    @Test
    void s2_aConnectThatWasClosedLeavesNothingToItsNumbersNextOwner() throws IOException {
        BarePoller poller = barePoller();
        int client = fds.connect(fds.listen(ANY_PORT));
        poller.watch(client, WRITABLE);
        pollerIo.close(fds.disown(client));
        poller.watch(client, NONE);
        fds.pairNumbered(client);
        poller.poll(0);
        poller.sleep(Duration.ofMillis(20), "when a socket that is not watched has the number of one that was");
    }

    @Test
    void s1_aConnectThatHasFailedEndsEveryPoll() throws IOException {
        BarePoller poller = barePoller();
        SocketAddress nobody = fds.refusingAddress();
        Executable connect = () -> {
            int client = fds.own(io.connect(nobody));
            poller.watch(client, BOTH);
            while (poller.expectPromptPoll("a refusal must end the poll").isEmpty()) {}
            for (int i = 0; i < 3; i++) {
                assertEquals(
                        Map.of(client, BOTH),
                        poller.expectPromptPoll("a refusal must end each later poll too"),
                        "both directions");
            }
            io.finishConnect(client);
        };
        assertThrows(ConnectException.class, connect, "connect, or else finishConnect, must throw the refusal");
    }

    @Test
    void s2_addingADirectionToAClosedFdFailsAndChangesNothing() throws IOException {
        BarePoller poller = barePoller();
        int ready = fds.readyPair().near();
        poller.watch(ready, READABLE);
        for (int fd : new int[] {fds.closedFd(), 1_000_000, Integer.MAX_VALUE - 1}) {
            for (int mask : new int[] {READABLE, WRITABLE, BOTH}) {
                assertThrows(IOException.class, () -> poller.watch(fd, mask), "an fd that is not open must be refused");
            }
        }
        assertEquals(Map.of(ready, READABLE), poller.poll(0), "a failed update must leave the other fds watched");
        poller.watch(ready, NONE);
        poller.expectSleep("after a failed update");
    }

    @Test
    void s2_takingADirectionAwayWorksOnAClosedFd() throws IOException {
        BarePoller poller = barePoller();
        for (int left : new int[] {NONE, READABLE, WRITABLE}) {
            int fd = fds.highPair().near();
            poller.watch(fd, BOTH);
            poller.poll(0);
            pollerIo.close(fds.disown(fd));
            poller.watch(fd, left);
            poller.poll(0);
            poller.watch(fd, NONE);
            poller.expectSleep("once a closed fd is no longer watched");
        }
    }

    @Test
    void s3_aWakeUpBeforeThePollEndsIt() throws IOException {
        BarePoller poller = barePoller();
        for (String which : List.of("the first poll", "a poll that follows a woken one", "a third poll")) {
            poller.wakeup();
            assertEquals(Map.of(), poller.expectPromptPoll("a wake-up must end " + which), "no fd is ready");
        }
        poller.wakeup();
        poller.poll(-1);
        poller.expectSleep("once a poll has taken the wake-up");
    }

    @Test
    void s3_aWakeUpAfterAPollEndsTheNext() throws IOException {
        BarePoller poller = barePoller();
        int ready = fds.pair().near();
        Step pollWithEvent = () -> {
            poller.watch(ready, WRITABLE);
            poller.wakeup();
            poller.poll(-1);
            poller.watch(ready, NONE);
        };
        for (Step earlier : List.<Step>of(() -> poller.poll(0), () -> poller.expectSleep("when idle"), pollWithEvent)) {
            earlier.run();
            join(Worker.start(poller::wakeup), "wakeup to return");
            poller.expectPromptPoll("a wake-up between two polls must end the second");
        }
    }

    @Test
    void s3_aWakeUpDuringAPollEndsIt() throws IOException {
        require(Capability.REAL_TIME);
        BarePoller poller = barePoller();
        for (long timeout : new long[] {-1, Long.MIN_VALUE, 1L << 32, 1_000_000L << 32, Long.MAX_VALUE}) {
            AtomicBoolean woken = new AtomicBoolean();
            Worker waker = Worker.soon(() -> {
                woken.set(true);
                poller.wakeup();
            });
            for (int polls = 0; !woken.get(); polls++) {
                assertTrue(polls < HANDFUL, () -> "a poll with a time-out of " + timeout + " ns must wait");
                poller.poll(timeout);
            }
            join(waker, "wakeup to return");
        }
    }

    @Test
    void s3_aWakeUpThatRacesWithThePollIsNeverLost() throws IOException {
        require(Capability.REAL_TIME);
        BarePoller poller = barePoller();
        int rounds = 200;
        Semaphore polling = new Semaphore(0);
        AtomicInteger sent = new AtomicInteger();
        Worker waker = Worker.start(() -> {
            while (sent.get() < rounds && polling.tryAcquire(patience.toNanos(), NANOSECONDS)) {
                sent.incrementAndGet();
                poller.wakeup();
            }
        });
        afterTest(() -> join(waker, "the last wake-up before the poller closes"));
        for (int round = 0; round < rounds; round++) {
            polling.release();
            for (int spins = 0; spins < 10 * round; spins++) {
                Thread.onSpinWait();
            }
            while (sent.get() == round) {
                poller.expectPromptPoll("a wake-up must end the poll under way, or else the next");
            }
        }
    }

    @Test
    void s3_aWakeUpOutlastsOtherCalls() throws IOException {
        BarePoller poller = barePoller();
        int listener = fds.listen(ANY_PORT);
        poller.watch(listener, READABLE);
        poller.poll(0);
        poller.wakeup();
        poller.watch(listener, NONE);
        fds.close(listener);
        poller.watch(fds.tcpPair().near(), READABLE);
        elapse(1);
        poller.expectPromptPoll("only a poll may take a wake-up");
    }

    @Test
    void s3_aWakeUpHidesNoReadyFd() throws IOException {
        BarePoller poller = barePoller();
        int fd = fds.readyPair().near();
        poller.watch(fd, READABLE);
        for (long timeout : new long[] {0, -1, patience.toNanos()}) {
            poller.wakeup();
            assertEquals(Map.of(fd, READABLE), poller.poll(timeout), "a poll that is woken must report what is ready");
        }
    }

    @Test
    void s3_eachPollerHasItsOwnWakeUps() throws IOException {
        BarePoller first = barePoller();
        BarePoller second = barePoller();
        first.wakeup();
        second.expectSleep("when another poller is woken");
        first.expectPromptPoll("one poller must not take another's wake-up");
    }

    @Test
    void s4_aPollerOutlivesEachThreadThatUsedIt() throws IOException {
        BarePoller poller = barePoller();
        Pair pair = fds.pair();
        onNewThread(() -> poller.watch(pair.near(), READABLE));
        for (int i = 0; i < 3; i++) {
            onNewThread(() -> poller.expectSleep("on a new thread"));
            fds.send(pair, "x");
            onNewThread(() -> assertEquals(
                    Map.of(pair.near(), READABLE), poller.poll(0), "a poll on a new thread must report a ready fd"));
            fds.expect(pair.near(), "x");
            poller.wakeup();
            onNewThread(() -> poller.expectPromptPoll("a wake-up must end a poll on a new thread"));
        }
    }

    @Test
    void s4_threadsThatStayAliveMayTakeTurns() throws IOException {
        BarePoller poller = barePoller();
        int fd = fds.readyPair().near();
        for (int mask : new int[] {READABLE, BOTH, WRITABLE}) {
            poller.poll(0);
            onNewThread(() -> poller.watch(fd, mask));
            assertEquals(Map.of(fd, mask), poller.poll(0), "a poll must see another thread's update");
            onNewThread(() -> assertEquals(Map.of(fd, mask), poller.poll(0), "so must a poll on a third thread"));
        }
    }

    @Test
    void s4_aThreadMayServeSeveralPollers() throws IOException {
        BarePoller reading = barePoller();
        BarePoller writing = barePoller();
        Pair pair = fds.readyPair();
        reading.watch(pair.near(), READABLE);
        writing.watch(pair.far(), WRITABLE);
        for (int i = 0; i < 2; i++) {
            assertEquals(Map.of(pair.near(), READABLE), reading.poll(0), "each poller must keep its own fds");
            assertEquals(Map.of(pair.far(), WRITABLE), writing.poll(0), "each poller must keep its own fds");
        }
        reading.watch(pair.near(), NONE);
        reading.expectSleep("while only another poller has a ready fd");
    }

    @Test
    void s6_aBackendThatRunsSaysSoAndHasAName() throws IOException {
        backend().checkAvailable();
        assertFalse(backend().name().isBlank(), "users must be able to choose the backend by its name");
    }

    /** Four fds and their ready directions: none, one, the other and both. */
    private Map<Integer, Integer> fdsInEveryState() throws IOException {
        int neither = fds.pair().near();
        int readable = fds.readyPair().near();
        fds.block(neither);
        fds.block(readable);
        return new TreeMap<>(Map.of(
                neither,
                NONE,
                readable,
                READABLE,
                fds.pair().near(),
                WRITABLE,
                fds.readyPair().near(),
                BOTH));
    }

    private static Map<Integer, Integer> readyAmong(Map<Integer, Integer> readiness, UnaryOperator<Integer> watched) {
        Map<Integer, Integer> ready = new TreeMap<>(readiness);
        ready.replaceAll((fd, mask) -> mask & watched.apply(fd));
        ready.values().removeIf(mask -> mask == NONE);
        return ready;
    }

    /** One poll may report only some of the ready fds, so this gathers several. */
    private static void expectAllReported(BarePoller poller, Map<Integer, Integer> expected) throws IOException {
        Map<Integer, Integer> reported = new TreeMap<>();
        for (int polls = 0; polls <= 2 * expected.size() && (polls == 0 || !reported.equals(expected)); polls++) {
            poller.poll(0).forEach((fd, mask) -> reported.merge(fd, mask, (one, other) -> one | other));
        }
        assertEquals(expected, reported, "each fd must be reported by its own mask");
    }

    private static String change(int from, int to) {
        return "after an update from " + Calls.maskName(from) + " to " + Calls.maskName(to);
    }

    private void onNewThread(Executable work) {
        join(Worker.start(work), "the poller to answer on another thread");
    }
}
