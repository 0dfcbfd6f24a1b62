package org.ae4j.epoll;

import java.io.IOException;
import org.ae4j.epoll.internal.LibEpoll;
import org.ae4j.posix.NativeLibrary;
import org.ae4j.posix.PosixIo;
import org.ae4j.posix.faults.FailingSystemCalls;
import org.ae4j.posix.faults.Strikes.Call;
import org.ae4j.spi.AePoller;

class EpollFailingCallsTest extends FailingSystemCalls<LibEpoll> {
    private static final NativeLibrary<LibEpoll> LIBRARY = NativeLibrary.libc(LibEpoll.class);

    EpollFailingCallsTest() {
        super(LibEpoll.class);
    }

    @Override
    protected LibEpoll kernel() throws IOException {
        return LIBRARY.get();
    }

    @Override
    protected AePoller openPoller(LibEpoll kernel, PosixIo io) throws IOException {
        return new EpollPoller(kernel, EventLayout.of(System.getProperty("os.arch")), io);
    }

    @Override
    protected boolean coversSockets() {
        return true;
    }

    /** A write to an eventfd allocates nothing. */
    @Override
    protected boolean canFail(Call call, Failure failure) {
        return !call.name().equals("eventfd_write") || failure != Failure.ENOMEM;
    }
}
