package org.ae4j.testkit.sim;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.ae4j.Ae;
import org.ae4j.AeEventLoop;
import org.ae4j.testkit.SimBackend;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

class SimChecksTest extends HostFixture {
    private final IOException cause = new IOException("broken");
    private boolean broken;

    @Test
    void anInvariantSeesAStateThatLastsOnlyOnePass() {
        sim.invariant(() -> assertFalse(broken, "it is broken"));
        a.loop().after(SECOND, () -> {
            broken = true;
            a.loop().beforeNextSleep(() -> broken = false);
        });
        assertFails(AssertionError.class, "it is broken", () -> sim.runChaos(List.of(b), ofSeconds(10)));
        assertEquals(SECOND.toNanos(), sim.nanoTime());
    }

    @Test
    void anInvariantThatOnlyLooksAtALoopGivesItNoPass() {
        sim.invariant(a.loop()::checkThread);
        sim.advance(SECOND);
        assertEquals(1, a.loop().stats().passes());
    }

    @Test
    void whatAReleaseThrowsAtACrashIsNotLostAmongTheRefusedCallbacks() {
        a.loop().onClose(() -> {});
        a.loop().onRelease(() -> {
            throw new AssertionError("a leak");
        });
        assertFails(AssertionError.class, "a leak", a::crash);
    }

    @Test
    void anInvariantRunsBetweenThePassesOfALoopThatRunsByItself() {
        AeEventLoop loop = Ae.builder().backend(sim).build();
        sim.invariant(() -> assertFalse(broken, "it is broken"));
        loop.after(SECOND, () -> broken = true);
        assertFails(AssertionError.class, "it is broken", loop::run);
    }

    @Test
    void aFailureThatAFutureSwallowsEndsTheAdvanceAndEveryLaterOne() {
        a.loop().after(ofMillis(5), () -> failInAFuture(sim, Runnable::run));
        expectCause(() -> sim.advance(SECOND));
        assertEquals(ofMillis(5).toNanos(), sim.nanoTime());
        assertThrows(AssertionError.class, () -> sim.fail(new IOException("second")));
        expectCause(() -> sim.runUntil(() -> true, SECOND));
    }

    @Test
    void aFailureOnAnotherThreadThatNobodyHasSeenIsThrownByClose() {
        failInAFuture(sim, task -> new Thread(task).start());
        expectCause(sim::close);
    }

    @Test
    void aSeedFailsWhateverTheTestCatchesAndItsReportEndsAtTheFailure() {
        AssertionError failure = expectCause(() -> SimBackend.forEachSeed(3, Set.of(), world -> {
            failInAFuture(world, Runnable::run);
            assertThrows(AssertionError.class, () -> world.advance(SECOND));
            world.note("later");
        }));
        assertTrue(String.valueOf(failure.getMessage()).endsWith("fails with java.io.IOException"));
    }

    private void failInAFuture(SimBackend world, Executor executor) {
        CompletableFuture.runAsync(() -> world.fail(cause), executor)
                .exceptionally(swallowed -> null)
                .join();
    }

    private AssertionError expectCause(Executable call) {
        AssertionError failure = assertThrows(AssertionError.class, call);
        assertSame(cause, failure.getCause());
        return failure;
    }
}
