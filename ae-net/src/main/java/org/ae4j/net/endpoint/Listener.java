package org.ae4j.net.endpoint;

import static org.ae4j.Ae.READABLE;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.BindException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketOption;
import java.net.UnixDomainSocketAddress;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.ae4j.AeEventLoop;
import org.ae4j.AeIo;
import org.ae4j.net.buffer.Tuning;
import org.ae4j.net.stream.Log;
import org.ae4j.net.transport.Wildcard;
import org.jspecify.annotations.Nullable;

/** One listening socket, on one loop. */
final class Listener {
    /** Decides whether new clients are admitted. */
    interface Gate {
        /** Whether a new client should stay in the backlog, because a place may be about to be free. */
        boolean expectsRoom();

        /** Notes whether a client waits in the backlog. */
        void setWaiting(boolean clientWaits);

        /** Takes over a new client's descriptor. An address is null if it is not known. */
        void admit(int fd, @Nullable SocketAddress local, @Nullable SocketAddress remote);
    }

    private final AeEventLoop loop;
    private final Gate gate;
    private final Consumer<SocketAddress> notePeer = this::notePeer;
    private final int fd;
    private final SocketAddress address;
    private final @Nullable SocketFile file;
    private @Nullable SocketAddress peer;
    /**
     * Spare descriptors, which are released when an accept fails, so that clients never take the process's last ones.
     * With no descriptor free the JVM cannot load a class from a directory, and it never tries that class again.
     */
    private int[] reserve = {};

    private long pauseTimer = -1;
    private long nextWarning;
    private boolean closed;

    /** Takes over a listening socket. If a file is given, it is deleted when the listener closes. */
    private Listener(AeEventLoop loop, int fd, @Nullable SocketFile file, Gate gate, UnaryOperator<SocketAddress> shown)
            throws IOException {
        this.loop = loop;
        this.fd = fd;
        this.file = file;
        this.gate = gate;
        this.nextWarning = loop.nanoTime();
        try {
            this.address = shown.apply(loop.io().localAddress(fd));
            watch();
        } catch (IOException | RuntimeException e) {
            close();
            throw e;
        }
    }

    static Listener open(AeEventLoop loop, SocketAddress address, Server.Config config, Gate gate) throws IOException {
        Map<SocketOption<?>, ?> options = config.options().socketOptionsFor(address);
        if (!(address instanceof UnixDomainSocketAddress unix)) {
            int fd = Wildcard.bind(address, each -> loop.io().listen(each, config.backlog(), options));
            return new Listener(loop, fd, null, gate, bound -> Wildcard.name(address, bound));
        }
        Optional<SocketFile> old = SocketFile.at(unix.getPath());
        int fd;
        try {
            fd = loop.io().listen(unix, config.backlog(), options);
        } catch (BindException e) {
            if (old.isEmpty() || !old.get().isAbandoned(loop.io())) {
                throw e;
            }
            old.get().delete();
            old = Optional.empty();
            fd = loop.io().listen(unix, config.backlog(), options);
        }
        SocketFile file;
        try {
            // A simulated backend makes no file. A file that existed before the listen is somebody else's to delete.
            file = old.isEmpty() ? SocketFile.at(unix.getPath()).orElse(null) : null;
        } catch (IOException e) {
            loop.io().close(fd);
            throw e;
        }
        return new Listener(loop, fd, file, gate, UnaryOperator.identity());
    }

    /** Takes over an inherited listener. Its Unix socket file, if any, is left for whoever made it to delete. */
    static Listener adopt(AeEventLoop loop, int inherited, Options options, Gate gate) throws IOException {
        return new Listener(loop, options.adopt(loop.io(), inherited, true), null, gate, UnaryOperator.identity());
    }

    static boolean isWildcard(SocketAddress address) {
        return address instanceof InetSocketAddress internet
                && !internet.isUnresolved()
                && internet.getAddress().isAnyLocalAddress();
    }

    SocketAddress address() {
        return address;
    }

    void close() {
        if (closed) {
            return;
        }
        closed = true;
        loop.deleteTimeEvent(pauseTimer);
        freeReserve();
        try {
            // The file goes first: while the socket listens, no other server takes it for abandoned and replaces it.
            if (file != null) {
                file.delete();
            }
        } catch (IOException e) {
            Log.warn("cannot delete a server's socket file", e);
        }
        loop.io().close(fd);
    }

    private void watch() throws IOException {
        if (reserve.length == 0) {
            reserve = loop.io().pipe();
        }
        loop.createFileEvent(fd, READABLE, (l, listener, data, mask) -> acceptBatch(true));
    }

    private void acceptBatch(boolean readable) {
        try {
            int taken = 0;
            for (; taken < Tuning.MOST_AT_ONCE && !closed && !gate.expectsRoom(); taken++) {
                peer = null;
                int client = loop.io().accept(fd, notePeer);
                if (client == AeIo.NO_CONNECTION) {
                    gate.setWaiting(false);
                    return;
                }
                gate.admit(client, isWildcard(address) ? null : address, peer);
            }
            // Only the first accept after an event is sure to have a client waiting. If there are more, the next pass
            // brings another event.
            if (readable && taken == 0) {
                gate.setWaiting(true);
                pause(Tuning.TICK);
            } else if (!closed) {
                // The last descriptor may have been taken, and no further accept will fail for that. This would.
                closeAll(loop.io().pipe());
            }
        } catch (IOException e) {
            cannotAccept(e);
        } catch (Error e) {
            // The loop unregisters a proc that throws. The pause registers it again, so the server goes on accepting.
            if (!closed) {
                pause(Tuning.RETRY);
            }
            throw e;
        }
    }

    private void notePeer(SocketAddress remote) {
        peer = remote;
    }

    /**
     * Stops watching for a while, and leaves clients in the backlog. When the process is out of descriptors the
     * listener stays readable, and the loop would spin.
     */
    private void cannotAccept(Exception why) {
        freeReserve();
        pause(Tuning.RETRY);
        long now = loop.nanoTime();
        if (now - nextWarning >= 0) {
            nextWarning = now + Tuning.WARNING_GAP;
            Log.warn("cannot accept on " + address + " just now, and will keep trying", why);
        }
    }

    private void pause(long nanos) {
        loop.deleteFileEvent(fd, READABLE);
        loop.deleteTimeEvent(pauseTimer);
        pauseTimer = loop.after(Duration.ofNanos(nanos), this::resume);
    }

    private void resume() {
        try {
            watch();
        } catch (IOException | UncheckedIOException e) {
            cannotAccept(e);
            return;
        }
        // An accept fails if the reserve has taken the last descriptors, even with no client waiting, and that frees
        // them again.
        acceptBatch(false);
    }

    private void freeReserve() {
        closeAll(reserve);
        reserve = new int[0];
    }

    private void closeAll(int[] descriptors) {
        for (int each : descriptors) {
            loop.io().close(each);
        }
    }
}
