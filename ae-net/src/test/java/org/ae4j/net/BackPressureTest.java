package org.ae4j.net;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BackPressureTest extends NetFixture {
    @Test
    void aClientThatDoesNotReadHasToWait() throws IOException {
        Pair pair = pair(ECHO);
        ByteBuffer request = ByteBuffer.wrap(noise(4 * MIB));
        pair.peer().sendUntilStuck(request);
        assertTrue(pair.probe().consumed < MIB);
        assertFalse(pair.connection().isWritable());
        assertSleeps();
        assertArrayEquals(request.array(), pair.peer().exchange(request, 4 * MIB));
        assertTrue(pair.connection().isWritable());
    }

    @Test
    void inputAndItsEndWaitForTheDrain() throws IOException {
        Pair pair = pair(DISCARD);
        pair.connection().write(ByteBuffer.allocate(MIB));
        pair.peer().send("x");
        pair.peer().channel.shutdownOutput();
        assertSleeps();
        assertEquals(List.of("open"), pair.probe().events);
        assertEquals(MIB, pair.peer().receiveToEnd().length);
        assertEquals(List.of("open", "drain", "data", "end", "close"), pair.probe().events);
    }

    @Test
    void bytesLeftWhileNotWritableComeAgain() throws IOException {
        Pair pair = pair((c, in) -> {
            while (in.hasRemaining() && c.isWritable()) {
                in.get();
                c.write(ByteBuffer.allocate(100 * KIB));
            }
        });
        pair.peer().send("0123456789");
        pair.peer().channel.shutdownOutput();
        assertEquals(1000 * KIB, pair.peer().receiveToEnd().length);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anEndlessStreamStillHearsItsPeer(boolean readAhead) throws IOException {
        Scripted.Step fill = c -> c.write(ByteBuffer.allocate(100 * KIB));
        Pair pair = pair(
                NARROW.withReadAhead(readAhead),
                Scripted.on("open", fill).and("drain", fill).and("data", AeConnection::close));
        pair.peer().receive(MIB);
        pair.peer().send("stop");
        ByteBuffer sink = ByteBuffer.allocateDirect(MIB);
        until(() -> pair.peer().channel.read(sink.clear()) < 0);
    }

    @Test
    void readAheadTakesAWholePipelineBeforeAnyReplyIsRead() throws IOException {
        Pair pair = pair(NARROW.withReadAhead(true), ECHO);
        pair.peer().send(noise(4 * MIB));
        pair.peer().channel.shutdownOutput();
        assertTrue(pair.probe().consumed < MIB);
        assertArrayEquals(noise(4 * MIB), pair.peer().receiveToEnd());
    }

    @Test
    void fullDuplexDeliversWhileNotWritable() throws IOException {
        Pair pair = pair(NARROW.withFullDuplex(true), DISCARD);
        pair.connection().write(ByteBuffer.allocate(MIB));
        pair.peer().send(noise(MIB));
        until(() -> pair.probe().consumed == MIB);
        assertFalse(pair.connection().isWritable());
    }

    @Test
    void aPauseHoldsBackTheRestUntilItIsUndone() throws IOException {
        Pair pair = pair((c, in) -> {
            c.write(ByteBuffer.wrap(new byte[] {in.get()}));
            c.pauseReading();
        });
        pair.peer().send("ab");
        pair.peer().channel.shutdownOutput();
        pair.peer().expect("a");
        assertSleeps();
        pair.peer().expectSilence();
        pair.connection().resumeReading();
        pair.peer().expect("b");
        assertFalse(pair.probe().events.contains("end"));
        pair.connection().resumeReading();
        pair.peer().expectLast("");
    }

    @Test
    void unreadBytesComeAgainWithTheNext() throws IOException {
        Pair pair = pair((c, in) -> {
            while (in.remaining() >= 4) {
                c.write(text(Integer.toHexString(in.getInt()) + ";"));
            }
            in.order(ByteOrder.LITTLE_ENDIAN);
        });
        for (String piece : List.of("ab", "c", "d0123x", "yz!")) {
            pair.peer().send(piece);
            passes(3);
        }
        pair.peer().expect("61626364;30313233;78797a21;");
    }
}
