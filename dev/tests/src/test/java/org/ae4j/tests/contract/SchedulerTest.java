package org.ae4j.tests.contract;

import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.ae4j.Ae;
import org.ae4j.AeCallbackException;
import org.ae4j.AeEventLoop;
import org.ae4j.testkit.SimBackend;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** The rules of {@code loop.scheduler()}: times and order on the simulator, and threads on the default backend. */
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
@SuppressWarnings("FutureReturnValueIgnored") // Many tests look only at what a task did.
class SchedulerTest {
    @SuppressWarnings("UnnecessaryLambda") // As a constant, it needs no cast to pick among the overloads.
    private static final Runnable NOTHING = () -> {};

    private final RuntimeException thrown = new IllegalArgumentException("from a task");
    private final Callable<String> failing = () -> {
        throw thrown;
    };

    @Test
    void e1_manyDistantTasksHoldUpNoEarlierTimer() throws InterruptedException {
        try (AeEventLoop loop = Ae.createEventLoop()) {
            List<String> calls = new ArrayList<>();
            loop.after(Duration.ofMillis(500), () -> calls.add("timer"));
            for (int i = 0; i < 20_000; i++) {
                loop.scheduler().schedule(NOTHING, 600, MILLISECONDS);
            }
            // Now the timer is due, and so is the arming of the tasks' timers, which takes many passes.
            Thread.sleep(500);
            for (int pass = 0; pass < 3; pass++) {
                loop.processEvents(Ae.ALL_EVENTS | Ae.DONT_WAIT);
            }
            assertEquals(List.of("timer"), calls);
        }
    }

    @Nested
    class OnTheSimulator {
        private final SimBackend sim = new SimBackend();
        private final List<AeCallbackException> errors = new ArrayList<>();
        private final AeEventLoop loop = Ae.builder()
                .backend(sim)
                .onError((l, error) -> errors.add(error))
                .build();
        private final ScheduledExecutorService scheduler = loop.scheduler();
        private final long start = loop.nanoTime();
        private final List<Object> calls = new ArrayList<>();

        @AfterEach
        void close() {
            sim.close();
        }

        @Test
        void e1_tasksRunAtTheirDeadlinesInOrder() throws Exception {
            ScheduledFuture<String> late = scheduler.schedule(() -> "result", 30, MILLISECONDS);
            ScheduledFuture<?> first = scheduler.schedule(note("first"), 10, MILLISECONDS);
            scheduler.schedule(note("second"), 10_000, MICROSECONDS);
            scheduler.schedule(note("negative"), Long.MIN_VALUE, DAYS);
            ScheduledFuture<?> never = scheduler.schedule(note("never"), Long.MAX_VALUE, DAYS);
            assertTrue(first.compareTo(late) < 0 && never.compareTo(late) > 0);

            advance(20);
            assertEquals(List.of("negative at 0", "first at 10", "second at 10"), calls);
            assertEquals(10, late.getDelay(MILLISECONDS));
            assertEquals(-10, first.getDelay(MILLISECONDS));
            assertFalse(late.isDone());

            advance(10);
            assertEquals("result", late.get());
            assertFalse(late.cancel(true));
            assertSame(scheduler, loop.scheduler());
        }

        @Test
        void e1_distantTasksFromOutsideTheLoopKeepTheirDeadlinesAmongItsOwn() {
            Random random = new Random(1);
            List<Integer> due = new ArrayList<>();
            for (int now = 0; now < 1_000; now += 100) {
                for (int i = 0; i < 1_000; i++) {
                    // Later rounds bring earlier deadlines, and one span has more tasks than a pass gives timers to.
                    int delay = i % 2 == 0 ? random.nextInt(60_000 - 50 * now) : 5_000 - now + random.nextInt(100);
                    Future<?> future = scheduler.schedule(note("task"), delay, MILLISECONDS);
                    if (i % 5 == 0) {
                        future.cancel(false);
                    } else {
                        due.add(now + delay);
                    }
                }
                loop.execute(() -> scheduler.schedule(note("task"), 4_550, MILLISECONDS));
                due.add(now + 4_550);
                advance(100);
            }
            advance(60_000);
            assertEquals(due.stream().sorted().map(time -> "task at " + time).toList(), calls);
            assertEquals(List.of(), loop.listTimeEvents());
        }

        @Test
        void e1_aNearerTaskIsNotHeldUpByADistantOne() {
            scheduler.schedule(note("far"), 1, HOURS);
            advance(1);
            scheduler.scheduleAtFixedRate(note("near"), 1, 1, SECONDS);
            advance(2_000);
            assertEquals(List.of("near at 1001", "near at 2001"), calls);
        }

        @Test
        void e3_aDistantTaskCanBeCancelledAtAnyTimeBeforeItsDeadline() {
            for (int wait = 0; wait < 1_000; wait += 111) {
                Future<?> future = scheduler.schedule(note("cancelled"), 1, SECONDS);
                advance(wait);
                assertTrue(future.cancel(false));
                advance(0);
                assertEquals(List.of(), loop.listTimeEvents(), "after " + wait + " ms");
            }
            assertEquals(List.of(), calls);
        }

        @Test
        void e1_aFutureKeepsWhatItsTaskThrowsAndExecuteReportsIt() {
            List<Future<?>> futures = List.of(
                    scheduler.submit(failing),
                    scheduler.schedule(failing, 1, MILLISECONDS),
                    scheduler.scheduleAtFixedRate(this::noteAndThrow, 1, 1, MILLISECONDS));
            advance(10);
            futures.forEach(future -> assertSame(
                    thrown, assertThrows(ExecutionException.class, future::get).getCause()));
            assertEquals(List.of("threw"), calls);
            assertEquals(List.of(), errors);
            assertEquals(List.of(), loop.listTimeEvents());

            scheduler.execute(this::noteAndThrow);
            advance(1);
            assertSame(thrown, errors.get(0).getCause());
        }

        @Test
        void e1_badArgumentsAreRefusedAndLeaveNothingPending() {
            assertThrows(NullPointerException.class, () -> scheduler.execute(null));
            assertThrows(NullPointerException.class, () -> scheduler.submit((Runnable) null));
            assertThrows(NullPointerException.class, () -> scheduler.schedule((Callable<?>) null, 1, SECONDS));
            assertThrows(NullPointerException.class, () -> scheduler.schedule(NOTHING, 1, null));
            assertThrows(IllegalArgumentException.class, () -> scheduler.scheduleAtFixedRate(NOTHING, 0, 0, SECONDS));
            assertThrows(
                    IllegalArgumentException.class, () -> scheduler.scheduleWithFixedDelay(NOTHING, 0, -1, SECONDS));
            assertThrows(IllegalArgumentException.class, () -> scheduler.invokeAny(List.of()));
            assertEquals(List.of(), scheduler.shutdownNow());
            assertTrue(scheduler.isTerminated());
        }

        @Test
        void e2_periodicTasksRepeatUntilCancelled() {
            Future<?> rate = scheduler.scheduleAtFixedRate(note("rate"), 5, 10, MILLISECONDS);
            scheduler.scheduleWithFixedDelay(note("delay"), 1, 20, MILLISECONDS);
            advance(16);
            assertTrue(rate.cancel(false));
            advance(30);
            assertEquals(List.of("delay at 1", "rate at 5", "rate at 15", "delay at 21", "delay at 41"), calls);
            assertThrows(CancellationException.class, rate::get);
        }

        @Test
        void e3_cancellingOnTheLoopDeletesTheTimerAtOnce() {
            loop.execute(() -> {
                Future<?> future = scheduler.schedule(note("cancelled"), 1, MILLISECONDS);
                calls.add(loop.listTimeEvents().size());
                future.cancel(false);
                calls.add(loop.listTimeEvents().size());
            });
            advance(5);
            assertEquals(List.of(1, 0), calls);
        }

        @Test
        void e4_shutdownLetsDelayedTasksRunAndLeavesTheLoopOpen() {
            Future<?> periodic = scheduler.scheduleAtFixedRate(note("periodic"), 1, 1, MILLISECONDS);
            scheduler.schedule(note("delayed"), 10, MILLISECONDS);
            scheduler.execute(note("command"));

            scheduler.shutdown();

            assertTrue(scheduler.isShutdown() && periodic.isCancelled());
            assertThrows(RejectedExecutionException.class, () -> scheduler.execute(NOTHING));
            assertThrows(RejectedExecutionException.class, () -> scheduler.schedule(NOTHING, 1, SECONDS));
            advance(9);
            assertFalse(scheduler.isTerminated());
            advance(1);
            assertTrue(scheduler.isTerminated());
            loop.execute(note("loop"));
            advance(1);
            assertEquals(List.of("command at 0", "delayed at 10", "loop at 10"), calls);
        }

        @Test
        void e4_shutdownNowHandsBackWhatHasNotStarted() {
            Future<?> armed = scheduler.schedule(note("armed"), 1, HOURS);
            advance(1);
            Future<?> notYetArmed = scheduler.schedule(note("not yet armed"), 1, HOURS);
            Future<?> submitted = scheduler.submit(note("submitted"));
            Runnable command = note("command");
            scheduler.execute(command);

            List<Runnable> waiting = scheduler.shutdownNow();

            assertEquals(List.<Object>of(armed, notYetArmed, submitted, command), waiting);
            assertTrue(scheduler.isTerminated());
            advance(1);
            assertEquals(List.of(), loop.listTimeEvents());
            waiting.get(0).run();
            assertEquals(List.of("armed at 2"), calls);
            loop.close();
            assertTrue(armed.isDone() && !armed.isCancelled() && notYetArmed.isCancelled() && submitted.isCancelled());
        }

        @Test
        void e5_closingTheLoopEndsEveryFuture() throws Exception {
            List<Future<?>> delayed = new ArrayList<>();
            delayed.add(scheduler.scheduleAtFixedRate(NOTHING, 0, 1, HOURS));
            advance(1);
            delayed.add(scheduler.schedule(NOTHING, 1, HOURS));
            loop.onClose(() -> delayed.add(scheduler.schedule(NOTHING, 0, HOURS)));
            Future<String> submitted = scheduler.submit(() -> "ran");

            loop.close();

            assertEquals("ran", submitted.get());
            assertEquals(
                    List.of(true, true, true),
                    delayed.stream().map(Future::isCancelled).toList());
            assertTrue(scheduler.isShutdown() && scheduler.isTerminated());
            assertThrows(
                    RejectedExecutionException.class, () -> loop.scheduler().schedule(NOTHING, 1, SECONDS));
        }

        private Runnable note(String name) {
            return () -> calls.add(name + " at " + (loop.nanoTime() - start) / 1_000_000);
        }

        private void noteAndThrow() {
            calls.add("threw");
            throw thrown;
        }

        private void advance(long millis) {
            sim.advance(Duration.ofMillis(millis));
        }
    }

    @Nested
    class OnARunningLoop {
        private final AeEventLoop loop = Ae.createEventLoop();
        private final ScheduledExecutorService scheduler = loop.scheduler();
        private final Thread thread = new Thread(loop::run, "loop");

        @BeforeEach
        void start() {
            thread.start();
        }

        @AfterEach
        void close() throws InterruptedException {
            loop.close();
            thread.join();
        }

        @Test
        void e1_aTaskRunsOnTheLoopsThreadAndNeverEarly() throws Exception {
            long start = System.nanoTime();
            assertSame(
                    thread,
                    scheduler.schedule(Thread::currentThread, 20, MILLISECONDS).get());
            assertTrue(System.nanoTime() - start >= MILLISECONDS.toNanos(20));
        }

        @Test
        void e1_invokeAllAndInvokeAny() throws Exception {
            List<Future<String>> all = scheduler.invokeAll(List.of(() -> "one", failing));
            assertEquals("one", all.get(0).get());
            assertTrue(all.get(1).isDone());
            assertEquals("two", scheduler.invokeAny(List.of(failing, () -> "two")));
            assertSame(
                    thrown,
                    assertThrows(ExecutionException.class, () -> scheduler.invokeAny(List.of(failing)))
                            .getCause());

            Semaphore release = new Semaphore(0);
            scheduler.execute(release::acquireUninterruptibly);
            assertTrue(scheduler
                    .invokeAll(List.of(failing), 5, MILLISECONDS)
                    .get(0)
                    .isCancelled());
            assertThrows(TimeoutException.class, () -> scheduler.invokeAny(List.of(failing), 5, MILLISECONDS));
            release.release();
        }

        @Test
        void e1_aWaitThatCouldNeverEndIsRefused() {
            List<Callable<?>> waits = List.of(
                    () -> scheduler.submit(NOTHING).get(),
                    () -> scheduler.invokeAll(List.of(failing)),
                    () -> scheduler.invokeAny(List.of(failing)));
            for (Callable<?> wait : waits) {
                Throwable failure = assertThrows(ExecutionException.class, scheduler.submit(wait)::get);
                assertInstanceOf(IllegalStateException.class, failure.getCause());
            }
        }

        @Test
        void e3_cancellingFromAnotherThreadFreesTheTimer() throws Exception {
            Future<?> future = scheduler.schedule(NOTHING, 1, HOURS);
            assertEquals(1, timers());
            assertTrue(future.cancel(false));
            assertEquals(0, timers());
        }

        @Test
        void e3_aRunningTaskIsNotInterruptedAndDelaysTheTermination() throws Exception {
            CountDownLatch started = new CountDownLatch(1);
            Semaphore release = new Semaphore(0);
            CompletableFuture<Boolean> interrupted = new CompletableFuture<>();
            Runnable task = () -> {
                started.countDown();
                release.acquireUninterruptibly();
                interrupted.complete(Thread.currentThread().isInterrupted());
            };
            Future<?> future = scheduler.schedule(task, 0, SECONDS);
            started.await();

            assertTrue(future.cancel(true));
            assertEquals(List.of(), scheduler.shutdownNow());
            boolean terminatedEarly = scheduler.awaitTermination(5, MILLISECONDS);
            release.release();

            assertFalse(terminatedEarly);
            assertFalse(interrupted.get());
            assertTrue(scheduler.awaitTermination(30, SECONDS));
            assertEquals(0, timers());
        }

        @Test
        void e3_aLibraryThatCancelsItsOwnFutureWithAnInterruptDoesNotEndTheRun() throws Exception {
            List<Consumer<Runnable>> ways = List.of(
                    scheduler::execute,
                    own -> scheduler.execute(() -> own.run()),
                    own -> assertNotNull(scheduler.submit(own)),
                    own -> assertNotNull(scheduler.schedule(own, 0, SECONDS)),
                    own -> assertNotNull(scheduler.scheduleAtFixedRate(own, 0, 1, HOURS)));
            for (Consumer<Runnable> way : ways) {
                Semaphore started = new Semaphore(0), release = new Semaphore(0);
                FutureTask<?> own = new FutureTask<>(
                        () -> {
                            started.release();
                            release.acquireUninterruptibly();
                        },
                        "done");
                way.accept(own);
                started.acquire();
                own.cancel(true);
                release.release();
                assertFalse(scheduler
                        .schedule(thread::isInterrupted, 1, MILLISECONDS)
                        .get(30, SECONDS));
            }
        }

        @Test
        void e3_anInterruptFromBeforeATaskStillEndsTheRun() throws Exception {
            loop.execute(() -> {
                loop.execute(thread::interrupt);
                scheduler.execute(NOTHING);
                assertNotNull(scheduler.submit(NOTHING));
            });
            thread.join(30_000);
            assertFalse(thread.isAlive());
        }

        @Test
        void e3_aCancelThatRacesWithTheLoopLeavesNoTimer() throws Exception {
            for (int i = 0; i < 20_000; i++) {
                Future<?> future = scheduler.schedule(NOTHING, 1, HOURS);
                for (int spin = i % 200; spin > 0; spin--) {
                    Thread.onSpinWait();
                }
                assertTrue(future.cancel(false));
            }
            assertEquals(0, timers());
        }

        @Test
        void e3_cancelsThatRaceWithTheArmingOfTimersLoseNoOtherTask() throws Exception {
            List<Future<?>> kept = new ArrayList<>();
            Future<?>[] recent = new Future<?>[5_000];
            Random random = new Random(1);
            long end = System.nanoTime() + MILLISECONDS.toNanos(600);
            for (int i = 0; System.nanoTime() - end < 0; i++) {
                // The delays lie on both sides of the half second beyond which a task waits for its timer.
                Future<?> future = scheduler.schedule(NOTHING, 490 + random.nextInt(30), MILLISECONDS);
                if (i % 100 == 0) {
                    kept.add(future);
                } else {
                    int chosen = random.nextInt(recent.length);
                    if (recent[chosen] != null) {
                        recent[chosen].cancel(false);
                    }
                    recent[chosen] = future;
                }
            }
            scheduler.shutdown();
            assertTrue(scheduler.awaitTermination(30, SECONDS));
            assertTrue(kept.stream().allMatch(future -> future.isDone() && !future.isCancelled()));
            assertEquals(0, timers());
        }

        @Test
        void e5_futuresThatRaceWithCloseAllEnd() throws Exception {
            Queue<Future<?>> accepted = new ConcurrentLinkedQueue<>();
            AtomicInteger count = new AtomicInteger();
            Runnable submitter = () -> assertThrows(RejectedExecutionException.class, () -> {
                while (true) {
                    accepted.add(scheduler.schedule(NOTHING, count.get() % 2, HOURS));
                    accepted.add(scheduler.submit(NOTHING));
                    if (count.incrementAndGet() == 2_000) {
                        loop.close();
                    }
                }
            });
            FutureTask<?> rival = new FutureTask<>(submitter, null);
            new Thread(rival).start();
            submitter.run();
            rival.get();

            assertTrue(loop.awaitClosed(Duration.ofSeconds(30)));
            assertTrue(accepted.stream().allMatch(Future::isDone));
            assertTrue(scheduler.isTerminated());
        }

        private int timers() throws Exception {
            return CompletableFuture.supplyAsync(() -> loop.listTimeEvents().size(), loop)
                    .get();
        }
    }
}
