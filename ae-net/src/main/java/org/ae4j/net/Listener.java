package org.ae4j.net;

import static org.ae4j.Ae.READABLE;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.BindException;
import java.net.SocketAddress;
import java.net.SocketOption;
import java.net.UnixDomainSocketAddress;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.IntConsumer;
import org.ae4j.AeIo;
import org.jspecify.annotations.Nullable;

/** One listening socket, on one loop. */
final class Listener {
    /** A flood of new clients must not hold up the old ones. */
    private static final int ACCEPTS_PER_EVENT = 64;

    private static final Duration PAUSE = Duration.ofMillis(20);
    private static final long WARNING_GAP_NANOS = TimeUnit.MINUTES.toNanos(1);

    private final Hub hub;
    private final IntConsumer onAccept;
    private final int fd;
    private final SocketAddress address;
    private @Nullable SocketFile file;
    /**
     * Descriptors that are held while we accept and given up when we cannot, so that clients never take the process's
     * last ones. Without one the JVM cannot load a class from a directory, and then never tries again.
     */
    private int[] reserve = {};

    private long pauseTimer = -1;
    private long nextWarning;
    private boolean closed;

    Listener(Hub hub, SocketAddress address, int backlog, Map<SocketOption<?>, ?> options, IntConsumer onAccept)
            throws IOException {
        this.hub = hub;
        this.onAccept = onAccept;
        this.nextWarning = hub.loop.nanoTime();
        this.fd = address instanceof UnixDomainSocketAddress unix
                ? listenOnFile(unix, backlog, options)
                : hub.io.listen(address, backlog, options);
        try {
            this.address = hub.io.localAddress(fd);
            watch();
        } catch (IOException | RuntimeException e) {
            close();
            throw e;
        }
    }

    SocketAddress address() {
        return address;
    }

    void close() {
        if (closed) {
            return;
        }
        closed = true;
        hub.loop.deleteTimeEvent(pauseTimer);
        freeReserve();
        try {
            // While we still listen, no other server can mistake the file for a dead one's and replace it.
            if (file != null) {
                file.delete();
            }
        } catch (IOException e) {
            Log.warn("cannot delete a server's socket file", e);
        }
        hub.io.close(fd);
    }

    private int listenOnFile(UnixDomainSocketAddress unix, int backlog, Map<SocketOption<?>, ?> options)
            throws IOException {
        Optional<SocketFile> old = SocketFile.at(unix.getPath());
        int listener;
        try {
            listener = hub.io.listen(unix, backlog, options);
        } catch (BindException e) {
            if (old.isEmpty() || !old.get().isAbandoned(hub.io)) {
                throw e;
            }
            old.get().delete();
            old = Optional.empty();
            listener = hub.io.listen(unix, backlog, options);
        }
        try {
            // A simulated backend makes no file, and one that was there all along is not ours.
            file = old.isEmpty() ? SocketFile.at(unix.getPath()).orElse(null) : null;
            return listener;
        } catch (IOException e) {
            hub.io.close(listener);
            throw e;
        }
    }

    private void watch() throws IOException {
        reserve = hub.io.pipe();
        hub.loop.createFileEvent(fd, READABLE, (loop, listener, data, mask) -> acceptBatch());
    }

    private void acceptBatch() {
        try {
            for (int i = 0; i < ACCEPTS_PER_EVENT && !closed; i++) {
                int client = hub.io.accept(fd);
                if (client == AeIo.NO_CONNECTION) {
                    return;
                }
                onAccept.accept(client);
            }
        } catch (IOException e) {
            cannotAccept(e);
        } catch (Error e) {
            // The loop is about to drop this proc for throwing, and the server must not go deaf.
            if (!closed) {
                pause();
            }
            throw e;
        }
    }

    /** Out of descriptors, the listener stays readable. Clients wait in the backlog while we look away. */
    private void cannotAccept(Exception why) {
        pause();
        long now = hub.loop.nanoTime();
        if (now - nextWarning >= 0) {
            nextWarning = now + WARNING_GAP_NANOS;
            Log.warn("cannot accept on " + address + " just now, and will keep trying", why);
        }
    }

    private void pause() {
        freeReserve();
        hub.loop.deleteFileEvent(fd, READABLE);
        hub.loop.deleteTimeEvent(pauseTimer);
        pauseTimer = hub.loop.after(PAUSE, this::resume);
    }

    private void resume() {
        try {
            watch();
        } catch (IOException | UncheckedIOException e) {
            cannotAccept(e);
            return;
        }
        // Even if nobody waits: this is how we learn that the reserve has taken the last descriptors.
        acceptBatch();
    }

    private void freeReserve() {
        for (int held : reserve) {
            hub.io.close(held);
        }
        reserve = new int[0];
    }
}
