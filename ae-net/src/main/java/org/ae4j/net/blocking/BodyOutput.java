package org.ae4j.net.blocking;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.ae4j.net.AeConnection;
import org.ae4j.net.buffer.Tuning;
import org.jspecify.annotations.Nullable;

/**
 * A connection's output as a stream. Short writes are gathered, up to a page, until the loop comes for them. Any other
 * write lends its array to the loop, and waits while that copies it to the connection, as fast as the peer makes room.
 */
final class BodyOutput extends OutputStream {
    private final AeConnection connection;
    private final Handover handover;
    private final Runnable send = this::send;

    /** It comes before what is lent, and is never empty. */
    private @Nullable ByteBuffer gathered;
    /** The array of the write that is under way. */
    private @Nullable ByteBuffer lent;

    private boolean closed;
    /** A write has left the connection unwritable, and no drain has followed. Only the loop uses it. */
    private boolean full;

    BodyOutput(AeConnection connection) {
        this.connection = connection;
        this.handover = new Handover(connection.loop());
    }

    // What the body calls.

    @Override
    public void write(int value) throws IOException {
        write(new byte[] {(byte) value}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
        Objects.checkFromIndexSize(offset, length, bytes.length);
        handover.lock();
        try {
            checkOpen();
            while (lent != null) {
                handover.await();
                checkOpen();
            }
            if (length > Tuning.PAGE - (gathered == null ? 0 : gathered.position())) {
                lend(ByteBuffer.wrap(bytes).slice(offset, length));
            } else if (length > 0) {
                gather(bytes, offset, length);
            }
        } finally {
            handover.unlock();
        }
    }

    private void gather(byte[] bytes, int offset, int length) throws IOException {
        if (gathered == null) {
            gathered = ByteBuffer.allocate(length).put(bytes, offset, length);
            handover.post(send);
            handover.checkNotFailed();
            return;
        }
        if (gathered.remaining() < length) {
            int capacity = Math.min(Tuning.PAGE, 2 * (gathered.position() + length));
            gathered = ByteBuffer.allocate(capacity).put(gathered.flip());
        }
        gathered.put(bytes, offset, length);
    }

    private void lend(ByteBuffer bytes) throws IOException {
        handover.checkMayWait();
        lent = bytes;
        try {
            handover.post(send);
            while (bytes.hasRemaining()) {
                handover.checkNotRetired();
                handover.checkNotFailed();
                handover.await();
            }
            handover.checkNotFailed();
        } catch (InterruptedIOException e) {
            e.bytesTransferred = bytes.position();
            throw e;
        } finally {
            lent = null;
            handover.signal();
            if (closed && bytes.hasRemaining()) {
                // Another thread's close was waiting for this write.
                handover.post(send);
            }
        }
    }

    /** Every write is on its way already, so this only tells of a failure. */
    @Override
    public void flush() throws IOException {
        handover.lock();
        try {
            handover.checkNotRetired();
            // A wrapper flushes whenever it is closed, and closing twice must do no harm.
            if (!closed) {
                handover.checkNotFailed();
            }
        } finally {
            handover.unlock();
        }
    }

    @Override
    public void close() throws IOException {
        handover.lock();
        try {
            if (!closed && !handover.isRetired()) {
                handover.checkNotFailed();
                closed = true;
                handover.post(send);
            }
        } finally {
            handover.unlock();
        }
    }

    /** Returns false if that cuts off another thread's write. */
    boolean retire() {
        handover.lock();
        try {
            handover.retire();
            return !isLending();
        } finally {
            handover.unlock();
        }
    }

    private void checkOpen() throws IOException {
        handover.checkNotRetired();
        if (closed) {
            throw new IOException("the output stream has been closed");
        }
        handover.checkNotFailed();
    }

    // What the loop calls.

    private void send() {
        handover.lock();
        try {
            boolean ends = closed && !isLending();
            if (!full || ends) {
                sendRest();
            }
            while (!full && lent != null && lent.hasRemaining()) {
                int count = Math.min(lent.remaining(), Tuning.STEP);
                pass(lent.slice(lent.position(), count));
                if (!lent.position(lent.position() + count).hasRemaining()) {
                    handover.signal();
                }
            }
            if (closed && !isLending()) {
                connection.shutdownOutput();
            }
        } finally {
            handover.unlock();
        }
    }

    /** Passes on what has been gathered, whether or not the connection is writable. */
    void sendRest() {
        handover.lock();
        try {
            if (gathered != null) {
                pass(gathered.flip());
                gathered = null;
            }
        } finally {
            handover.unlock();
        }
    }

    private void pass(ByteBuffer bytes) {
        connection.write(bytes);
        if (!connection.isWritable()) {
            full = true;
            // While input is unread, onClose holds back a failure. A writer must not wait for that.
            var unused = connection.whenSent().whenComplete((sent, failure) -> {
                if (failure != null) {
                    handover.fail(failure);
                }
            });
        }
    }

    void onDrain() {
        full = false;
        send();
    }

    /** Returns whether that drops bytes which a write has taken. */
    boolean onClose(Throwable why) {
        handover.lock();
        try {
            handover.fail(why);
            boolean dropped = gathered != null;
            gathered = null;
            return dropped;
        } finally {
            handover.unlock();
        }
    }

    boolean hasCaused(Throwable thrown) {
        return handover.hasCaused(thrown);
    }

    private boolean isLending() {
        return lent != null && lent.hasRemaining();
    }
}
