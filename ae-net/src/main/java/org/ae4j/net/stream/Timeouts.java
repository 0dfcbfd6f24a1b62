package org.ae4j.net.stream;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.io.IOException;
import java.net.SocketTimeoutException;
import org.ae4j.net.AeLimitException;

/**
 * Decides whether a time-out is the peer's fault. A timer only asks for the decision, which is made after the connection
 * has tried to write and to read, so that no delay of ours is blamed on the peer.
 */
final class Timeouts {
    private Timeouts() {}

    /** Ends a look at a blocked sender, and throws if the connection has waited long enough. */
    static void judgeStall(Connection connection, Sender sender, Receiver receiver) throws IOException {
        lookForProgress(connection);
        if (!sender.stall().isLooking()) {
            return;
        }
        boolean timedOut = sender.stall().hasTimedOut();
        if (sender.stall().isLongStalled()) {
            receiver.onLongStall();
        }
        if (!timedOut) {
            return;
        }
        String stall = "the peer took no output for "
                + NANOSECONDS.toMillis(connection.settings().closeNanos()) + " ms";
        if (!connection.isOpen() && sender.size() == 0) {
            // The kernel has it all and goes on sending, so a peer that is too slow to be seen moving still gets it.
            connection.release(new SocketTimeoutException("output was unacknowledged, and " + stall), false);
        } else if (!connection.isOpen() || sender.isLast()) {
            throw new SocketTimeoutException(sender.size() + " bytes were still unsent, and " + stall);
        } else if (receiver.isRefusingInput()) {
            throw new AeLimitException("unread input reached the most that is held while output waits, and " + stall);
        }
    }

    /** Nothing has been read or written for the idle time-out. Calls {@code onIdle}, unless the peer is still taking output or is waiting for us. */
    static void judgeSilence(Connection connection, Receiver receiver) throws IOException {
        boolean moved = lookForProgress(connection);
        connection.markActive();
        if (moved || !connection.isOpen() || (receiver.isHeldByUs() && !connection.isBlocked())) {
            return;
        }
        try {
            connection.handler().onIdle(connection);
        } catch (SocketTimeoutException e) {
            // This is how the default closes. It is no fault, so the peer sees a reset only if something is lost.
            connection.release(
                    e,
                    connection.unsentBytes() > 0
                            || Endings.isStreaming(connection)
                            || Endings.awaitsAcknowledgement(connection));
        }
    }

    private static boolean lookForProgress(Connection connection) {
        try {
            if (connection.transport().peerTookOutput()) {
                connection.peerMoved();
                return true;
            }
        } catch (IOException e) {
            connection.transportFailed(e);
        }
        return false;
    }
}
