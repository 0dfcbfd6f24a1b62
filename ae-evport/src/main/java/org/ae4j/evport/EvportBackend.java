package org.ae4j.evport;

import java.io.IOException;
import org.ae4j.evport.internal.LibPort;
import org.ae4j.posix.NativeLibrary;
import org.ae4j.posix.Os;
import org.ae4j.posix.PosixIo;
import org.ae4j.spi.AeBackend;
import org.ae4j.spi.AePoller;

/** The event ports of illumos. Any thread may call it. */
public final class EvportBackend implements AeBackend {
    private static final NativeLibrary<LibPort> LIBRARY = NativeLibrary.libc(LibPort.class);

    /** Loads nothing native. */
    public EvportBackend() {}

    @Override
    public String name() {
        return "evport";
    }

    @Override
    public int priority() {
        return 500;
    }

    @Override
    public void checkAvailable() throws IOException {
        Os.require(Os.ILLUMOS);
        LIBRARY.get();
    }

    @Override
    public AePoller openPoller() throws IOException {
        checkAvailable();
        return new EvportPoller(LIBRARY.get(), PosixIo.open());
    }
}
