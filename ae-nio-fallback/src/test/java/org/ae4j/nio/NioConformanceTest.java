package org.ae4j.nio;

import java.util.Set;
import org.ae4j.spi.AeBackend;
import org.ae4j.testkit.AeBackendConformance;
import org.ae4j.testkit.Capability;

class NioConformanceTest extends AeBackendConformance {
    @Override
    protected AeBackend backend() {
        return new NioBackend();
    }

    @Override
    protected Set<Capability> unsupported() {
        return Set.of(Capability.OS_DESCRIPTORS);
    }

    @Override
    protected boolean followsStrictRules() {
        return true;
    }
}
