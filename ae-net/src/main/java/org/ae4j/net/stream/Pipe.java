package org.ae4j.net.stream;

import java.io.IOException;
import java.net.SocketException;
import java.nio.ByteBuffer;
import org.ae4j.net.AeConnection;
import org.ae4j.net.buffer.Tuning;
import org.ae4j.net.transport.Transport;
import org.jspecify.annotations.Nullable;

/** Relays one connection's input to another's output. A proxy has two. */
final class Pipe {
    /** A connection as a pipe sees it. */
    interface End extends AeConnection {
        Transport transport();

        boolean isCongested();

        /** Whether output could leave this instant, ahead of the flush, and would keep its order. */
        boolean maySendNow();

        /** Counts bytes that the kernel has passed to it, and sends what it can of the rest. */
        void sendNow(int passed, ByteBuffer rest);

        /** What held its input back has gone. */
        void wake();

        /** Sends what it has, and then resets its peer. */
        void cut(IOException cause);
    }

    private final End source;
    private final End target;
    private boolean finished;
    /** The size of recent reads. It falls slowly, since a large message often arrives with a small tail. */
    private int recent;

    Pipe(End source, End target) {
        this.source = source;
        this.target = target;
    }

    /** Whether the source's input becomes its own output. */
    boolean isEcho() {
        return source == target;
    }

    /** Whether the end of the input has gone to the target. */
    boolean isFinished() {
        return finished;
    }

    boolean hasTarget() {
        return target.isOpen();
    }

    boolean takesMore() {
        return target.isOpen() && !target.isCongested();
    }

    /** Reads once. While reads are large, what the target can take goes to it inside the kernel. */
    int read(ByteBuffer rest) throws IOException {
        int count;
        if (recent >= Tuning.UNCOPIED && target.maySendNow()) {
            count = source.transport().transferTo(target.transport(), rest);
            // The transfer may have swallowed the target's reset. A write reveals it, and a read would see a clean end.
            target.sendNow(Math.max(0, count) - rest.position(), rest.flip());
            rest.compact();
        } else {
            count = source.transport().read(rest);
        }
        recent = Math.max(count, recent / 2);
        return count;
    }

    void relay(ByteBuffer in) {
        target.write(in);
    }

    void finish() {
        finished = true;
        target.shutdownOutput();
    }

    void onTargetDrained() {
        source.wake();
    }

    void onSourceClosed(@Nullable Throwable cause) {
        if (!finished) {
            target.cut(broken(cause));
        }
    }

    /** Even after the source has ended, its peer should learn that what it sent may be lost. */
    void onTargetClosed(@Nullable Throwable cause) {
        if (!finished || cause != null) {
            source.cut(broken(cause));
        }
    }

    private static IOException broken(@Nullable Throwable cause) {
        SocketException broken = new SocketException(
                "the connection at the other end of its pipe has closed" + (cause == null ? "" : ": " + cause));
        broken.initCause(cause);
        return broken;
    }
}
