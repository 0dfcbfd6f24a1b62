package org.ae4j.kqueue;

import java.io.IOException;
import org.ae4j.kqueue.internal.LibKqueue;
import org.ae4j.posix.Os;
import org.ae4j.posix.PosixIo;
import org.ae4j.posix.emulation.Linux;
import org.ae4j.posix.faults.FailingSystemCalls;
import org.ae4j.posix.faults.Strikes.Call;
import org.ae4j.spi.AePoller;

/** On the emulation. */
class KqueueFailingCallsTest extends FailingSystemCalls<LibKqueue> {
    private static final int EV_DELETE = 0x2;

    KqueueFailingCallsTest() {
        super(LibKqueue.class);
    }

    @Override
    protected LibKqueue kernel() {
        return new KeventEmulation(Os.FREEBSD);
    }

    @Override
    protected AePoller openPoller(LibKqueue kernel, PosixIo io) throws IOException {
        return new KqueuePoller(kernel, Layout.of(Os.FREEBSD, System.getProperty("os.arch")), io);
    }

    /** Deleting an entry neither waits nor allocates. */
    @Override
    protected boolean canFail(Call call, Failure failure) {
        return !call.name().equals("kevent")
                || (int) call.arguments().get(2) == 0
                || (Linux.memory((long) call.arguments().get(1), 12).getShort(10) & EV_DELETE) == 0;
    }
}
