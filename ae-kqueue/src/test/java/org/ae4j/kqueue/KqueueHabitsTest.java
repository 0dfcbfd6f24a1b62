package org.ae4j.kqueue;

import static org.ae4j.Ae.NONE;
import static org.ae4j.Ae.READABLE;
import static org.ae4j.Ae.WRITABLE;
import static org.ae4j.posix.Abi.EBADF;
import static org.ae4j.posix.Abi.EINVAL;
import static org.ae4j.posix.Abi.ENOENT;
import static org.ae4j.posix.Abi.ENOMEM;
import static org.ae4j.posix.Abi.EPIPE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.kenai.jffi.MemoryIO;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.ae4j.posix.Os;
import org.ae4j.posix.emulation.Linux;
import org.ae4j.posix.emulation.PollerFixture;
import org.ae4j.spi.AePoller;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Each test brings out a habit of the kernel, checks that it showed, and that the poller hid it. */
@EnabledOnOs(value = OS.LINUX, disabledReason = "the emulation runs on Linux")
@Timeout(value = 30, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class KqueueHabitsTest extends PollerFixture {
    private static final int O_RDWR = 2, O_NOCTTY = 0x100;

    private KeventEmulation kernel;

    private void start(Os os) throws IOException {
        kernel = new KeventEmulation(os);
        poller = kernel.openPoller();
    }

    @ParameterizedTest
    @EnumSource(names = {"MACOS", "FREEBSD", "OPENBSD"})
    void aPipeWithNoReaderIsReportedInSpiteOfEpipe(Os os) throws IOException {
        start(os);
        int[] pipe = own(poller.io().pipe());
        close(pipe[0]);
        poller.update(pipe[1], NONE, WRITABLE);
        assertEquals(List.of(EPIPE), kernel.refusals);
        assertEquals(WRITABLE, poll(-1).get(pipe[1]) & WRITABLE);

        poller.update(pipe[1], WRITABLE, NONE);
        assertEquals(Map.of(), poll(0));
    }

    @Test
    void anErrorEntryUndoesTheRestOfTheUpdate() throws IOException {
        start(Os.FREEBSD);
        int[] pair = pair();
        send(pair[1]);
        kernel.outOfMemory = true;
        assertThrows(IOException.class, () -> poller.update(pair[0], NONE, BOTH));
        assertEquals(List.of(ENOMEM, ENOENT), kernel.refusals);
        assertEquals(Map.of(), poll(0));
    }

    @Test
    void aFailedDeleteDoesNotHideTheNext() throws IOException {
        start(Os.FREEBSD);
        int fd = pair()[0];
        poller.update(fd, NONE, READABLE);
        close(fd);
        assertEquals(fd, pair()[0], "the number is reused");
        poller.update(fd, READABLE, BOTH);
        assertEquals(Map.of(fd, WRITABLE), poll(0));

        poller.update(fd, BOTH, NONE);
        assertEquals(List.of(ENOENT), kernel.refusals);
        assertEquals(Map.of(), poll(0));
    }

    @Test
    void aClosedDescriptorTakesNoNewDirection() throws IOException {
        start(Os.OPENBSD);
        int fd = pair()[0];
        poller.update(fd, NONE, READABLE);
        close(fd);
        assertThrows(IOException.class, () -> poller.update(fd, READABLE, BOTH));
        assertTrue(kernel.refusals.contains(EBADF));
    }

    @ParameterizedTest
    @EnumSource(names = {"MACOS", "FREEBSD"})
    void devNullIsAlwaysReadyInSpiteOfTheRefusal(Os os) throws IOException {
        start(os);
        int fd = own(Linux.C.open("/dev/null", O_RDWR))[0];
        poller.update(fd, NONE, BOTH);
        assertEquals(os == Os.MACOS ? EINVAL : KeventEmulation.ENODEV, kernel.refusals.get(0));
        assertEquals(Map.of(fd, BOTH), poll(-1));
    }

    @Test
    void aRefusedTerminalIsAnErrorAndNotASpin() throws IOException {
        start(Os.MACOS);
        int fd = own(Linux.C.open("/dev/ptmx", O_RDWR | O_NOCTTY))[0];
        assertThrows(IOException.class, () -> poller.update(fd, NONE, READABLE));
        assertEquals(EINVAL, kernel.refusals.get(0));
        assertEquals(Map.of(), poll(0));
    }

    @Test
    void aHalfCloseDoesNotMakeAFullSocketWritable() throws IOException {
        start(Os.MACOS);
        int[] pair = pair();
        while (poller.io().write(pair[0], ByteBuffer.allocate(65536)) > 0) {}
        poller.io().shutdownOutput(pair[1]);
        poller.update(pair[0], NONE, BOTH);
        assertEquals(Map.of(pair[0], READABLE), poll(0));
    }

    @Test
    void theLongestTimeOutIsOneThatMacosTakes() throws IOException {
        start(Os.MACOS);
        poller.wakeup();
        assertEquals(Map.of(), poll(Long.MAX_VALUE));
    }

    @Test
    void aFullListSeparatesNoDescriptorsDirections() throws IOException {
        start(Os.FREEBSD);
        Map<Integer, Integer> expected = new HashMap<>();
        for (int i = 0; i < 300; i++) {
            for (int fd : pair()) {
                send(fd);
                poller.update(fd, NONE, READABLE);
                expected.put(fd, BOTH);
            }
        }
        for (int fd : expected.keySet()) {
            poller.update(fd, READABLE, BOTH);
        }
        assertEquals(expected, poll(0));
    }

    @Test
    void makesNoGarbage() throws IOException {
        start(Os.MACOS);
        int ready = pair()[0];
        MemoryIO memory = MemoryIO.getInstance();
        KeventEmulation canned = new KeventEmulation(Os.MACOS) {
            @Override
            public int kevent(int queue, long changes, int changeCount, long events, int maxEvents, long timeout) {
                if (changeCount > 0) {
                    return changeCount;
                }
                memory.putLong(events, ready);
                return 1;
            }

            @Override
            public int fstat(int fd, long stat) {
                memory.putLong(stat, 0);
                return 0;
            }
        };
        try (AePoller other = canned.openPoller()) {
            assertGarbageFree(other, ready);
        }
    }
}
