package org.ae4j.nio;

import static java.net.StandardSocketOptions.TCP_NODELAY;
import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.UnixDomainSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;

/** The JDK has no {@code socketpair}, so a pair is made by connecting to a short-lived listener. */
final class SocketPairs {
    private static final long PATIENCE_NANOS = SECONDS.toNanos(10), PAUSE_NANOS = MICROSECONDS.toNanos(100);

    private SocketPairs() {}

    /** Prefers Unix sockets, which behave as a native pair does and use no port, and falls back on TCP. */
    static Endpoint[] open() throws IOException {
        try {
            return overUnix();
        } catch (IOException e) {
            // An old Windows has no Unix sockets, and the temporary directory may be read-only or its name too long.
            return overLoopback(Listener.open(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0, Map.of()));
        }
    }

    /** Any program can connect to a port, so this drops every connection but its own. It closes the listener. */
    static Endpoint[] overLoopback(Listener listener) throws IOException {
        try {
            listener.setOption(TCP_NODELAY, true);
            return meet(listener, Stream.connect(listener.localAddress(), null, Map.of(TCP_NODELAY, true)));
        } finally {
            listener.close();
        }
    }

    /** No other user can connect, since only its owner can enter a temporary directory. */
    private static Endpoint[] overUnix() throws IOException {
        Path directory = Files.createTempDirectory("ae");
        SocketAddress address = UnixDomainSocketAddress.of(directory.resolve("s"));
        try {
            Listener listener = Listener.open(address, 1, Map.of());
            try {
                return meet(listener, Stream.connect(address, null, Map.of()));
            } finally {
                listener.close();
            }
        } finally {
            // These calls throw nothing, so a file that cannot be deleted does not make the open pair leak.
            directory.resolve("s").toFile().delete();
            directory.toFile().delete();
        }
    }

    /** Waits for the client's connection by polling, since an interrupt would close a channel that blocks. */
    private static Endpoint[] meet(Listener listener, Stream client) throws IOException {
        return Sockets.orClose(client.channel, () -> {
            for (long start = System.nanoTime(); System.nanoTime() - start < PATIENCE_NANOS; ) {
                Stream accepted = client.finishConnect() ? listener.accept() : null;
                if (accepted == null) {
                    LockSupport.parkNanos(PAUSE_NANOS);
                } else if (accepted.remoteAddress().equals(client.localAddress())) {
                    return new Endpoint[] {client, accepted};
                } else {
                    accepted.close();
                }
            }
            throw new SocketException("Connection timed out");
        });
    }
}
