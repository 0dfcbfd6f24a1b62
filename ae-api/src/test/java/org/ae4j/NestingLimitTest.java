package org.ae4j;

import static org.ae4j.Ae.NOMORE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.time.Duration;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

/** Passes that nest without end are refused while there is still stack to clean up with. */
class NestingLimitTest extends ScriptedLoop {
    private int depth;
    private int finalized;

    @Test
    void tasks() throws InterruptedException {
        nestWithoutEnd(loop::execute);
    }

    @Test
    void actions() throws InterruptedException {
        nestWithoutEnd(loop::beforeNextSleep);
    }

    @Test
    void timers() throws InterruptedException {
        nestWithoutEnd(nest -> loop.createTimeEvent(
                0,
                (l, id, data) -> {
                    nest.run();
                    return NOMORE;
                },
                null,
                (l, data) -> finalized++));

        assertEquals(65, finalized, "each that ran, and the one that was left");
    }

    private void nestWithoutEnd(Consumer<Runnable> schedule) throws InterruptedException {
        Runnable nest = new Runnable() {
            @Override
            public void run() {
                if (++depth <= 64) {
                    schedule.accept(this);
                    loop.processEvents(NOW);
                }
            }
        };
        schedule.accept(nest);

        Throwable cause = assertThrows(AeCallbackException.class, () -> loop.processEvents(NOW));
        while (cause.getCause() != null) {
            cause = cause.getCause();
        }

        assertEquals(64, depth);
        assertTrue(cause instanceof IllegalStateException && cause.getMessage().contains("64 deep"), cause::toString);
        loop.processEvents(NOW);
        assertEquals(65, depth, "what the refused pass would have run must come in the next");
        loop.close();
        assertTrue(loop.awaitClosed(Duration.ZERO));
    }
}
