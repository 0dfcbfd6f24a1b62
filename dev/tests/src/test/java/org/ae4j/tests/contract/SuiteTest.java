package org.ae4j.tests.contract;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static org.junit.platform.engine.TestExecutionResult.Status.ABORTED;
import static org.junit.platform.engine.TestExecutionResult.Status.FAILED;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.Set;
import java.util.function.Function;
import org.ae4j.spi.AePoller;
import org.ae4j.testkit.Capability;
import org.ae4j.tests.contract.Specimen.Trial;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.OS;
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
        assumeTrue(OS.LINUX.isCurrentOs() || !breakage.needsLinux(), "only Linux is known to show this fault");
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

    @Test
    void aBackendThatLeavesTheOptionalMethodsToTheirDefaultsFailsNoTest() {
        Set<String> optional = Set.of("getOption", "openFile", "memoryFile", "readFile", "sendFile", "transfer");
        Function<AePoller, WrappedPoller> plain = real -> new WrappedPoller(real) {
            @Override
            Object callIo(Method method, Object[] arguments) throws Throwable {
                boolean gathering = method.getName().equals("write") && method.isDefault();
                return gathering || optional.contains(method.getName())
                        ? InvocationHandler.invokeDefault(io(), method, arguments)
                        : super.callIo(method, arguments);
            }
        };
        for (String test : Specimen.testNames()) {
            if (test.matches("i1[35]_.*")) {
                assertEquals(TestExecutionResult.successful(), run(test, plain, PATIENT), test);
            } else if (test.matches("i1[24]_.*")) {
                assertEquals(ABORTED, run(test, plain, PATIENT).getStatus(), test);
            }
        }
    }

    private static TestExecutionResult run(String test, Function<AePoller, WrappedPoller> wrap, Duration patience) {
        return Specimen.run(test, new Trial(WrappedPoller.backend(wrap), Set.of(), patience));
    }

    private static void expect(TestExecutionResult.Status status, String words, TestExecutionResult result) {
        assertEquals(status, result.getStatus(), result::toString);
        assertTrue(result.getThrowable().orElseThrow().getMessage().contains(words), result::toString);
    }
}
