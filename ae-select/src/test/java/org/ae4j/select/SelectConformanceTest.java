package org.ae4j.select;

import org.ae4j.spi.AeBackend;
import org.ae4j.testkit.AeBackendConformance;

class SelectConformanceTest extends AeBackendConformance {
    @Override
    protected AeBackend backend() {
        return new SelectBackend();
    }
}
