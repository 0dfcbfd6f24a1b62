package org.ae4j.net.sim;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assertions.fail;

import java.io.IOException;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.util.List;
import org.ae4j.net.AeConnection;
import org.ae4j.net.AeHandler;

/** One end of a connection. It checks the order of its calls and each byte: every stream carries the same sequence. */
class Party implements AeHandler {
    AeConnection connection;
    /** Its own address and its peer's. */
    List<SocketAddress> addresses;

    long sent;
    long received;
    boolean ended;
    boolean closed;
    long closedAt;
    Throwable cause;

    void opened() throws IOException {}

    /** The bytes have been checked and counted. */
    void got(int count) throws IOException {}

    void drained() {}

    void peerEnded() {
        connection.close();
    }

    void finished() {}

    /** Writes the next bytes of the sequence. */
    final void send(long count) {
        ByteBuffer bytes = ByteBuffer.allocate((int) count);
        for (int i = 0; i < count; i++) {
            bytes.put(byteAt(sent + i));
        }
        sent += connection.isOpen() ? count : 0;
        connection.write(bytes.flip());
    }

    @Override
    public final void onOpen(AeConnection c) throws IOException {
        assertTrue(connection == null, "onOpen must be the first call");
        connection = c;
        addresses = List.of(c.localAddress(), c.remoteAddress());
        opened();
    }

    @Override
    public final void onData(AeConnection c, ByteBuffer in) throws IOException {
        assertFalse(closed || ended, "data after the end");
        int count = in.remaining();
        for (; in.hasRemaining(); received++) {
            if (in.get() != byteAt(received)) {
                fail("byte " + received + " is wrong");
            }
        }
        got(count);
    }

    @Override
    public final void onDrain(AeConnection c) {
        assertTrue(!closed && c.isWritable(), "onDrain on a connection that is not writable");
        drained();
    }

    @Override
    public final void onEnd(AeConnection c) {
        assertFalse(closed || ended, "onEnd came twice, or after onClose");
        ended = true;
        peerEnded();
    }

    @Override
    public final void onClose(AeConnection c, Throwable why) {
        assertEquals(connection, c, "onClose without onOpen");
        assertFalse(closed, "onClose came twice");
        if (why != null && !(why instanceof IOException)) {
            fail("a connection was closed by a fault in the code", why);
        }
        closed = true;
        closedAt = c.loop().nanoTime();
        cause = why;
        finished();
    }

    private static byte byteAt(long offset) {
        return (byte) ((offset * 0x9E3779B97F4A7C15L) >>> 56);
    }

    /** Sends back what it gets. */
    static class Echo extends Party {
        @Override
        void got(int count) {
            send(count);
        }
    }

    /** Sends so many bytes, a piece at a time while it may, and then ends its output. */
    static class Source extends Party {
        static final int PIECE = 700;

        final long total;

        Source(long total) {
            this.total = total;
        }

        @Override
        void opened() {
            drained();
        }

        @Override
        void drained() {
            while (sent < total && connection.isWritable()) {
                send(Math.min(PIECE, total - sent));
            }
            if (sent == total) {
                connection.shutdownOutput();
            }
        }

        @Override
        void peerEnded() {}
    }
}
