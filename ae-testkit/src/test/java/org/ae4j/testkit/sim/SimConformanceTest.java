package org.ae4j.testkit.sim;

import java.util.Set;
import org.ae4j.spi.AeBackend;
import org.ae4j.testkit.AeBackendConformance;
import org.ae4j.testkit.Capability;
import org.ae4j.testkit.SimBackend;

class SimConformanceTest extends AeBackendConformance {
    @Override
    protected AeBackend backend() {
        return new SimBackend();
    }

    @Override
    protected Set<Capability> unsupported() {
        return Set.of(Capability.OS_DESCRIPTORS, Capability.OS_NETWORK, Capability.SIGNALS, Capability.REAL_TIME);
    }
}
