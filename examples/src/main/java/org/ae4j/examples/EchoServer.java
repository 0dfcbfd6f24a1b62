package org.ae4j.examples;

import static java.net.StandardSocketOptions.TCP_NODELAY;
import static org.ae4j.Ae.READABLE;
import static org.ae4j.Ae.WRITABLE;

import java.io.IOException;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Map;
import org.ae4j.AeEventLoop;
import org.ae4j.AeFileProc;
import org.ae4j.AeIo;
import org.jspecify.annotations.Nullable;

/** An echo server on the raw API. It runs on its loop's thread. */
public final class EchoServer {
    private final AeEventLoop loop;
    private final AeIo io;
    private final int listener;
    private final ByteBuffer shared = ByteBuffer.allocateDirect(64 * 1024);
    private final AeFileProc onReadable = this::onReadable;
    private long nextWarning;

    /** Starts to listen. The caller runs the loop. */
    public EchoServer(AeEventLoop loop, SocketAddress address) throws IOException {
        this.loop = loop;
        this.io = loop.io();
        this.listener = io.listen(address, 4096, Map.of(TCP_NODELAY, true));
        this.nextWarning = loop.nanoTime();
        // Starting from a timer loads the timer's classes now. Later the process may have no descriptor left to load
        // them with.
        loop.after(Duration.ZERO, this::startAccepting);
    }

    /** Where it listens. */
    public SocketAddress address() throws IOException {
        return io.localAddress(listener);
    }

    private void startAccepting() {
        loop.createFileEvent(listener, READABLE, this::onAcceptable);
    }

    private void onAcceptable(AeEventLoop loop, int fd, @Nullable Object unused, int mask) {
        int client = AeIo.NO_CONNECTION;
        try {
            client = io.accept(listener);
            if (client != AeIo.NO_CONNECTION) {
                loop.createFileEvent(client, READABLE, onReadable);
            }
        } catch (IOException | RuntimeException e) {
            io.close(client); // It may have been accepted and then failed to register.
            // When descriptors run out the listener stays readable. Ignore it for a while, or the loop would spin.
            loop.deleteFileEvent(listener, READABLE);
            loop.after(Duration.ofMillis(100), this::startAccepting);
            if (loop.nanoTime() - nextWarning >= 0) {
                nextWarning = loop.nanoTime() + Duration.ofMinutes(1).toNanos();
                System.err.println(e.getMessage());
            }
        }
    }

    private void onReadable(AeEventLoop loop, int fd, @Nullable Object unused, int mask) {
        try {
            // Nothing is read while output waits, so at the end of the stream all has been echoed.
            if (io.read(fd, shared.clear()) < 0) {
                io.close(fd);
                return;
            }
            io.write(fd, shared.flip());
            if (shared.hasRemaining()) {
                // The client is slow. Keep the rest, and read no more until it has gone.
                ByteBuffer rest =
                        ByteBuffer.allocate(shared.remaining()).put(shared).flip();
                loop.createFileEvent(fd, WRITABLE, (l, f, d, m) -> onWritable(fd, rest));
                loop.deleteFileEvent(fd, READABLE);
            }
        } catch (IOException e) {
            io.close(fd); // The client has gone.
        }
    }

    private void onWritable(int fd, ByteBuffer rest) {
        try {
            io.write(fd, rest);
            if (!rest.hasRemaining()) {
                loop.createFileEvent(fd, READABLE, onReadable);
                loop.deleteFileEvent(fd, WRITABLE);
            }
        } catch (IOException e) {
            io.close(fd);
        }
    }
}
