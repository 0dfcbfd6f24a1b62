package org.ae4j.select;

import java.io.IOException;
import org.ae4j.posix.NativeLibrary;
import org.ae4j.posix.PosixIo;
import org.ae4j.posix.faults.FailingSystemCalls;
import org.ae4j.select.internal.LibSelect;
import org.ae4j.spi.AePoller;

class SelectFailingCallsTest extends FailingSystemCalls<LibSelect> {
    private static final NativeLibrary<LibSelect> LIBRARY = NativeLibrary.libc(LibSelect.class);

    SelectFailingCallsTest() {
        super(LibSelect.class);
    }

    @Override
    protected LibSelect kernel() throws IOException {
        return LIBRARY.get();
    }

    @Override
    protected AePoller openPoller(LibSelect kernel, PosixIo io) throws IOException {
        return new SelectPoller(kernel, io, Integer.MAX_VALUE);
    }
}
