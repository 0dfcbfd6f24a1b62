package org.ae4j.net.stream;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Iterator;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.ae4j.net.AeLimitException;
import org.ae4j.net.buffer.OutputQueue;
import org.ae4j.net.buffer.OutputQueue.Keep;
import org.ae4j.net.buffer.Tuning;
import org.ae4j.net.stream.Memory.Holder;
import org.ae4j.net.stream.Replies.Gap;
import org.ae4j.net.transport.Transport;
import org.jspecify.annotations.Nullable;

/** The bytes that have been written and are not yet with the kernel, their end, and those who wait for them. */
final class Output {
    private enum End {
        NONE,
        DUE,
        SENT,
        /** The stream is not whole, so a reset takes the place of its end. */
        CUT,
        /** It is cut, and what was unsent has gone. */
        DROPPED
    }

    private enum Pressure {
        NONE,
        /** Past the high-water mark, and not yet drained. */
        CONGESTED,
        /** Congested, and the writer has had input since. */
        HEARD,
        /** Congested, and the writer has added output after that input. */
        ANSWERED
    }

    /** A future of {@code whenSent}. */
    private static final class Waiter {
        /** Roughly the bytes of heap that it takes, with its future and the stages of that. */
        private static final int BYTES = 192;

        private final CompletableFuture<Void> future;
        /** How many replies had been asked for before it. */
        private final long replies;
        /** A write before it was dropped. */
        private final boolean doomed;
        /** How many bytes go before it. It grows as those replies come. */
        private long offset;

        private Waiter(CompletableFuture<Void> future, long replies, boolean doomed, long offset) {
            this.future = future;
            this.replies = replies;
            this.doomed = doomed;
            this.offset = offset;
        }
    }

    private final Memory memory;
    /** Borrowed from the loop only while it holds bytes. */
    private @Nullable OutputQueue queue;

    private @Nullable Replies replies;
    private @Nullable ArrayDeque<Waiter> waiters;
    private long sent;
    private End end = End.NONE;
    private Pressure pressure = Pressure.NONE;
    /** Something has been written since the last flush, and so waits for the before-sleep proc. */
    private boolean fresh;
    /** The kernel took less than it was given. */
    private boolean blocked;
    /** It is blocked, but the kernel may have room again. */
    private boolean retry;

    private boolean lost;

    Output(Memory memory) {
        this.memory = memory;
    }

    /** Takes the bytes, or throws if a limit forbids that. Their position is undefined afterwards, unless they are shared. */
    void add(Holder holder, Settings settings, ByteBuffer bytes, boolean shared) throws AeLimitException {
        addBehind(lastGap(), holder, settings, bytes, shared);
        added(settings);
    }

    /** A negative count stands for the whole file. */
    void addFile(Holder holder, Settings settings, Path file, long position, long count) throws IOException {
        leaveOutbox(holder);
        if (end == End.DROPPED) {
            lose();
            return;
        }
        Gap gap = lastGap();
        recount(gap, -1);
        try {
            queueBehind(gap).addFile(memory.account(), file, position, count);
        } finally {
            recount(gap, 1);
        }
        added(settings);
        checkLimit(settings, 0);
        memory.reserve(holder, 0);
    }

    /** Keeps a place for a reply. The caller reserves the little memory that this takes. */
    Gap addGap(Settings settings, CompletionStage<ByteBuffer> stage) {
        if (replies == null) {
            replies = new Replies(memory);
        }
        Gap gap = replies.open(stage);
        added(settings);
        return gap;
    }

    /** Puts a reply in its place, unless the output has been dropped. */
    void fill(Gap gap, Holder holder, Settings settings, ByteBuffer reply) throws AeLimitException {
        int count = reply.remaining();
        if (end != End.DROPPED) {
            addBehind(gap.previous(), holder, settings, reply, false);
        }
        if (gap.hasBytesBehind()) {
            leaveOutbox(holder);
        }
        if (end == End.DROPPED) {
            return;
        }
        requireNonNull(replies).close(gap, gap.hasBytesBehind() ? queueBehind(gap.previous()) : null);
        added(settings);
        if (waiters != null) {
            for (Iterator<Waiter> back = waiters.descendingIterator(); back.hasNext(); ) {
                Waiter waiter = back.next();
                if (waiter.replies <= gap.number()) {
                    break;
                }
                waiter.offset += count;
            }
        }
    }

    /** These bytes went to the kernel without waiting here. */
    void passed(long count) {
        sent += count;
    }

    /** A write has been dropped. */
    void lose() {
        lost = true;
    }

    /** Ends the stream after the queue. */
    void end() {
        if (end == End.NONE) {
            end = End.DUE;
            fresh = true;
        }
    }

    /** Sends the queue, but never the end. */
    void cut() {
        end = End.CUT;
    }

    /** Drops all unsent output, and takes no more. */
    void drop() {
        lost |= !isEmpty();
        end = End.DROPPED;
        if (replies != null) {
            replies.drop();
        }
        pressure = Pressure.NONE;
        fresh = false;
        blocked = false;
        retry = false;
        returnQueue();
    }

    /** Makes the next flush try a write, and returns whether that is news. A kernel takes output long before it says so. */
    boolean retry() {
        boolean news = blocked && !retry;
        retry = blocked;
        return news;
    }

    /** The writer is about to get input. */
    void onInput() {
        pressure = pressure == Pressure.CONGESTED ? Pressure.HEARD : pressure;
    }

    void endCongestion() {
        pressure = Pressure.NONE;
    }

    /** The future is done only once the bytes before it have left the queue, so that their buffers are free again. */
    CompletableFuture<Void> whenSent(CompletableFuture<Void> future, @Nullable Throwable cause) {
        Waiter waiter = new Waiter(future, replies == null ? 0 : replies.made(), lost, sent + size());
        if (isEmpty()) {
            complete(waiter, cause);
        } else {
            waiters = waiters == null ? new ArrayDeque<>() : waiters;
            waiters.add(waiter);
            memory.account().charge(Waiter.BYTES);
        }
        return future;
    }

    /** How many bytes are unsent, with those that wait behind a reply. */
    long size() {
        return queued() + (replies == null ? 0 : replies.size());
    }

    /** How many bytes could be sent now. */
    long queued() {
        return queue == null ? 0 : queue.size();
    }

    int waitingReplies() {
        return replies == null ? 0 : replies.count();
    }

    boolean isEmpty() {
        return queued() == 0 && waitingReplies() == 0;
    }

    long sent() {
        return sent;
    }

    long held() {
        return (queue == null ? 0 : queue.held())
                + (replies == null ? 0 : replies.sizeInMemory() + (long) replies.count() * Tuning.TINY)
                + (waiters == null ? 0 : (long) waiters.size() * Waiter.BYTES);
    }

    boolean usesOutbox() {
        return queue != null && queue.isInOutbox();
    }

    boolean isFresh() {
        return fresh;
    }

    boolean isBlocked() {
        return blocked;
    }

    boolean isEnded() {
        return end != End.NONE;
    }

    boolean isCut() {
        return end == End.CUT || end == End.DROPPED;
    }

    /** Whether the kernel has all that it will ever get. */
    boolean isFinished() {
        return isEmpty() && (end == End.SENT || isCut());
    }

    boolean hasLost() {
        return lost;
    }

    boolean isCongested() {
        return pressure != Pressure.NONE;
    }

    boolean hasAnswered() {
        return pressure == Pressure.ANSWERED;
    }

    /** Whether enough has left to end the congestion. */
    boolean hasDrained(Settings settings) {
        return isCongested() && !fresh && weight() <= (memory.isShort(0) ? 0 : settings.highWaterMark() / 2);
    }

    /** Sends at most one transfer, and then the end if that is due. Returns whether the kernel took any bytes. */
    boolean send(Holder holder, Transport transport, boolean early) throws IOException {
        long before = sent;
        fresh = false;
        if (!blocked || retry) {
            retry = false;
            blocked = (queue != null && !sendQueue(queue, transport, early)) || !sendEnd(transport);
        }
        leaveOutbox(holder);
        if (queued() == 0) {
            returnQueue();
        }
        return sent > before;
    }

    /** Completes the futures whose outcome is known, and cancels unwanted replies. That runs the user's code. */
    void completeFutures(@Nullable Throwable cause) {
        if (replies != null) {
            replies.cancelUnwanted();
        }
        while (waiters != null && (isSent(waiters.element()) || end == End.DROPPED)) {
            Waiter first = waiters.remove();
            waiters = waiters.isEmpty() ? null : waiters;
            memory.account().charge(-Waiter.BYTES);
            complete(first, cause);
        }
    }

    private boolean isSent(Waiter waiter) {
        return waiter.offset <= sent && (replies == null || !replies.waitsBefore(waiter.replies));
    }

    private void complete(Waiter waiter, @Nullable Throwable cause) {
        if (isSent(waiter) && !waiter.doomed) {
            waiter.future.complete(null);
        } else {
            waiter.future.completeExceptionally(whyLost(cause));
        }
    }

    /** With no gap, the bytes go to the queue that is being sent. Making room may drop the whole output. */
    private void addBehind(@Nullable Gap gap, Holder holder, Settings settings, ByteBuffer bytes, boolean shared)
            throws AeLimitException {
        checkLimit(settings, bytes.remaining());
        if (gap != null || blocked || !(shared ? queue().postShared(bytes) : queue().post(bytes))) {
            leaveOutbox(holder);
            Keep keep = shared ? Keep.SHARE : copyOf(bytes.remaining());
            if (end != End.DROPPED) {
                memory.reserveToAdd(holder, queueBehind(gap), bytes, keep);
            }
            if (end == End.DROPPED) {
                lose();
                return;
            }
            recount(gap, -1);
            queueBehind(gap).add(memory.account(), bytes, keep);
            recount(gap, 1);
        }
    }

    private @Nullable Gap lastGap() {
        return replies == null ? null : replies.last();
    }

    private OutputQueue queueBehind(@Nullable Gap gap) {
        return gap == null ? queue() : requireNonNull(replies).behind(gap);
    }

    private void recount(@Nullable Gap gap, int sign) {
        if (replies != null) {
            replies.recount(gap, sign);
        }
    }

    /** What counts towards the high-water mark. By default a client can then have only so many replies in the making. */
    private long weight() {
        return size() + (long) waitingReplies() * (Tuning.BATCH / Tuning.MOST_AT_ONCE);
    }

    /**
     * The kernel keeps a file's own pages until the peer has read them, but a waiter may overwrite the file before that.
     * In an early send, the callback may have yet to ask for its future.
     */
    private boolean sendQueue(OutputQueue bytes, Transport transport, boolean early) throws IOException {
        long before = bytes.size();
        try {
            return bytes.sendTo(transport, early || waiters != null);
        } finally {
            sent += Math.max(0, before - bytes.size());
        }
    }

    private boolean sendEnd(Transport transport) throws IOException {
        if (end != End.DUE || !isEmpty()) {
            return true;
        }
        end = transport.endOutput() ? End.SENT : End.DUE;
        return end == End.SENT;
    }

    private void added(Settings settings) {
        fresh = true;
        if (pressure == Pressure.HEARD) {
            pressure = Pressure.ANSWERED;
        } else if (pressure == Pressure.NONE && weight() > (memory.isShort(0) ? 0 : settings.highWaterMark())) {
            pressure = Pressure.CONGESTED;
        }
    }

    private void leaveOutbox(Holder holder) throws AeLimitException {
        if (usesOutbox()) {
            memory.reserve(holder, queue().costOfLeavingOutbox());
            queue().leaveOutbox(memory.account(), copyOf(queued()));
        }
    }

    /** A message is looked for in the next writes while there is still room for the one copy of it. */
    private Keep copyOf(long count) {
        return memory.isShort(2 * count) ? Keep.COPY_ONCE : Keep.COPY;
    }

    private void checkLimit(Settings settings, int more) throws AeLimitException {
        if (more
                > settings.maxOutput()
                        - (queue == null ? 0 : queue.sizeInMemory())
                        - (replies == null ? 0 : replies.sizeInMemory())) {
            throw new AeLimitException("unsent output passed its limit of " + settings.maxOutput() + " bytes");
        }
    }

    private static IOException whyLost(@Nullable Throwable cause) {
        return cause instanceof IOException failure
                ? failure
                : new IOException("output was dropped, since the connection had closed", cause);
    }

    private OutputQueue queue() {
        if (queue == null) {
            queue = memory.buffers().outputQueues().take();
        }
        return queue;
    }

    private void returnQueue() {
        if (queue != null) {
            queue.clear();
            memory.buffers().outputQueues().give(queue);
            queue = null;
        }
    }
}
