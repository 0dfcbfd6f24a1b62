package org.ae4j.testkit.rules;

import java.io.IOException;
import java.util.Objects;
import org.ae4j.spi.AeBackend;
import org.ae4j.spi.AePoller;
import org.jspecify.annotations.Nullable;

/** The backend under test, unchanged, except that a test can reach the poller under its loop. */
final class WatchedBackend implements AeBackend {
    private final AeBackend backend;
    private volatile @Nullable AePoller latest;

    WatchedBackend(AeBackend backend) {
        this.backend = backend;
    }

    AePoller latestPoller() {
        return Objects.requireNonNull(latest, "no poller was opened");
    }

    @Override
    public String name() {
        return backend.name();
    }

    @Override
    public int priority() {
        return backend.priority();
    }

    @Override
    public void checkAvailable() throws IOException {
        backend.checkAvailable();
    }

    @Override
    public AePoller openPoller() throws IOException {
        AePoller poller = backend.openPoller();
        latest = poller;
        return poller;
    }

    @Override
    public long nanoTime() {
        return backend.nanoTime();
    }
}
