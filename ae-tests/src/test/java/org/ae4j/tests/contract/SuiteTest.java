package org.ae4j.tests.contract;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.platform.engine.TestExecutionResult.Status.ABORTED;
import static org.junit.platform.engine.TestExecutionResult.Status.FAILED;

import java.time.Duration;
import java.util.Set;
import java.util.function.Function;
import org.ae4j.spi.AePoller;
import org.ae4j.testkit.Capability;
import org.ae4j.tests.contract.Specimen.Trial;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.platform.engine.TestExecutionResult;

/** The conformance suite must fail a broken backend, and say why. */
class SuiteTest {
    private static final Duration PATIENT = Duration.ofSeconds(10);
    private static final Duration IMPATIENT = Duration.ofMillis(600);

    @ParameterizedTest
    @EnumSource
    void aBrokenBackendFailsTheRuleThatItBreaks(Breakage breakage) {
        assertEquals(TestExecutionResult.successful(), run(breakage.test, WrappedPoller::new, PATIENT), "unbroken");
        expect(FAILED, breakage.symptom, run(breakage.test, breakage.wrap, breakage.hangs() ? IMPATIENT : PATIENT));
    }

    @ParameterizedTest
    @EnumSource(
            names = {
                "DROPS_A_DIRECTION_ON_UPDATE",
                "EDGE_TRIGGERED",
                "ONE_DIRECTION_AT_A_TIME",
                "REPORTS_DIRECTIONS_THAT_ARE_NOT_READY"
            })
    void theModelTestCatchesItTooAndPrintsItsSeed(Breakage breakage) {
        expect(FAILED, "-Dae.testkit.seed=", run("model_randomCallsAgreeWithASimpleModel", breakage.wrap, PATIENT));
    }

    @Test
    void aMissingCapabilityIsASkipWithItsReason() {
        Trial trial = new Trial(WrappedPoller.backend(WrappedPoller::new), Set.of(Capability.DATAGRAMS), PATIENT);
        expect(ABORTED, "wrapped declares that it lacks DATAGRAMS", Specimen.run("u1_ipv4Works", trial));
    }

    private static TestExecutionResult run(String test, Function<AePoller, WrappedPoller> wrap, Duration patience) {
        return Specimen.run(test, new Trial(WrappedPoller.backend(wrap), Set.of(), patience));
    }

    private static void expect(TestExecutionResult.Status status, String words, TestExecutionResult result) {
        assertEquals(status, result.getStatus(), result::toString);
        assertTrue(result.getThrowable().orElseThrow().getMessage().contains(words), result::toString);
    }
}
