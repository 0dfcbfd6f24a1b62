package org.ae4j.net.stream;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.concurrent.CompletableFuture;
import org.ae4j.net.AeLimitException;
import org.ae4j.net.buffer.OutputQueue;
import org.ae4j.net.buffer.OutputQueue.Keep;
import org.ae4j.net.stream.Memory.Holder;
import org.ae4j.net.transport.Transport;
import org.jspecify.annotations.Nullable;

/** The bytes that have been written and are not yet with the kernel, their end, and those who wait for them. */
final class Output {
    private enum End {
        NONE,
        DUE,
        SENT,
        /** The stream is not whole, so a reset takes the place of its end. */
        CUT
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

    /** @param doomed whether a write before it was dropped */
    private record Waiter(long offset, boolean doomed, CompletableFuture<Void> future) {
        /** Roughly the bytes of heap that it takes, with its future and the stages of that. */
        static final int BYTES = 192;
    }

    private final Memory memory;
    /** Borrowed from the loop only while it holds bytes. */
    private @Nullable OutputQueue queue;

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
        checkLimit(settings, bytes.remaining());
        if (blocked || !(shared ? queue().postShared(bytes) : queue().post(bytes))) {
            leaveOutbox(holder);
            Keep keep = shared ? Keep.SHARE : copyOf(bytes.remaining());
            memory.reserve(holder, queue().costOf(memory.account(), bytes, keep));
            if (isEnded()) {
                lose();
                return;
            }
            queue().add(memory.account(), bytes, keep);
        }
        added(settings);
    }

    /** A negative count stands for the whole file. */
    void addFile(Holder holder, Settings settings, Path file, long position, long count) throws IOException {
        leaveOutbox(holder);
        if (isEnded()) {
            lose();
            return;
        }
        queue().addFile(memory.account(), file, position, count);
        added(settings);
        checkLimit(settings, 0);
        memory.reserve(holder, 0);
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
        lost |= size() > 0;
        end = End.CUT;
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
    CompletableFuture<Void> whenSent(@Nullable Throwable cause) {
        if (size() == 0) {
            return lost ? CompletableFuture.failedFuture(whyLost(cause)) : CompletableFuture.completedFuture(null);
        }
        Waiter waiter = new Waiter(sent + size(), lost, new CompletableFuture<>());
        if (waiters == null) {
            waiters = new ArrayDeque<>();
        }
        waiters.add(waiter);
        memory.account().charge(Waiter.BYTES);
        return waiter.future;
    }

    long size() {
        return queue == null ? 0 : queue.size();
    }

    long sent() {
        return sent;
    }

    long held() {
        return (queue == null ? 0 : queue.held()) + (waiters == null ? 0 : (long) waiters.size() * Waiter.BYTES);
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
        return end == End.CUT;
    }

    /** Whether the kernel has all that it will ever get. */
    boolean isFinished() {
        return size() == 0 && (end == End.SENT || end == End.CUT);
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
        return isCongested() && !fresh && size() <= (memory.isShort(0) ? 0 : settings.highWaterMark() / 2);
    }

    /** Sends at most one transfer, and then the end if that is due. Returns whether the kernel took any bytes. */
    boolean send(Holder holder, Transport transport) throws IOException {
        long before = sent;
        fresh = false;
        if (!blocked || retry) {
            retry = false;
            blocked = (queue != null && !sendQueue(queue, transport)) || !sendEnd(transport);
        }
        leaveOutbox(holder);
        if (size() == 0) {
            returnQueue();
        }
        return sent > before;
    }

    /** Completes the futures whose outcome is known, which runs the user's code. */
    void completeFutures(@Nullable Throwable cause) {
        while (waiters != null && (waiters.element().offset <= sent || size() == 0)) {
            Waiter first = waiters.remove();
            waiters = waiters.isEmpty() ? null : waiters;
            memory.account().charge(-Waiter.BYTES);
            if (first.offset <= sent && !first.doomed) {
                first.future.complete(null);
            } else {
                first.future.completeExceptionally(whyLost(cause));
            }
        }
    }

    /** The kernel keeps a file's own pages until the peer has read them, but a waiter may overwrite the file before that. */
    private boolean sendQueue(OutputQueue bytes, Transport transport) throws IOException {
        long before = bytes.size();
        try {
            return bytes.sendTo(transport, waiters != null);
        } finally {
            sent += Math.max(0, before - bytes.size());
        }
    }

    private boolean sendEnd(Transport transport) throws IOException {
        if (end != End.DUE || size() > 0) {
            return true;
        }
        end = transport.endOutput() ? End.SENT : End.DUE;
        return end == End.SENT;
    }

    private void added(Settings settings) {
        fresh = true;
        if (pressure == Pressure.HEARD) {
            pressure = Pressure.ANSWERED;
        } else if (pressure == Pressure.NONE && size() > (memory.isShort(0) ? 0 : settings.highWaterMark())) {
            pressure = Pressure.CONGESTED;
        }
    }

    private void leaveOutbox(Holder holder) throws AeLimitException {
        if (usesOutbox()) {
            memory.reserve(holder, queue().costOfLeavingOutbox());
            queue().leaveOutbox(memory.account(), copyOf(size()));
        }
    }

    /** A message is looked for in the next writes while there is still room for the one copy of it. */
    private Keep copyOf(long count) {
        return memory.isShort(2 * count) ? Keep.COPY_ONCE : Keep.COPY;
    }

    private void checkLimit(Settings settings, int more) throws AeLimitException {
        if (more > settings.maxOutput() - (queue == null ? 0 : queue.sizeInMemory())) {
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
