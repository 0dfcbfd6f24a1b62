package org.ae4j.net.stream;

import java.io.IOException;
import java.net.SocketException;
import java.nio.ByteBuffer;
import org.ae4j.net.AeConnection;
import org.ae4j.net.AeHandler;
import org.jspecify.annotations.Nullable;

/**
 * Stands in front of the handler of a connection that is an end of a pipe. Its connection's input may go to a target,
 * and its output may come from a source. In a proxy the two are the same.
 */
final class Pipe implements AeHandler {
    /** Below this size, a copy costs less than passing bytes through the kernel's own pipe. */
    private static final int LEAST_UNCOPIED = 16 << 10;
    /** After this many small reads in a row, the pipe goes back to copying. A large message often arrives with a small tail. */
    private static final int PATIENCE = 4;

    private final Connection connection;
    private final AeHandler handler;
    private @Nullable Pipe target;
    private @Nullable Pipe source;
    /** The end of the input has gone to the target. */
    private boolean finished;

    private boolean handlerKnowsOfEnd;
    private boolean pausedByUser;
    private boolean pausedByTarget;
    private int smallReadsLeft;

    Pipe(Connection connection, AeHandler handler) {
        this.connection = connection;
        this.handler = handler;
        this.handlerKnowsOfEnd = connection.receiver().isEndReported();
    }

    static void connect(Pipe from, Pipe to) {
        if (from.target != null) {
            throw new IllegalStateException("this connection's input already goes to a pipe");
        }
        if (to.source != null) {
            throw new IllegalStateException("the other connection is already fed by a pipe");
        }
        from.target = to;
        to.source = from;
        if (!from.connection.takesInput()) {
            to.breakOff(null);
        } else if (!to.connection.takesInput()) {
            from.breakOff(null);
        } else {
            from.connection.receiver().onRedirected();
            from.setPausedByUser(false);
            from.connection.schedule();
        }
    }

    AeHandler handler() {
        return handler;
    }

    /** Whether its input causes no output on its own connection, and so need not wait for that to drain. */
    boolean feedsAnother() {
        return target != null && target != this;
    }

    boolean hasSource() {
        return source != null;
    }

    /** Whether more output may come from its source. */
    boolean isFed() {
        return source != null && !source.finished;
    }

    /** Whether its input goes to another connection that has failed, and so is not worth waiting for. */
    boolean feedsAFailure() {
        return target != null && target != this && target.connection.isFailing();
    }

    void setPausedByUser(boolean paused) {
        pausedByUser = paused;
        resumeIfFree();
    }

    /** Reads once. While reads are large, what the target can take goes to it inside the kernel. */
    int read(ByteBuffer rest) throws IOException {
        int count;
        if (target != null && smallReadsLeft > 0 && Writes.maySendNow(target.connection)) {
            count = connection.transport().transferTo(target.connection.transport(), rest);
            if (count > rest.position()) {
                connection.markActive();
                target.connection.peerMoved();
            }
            if (rest.position() > 0) {
                // The kernel reports a reset once, and the transfer may have swallowed the target's. Writing now
                // reveals it. A later read would see only a clean end.
                connection.markActive();
                Writes.sendInputNow(target.connection, rest.flip());
                rest.compact();
            }
        } else {
            count = connection.transport().read(rest);
        }
        smallReadsLeft = count >= LEAST_UNCOPIED ? PATIENCE : Math.max(0, smallReadsLeft - 1);
        return count;
    }

    @Override
    public void onData(AeConnection c, ByteBuffer in) throws IOException {
        if (target == null) {
            handler.onData(c, in);
            return;
        }
        target.connection.write(in);
        // A target that has failed takes nothing more. This connection goes on only to send what the target still has.
        if (feedsAnother() && !target.connection.isWritable()) {
            pausedByTarget = true;
            connection.receiver().pause();
        }
    }

    @Override
    public void onDrain(AeConnection c) throws IOException {
        if (source != null) {
            source.pausedByTarget = false;
            source.resumeIfFree();
        }
        handler.onDrain(c);
    }

    @Override
    public void onEnd(AeConnection c) throws IOException {
        if (target != null) {
            finished = true;
            target.connection.shutdownOutput();
        }
        if (!handlerKnowsOfEnd) {
            handlerKnowsOfEnd = true;
            handler.onEnd(c);
        }
    }

    @Override
    public void onIdle(AeConnection c) throws IOException {
        handler.onIdle(c);
    }

    @Override
    public void onShutdown(AeConnection c) throws IOException {
        handler.onShutdown(c);
    }

    @Override
    public void onClose(AeConnection c, @Nullable Throwable cause) {
        if (target != null && !finished) {
            target.breakOff(cause);
        }
        // Even after the source has ended, its peer should learn that what it sent may be lost.
        if (source != null && (!source.finished || cause != null)) {
            source.breakOff(cause);
            if (source.connection.isFailing()) {
                // A failing connection first delivers its input, but that input now has nowhere to go.
                source.connection.release(null, true);
            }
        }
        handler.onClose(c, cause);
    }

    private void resumeIfFree() {
        if (!pausedByUser && !pausedByTarget) {
            connection.resume();
        }
    }

    private void breakOff(@Nullable Throwable cause) {
        SocketException broken = new SocketException(
                "the connection at the other end of its pipe has closed" + (cause == null ? "" : ": " + cause));
        broken.initCause(cause);
        connection.failAfterOutput(broken);
    }
}
