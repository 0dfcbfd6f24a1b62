package org.ae4j;

import static org.ae4j.Ae.ALL_EVENTS;
import static org.ae4j.Ae.BARRIER;
import static org.ae4j.Ae.NONE;
import static org.ae4j.Ae.READABLE;
import static org.ae4j.Ae.WRITABLE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.ArgumentMatchers.anyInt;
import static org.mockito.ArgumentMatchers.anyLong;
import static org.mockito.ArgumentMatchers.eq;
import static org.mockito.Mockito.doAnswer;
import static org.mockito.Mockito.doThrow;
import static org.mockito.Mockito.inOrder;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.never;
import static org.mockito.Mockito.times;
import static org.mockito.Mockito.verify;
import static org.mockito.Mockito.when;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.ae4j.spi.AeFiredEvents;
import org.junit.jupiter.api.Test;
import org.mockito.InOrder;

/** What only a scripted poller shows: the exact calls of the SPI, and what follows when they misbehave. */
class ScriptedPollerTest extends ScriptedLoop {
    private final IOException refused = new IOException("refused");

    private final List<Object> calls = new ArrayList<>();
    private final AeFileProc record = (l, fd, data, mask) -> calls.add(fd + ":" + mask);

    @Test
    void thePollerHearsOnlyOfChangedDirections() throws IOException {
        loop.createFileEvent(7, READABLE, record);
        loop.createFileEvent(7, READABLE | BARRIER, record);
        loop.createFileEvent(7, WRITABLE, record);
        loop.deleteFileEvent(7, BARRIER);
        loop.deleteFileEvent(7, READABLE | WRITABLE);
        loop.deleteFileEvent(7, READABLE);

        InOrder order = inOrder(poller);
        order.verify(poller).update(7, NONE, READABLE);
        order.verify(poller).update(7, READABLE, READABLE | WRITABLE);
        order.verify(poller).update(7, READABLE | WRITABLE, NONE);
        verify(poller, times(3)).update(anyInt(), anyInt(), anyInt());
    }

    @Test
    void aRefusedUpdateChangesNothing() throws IOException {
        loop.createFileEvent(7, READABLE, record, "old");
        doThrow(refused).when(poller).update(anyInt(), anyInt(), anyInt());

        UncheckedIOException error =
                assertThrows(UncheckedIOException.class, () -> loop.createFileEvent(7, WRITABLE, record, "new"));

        assertSame(refused, error.getCause());
        assertEquals(READABLE, loop.getFileEvents(7));
        assertEquals("old", loop.getFileClientData(7));
    }

    @Test
    void aProcThatThrowsKeepsANumberHoweverOftenItReusedIt() throws IOException {
        when(poller.io()).thenReturn(mock(AeIo.class));
        onPoll(fired -> fired.add(7, READABLE));
        AeFileProc[] itself = new AeFileProc[1];
        itself[0] = (l, fd, data, mask) -> {
            for (int i = 0; i < 256; i++) {
                l.io().close(fd);
                l.createFileEvent(fd, READABLE, itself[0]);
            }
            throw new IllegalStateException();
        };
        try (AeEventLoop withIo = Ae.builder().backend(backend).build()) {
            withIo.createFileEvent(7, READABLE, itself[0]);

            AeCallbackException error = assertThrows(AeCallbackException.class, () -> withIo.processEvents(NOW));

            assertEquals(IllegalStateException.class, error.getCause().getClass());
            assertEquals(READABLE, withIo.getFileEvents(7));
        }
    }

    @Test
    void aProcThatThrowsAfterANestedPassLosesItsDirection() throws IOException {
        onPoll(fired -> fired.add(7, READABLE));
        loop.createFileEvent(7, READABLE, (l, fd, data, mask) -> {
            if (calls.isEmpty()) {
                calls.add("outer");
                l.processEvents(NOW);
                throw new IllegalStateException();
            }
        });

        assertThrows(AeCallbackException.class, () -> loop.processEvents(NOW));

        assertEquals(NONE, loop.getFileEvents(7));
    }

    @Test
    void aProcThatThrowsLeavesItsReplacementRegistered() throws IOException {
        onPoll(fired -> fired.add(7, READABLE));
        loop.createFileEvent(7, READABLE, (l, fd, data, mask) -> {
            l.createFileEvent(fd, READABLE, record);
            throw new IllegalStateException();
        });

        assertThrows(AeCallbackException.class, () -> loop.processEvents(NOW));
        loop.processEvents(NOW);

        assertEquals(List.of("7:1"), calls);
    }

    @Test
    void aTableThatCannotGrowLeavesNothingInThePoller() throws IOException {
        int fd = Integer.MAX_VALUE / 3 * 2; // Half as much again is more than any array holds.

        assertThrows(OutOfMemoryError.class, () -> loop.createFileEvent(fd, READABLE, record));

        verify(poller).update(fd, READABLE, NONE);
        assertEquals(NONE, loop.getFileEvents(fd));
    }

    @Test
    void aPollThatRunsOutOfMemoryThrowsOnlyOnceNoTaskWaits() throws IOException {
        doThrow(OutOfMemoryError.class).when(poller).poll(anyLong(), any());
        loop.execute(() -> calls.add("task"));

        assertEquals(1, loop.processEvents(NOW));

        assertEquals(List.of("task"), calls);
        assertThrows(OutOfMemoryError.class, () -> loop.processEvents(NOW));
    }

    @Test
    void onePollMayReportEveryDescriptor() throws IOException {
        IntStream.range(0, 1_000).forEach(fd -> loop.createFileEvent(fd, READABLE, record));
        onPoll(fired -> IntStream.range(0, 1_000).forEach(fd -> fired.add(fd, READABLE)));

        assertEquals(1_000, loop.processEvents(NOW));

        assertEquals(IntStream.range(0, 1_000).mapToObj(fd -> fd + ":1").toList(), calls);
    }

    @Test
    void repeatsMergeAndStrayReportsAreIgnored() throws IOException {
        loop.createFileEvent(7, READABLE | WRITABLE, record);
        loop.createFileEvent(8, READABLE, record);
        onPoll(fired -> {
            for (int i = 0; i < 500; i++) {
                fired.add(7, WRITABLE);
                fired.add(8, WRITABLE | BARRIER);
                fired.add(7, READABLE);
            }
            List.of(-1, 9, Integer.MAX_VALUE).forEach(fd -> fired.add(fd, READABLE));
        });

        assertEquals(1, loop.processEvents(NOW));
        assertEquals(List.of("7:3"), calls);
    }

    @Test
    void aFailedPollIsThrownAndLeavesNoStaleEvent() throws IOException {
        loop.createFileEvent(7, READABLE, record);
        doAnswer(call -> {
                    call.<AeFiredEvents>getArgument(1).add(7, READABLE);
                    throw refused;
                })
                .when(poller)
                .poll(anyLong(), any());
        assertSame(refused, assertThrows(UncheckedIOException.class, loop::run).getCause());

        onPoll(fired -> {});
        assertEquals(0, loop.processEvents(NOW));
    }

    @Test
    void theTimeOutIsExactAcrossAWrapOfTheClock() throws IOException {
        loop.after(Duration.ofNanos(5_000), () -> {});
        elapse(4_999);
        assertEquals(0, loop.processEvents(ALL_EVENTS));
        verify(poller).poll(eq(1L), any());

        elapse(1);
        assertEquals(1, loop.processEvents(ALL_EVENTS));
        loop.processEvents(ALL_EVENTS);
        verify(poller).poll(eq(-1L), any());
    }

    @Test
    void aPeriodFinerThanAMillisecondIsKept() {
        loop.every(Duration.ofNanos(1_500), () -> calls.add("tick"));
        for (int i = 0; i < 9; i++) {
            elapse(500);
            loop.processEvents(NOW);
        }
        assertEquals(3, calls.size());
    }

    @Test
    void onlyASleepingLoopIsWokenAndOnlyOnce() throws IOException {
        loop.execute(() -> {});
        loop.processEvents(ALL_EVENTS);
        verify(poller, never()).wakeup();

        onPoll(fired -> {
            loop.execute(() -> {});
            loop.execute(() -> {});
            loop.stop();
        });
        assertEquals(2, loop.processEvents(ALL_EVENTS));
        verify(poller).wakeup();
    }

    @Test
    void heldActionsAreRetriedWithoutSpinning() throws IOException {
        try (AeEventLoop tolerant = Ae.builder()
                .backend(backend)
                .onError((l, error) -> calls.add(error.kind()))
                .build()) {
            tolerant.beforeNextSleep(() -> calls.add("action"));
            tolerant.setBeforeSleepProc(l -> {
                throw new IllegalStateException("disk full");
            });
            tolerant.processEvents(ALL_EVENTS | Ae.CALL_BEFORE_SLEEP);

            assertEquals(List.of(AeCallbackException.Kind.BEFORE_SLEEP), calls);
            verify(poller).poll(eq(50_000_000L), any());
        }
    }

    @Test
    void aPollerThatFailsToCloseStillLeavesTheLoopClosed() throws Exception {
        doThrow(refused).when(poller).close();
        assertSame(
                refused, assertThrows(UncheckedIOException.class, loop::close).getCause());
        assertTrue(loop.awaitClosed(Duration.ZERO));
        loop.close();
        verify(poller).close();
    }

    @Test
    void aPollerThatFailsToOpenIsNamed() throws IOException {
        when(backend.openPoller()).thenThrow(refused);
        assertEquals(
                "cannot open a loop on scripted: refused",
                assertThrows(UncheckedIOException.class, Ae.builder().backend(backend)::build)
                        .getMessage());
    }
}
