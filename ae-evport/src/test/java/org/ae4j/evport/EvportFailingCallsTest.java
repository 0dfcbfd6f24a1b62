package org.ae4j.evport;

import java.io.IOException;
import org.ae4j.evport.internal.LibPort;
import org.ae4j.posix.PosixIo;
import org.ae4j.posix.faults.FailingSystemCalls;
import org.ae4j.spi.AePoller;

/** On the emulation. */
class EvportFailingCallsTest extends FailingSystemCalls<LibPort> {

    EvportFailingCallsTest() {
        super(LibPort.class);
    }

    @Override
    protected LibPort kernel() {
        return new PortEmulation();
    }

    @Override
    protected AePoller openPoller(LibPort kernel, PosixIo io) throws IOException {
        return new EvportPoller(kernel, io);
    }
}
