package org.ae4j.net;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.SocketException;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;

/** The other end of a connection: a JDK channel that runs the test's loop whenever it has to wait. */
final class Peer implements AutoCloseable {
    final SocketChannel channel;
    private final NetFixture test;

    Peer(NetFixture test, SocketChannel channel) throws IOException {
        this.test = test;
        this.channel = channel;
        channel.configureBlocking(false);
    }

    void send(String text) throws IOException {
        send(text.getBytes(ISO_8859_1));
    }

    void send(byte[] bytes) throws IOException {
        ByteBuffer rest = ByteBuffer.wrap(bytes);
        if (!offer(rest)) {
            test.until(() -> offer(rest));
        }
    }

    /** Writes some, and says whether that was all. */
    boolean offer(ByteBuffer rest) throws IOException {
        int count = channel.write(rest.slice(rest.position(), Math.min(rest.remaining(), 256 << 10)));
        return !rest.position(rest.position() + count).hasRemaining();
    }

    /** Sends until the other side has long stopped taking anything. */
    void sendUntilStuck(ByteBuffer rest) throws IOException {
        int before;
        do {
            before = rest.position();
            offer(rest);
            test.passes(20);
        } while (rest.position() > before);
    }

    byte[] receive(int count) throws IOException {
        return exchange(ByteBuffer.allocate(0), count);
    }

    /** Sends and receives at once. */
    byte[] exchange(ByteBuffer out, int count) throws IOException {
        ByteBuffer in = ByteBuffer.allocate(count);
        test.until(() -> {
            if (out.hasRemaining()) {
                offer(out);
            }
            in.limit(Math.min(count, in.position() + (256 << 10)));
            return channel.read(in) < 0 || in.position() == count;
        });
        assertEquals(count, in.position(), "bytes before the end of the stream");
        return in.array();
    }

    byte[] receiveToEnd() throws IOException {
        ByteArrayOutputStream all = new ByteArrayOutputStream();
        ByteBuffer in = ByteBuffer.allocate(256 << 10);
        test.until(() -> {
            int count = channel.read(in.clear());
            all.write(in.array(), 0, in.position());
            return count < 0;
        });
        return all.toByteArray();
    }

    void expect(String text) throws IOException {
        assertEquals(text, new String(receive(text.length()), ISO_8859_1));
    }

    void expectLast(String text) throws IOException {
        assertEquals(text, new String(receiveToEnd(), ISO_8859_1));
    }

    void expectEcho() throws IOException {
        send("ping");
        expect("ping");
    }

    /** Nothing has arrived, not even the end. It runs no pass. */
    void expectSilence() throws IOException {
        assertEquals(0, channel.read(ByteBuffer.allocate(1)));
    }

    void expectReset() {
        assertThrows(SocketException.class, this::receiveToEnd);
    }

    void reset() throws IOException {
        channel.setOption(StandardSocketOptions.SO_LINGER, 0).close();
    }

    @Override
    public void close() throws IOException {
        channel.close();
    }
}
