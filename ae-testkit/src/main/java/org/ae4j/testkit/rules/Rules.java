package org.ae4j.testkit.rules;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.abort;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.function.UnaryOperator;
import org.ae4j.Ae;
import org.ae4j.AeEventLoop;
import org.ae4j.AeIo;
import org.ae4j.spi.AeBackend;
import org.ae4j.testkit.Capability;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.function.Executable;

/** The base of every group of tests. It opens a new loop for each test, and has helpers that run and check it. */
@ExtendWith(Watchdog.class)
@SuppressWarnings("NullAway.Init") // configure and openLoop fill the fields before each test
public abstract class Rules {
    static final int BOTH = Ae.READABLE | Ae.WRITABLE;
    static final int SLEEP_PROCS = Ae.CALL_BEFORE_SLEEP | Ae.CALL_AFTER_SLEEP;
    static final long HOUR_MILLIS = 3_600_000;

    /** The most passes that one wait may take. A loop that spins makes hundreds in the same time. */
    static final int HANDFUL = 6;

    interface IoCall<T> {
        T make() throws IOException;
    }

    final Calls calls = new Calls();
    Duration patience;
    AeEventLoop loop;
    AeIo io;
    Descriptors fds;

    /** The poller's I/O without the loop's checks. When it closes an fd, the loop is not told. */
    AeIo pollerIo;

    private final Deque<AutoCloseable> cleanups = new ArrayDeque<>();
    private Subject suite;
    private WatchedBackend backend;

    /** Call it before each test. */
    public final void configure(Subject suite, ExtensionContext context) {
        this.suite = suite;
        this.patience = Watchdog.patience(context);
    }

    @BeforeEach
    final void openLoop() {
        backend = new WatchedBackend(suite.backend());
        useLoop(UnaryOperator.identity());
    }

    @AfterEach
    final void closeLoops() throws Exception {
        while (!cleanups.isEmpty()) {
            cleanups.pop().close();
        }
    }

    final void afterTest(AutoCloseable cleanup) {
        cleanups.push(cleanup);
    }

    final boolean supports(Capability capability) {
        return !suite.unsupported().contains(capability) && !systemLacks(capability);
    }

    final void require(Capability capability) {
        assumeFalse(systemLacks(capability), () -> "this system lacks " + capability);
        assumeTrue(supports(capability), () -> backend.name() + " declares that it lacks " + capability);
    }

    private boolean systemLacks(Capability capability) {
        return switch (capability) {
            case REUSE_PORT -> supports(Capability.OS_NETWORK) && !Host.hasReusePort();
            case UNIX_SOCKETS -> supports(Capability.OS_NETWORK) && !Host.hasUnixSockets();
            default -> false;
        };
    }

    /**
     * Skips a test of something that only Linux is known to do. A backend with a network of its own is expected to act
     * like Linux if it implements {@code unacknowledged}.
     */
    final void requireLinuxHabits(String habit) {
        if (supports(Capability.OS_NETWORK)) {
            assumeTrue(Host.isLinux(), "only Linux is known to be a system that " + habit);
        } else {
            requireOwn("unacknowledged", int.class);
        }
    }

    /** Skips the test for a backend that leaves a method of {@link AeIo} to its default. */
    final void requireOwn(String method, Class<?>... parameters) {
        try {
            assumeFalse(
                    pollerIo.getClass().getMethod(method, parameters).isDefault(),
                    () -> backend().name() + " leaves AeIo." + method + " to its default");
        } catch (NoSuchMethodException e) {
            throw new LinkageError("AeIo has no such method: " + method, e);
        }
    }

    /** Returns what a call of an optional method returns, or skips the test if the backend lacks that method. */
    final <T> T requireImplemented(IoCall<T> call) throws IOException {
        try {
            return call.make();
        } catch (UnsupportedOperationException e) {
            if (suite.implementsEveryMethod()) {
                throw e;
            }
            return abort(backend.name() + " lacks an optional method: " + e.getMessage());
        }
    }

    final void requireStrictRules() {
        assumeTrue(suite.followsStrictRules(), () -> backend.name() + " does not claim to follow the strict rules");
    }

    /** Whether the backend claims every optional method, on a kernel that has what each of them needs. */
    final boolean claimsEveryMethodOnLinux() {
        return suite.implementsEveryMethod() && supports(Capability.OS_NETWORK) && Host.isLinux() && !Host.isGvisor();
    }

    final AeBackend backend() {
        return backend;
    }

    /** Replaces the test's loop with a new one that has other settings. */
    final void useLoop(UnaryOperator<Ae.Builder> settings) {
        loop = settings.apply(Ae.builder().backend(backend)).build();
        pollerIo = backend.latestPoller().io();
        io = loop.io();
        fds = new Descriptors(io, patience);
        afterTest(fds::closeAll);
        closeAfterTest(loop);
    }

    /** A further loop, which the caller closes. */
    final AeEventLoop newLoop() {
        return Ae.builder().backend(backend).build();
    }

    /** The poller of a further loop that never runs, for the test to call in the loop's place. */
    final BarePoller barePoller() {
        closeAfterTest(newLoop());
        BarePoller poller = new BarePoller(backend, backend.latestPoller(), patience);
        afterTest(poller);
        return poller;
    }

    /** Has a further poller watch an fd for one poll, and then sleep on another thread until the test ends. */
    final void leaveAsleepAfterWatching(int fd) throws IOException {
        BarePoller former = barePoller();
        former.watch(fd, Ae.READABLE);
        former.poll(0);
        former.watch(fd, Ae.NONE);
        AtomicBoolean done = new AtomicBoolean();
        Worker sleeper = Worker.start(() -> {
            while (!done.get()) {
                former.poll(-1);
            }
        });
        afterTest(() -> {
            done.set(true);
            former.wakeup();
            join(sleeper, "the other poll to end");
        });
        elapse(5);
    }

    final AeEventLoop closeAfterTest(AeEventLoop opened) {
        afterTest(() -> {
            opened.close();
            assertTrue(opened.awaitClosed(patience), "the loop must close");
        });
        return opened;
    }

    /** One pass for all events that does not wait. */
    final int pass() {
        return loop.processEvents(Ae.ALL_EVENTS | Ae.DONT_WAIT);
    }

    /** As {@link #pass}, with both sleep procs. */
    final int fullPass() {
        return loop.processEvents(Ae.ALL_EVENTS | Ae.DONT_WAIT | SLEEP_PROCS);
    }

    /** Makes one pass that does not wait, and checks which procs it called. */
    final void expectPass(String rule, String... names) {
        pass();
        calls.expect(rule, names);
    }

    /** Makes passes that may wait until something has happened, and returns how many that took. */
    final int passUntil(String expected, BooleanSupplier happened) {
        AtomicBoolean late = new AtomicBoolean();
        long guard = loop.after(patience, () -> late.set(true));
        int passes = 0;
        while (!happened.getAsBoolean()) {
            loop.processEvents(Ae.ALL_EVENTS);
            passes++;
            assertFalse(late.get(), () -> "expected " + expected + " within " + patience.toMillis() + " ms");
        }
        loop.deleteTimeEvent(guard);
        return passes;
    }

    final int passUntilCalled(String name) {
        return passUntil("a call of \"" + name + "\"", () -> calls.has(name));
    }

    /** Registers a callback for every phase of the next pass, in the reverse of the order in which they must run. */
    final void fillEveryPhase() throws IOException {
        loop.createTimeEvent(0, calls.timer("timer"));
        loop.execute(calls.action("task"));
        loop.createFileEvent(fds.readyPair().near(), Ae.READABLE, calls.file("file"));
        loop.setAfterSleepProc(calls.sleep("after"));
        loop.beforeNextSleep(calls.action("action"));
        loop.setBeforeSleepProc(calls.sleep("before"));
    }

    /** Checks that the loop calls nothing and sleeps until a timer is due. */
    final void expectSleep(String when) {
        loop.createTimeEvent(20, calls.timer("alarm"));
        int passes = passUntilCalled("alarm");
        assertTrue(passes <= HANDFUL, () -> "the loop must sleep " + when + ", but 20 ms took " + passes + " passes");
        calls.expect("no proc may run " + when, "alarm");
    }

    /** Checks that passes wait, with no timer to end them, until what another thread does leads to a call. */
    final void expectWaitFor(String name, int flags, Executable cause) {
        Worker other = Worker.soon(cause);
        for (int passes = 0; !calls.has(name); passes++) {
            assertTrue(passes < HANDFUL, () -> "the loop must sleep until there is cause to call \"" + name + "\"");
            loop.processEvents(flags);
        }
        join(other, "the other thread to end");
        calls.expect("nothing else may run during the wait", name);
    }

    /** Makes the near end readable when run by another thread, which may not use this loop's own I/O. */
    final Executable writeFromElsewhere(Pair pair) {
        AeIo elsewhere = closeAfterTest(newLoop()).io();
        return () -> elsewhere.write(pair.far(), Descriptors.bytes("x"));
    }

    /** Checks that something ends long before a distant timer would have ended its wait. */
    final void expectPrompt(String rule, Step step) {
        long guard = loop.after(patience, loop::stop);
        long start = loop.nanoTime();
        step.runUnchecked();
        assertTrue(loop.nanoTime() - start < patience.toNanos() / 2, () -> rule + ", but the loop waited");
        loop.deleteTimeEvent(guard);
    }

    /** Checks that a pass with these flags does not wait. */
    final void expectNoWait(String when, int flags) {
        expectPrompt("the poll must not wait " + when, () -> loop.processEvents(flags));
    }

    /** Repeats a step, and checks that descriptors do not pile up. The JVM may open a few of its own meanwhile. */
    final void expectNoLeak(String rule, Step step) throws IOException {
        int rounds = 30;
        int before = Host.countDescriptors();
        for (int i = 0; i < rounds; i++) {
            step.run();
        }
        int leaked = Host.countDescriptors() - before;
        assertTrue(leaked < rounds / 2, () -> rule + ", but " + rounds + " rounds left " + leaked + " open");
    }

    /** Lets time go by on the loop's clock, be it real or virtual, without a pass. */
    final void elapse(long millis) throws IOException {
        Pair idle = fds.pipe();
        io.await(idle.near(), Ae.READABLE, millis);
        fds.close(idle);
    }

    final void join(Worker worker, String expected) {
        worker.join(expected, patience);
    }
}
