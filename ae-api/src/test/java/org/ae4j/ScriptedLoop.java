package org.ae4j;

import static org.mockito.ArgumentMatchers.any;
import static org.mockito.ArgumentMatchers.anyLong;
import static org.mockito.Mockito.doAnswer;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.when;

import java.io.IOException;
import java.util.function.Consumer;
import org.ae4j.spi.AeBackend;
import org.ae4j.spi.AeFiredEvents;
import org.ae4j.spi.AePoller;
import org.junit.jupiter.api.BeforeEach;

/** A loop on a mock poller and a clock that the test moves. The clock starts just before it wraps. */
abstract class ScriptedLoop {
    static final int NOW = Ae.ALL_EVENTS | Ae.DONT_WAIT;

    final AePoller poller = mock(AePoller.class);
    final AeBackend backend = mock(AeBackend.class);
    volatile long time = Long.MAX_VALUE - 1_000;
    AeEventLoop loop;

    @BeforeEach
    void open() throws IOException {
        when(backend.name()).thenReturn("scripted");
        when(backend.openPoller()).thenReturn(poller);
        when(backend.nanoTime()).thenAnswer(call -> time);
        loop = Ae.builder().backend(backend).build();
    }

    void onPoll(Consumer<AeFiredEvents> script) throws IOException {
        doAnswer(call -> {
                    script.accept(call.getArgument(1));
                    return null;
                })
                .when(poller)
                .poll(anyLong(), any());
    }

    synchronized void elapse(long nanos) {
        time += nanos;
    }
}
