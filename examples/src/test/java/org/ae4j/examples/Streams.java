package org.ae4j.examples;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketAddress;
import java.util.SplittableRandom;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.ae4j.Ae;
import org.ae4j.AeBackendStatus;
import org.junit.jupiter.api.function.Executable;

/** Blocking JDK sockets, for tests of servers that carry plain bytes. */
final class Streams {
    static final InetSocketAddress ANY_PORT = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);

    private static final int PIECE = 64 << 10;

    private Streams() {}

    static Stream<String> backends() {
        return Ae.backends().stream()
                .filter(status -> status.whyUnavailable().isEmpty())
                .map(AeBackendStatus::name);
    }

    /** Its buffers are small, so that the other side soon meets a full one. */
    static Socket connect(SocketAddress address) throws IOException {
        Socket socket = new Socket();
        socket.setReceiveBufferSize(64 << 10);
        socket.setSendBufferSize(64 << 10);
        socket.connect(address);
        return socket;
    }

    /** Sends more than the kernel holds, reads nothing until the sender is stuck, and expects it all and the end. */
    static void assertCarriesToASlowReader(Socket from, Socket to) throws Exception {
        assertCarriesToASlowReader(from, to, () -> {});
    }

    /** Does the same, and makes one more check while the sender is stuck. */
    static void assertCarriesToASlowReader(Socket from, Socket to, Executable whileStuck) throws Exception {
        AtomicInteger sent = new AtomicInteger();
        // Linux may grow one socket's buffer to 32 MiB, so until the sender is stuck there is far more to send.
        AtomicInteger pieces = new AtomicInteger(4_096);
        FutureTask<Void> sender = new FutureTask<>(() -> {
            for (; sent.get() < pieces.get(); sent.incrementAndGet()) {
                from.getOutputStream().write(piece(sent.get()));
            }
            from.shutdownOutput();
            return null;
        });
        new Thread(sender).start();
        for (int before = -1; sent.get() != before; Thread.sleep(50)) {
            before = sent.get();
        }
        assertDoesNotThrow(whileStuck);
        assertFalse(sender.isDone(), "nothing made the sender wait");
        pieces.set(512);
        InputStream in = to.getInputStream();
        int received = 0;
        for (byte[] bytes = in.readNBytes(PIECE); bytes.length > 0; bytes = in.readNBytes(PIECE)) {
            assertArrayEquals(piece(received++), bytes);
        }
        sender.get();
        assertEquals(sent.get(), received);
    }

    static void assertCarriesAByte(Socket from, Socket to) throws IOException {
        from.getOutputStream().write('x');
        assertEquals('x', to.getInputStream().read());
    }

    private static byte[] piece(int index) {
        byte[] bytes = new byte[PIECE];
        new SplittableRandom(index).nextBytes(bytes);
        return bytes;
    }
}
