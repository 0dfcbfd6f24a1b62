package org.ae4j.tests.contract;

import static org.junit.platform.engine.discovery.DiscoverySelectors.selectClass;
import static org.junit.platform.engine.discovery.DiscoverySelectors.selectUniqueId;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.ae4j.spi.AeBackend;
import org.ae4j.testkit.AeBackendConformance;
import org.ae4j.testkit.Capability;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.TestSource;
import org.junit.platform.engine.discovery.UniqueIdSelector;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.EngineFilter;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.TestPlan;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/** The conformance suite as the thing under test. Its name keeps the build from running it by itself. */
final class Specimen extends AeBackendConformance {
    /** Finding the suite's tests takes longer than running most of them, so it is done once. */
    private static final List<TestIdentifier> TESTS = discover();

    /** Static, because JUnit makes the instances. */
    private static volatile Trial trial;

    record Trial(AeBackend backend, Set<Capability> lacking, Duration patience) {}

    @Override
    protected AeBackend backend() {
        return trial.backend();
    }

    @Override
    protected Set<Capability> unsupported() {
        return trial.lacking();
    }

    /** The name of each test that JUnit finds in a subclass of the suite. */
    static List<String> testNames() {
        return TESTS.stream()
                .flatMap(test -> methodName(test.getSource()).stream())
                .toList();
    }

    static synchronized TestExecutionResult run(String testName, Trial settings) {
        trial = settings;
        List<UniqueIdSelector> onlyThatTest = TESTS.stream()
                .filter(test -> methodName(test.getSource()).equals(Optional.of(testName)))
                .map(test -> selectUniqueId(test.getUniqueId()))
                .toList();
        Outcome outcome = new Outcome();
        LauncherFactory.create()
                .execute(
                        request()
                                .selectors(onlyThatTest)
                                .configurationParameter(
                                        "ae.testkit.patience",
                                        Long.toString(settings.patience().toMillis()))
                                .build(),
                        outcome);
        return outcome.result.orElseThrow(() -> new AssertionError("the suite has no test " + testName));
    }

    private static List<TestIdentifier> discover() {
        TestPlan plan = LauncherFactory.create()
                .discover(request().selectors(selectClass(Specimen.class)).build());
        return plan.getRoots().stream()
                .flatMap(root -> plan.getDescendants(root).stream())
                .toList();
    }

    private static LauncherDiscoveryRequestBuilder request() {
        return LauncherDiscoveryRequestBuilder.request().filters(EngineFilter.includeEngines("junit-jupiter"));
    }

    private static Optional<String> methodName(Optional<TestSource> source) {
        return source.filter(MethodSource.class::isInstance).map(method -> ((MethodSource) method).getMethodName());
    }

    private static final class Outcome implements TestExecutionListener {
        Optional<TestExecutionResult> result = Optional.empty();

        @Override
        public void executionFinished(TestIdentifier test, TestExecutionResult finished) {
            if (test.isTest()) {
                result = Optional.of(finished);
            }
        }
    }
}
