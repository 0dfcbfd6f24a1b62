package org.ae4j.evport;

import static org.ae4j.Ae.NONE;
import static org.ae4j.Ae.READABLE;
import static org.ae4j.Ae.WRITABLE;
import static org.ae4j.posix.Abi.EAGAIN;
import static org.ae4j.posix.Abi.EBADFD;
import static org.ae4j.posix.Abi.ENOENT;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;

import com.kenai.jffi.MemoryIO;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Map;
import org.ae4j.posix.emulation.PollerFixture;
import org.ae4j.spi.AePoller;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** Each test brings out a habit of the kernel, checks that it showed, and that the poller hid it. */
@EnabledOnOs(value = OS.LINUX, disabledReason = "the emulation runs on Linux")
@Timeout(value = 30, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class EvportHabitsTest extends PollerFixture {
    private final PortEmulation kernel = new PortEmulation();
    private int near;
    private int far;

    @BeforeEach
    void watchAReadableSocket() throws IOException {
        poller = kernel.openPoller();
        int[] pair = pair();
        near = pair[0];
        far = pair[1];
        send(far);
        poller.update(near, NONE, READABLE);
    }

    @Test
    void eventsThatComeWithEtimeAreKept() throws IOException {
        assertEquals(Map.of(near, READABLE), poll(1_000_000));
        assertEquals(1, kernel.eventsWithEtime);
    }

    @Test
    void afterEintrTheLastListIsNotReadAgain() throws IOException {
        assertEquals(Map.of(near, READABLE), poll(-1));
        kernel.signalPending = true;
        assertEquals(Map.of(), poll(-1));
        assertFalse(kernel.signalPending);
        assertEquals(Map.of(near, READABLE), poll(-1));
    }

    @Test
    void anEventThatWentStaleInTheQueueIsDropped() throws IOException {
        poller.io().read(near, ByteBuffer.allocate(1));
        assertEquals(Map.of(), poll(0));
        assertEquals(1, kernel.eventsTaken);

        send(far);
        assertEquals(Map.of(near, READABLE), poll(-1));
    }

    @Test
    void aDirectionThatCameAfterTheEventIsReportedWithIt() throws IOException {
        poller.update(near, READABLE, NONE);
        poller.update(far, NONE, BOTH);
        send(near);
        assertEquals(Map.of(far, BOTH), poll(0));
    }

    @Test
    void aLapsedAssociationIsNotRenewedOnceDeleted() throws IOException {
        poll(0);
        poller.update(near, READABLE, NONE);
        assertEquals(ENOENT, kernel.lastRefusal);
        assertEquals(Map.of(), poll(0));
        assertEquals(1, kernel.eventsTaken);
    }

    @Test
    void aDescriptorClosedBeforeItsRenewalFallsSilent() throws IOException {
        poller.update(far, NONE, WRITABLE);
        poll(0);
        close(near);
        assertEquals(WRITABLE, poll(0).get(far) & WRITABLE);
        assertEquals(EBADFD, kernel.lastRefusal);
    }

    @Test
    void aPortAtItsQuotaRefusesADescriptorAndStillWakes() throws IOException {
        poller.io().read(near, ByteBuffer.allocate(1));
        poll(0);
        poll(0);
        kernel.quota = 2;
        assertThrows(IOException.class, () -> poller.update(far, NONE, WRITABLE));
        assertEquals(EAGAIN, kernel.lastRefusal);
        poller.wakeup();
        assertEquals(Map.of(), poll(-1));
    }

    @Test
    void makesNoGarbage() throws IOException {
        MemoryIO memory = MemoryIO.getInstance();
        PortEmulation canned = new PortEmulation() {
            @Override
            public int port_associate(int port, int source, long object, int events, long user) {
                return 0;
            }

            @Override
            public int port_dissociate(int port, int source, long object) {
                return 0;
            }

            @Override
            public int port_getn(int port, long events, int maxEvents, long count, long timeout) {
                memory.putShort(events + 4, (short) 4);
                memory.putLong(events + 8, near);
                return 0;
            }
        };
        try (AePoller other = canned.openPoller()) {
            assertGarbageFree(other, near);
        }
    }
}
