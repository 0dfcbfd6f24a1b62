package org.ae4j.testkit.rules;

import java.lang.reflect.Method;
import java.time.Duration;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.InvocationInterceptor;
import org.junit.jupiter.api.extension.ReflectiveInvocationContext;

/**
 * Runs each part of a test on a thread of its own, and fails one that does not end. JUnit's own thread would not do,
 * since nothing can free it from a faulty backend's native wait.
 */
final class Watchdog implements InvocationInterceptor {
    private static final String PATIENCE_PARAMETER = "ae.testkit.patience";
    private static final long DEFAULT_PATIENCE_MILLIS = 10_000;

    @Override
    public void interceptBeforeEachMethod(
            Invocation<Void> invocation, ReflectiveInvocationContext<Method> method, ExtensionContext context) {
        // Loading a native library takes its time, however impatient the tests are.
        Duration limit = patience(context).plusMillis(DEFAULT_PATIENCE_MILLIS).multipliedBy(3);
        Worker.start(invocation::proceed).join("the loop to open", limit);
    }

    @Override
    public void interceptTestMethod(
            Invocation<Void> invocation, ReflectiveInvocationContext<Method> method, ExtensionContext context) {
        Worker.start(invocation::proceed)
                .join("the test to end", patience(context).multipliedBy(3));
    }

    @Override
    public void interceptAfterEachMethod(
            Invocation<Void> invocation, ReflectiveInvocationContext<Method> method, ExtensionContext context) {
        Worker.start(invocation::proceed)
                .join("the test's loops to close", patience(context).multipliedBy(3));
    }

    /** How long a test waits for something that should happen. */
    static Duration patience(ExtensionContext context) {
        return Duration.ofMillis(context.getConfigurationParameter(PATIENCE_PARAMETER, Long::valueOf)
                .orElse(DEFAULT_PATIENCE_MILLIS));
    }
}
