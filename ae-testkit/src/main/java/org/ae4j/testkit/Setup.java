package org.ae4j.testkit;

import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Tells a test which suite it belongs to, and how patient to be. */
final class Setup implements BeforeEachCallback {
    @Override
    public void beforeEach(ExtensionContext context) {
        AeBackendConformance suite = context.getRequiredTestInstances()
                .findInstance(AeBackendConformance.class)
                .orElseThrow();
        ((Rules) context.getRequiredTestInstance()).configure(suite, Watchdog.patience(context));
    }
}
