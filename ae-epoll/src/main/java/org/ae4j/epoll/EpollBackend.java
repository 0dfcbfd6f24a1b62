package org.ae4j.epoll;

import java.io.IOException;
import org.ae4j.epoll.internal.LibEpoll;
import org.ae4j.posix.NativeLibrary;
import org.ae4j.posix.Os;
import org.ae4j.posix.PosixIo;
import org.ae4j.spi.AeBackend;
import org.ae4j.spi.AePoller;

/** Linux's epoll, with waits precise to microseconds. Any thread may call it. */
public final class EpollBackend implements AeBackend {
    private static final NativeLibrary<LibEpoll> LIBRARY = NativeLibrary.libc(LibEpoll.class);

    /** Loads nothing native. */
    public EpollBackend() {}

    @Override
    public String name() {
        return "epoll";
    }

    @Override
    public int priority() {
        return 400;
    }

    @Override
    public void checkAvailable() throws IOException {
        Os.require(Os.LINUX);
        LIBRARY.get();
    }

    @Override
    public AePoller openPoller() throws IOException {
        checkAvailable();
        return new EpollPoller(LIBRARY.get(), EventLayout.of(System.getProperty("os.arch")), PosixIo.open());
    }
}
