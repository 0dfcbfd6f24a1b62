package org.ae4j.testkit.rules;

import static java.net.StandardSocketOptions.TCP_NODELAY;
import static org.ae4j.Ae.READABLE;
import static org.ae4j.testkit.rules.Descriptors.ANY_PORT;
import static org.ae4j.testkit.rules.Descriptors.bytes;
import static org.ae4j.testkit.rules.Descriptors.textIn;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.net.SocketOption;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntFunction;
import org.ae4j.testkit.Capability;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

/**
 * S5, and the same for timers and {@code await}: no wait lasts too long.
 *
 * <p>A busy machine can only make a wait longer. So each test tries until one wait is on time, and fails only if none
 * was for as long as its patience lasted.
 */
public abstract class LatenessRules extends Rules {
    /** How late a wait may be, beyond a tenth of its length. Some systems end waits only at a clock tick of 16 ms. */
    private static final Duration SLACK = Duration.ofMillis(Host.isLinux() ? 5 : 50);

    private interface Attempt {
        /** Returns how many nanoseconds it took. */
        long nanos() throws IOException;
    }

    @Test
    void s5_aTimedPollEndsOnTime() throws IOException {
        BarePoller poller = barePoller();
        poller.watch(fds.pair().near(), READABLE);
        for (long nanos : new long[] {1, 300_000, 1_500_000, 11_000_000, 60_000_000}) {
            Duration time = Duration.ofNanos(nanos);
            expectLasts("a poll", time, () -> poller.sleep(time, "until its time-out"));
        }
    }

    /** Many systems take the seconds of a time-out apart from its fraction. */
    @Test
    @Tag("slow")
    void s5_soDoesOneOfMoreThanASecond() throws IOException {
        BarePoller poller = barePoller();
        Duration time = Duration.ofMillis(1001);
        expectLasts("a poll", time, () -> poller.sleep(time, "until its time-out"));
    }

    @Test
    void s5_anEarlierTimeOutDoesNotLengthenTheNext() throws IOException {
        BarePoller poller = barePoller();
        Duration time = Duration.ofMillis(3);
        for (long earlier : new long[] {-1, 30_000_000, Long.MAX_VALUE}) {
            expectOnTime("a poll that follows a longer one", time, () -> {
                poller.wakeup();
                poller.poll(earlier);
                return nanosOf(() -> poller.sleep(time, "until its time-out"));
            });
        }
    }

    @Test
    void s5_aTimeOutOfZeroDoesNotWait() throws IOException {
        BarePoller poller = barePoller();
        poller.watch(fds.pair().near(), READABLE);
        expectLasts("ten polls", Duration.ZERO, tenTimes(() -> poller.poll(0)));
    }

    @Test
    void s5_aPollDoesNotWaitWhileAnFdIsReady() throws IOException {
        BarePoller poller = barePoller();
        poller.watch(fds.readyPair().near(), READABLE);
        for (long timeout : new long[] {-1, 50_000_000}) {
            expectLasts("ten polls with a ready fd", Duration.ZERO, tenTimes(() -> poller.poll(timeout)));
        }
    }

    @Test
    void s5_readinessEndsAPollAtOnce() throws IOException {
        BarePoller poller = barePoller();
        Pair pair = fds.pair();
        poller.watch(pair.near(), READABLE);
        expectEndsAtOnce("a poll's answer to input", writeFromElsewhere(pair), () -> {
            while (poller.expectPromptPoll("input must end the poll").isEmpty()) {}
            fds.drain(pair.near());
        });
    }

    @Test
    void s5_aWakeUpEndsAPollAtOnce() throws IOException {
        BarePoller poller = barePoller();
        AtomicBoolean woken = new AtomicBoolean();
        Executable wake = () -> {
            woken.set(true);
            poller.wakeup();
        };
        expectEndsAtOnce("a poll's answer to a wake-up", wake, () -> {
            while (!woken.getAndSet(false)) {
                poller.expectPromptPoll("a wake-up must end the poll");
            }
        });
    }

    @Test
    void s5_aPollThatWaitsUsesNoCpu() throws IOException {
        BarePoller poller = barePoller();
        poller.watch(fds.pair().near(), READABLE);
        expectNoSpin("a poll", millis -> () -> poller.sleep(Duration.ofMillis(millis), "until its time-out"));
    }

    @Test
    void i5_awaitUsesNoCpuWhileItWaits() throws IOException {
        int idle = fds.pair().near();
        expectNoSpin("await", millis -> () -> io.await(idle, READABLE, millis));
    }

    @Test
    void p5_aTimerRunsOnTime() throws IOException {
        Duration delay = Duration.ofMillis(20);
        expectLasts("a timer", delay, () -> {
            loop.after(delay, calls.action("timer"));
            passUntilCalled("timer");
            calls.take();
        });
    }

    @Test
    void i5_awaitGivesUpOnTime() throws IOException {
        int idle = fds.pair().near();
        for (long millis : new long[] {0, 1, 7, 45}) {
            expectLasts("await", Duration.ofMillis(millis), () -> io.await(idle, READABLE, millis));
        }
    }

    @Test
    void i5_awaitWithNoTimeDoesNotWaitEvenAMillisecond() throws IOException {
        int idle = fds.pair().near();
        expectLasts("twenty calls of await", Duration.ZERO, tenTimes(() -> {
            io.await(idle, READABLE, 0);
            io.await(idle, READABLE, 0);
        }));
    }

    @Test
    void i5_readinessEndsAwaitAtOnce() throws IOException {
        Pair pair = fds.pair();
        expectEndsAtOnce("await's answer to input", writeFromElsewhere(pair), () -> fds.expect(pair.near(), "x"));
    }

    /** An {@code await} that checks and sleeps in turn tends to sleep longer as the wait goes on. */
    @Test
    void r6_readinessEndsALongAwaitAtOnceToo() throws IOException {
        requireStrictRules();
        Pair pair = fds.pair();
        expectEndsAtOnce(
                "await's answer to late input", 82, writeFromElsewhere(pair), () -> fds.expect(pair.near(), "x"));
    }

    /** Without the option, the second write of each request waits about 40 ms for a delayed acknowledgement. */
    @Test
    void i8_withNoDelayASecondSmallWriteLeavesAtOnce() throws IOException {
        require(Capability.OS_NETWORK);
        Map<SocketOption<?>, ?> noDelay = Map.of(TCP_NODELAY, true);
        int listener = fds.own(io.listen(ANY_PORT, 16, noDelay));
        Pair given = fds.establish(listener, fds.own(io.connect(io.localAddress(listener), null, noDelay)));
        Pair set = fds.tcpPair();
        io.setOption(set.far(), TCP_NODELAY, true);
        for (Pair pair : List.of(given, given.reversed(), set)) {
            for (int i = 0; i < 20; i++) {
                fds.expectWorks(pair); // A new connection acknowledges at once, until it has seen replies.
            }
            expectLasts("ten requests in two parts with TCP_NODELAY", Duration.ofMillis(200), tenTimes(() -> {
                io.write(pair.far(), bytes("a"));
                io.write(pair.far(), bytes("b"));
                fds.expect(pair.near(), "ab");
                io.write(pair.near(), bytes("c"));
                fds.expect(pair.far(), "c");
            }));
        }
    }

    /** A backend may have the system hold the head back for the file's bytes. Linux then waits 200 ms for them. */
    @Test
    void i14_sendFileHoldsNothingBack() throws IOException {
        int file = fds.own(requireImplemented(() -> io.memoryFile(bytes("body"))));
        Pair pair = fds.narrowTcpPair();
        for (int[] range : new int[][] {{0, 4}, {0, 0}, {4, 1}, {0, 1 << 30}, {4, 1 << 30}}) {
            expectLasts("the delivery of a head", Duration.ofMillis(50), () -> {
                long sent = io.sendFile(pair.far(), bytes("head"), file, range[0], range[1]);
                fds.expect(pair.near(), sent > 0 ? "headbody" : "head");
            });
        }
    }

    @Test
    void i14_norDoesItWhenTheFileFails() throws IOException {
        int file = fds.own(requireImplemented(() -> io.memoryFile(bytes("body"))));
        Pair pair = fds.narrowTcpPair();
        fds.close(file);
        for (int count : new int[] {4, 1 << 30}) {
            expectLasts("the delivery of a head", Duration.ofMillis(50), () -> {
                ByteBuffer head = bytes("head");
                assertThrows(
                        IOException.class, () -> io.sendFile(pair.far(), head, file, 0, count), "the file is closed");
                fds.expect(pair.near(), textIn(head));
            });
        }
    }

    @Test
    void i14_norDoesOneThatWouldBlockHoldBackLaterWrites() throws IOException {
        int file = fds.own(requireImplemented(() -> io.memoryFile(bytes("body"))));
        Pair pair = fds.narrowTcpPair();
        long filler = fds.block(pair.far());
        ByteBuffer head = bytes("head");
        long body = io.sendFile(pair.far(), head, file, 0, 1 << 30);
        ByteBuffer sent = ByteBuffer.allocate(Math.toIntExact(filler + head.position() + body));
        while (sent.hasRemaining()) {
            fds.await(pair.near(), READABLE);
            io.read(pair.near(), sent);
        }
        expectLasts("the delivery of a later write", Duration.ofMillis(50), () -> {
            fds.send(pair, "x");
            fds.expect(pair.near(), "x");
        });
    }

    /** Checks the time from what another thread does to the end of the wait. */
    private void expectEndsAtOnce(String what, Executable cause, Step wait) throws IOException {
        expectEndsAtOnce(what, 2, cause, wait);
    }

    private void expectEndsAtOnce(String what, long delayMillis, Executable cause, Step wait) throws IOException {
        require(Capability.REAL_TIME);
        expectOnTime(what, Duration.ZERO, () -> {
            AtomicLong causedAt = new AtomicLong();
            Worker other = Worker.start(() -> {
                Thread.sleep(delayMillis);
                causedAt.set(loop.nanoTime());
                cause.execute();
            });
            wait.run();
            long nanos = loop.nanoTime() - causedAt.get();
            join(other, "the other thread to end");
            return nanos;
        });
    }

    /** Subtracts the CPU time of a short wait, since a call costs that much however long it waits. */
    private void expectNoSpin(String what, IntFunction<Step> waitOfMillis) throws IOException {
        require(Capability.REAL_TIME);
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        assumeTrue(threads.isCurrentThreadCpuTimeSupported(), "this JVM cannot tell a thread's CPU time");
        expectOnTime("the work of " + what + " during a wait", Duration.ZERO, () -> {
            long start = threads.getCurrentThreadCpuTime();
            waitOfMillis.apply(1).run();
            long middle = threads.getCurrentThreadCpuTime();
            waitOfMillis.apply(40).run();
            return threads.getCurrentThreadCpuTime() - middle - (middle - start);
        });
    }

    private void expectLasts(String what, Duration time, Step wait) throws IOException {
        expectOnTime(what, time, () -> nanosOf(wait));
    }

    private void expectOnTime(String what, Duration time, Attempt attempt) throws IOException {
        long allowed = time.plus(time.dividedBy(10)).plus(SLACK).toNanos();
        long start = loop.nanoTime();
        long least = attempt.nanos();
        while (least > allowed && loop.nanoTime() - start < patience.toNanos()) {
            least = Math.min(least, attempt.nanos());
        }
        assertTrue(
                least <= allowed,
                "%s lasted too long: expected %.1f ms, but the quickest try took %.1f ms"
                        .formatted(what, time.toNanos() / 1e6, least / 1e6));
    }

    private long nanosOf(Step step) throws IOException {
        long start = loop.nanoTime();
        step.run();
        return loop.nanoTime() - start;
    }

    private static Step tenTimes(Step step) {
        return () -> {
            for (int i = 0; i < 10; i++) {
                step.run();
            }
        };
    }
}
