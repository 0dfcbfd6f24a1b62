package org.ae4j.select;

import static org.ae4j.Ae.NONE;
import static org.ae4j.Ae.READABLE;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import org.ae4j.posix.PosixIo;
import org.ae4j.select.internal.LibSelect;
import org.junit.jupiter.api.Test;

/** The limit that illumos has, at a number that any system can reach. */
class SelectPollerTest {
    private static final LibSelect NEVER_CALLED = (count, readable, writable, exceptional, timeout) -> -1;

    @Test
    void aDescriptorPastTheSystemsLimitIsRefused() throws IOException {
        PosixIo io = PosixIo.open();
        int[] room = io.pipe();
        int[] high = io.pipe();
        io.close(room[0]);
        io.close(room[1]);
        try (SelectPoller poller = new SelectPoller(NEVER_CALLED, io, high[0])) {
            poller.update(high[0], NONE, READABLE);
            IOException refusal = assertThrows(IOException.class, () -> poller.update(high[1], NONE, READABLE));
            assertTrue(refusal.getMessage().endsWith("above " + high[0]), refusal.getMessage());
        } finally {
            io.close(high[0]);
            io.close(high[1]);
        }
        assertThrows(IOException.class, () -> new SelectPoller(NEVER_CALLED, io, 0));
    }
}
