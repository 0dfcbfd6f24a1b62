package org.ae4j.testkit.rules;

import static org.ae4j.Ae.NONE;
import static org.ae4j.Ae.READABLE;
import static org.ae4j.Ae.WRITABLE;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Rules that must still hold after more calls than a fixed table or a batch has room for. */
public abstract class CountRules extends Rules {
    /** Just over 4,096, a common size for a ring or a list of changes. */
    private static final int MANY = 4_200;
    /** Updates are cheap enough to overflow a table of 16,384 too. */
    private static final int MANY_UPDATES = 17_000;

    @Test
    void s1_noUpdateIsLostAmongThousandsBetweenTwoPolls() throws IOException {
        BarePoller poller = barePoller();
        int first = fds.readyPair().near(),
                busy = fds.readyPair().near(),
                last = fds.readyPair().near();
        int dropped = fds.readyPair().near();
        poller.watch(dropped, READABLE);
        poller.poll(0);

        poller.watch(first, READABLE);
        for (int i = 0; i < MANY_UPDATES; i++) {
            poller.watch(busy, i % 2 == 0 ? WRITABLE : NONE);
        }
        poller.watch(last, READABLE);
        poller.watch(dropped, NONE);
        assertEquals(
                Map.of(first, READABLE, last, READABLE),
                poller.poll(0),
                "every update must hold, however many come between two polls");
        poller.watch(first, NONE);
        poller.watch(last, NONE);
        poller.expectSleep("once thousands of updates have left nothing watched");
    }

    @Test
    void s1_aReadyFdIsReportedByEachOfThousandsOfPolls() throws IOException {
        BarePoller poller = barePoller();
        int fd = fds.readyPair().near();
        poller.watch(fd, READABLE);
        for (int i = 0; i < MANY; i++) {
            assertEquals(Map.of(fd, READABLE), poller.poll(0), "every poll must report an fd that stays ready");
        }
    }

    @Test
    void s3_aWakeUpStillWorksAfterThousands() throws IOException {
        BarePoller poller = barePoller();
        for (int i = 0; i < MANY; i++) {
            poller.wakeup();
            poller.expectPromptPoll("each of thousands of wake-ups must end a poll");
        }
    }

    @Test
    void i2_thousandsOfWritesBetweenTwoPollsAllArrive() throws IOException {
        Pair pair = fds.pair();
        ByteBuffer from = Payload.random(0, MANY).limit(0);
        new Payload(Payload.random(0, MANY)).expectAt(io, pair.near(), patience, () -> {
            int taken = 1;
            while (taken > 0 && from.position() < MANY) {
                taken = io.write(pair.far(), from.limit(from.position() + 1));
            }
        });
    }
}
