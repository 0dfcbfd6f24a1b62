package org.ae4j.testkit.sim;

import static org.ae4j.testkit.Fault.SHORT_READS;
import static org.ae4j.testkit.Fault.SHORT_WRITES;

import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketOption;
import java.nio.ByteBuffer;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One end of a connection: what TCP and Unix sockets have in common. */
abstract class StreamSocket extends SimSocket implements ByteStream {
    static final String RESET = "Connection reset by peer", BROKEN_PIPE = "Broken pipe";

    private final ByteQueue input = new ByteQueue();
    private @Nullable String pendingError;

    StreamSocket(Machine machine, SocketAddress local, Map<SocketOption<?>, ?> options) {
        super(machine, local, options);
    }

    abstract void connect() throws SocketException;

    abstract boolean finishConnect() throws SocketException;

    abstract void shutdownOutput() throws SocketException;

    abstract int unacknowledged() throws SocketException;

    /** Closes the socket and resets its peer. */
    abstract void abort();

    /** The peer's address, whatever has become of the connection. */
    abstract SocketAddress peerAddress();

    @Override
    public final String toString() {
        return describe(local()) + " to " + describe(peerAddress());
    }

    @Override
    final boolean hears(SocketAddress sender) {
        return false;
    }

    final int unread() {
        return input.size();
    }

    final void addInput(ByteBuffer bytes) {
        input.add(bytes);
        changed();
    }

    /**
     * Moves input into the buffer, and returns how much. The fault {@code SHORT_READS} may make that less than would
     * fit.
     */
    final int takeInput(ByteBuffer into) {
        int count = network().dice().shorten(SHORT_READS, Math.min(input.size(), into.remaining()));
        input.moveTo(into, count);
        return count;
    }

    /** How many bytes one write takes. */
    final int writeCount(long offered, long room) {
        return network().dice().shorten(SHORT_WRITES, (int) Math.min(Math.max(0, room), offered));
    }

    final void setError(String cause) {
        pendingError = cause;
    }

    /** As with a kernel's {@code SO_ERROR}, only the first call to look gets the error. */
    final void throwError(String operation) throws SocketException {
        String cause = pendingError;
        if (cause != null) {
            pendingError = null;
            throw new SocketException(operation + ": " + cause);
        }
    }
}
