package org.ae4j.kqueue;

import org.ae4j.spi.AeBackend;
import org.ae4j.testkit.AeBackendConformance;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

@EnabledIfSystemProperty(named = "ae.kqueue.library", matches = ".+", disabledReason = "needs -Dae.kqueue.library")
class LibraryConformanceTest extends AeBackendConformance {
    @Override
    protected AeBackend backend() {
        return new KqueueBackend();
    }
}
