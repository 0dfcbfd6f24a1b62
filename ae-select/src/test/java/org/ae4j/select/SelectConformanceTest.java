package org.ae4j.select;

import org.ae4j.spi.AeBackend;
import org.ae4j.testkit.AeBackendConformance;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;

@DisabledOnOs(value = OS.WINDOWS, disabledReason = "needs a Unix C library")
class SelectConformanceTest extends AeBackendConformance {
    @Override
    protected AeBackend backend() {
        return new SelectBackend();
    }

    @Override
    protected boolean followsStrictRules() {
        return true;
    }
}
