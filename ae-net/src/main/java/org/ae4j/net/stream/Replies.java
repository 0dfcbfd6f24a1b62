package org.ae4j.net.stream;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.concurrent.CompletionStage;
import org.ae4j.net.buffer.OutputQueue;
import org.ae4j.net.buffer.Tuning;
import org.jspecify.annotations.Nullable;

/**
 * The replies that an output waits for, in order. Each is a gap, and has the bytes that were written between it and the next.
 * When a reply comes, it and those bytes join whatever is before the gap.
 */
final class Replies {
    /** The place of one reply. */
    static final class Gap {
        private final CompletionStage<ByteBuffer> stage;
        private final long number;
        private @Nullable Gap previous, next;
        private @Nullable OutputQueue behind;

        private Gap(CompletionStage<ByteBuffer> stage, long number) {
            this.stage = stage;
            this.number = number;
        }

        long number() {
            return number;
        }

        /** Null for the first gap. */
        @Nullable
        Gap previous() {
            return previous;
        }

        boolean hasBytesBehind() {
            return behind != null;
        }
    }

    private final Memory memory;
    private final ArrayDeque<CompletionStage<ByteBuffer>> unwanted = new ArrayDeque<>(0);
    private @Nullable Gap first, last;
    private long made;
    private long firstDropped = Long.MAX_VALUE;
    private int count;
    // These are sums over the bytes behind all gaps, which may be too many to walk at each write.
    private long size;
    private long sizeInMemory;

    Replies(Memory memory) {
        this.memory = memory;
    }

    /** Tells the one who works on a reply that nobody wants it. It runs the user's code. */
    static void cancel(CompletionStage<ByteBuffer> stage) {
        try {
            stage.toCompletableFuture().cancel(true);
        } catch (UnsupportedOperationException e) {
            // A stage need not have a future, and then its result is ignored.
        }
    }

    int count() {
        return count;
    }

    long size() {
        return size;
    }

    long sizeInMemory() {
        return sizeInMemory;
    }

    @Nullable
    Gap last() {
        return last;
    }

    /** The number that the next gap will have. */
    long made() {
        return made;
    }

    /** Whether a gap with a lower number than this is still open, or was dropped. */
    boolean waitsBefore(long number) {
        return Math.min(firstDropped, first == null ? made : first.number) < number;
    }

    Gap open(CompletionStage<ByteBuffer> stage) {
        Gap gap = new Gap(stage, made++);
        gap.previous = last;
        if (last == null) {
            first = gap;
        } else {
            last.next = gap;
        }
        last = gap;
        count++;
        memory.account().charge(Tuning.TINY);
        return gap;
    }

    /** The bytes behind the gap. Call {@link #recount} before and after changing them. */
    OutputQueue behind(Gap gap) {
        if (gap.behind == null) {
            gap.behind = memory.buffers().outputQueues().take();
        }
        return gap.behind;
    }

    /** Takes the gap's bytes out of the sums, with -1, or puts them back, with 1. */
    void recount(@Nullable Gap gap, int sign) {
        if (gap != null && gap.behind != null) {
            size += sign * gap.behind.size();
            sizeInMemory += sign * gap.behind.sizeInMemory();
        }
    }

    /** Removes the gap, and moves its bytes to the end of the queue, if one is given. */
    void close(Gap gap, @Nullable OutputQueue into) {
        if (gap.behind != null) {
            recount(gap, -1);
            recount(gap.previous, -1);
            if (into != null) {
                into.addAll(memory.account(), gap.behind);
            }
            recount(gap.previous, 1);
            gap.behind.clear();
            memory.buffers().outputQueues().give(gap.behind);
            gap.behind = null;
        }
        if (gap.previous == null) {
            first = gap.next;
        } else {
            gap.previous.next = gap.next;
        }
        if (gap.next == null) {
            last = gap.previous;
        } else {
            gap.next.previous = gap.previous;
        }
        gap.previous = null;
        gap.next = null;
        count--;
        memory.account().charge(-Tuning.TINY);
    }

    /** Drops all gaps and their bytes. {@link #cancelUnwanted} must follow. */
    void drop() {
        while (first != null) {
            firstDropped = Math.min(firstDropped, first.number);
            unwanted.add(first.stage);
            close(first, null);
        }
    }

    void cancelUnwanted() {
        while (!unwanted.isEmpty()) {
            cancel(unwanted.remove());
        }
    }
}
