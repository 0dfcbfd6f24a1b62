package org.ae4j.posix.emulation;

import java.io.IOException;
import org.ae4j.posix.Os;
import org.ae4j.spi.AeBackend;
import org.ae4j.spi.AePoller;
import org.junit.jupiter.api.condition.OS;

/** A backend whose pollers run on an emulation of its kernel. */
public record EmulatedBackend(String name, int priority, Opener opener) implements AeBackend {
    public interface Opener {
        AePoller open() throws IOException;
    }

    /** The emulation on Linux, and the real backend anywhere else. */
    public static AeBackend onLinux(AeBackend real, Opener emulated) {
        return OS.LINUX.isCurrentOs() ? new EmulatedBackend(real.name(), real.priority(), emulated) : real;
    }

    @Override
    public void checkAvailable() throws IOException {
        Os.require(Os.LINUX);
    }

    @Override
    public AePoller openPoller() throws IOException {
        return opener.open();
    }
}
