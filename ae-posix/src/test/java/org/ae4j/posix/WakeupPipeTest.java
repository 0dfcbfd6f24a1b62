package org.ae4j.posix;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.ae4j.posix.faults.Strikes;
import org.ae4j.posix.internal.LibC;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;

@DisabledOnOs(OS.WINDOWS)
class WakeupPipeTest {
    @Test
    void onceClosedItLeavesItsOldNumbersAlone() throws IOException {
        List<String> calls = new ArrayList<>();
        WakeupPipe pipe = new PosixIo(Strikes.intercept(LibC.class, PosixIo.LIBC.get(), call -> {
                    calls.add(call.name());
                    return call.proceed();
                }))
                .openWakeupPipe();
        calls.clear();
        pipe.close();
        pipe.signal();
        pipe.drain();
        pipe.close();
        assertEquals(List.of("close", "close"), calls);
    }
}
