package org.ae4j.net;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class HangUpTest extends TlsFixture {
    @ParameterizedTest
    @ValueSource(strings = {"end", "reset", TLS_13, TLS_12})
    void c35_aPausedHandlerHearsOfItOnceAndAheadOfTheInput(String how) throws IOException {
        Pair pair = how.startsWith("TLS") ? tlsPair(how, NARROW, DISCARD) : pair(DISCARD);
        pair.connection().pauseReading();
        pair.peer().send("a query");
        passes(3);
        if (how.equals("reset")) {
            pair.peer().reset();
        } else {
            pair.peer().end();
        }
        until(() -> pair.probe().hangUps > 0);
        assertSleeps();
        assertEquals(List.of("open"), pair.probe().events);
        pair.connection().resumeReading();
        until(() -> pair.probe().consumed == 7 && !pair.connection().isOpen());
        pair.peer().close();
        causeOf(pair);
        assertEquals(1, pair.probe().hangUps);
    }

    @Test
    void c35_aHandlerThatWaitsForManyRepliesHearsOfIt() throws IOException {
        Pair pair = pair((c, in) -> {
            in.get();
            c.writeLater(new CompletableFuture<>());
        });
        pair.peer().send(new byte[100]);
        pair.peer().close();
        until(() -> pair.probe().hangUps > 0);
        assertEquals(65, pair.probe().consumed);
    }

    @Test
    void c35_bytesThatTheHandlerHasLeftDoNotHideIt() throws IOException {
        Pair pair = pair(HOARD);
        pair.peer().send(noise(50_000));
        until(() -> pair.connection().stats().unreadBytes() == 50_000);
        pair.connection().pauseReading();
        pair.peer().send("more");
        pair.peer().end();
        until(() -> pair.probe().hangUps > 0);
    }

    @Test
    void c35_itDoesNotComeAfterAClose() throws IOException {
        Pair pair = pair(Scripted.on("open", AeConnection::close));
        pair.peer().expectLast("");
        pair.peer().close();
        assertNull(causeOf(pair));
        assertEquals(0, pair.probe().hangUps);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "no newline"})
    void c35_onEndGetsTheBytesThatWereLeft(String rest) throws IOException {
        Pair pair = pair(new AeHandler() {
            @Override
            public void onData(AeConnection c, ByteBuffer in) {
                in.position(in.position()
                        + ISO_8859_1.decode(in.duplicate()).toString().indexOf('\n')
                        + 1);
            }

            @Override
            public void onEnd(AeConnection c, ByteBuffer unread) throws IOException {
                c.writeShared(unread);
                onEnd(c);
            }
        });
        pair.peer().send("a line\n" + rest);
        pair.peer().end();
        pair.peer().expectLast(rest);
        assertNull(causeOf(pair));
    }
}
