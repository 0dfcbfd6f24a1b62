package org.ae4j.net.stream;

import java.io.IOException;
import java.net.SocketException;
import org.ae4j.net.AeConnection;
import org.ae4j.net.AeHandler;

/**
 * How a connection ends when its handler has not asked for that: by a default method, in a shutdown, or to make room for a new client.
 * In none of these cases may a peer mistake a stream that was cut short for a whole one.
 */
public final class Endings {
    /** How far a shutdown has got with a connection. */
    enum Shutdown {
        NONE,
        ASKED,
        /** Since it was asked, the handler has written output that answers no input. */
        STILL_WRITING,
        OVERDUE
    }

    /** What a cause says when the time that a shutdown allows has passed. */
    public static final String TIME_IS_UP = "when the shutdown's time was up";

    private Endings() {}

    /** What a handler does by default: closes, but not until a stream that is being written has come to its end. */
    public static void closeAfterStream(AeConnection connection, AeHandler handler) {
        if (connection instanceof Connection c) {
            Pipe pipe = c.pipe();
            Sender sender = c.sender();
            if (pipe != null && pipe.hasSource()) {
                return;
            }
            if (sender != null && isStreaming(c) && (sender.hasWaiters() || overridesOnDrain(handler))) {
                sender.markLast();
                c.pauseReading();
                return;
            }
        }
        connection.close();
    }

    /** Tells the handler, once, that a shutdown has begun. */
    public static void askToFinish(Connection c) {
        if (c.state() == State.OPENING) {
            closeNow(c, "when the shutdown began");
        } else if (c.isOpen() && c.shutdown() == Shutdown.NONE) {
            c.setShutdown(Shutdown.ASKED);
            c.attempt(same -> c.handler().onShutdown(c));
            if (c.shutdown() == Shutdown.STILL_WRITING) {
                // A last message from onShutdown itself does not mean that the handler is streaming.
                c.setShutdown(Shutdown.ASKED);
            }
        }
    }

    /** Stops the input, and closes after the next flush. The caller follows it with {@link Hub#closeNow}. */
    public static void closeAfterLastWrite(Connection c) {
        if (c.state() == State.DELIVERED || c.state() == State.OPENING || c.isClosed()) {
            closeNow(c, TIME_IS_UP);
            return;
        }
        c.receiver().pause();
        Sender sender = c.sender();
        if (sender != null) {
            sender.retry();
        }
        c.schedule();
        if (c.state() == State.OPEN && c.shutdown() == Shutdown.STILL_WRITING) {
            return;
        }
        c.setShutdown(Shutdown.OVERDUE);
        if (isStreaming(c)) {
            c.borrowSender().markLast();
        } else {
            c.close();
        }
    }

    /** Whether all output is with the kernel, and some of it has not been acknowledged. It drops waiting input. */
    public static boolean awaitsAcknowledgement(Connection c) {
        try {
            return !c.isClosed()
                    && !c.isFailing()
                    && c.unsentBytes() == 0
                    && !c.transport().confirmDelivery();
        } catch (IOException e) {
            c.fail(e);
            return false;
        }
    }

    /** Whether the peer has all the output and has stopped sending, so that only the end of its stream is still to come. */
    public static boolean isDelivered(Connection c) {
        return c.state() == State.DELIVERED;
    }

    /** Closes a lingering socket now, if that loses nothing. Returns whether the socket is closed. */
    public static boolean makeWay(Connection c) {
        if ((c.state() == State.LINGERING || c.state() == State.DELIVERED) && !awaitsAcknowledgement(c)) {
            c.release(null, false);
        }
        return c.isClosed();
    }

    /** Closes at once. If that may lose output, the handler gets a cause that says so. */
    static void closeNow(Connection c, String when) {
        if (c.state() == State.OPENING) {
            c.fail(new SocketException("the TLS handshake was unfinished " + when));
        } else if (c.isFailing()) {
            c.release(null, true);
        } else if (c.unsentBytes() > 0) {
            c.fail(new IOException(c.unsentBytes() + " bytes were still unsent " + when));
        } else if (isStreaming(c) || (c.state() == State.OPEN && c.shutdown() == Shutdown.STILL_WRITING)) {
            c.fail(new SocketException("the handler or a pipe was still writing " + when));
        } else {
            // With no reset the kernel goes on sending, so the peer most likely gets it all the same.
            c.release(
                    awaitsAcknowledgement(c) ? new SocketException("output was unacknowledged " + when) : null, false);
        }
    }

    /** Carries out a close that was waiting for this send. */
    static void afterSend(Connection c, Sender sender) {
        if (c.shutdown() == Shutdown.OVERDUE && !c.isScheduled() && sender.isBlocked() && sender.size() > 0) {
            closeNow(c, TIME_IS_UP);
        } else if (c.isOpen() && sender.isLast() && !isStreaming(c)) {
            c.close();
        }
    }

    /** Whether more output is to be expected: from a handler that waits for output to leave, or from a pipe. */
    static boolean isStreaming(Connection c) {
        Pipe pipe = c.pipe();
        return c.expectsOutput() || (c.state() == State.OPEN && pipe != null && pipe.isFed());
    }

    private static boolean overridesOnDrain(AeHandler handler) {
        try {
            return handler.getClass().getMethod("onDrain", AeConnection.class).getDeclaringClass() != AeHandler.class;
        } catch (NoSuchMethodException e) {
            throw new LinkageError("every handler has onDrain", e);
        }
    }
}
