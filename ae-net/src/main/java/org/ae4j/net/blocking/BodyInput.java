package org.ae4j.net.blocking;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.ae4j.net.AeConnection;
import org.ae4j.net.buffer.Tuning;
import org.jspecify.annotations.Nullable;

/**
 * A connection's input as a stream. A read lends its array to the loop, which fills it. Between reads the connection is
 * paused, so its own buffers hold the bytes, its limits count them, and a busy body does not make it idle.
 */
final class BodyInput extends InputStream {
    private final AeConnection connection;
    private final Handover handover;
    private final Runnable resume = this::resume;

    /** The array of the read that is under way. Its position counts what it has been given. */
    private @Nullable ByteBuffer lent;
    /** Up to a page that came with a short read, so that the next ones need not go to the loop. It is never empty. */
    private @Nullable ByteBuffer spare;
    /** How many bytes were left in the connection when it was last paused. */
    private int left;

    private boolean asked;
    private boolean ended;
    private boolean closed;

    BodyInput(AeConnection connection) {
        this.connection = connection;
        this.handover = new Handover(connection.loop());
    }

    // What the body calls.

    @Override
    public int read() throws IOException {
        byte[] one = new byte[1];
        return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
    }

    @Override
    public int read(byte[] bytes, int offset, int length) throws IOException {
        Objects.checkFromIndexSize(offset, length, bytes.length);
        handover.lock();
        try {
            checkOpen();
            while (length > 0) {
                if (spare != null) {
                    int count = Math.min(length, spare.remaining());
                    spare = spare.get(bytes, offset, count).hasRemaining() ? spare : null;
                    return count;
                }
                handover.checkNotFailed();
                if (ended) {
                    return -1;
                }
                if (lent != null) {
                    handover.await();
                } else {
                    int count = lend(ByteBuffer.wrap(bytes).slice(offset, length));
                    if (count > 0) {
                        return count;
                    }
                }
                checkOpen();
            }
            return 0;
        } finally {
            handover.unlock();
        }
    }

    /** Returns how many bytes the loop has put in. Once it has put any in, nothing may be thrown, or they would be lost. */
    private int lend(ByteBuffer into) throws IOException {
        handover.checkMayWait();
        lent = into;
        try {
            ask();
            while (into.position() == 0 && !ended) {
                checkOpen();
                handover.checkNotFailed();
                handover.await();
            }
        } catch (IOException e) {
            if (into.position() == 0) {
                throw e;
            }
        } finally {
            lent = null;
            handover.signal();
        }
        return into.position();
    }

    /** If it knows of no bytes, it has the loop look for some, so a body that polls finds them. */
    @Override
    public int available() throws IOException {
        handover.lock();
        try {
            checkOpen();
            if (spare == null) {
                handover.checkNotFailed();
            }
            int count = left + (spare == null ? 0 : spare.remaining());
            if (count == 0 && !asked && !ended) {
                ask();
            }
            return count;
        } finally {
            handover.unlock();
        }
    }

    @Override
    public void close() {
        handover.lock();
        try {
            if (!closed && !handover.isRetired()) {
                closed = true;
                spare = null;
                handover.signal();
                ask();
            }
        } finally {
            handover.unlock();
        }
    }

    void retire() {
        handover.lock();
        try {
            handover.retire();
        } finally {
            handover.unlock();
        }
    }

    private void checkOpen() throws IOException {
        handover.checkNotRetired();
        if (closed) {
            throw new IOException("the input stream has been closed");
        }
    }

    private void ask() {
        asked = true;
        handover.post(resume);
    }

    // What the loop calls.

    /** The end of a pause gives the peer a whole idle time-out, and {@link #available} may have ended the last one early. */
    private void resume() {
        connection.pauseReading();
        connection.resumeReading();
    }

    void onData(ByteBuffer in) {
        handover.lock();
        try {
            if (closed) {
                in.position(in.limit());
                return;
            }
            if (lent != null && lent.position() == 0) {
                move(in, lent);
                if (in.hasRemaining() && lent.capacity() < Tuning.PAGE) {
                    spare = move(in, ByteBuffer.allocate(Math.min(in.remaining(), Tuning.PAGE)))
                            .flip();
                }
                handover.signal();
            }
            left = in.remaining();
            asked = false;
            connection.pauseReading();
        } finally {
            handover.unlock();
        }
    }

    void onEnd() {
        handover.lock();
        try {
            ended = true;
            handover.signal();
        } finally {
            handover.unlock();
        }
    }

    /** A clean close is no failure of a stream that has come to its end. */
    void onClose(Throwable why, boolean clean) {
        handover.lock();
        try {
            left = 0;
            if (!(clean && ended)) {
                handover.fail(why);
            }
        } finally {
            handover.unlock();
        }
    }

    /** Whether a read waits for the peer. */
    boolean isWaiting() {
        handover.lock();
        try {
            return lent != null && lent.position() == 0 && !ended;
        } finally {
            handover.unlock();
        }
    }

    boolean hasCaused(Throwable thrown) {
        return handover.hasCaused(thrown);
    }

    private static ByteBuffer move(ByteBuffer from, ByteBuffer to) {
        int count = Math.min(from.remaining(), to.remaining());
        from.get(to.array(), to.arrayOffset(), count);
        return to.position(count);
    }
}
