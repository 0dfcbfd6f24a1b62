package org.ae4j.netty;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.FileRegion;
import io.netty.util.ReferenceCountUtil;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.WritableByteChannel;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import org.ae4j.net.AeConnection;
import org.jspecify.annotations.Nullable;

/**
 * Gives a channel's flushed messages to its connection. They also stay in Netty's queue until the kernel has them, so that
 * promises and writability tell the truth. Promises complete in {@link #run} alone, after the loop's flush.
 *
 * <p>Places in the stream are offsets, and {@code removed <= sent <= handed}.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Nothing waits for the stages.
final class Outbound implements Runnable, ChannelOutboundBuffer.MessageProcessor {
    /** A message is copied up to this size, so that its neighbours share its system call. */
    private static final int MOST_COPIED = 64 << 10;
    /** Progress is reported in steps of this size, which is what a connection sends at a time. */
    private static final int STEP = 256 << 10;
    /** Netty's queue can only be walked from its head. A long one waits for this share of new messages, or for progress. */
    private static final int MOST_SKIPPED_FOR_ONE = 64;
    /** Netty's traffic shapers use the first flags. */
    private static final int LAST_WRITABILITY_FLAG = 31;

    private final AeSocketChannel channel;
    private final AeConnection connection;
    private final ChannelOutboundBuffer queue;

    private long removed;
    private long sent;
    private long handed;
    /** The last offset for which the connection has been asked for a future. */
    private long awaited;
    /** Where the message starts that the walk has reached. */
    private long cursor;
    /** How many of the queue's messages the last walk has seen. */
    private int walked;

    /** Large messages whose own bytes the connection still reads. Null if there is none. */
    private @Nullable Queue<ByteBuf> lent;

    private boolean due;
    private boolean catchingUp;
    private @Nullable Throwable failure;
    private @Nullable Ending ending;

    /** What waits for the queue to empty. */
    private static final class Ending {
        private Runnable action = () -> {};
        /** It waits only for as long as the kernel takes more. */
        private boolean hurried;

        private long lastPassed = -1;
    }

    Outbound(AeSocketChannel channel, AeConnection connection, ChannelOutboundBuffer queue) {
        this.channel = channel;
        this.connection = connection;
        this.queue = queue;
    }

    boolean isEmpty() {
        return queue.isEmpty();
    }

    void flush() {
        if (isWorthAWalk()) {
            hand();
        } else if (!catchingUp) {
            // A loop that closes still runs its tasks before its last write.
            catchingUp = true;
            channel.eventLoop().execute(this::catchUp);
        }
        runAfterFlush();
    }

    private void catchUp() {
        catchingUp = false;
        if (connection.isWritable()) {
            hand();
            runAfterFlush();
        }
    }

    /** Why flushed bytes were lost, or null if none were. */
    @Nullable
    Throwable failure() {
        return failure;
    }

    /** Hands over the rest, and returns whether the connection now has all of it in bytes of its own. */
    boolean letGo() {
        return hand() && lent == null;
    }

    private boolean isWorthAWalk() {
        return walked <= (long) MOST_SKIPPED_FOR_ONE * (queue.size() - walked);
    }

    /** Runs the action once all that was flushed has been sent or lost, or if hurried, once the kernel takes no more. */
    void then(boolean hurried, Runnable action) {
        Ending next = ending == null ? new Ending() : ending;
        Runnable earlier = next.action;
        next.hurried |= hurried;
        next.action = () -> {
            earlier.run();
            action.run();
        };
        ending = next;
        runAfterFlush();
    }

    /** Gives the connection all that it can take, and returns whether that was everything. */
    private boolean hand() {
        cursor = removed - queue.currentProgress();
        walked = queue.size();
        try {
            queue.forEachFlushedMessage(this);
        } catch (Exception e) {
            // The stream now has a gap, so the peer must see a reset.
            failure = failure == null ? e : failure;
            connection.abort();
        }
        return cursor <= handed;
    }

    @Override
    public boolean processMessage(Object message) throws IOException {
        long start = cursor;
        cursor += sizeOf(message);
        if (cursor > handed && failure == null) {
            if (message instanceof ByteBuf bytes) {
                write(bytes);
            } else {
                write((FileRegion) message, start);
            }
        }
        return cursor <= handed;
    }

    private void write(ByteBuf bytes) {
        int size = bytes.readableBytes();
        if (size <= MOST_COPIED && bytes.nioBufferCount() == 1) {
            copy(bytes.internalNioBuffer(bytes.readerIndex(), size));
            return;
        }
        for (ByteBuffer part : bytes.nioBuffers()) {
            while (part.remaining() > MOST_COPIED) {
                int count = Math.min(part.remaining(), STEP);
                connection.writeShared(part.slice(part.position(), count));
                part.position(part.position() + count);
                handed += count;
                Queue<ByteBuf> loans = lent == null ? new ArrayDeque<>() : lent;
                lent = loans;
                loans.add(bytes.retain());
                await().whenComplete((done, lost) -> {
                    loans.remove().release();
                    lent = loans.isEmpty() ? null : loans;
                });
            }
            copy(part);
        }
    }

    /** A file is read only as fast as it is sent. */
    private void write(FileRegion file, long start) throws IOException {
        WritableByteChannel target = new WritableByteChannel() {
            @Override
            public int write(ByteBuffer bytes) {
                int count = connection.isWritable() ? bytes.remaining() : 0;
                if (count > 0) {
                    connection.write(bytes);
                }
                return count;
            }

            @Override
            public boolean isOpen() {
                return true;
            }

            @Override
            public void close() {}
        };
        while (file.transferred() < file.count() && connection.isWritable()) {
            if (file.transferTo(target, file.transferred()) <= 0) {
                runAfterFlush();
                break;
            }
        }
        handed = start + file.transferred();
    }

    private void copy(ByteBuffer bytes) {
        handed += bytes.remaining();
        connection.write(bytes);
        if (handed - Math.max(awaited, sent) >= STEP) {
            await();
        }
    }

    private CompletableFuture<Void> await() {
        long offset = handed;
        awaited = offset;
        return connection.whenSent().whenComplete((done, lost) -> {
            if (lost == null) {
                sent = Math.max(sent, offset);
            } else if (failure == null) {
                failure = lost;
            }
            runAfterFlush();
        });
    }

    void runAfterFlush() {
        if (!due) {
            due = true;
            connection.loop().beforeNextSleep(this);
        }
    }

    @Override
    public void run() {
        due = false;
        // Most output leaves in the first flush, and that needs no future.
        if (connection.isOpen() && connection.unsentBytes() == 0) {
            sent = handed;
        } else if (Math.max(awaited, sent) < handed) {
            await();
        }
        removeSent();
        Throwable cause = failure;
        if (cause != null && !queue.isEmpty()) {
            failAll(cause);
            channel.onWriteFailure(cause);
        } else if (!queue.isEmpty() && (handed == sent || isWorthAWalk())) {
            long before = handed;
            hand();
            if (handed > before || failure != null) {
                runAfterFlush();
            }
        }
        endIfDue();
    }

    /** The connection has closed, so every outcome is known. */
    void finish(Throwable cause) {
        await();
        removeSent();
        failure = failure == null ? cause : failure;
        failAll(failure);
        endIfDue();
    }

    /** Each call of the queue may run a listener, which may write, flush or close. */
    private void removeSent() {
        for (Object message = queue.current(); message != null; message = queue.current()) {
            long left = sizeOf(message) - queue.currentProgress();
            long count = Math.min(left, sent - removed);
            if (count > 0) {
                removed += count;
                queue.progress(count);
            }
            if (count < left) {
                return;
            }
            walked = Math.max(0, walked - 1);
            queue.remove();
        }
    }

    private void failAll(Throwable cause) {
        if (!queue.isEmpty()) {
            // Otherwise each removal would invite the handler to fill the queue again.
            queue.setUserDefinedWritability(LAST_WRITABILITY_FLAG, false);
        }
        while (!queue.isEmpty()) {
            queue.remove(cause);
        }
        walked = 0;
    }

    private void endIfDue() {
        Ending next = ending;
        if (next == null) {
            return;
        }
        long passed = handed - connection.unsentBytes();
        if (queue.isEmpty() || (next.hurried && passed == next.lastPassed)) {
            ending = null;
            next.action.run();
        } else if (next.hurried) {
            next.lastPassed = passed;
            runAfterFlush();
        }
    }

    /** Releases the queue's messages, and completes no promise. */
    void releaseAfterCrash() {
        if (lent != null) {
            lent.forEach(ByteBuf::release);
        }
        if (queue.totalPendingWriteBytes() == 0) {
            // A queue that Netty has closed still points to its recycled entries.
            return;
        }
        try {
            queue.addFlush();
            queue.forEachFlushedMessage(message -> {
                ReferenceCountUtil.release(message);
                return true;
            });
        } catch (Exception e) {
            throw new IllegalStateException("a message that was written had been released already", e);
        }
    }

    private static long sizeOf(Object message) {
        return message instanceof ByteBuf bytes ? bytes.readableBytes() : ((FileRegion) message).count();
    }
}
