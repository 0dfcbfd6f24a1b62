package org.ae4j.examples;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import java.io.IOException;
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

/** Blocking JDK sockets, for tests of servers that carry plain bytes. */
final class Streams {
    static final InetSocketAddress ANY_PORT = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);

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
        byte[] bytes = new byte[32 << 20];
        new SplittableRandom(1).nextBytes(bytes);
        AtomicInteger sent = new AtomicInteger();
        FutureTask<Void> sender = new FutureTask<>(() -> {
            for (int piece = 64 << 10; sent.get() < bytes.length; sent.addAndGet(piece)) {
                from.getOutputStream().write(bytes, sent.get(), piece);
            }
            from.shutdownOutput();
            return null;
        });
        new Thread(sender).start();
        for (int before = -1; sent.get() != before; Thread.sleep(50)) {
            before = sent.get();
        }
        assertFalse(sender.isDone(), "nothing made the sender wait");
        assertArrayEquals(bytes, to.getInputStream().readAllBytes());
        sender.get();
    }

    static void assertCarriesAByte(Socket from, Socket to) throws IOException {
        from.getOutputStream().write('x');
        assertEquals('x', to.getInputStream().read());
    }
}
