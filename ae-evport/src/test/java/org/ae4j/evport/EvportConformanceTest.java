package org.ae4j.evport;

import java.util.Set;
import org.ae4j.posix.emulation.EmulatedBackend;
import org.ae4j.spi.AeBackend;
import org.ae4j.testkit.AeBackendConformance;
import org.ae4j.testkit.Capability;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** The contract on event ports: the real ones on illumos, and their emulation on Linux. */
@EnabledOnOs(
        value = {OS.SOLARIS, OS.LINUX},
        disabledReason = "needs illumos, or Linux to emulate them")
class EvportConformanceTest extends AeBackendConformance {
    @Override
    protected AeBackend backend() {
        return EmulatedBackend.onLinux(new EvportBackend(), () -> new PortEmulation().openPoller());
    }

    @Override
    protected Set<Capability> unsupported() {
        return OS.SOLARIS.isCurrentOs() ? Set.of(Capability.REUSE_PORT) : Set.of();
    }
}
