package org.ae4j.kqueue;

import org.ae4j.posix.Os;
import org.ae4j.posix.emulation.EmulatedBackend;
import org.ae4j.spi.AeBackend;
import org.ae4j.testkit.AeBackendConformance;

/** The contract on one system's kqueue: the real one on that system, and its emulation on Linux. */
abstract class KqueueConformance extends AeBackendConformance {
    static final String ELSEWHERE = "needs that system's kernel, or Linux to emulate it";

    private final Os os;

    KqueueConformance(Os os) {
        this.os = os;
    }

    @Override
    protected AeBackend backend() {
        return EmulatedBackend.onLinux(new KqueueBackend(), () -> new KeventEmulation(os).openPoller());
    }
}
