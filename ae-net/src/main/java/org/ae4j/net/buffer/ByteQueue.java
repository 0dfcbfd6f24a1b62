package org.ae4j.net.buffer;

import static java.util.Objects.requireNonNull;
import static org.ae4j.net.buffer.Tuning.BATCH;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Bytes in order, as a list of segments. It holds memory only for the bytes that are in it, and never moves them. */
public final class ByteQueue {
    private final Buffers buffers;
    /** The account that its memory is charged to. */
    private @Nullable Account account;

    private @Nullable Segment head;
    private @Nullable Segment tail;
    private long size;
    private long notInMemory;
    private int segments;

    /** An empty queue. */
    public ByteQueue(Buffers buffers) {
        this.buffers = buffers;
    }

    /** How many bytes it has. */
    public long size() {
        return size;
    }

    /** Its size, with each file counted as the heap that it takes. */
    long sizeInMemory() {
        return size - notInMemory;
    }

    long costOfSegments() {
        return (long) segments * Segment.BYTES;
    }

    @Nullable
    Segment head() {
        return head;
    }

    /** The most that it would take of the budget to copy this many more bytes. */
    long costOf(int count) {
        int beyond = count - (tail == null ? 0 : tail.room());
        long chunks = ((long) beyond + BATCH - 1) / BATCH;
        return beyond <= 0 ? 0 : chunks * (Chunk.cost(nextCapacity(beyond)) + Segment.BYTES);
    }

    /** Copies all the bytes. */
    public void add(Account payer, ByteBuffer bytes) {
        while (bytes.hasRemaining()) {
            if (tail == null || tail.room() == 0) {
                add(payer, payer.take(nextCapacity(bytes.remaining())), 0, 0);
            }
            size += requireNonNull(tail).add(bytes);
        }
    }

    /** Adds a part of a store, without a copy. */
    void add(Account payer, Store store, long from, long count) {
        Segment segment = buffers.segments().take().open(store, from, count);
        account = payer;
        if (tail == null) {
            head = segment;
        } else {
            tail.link(segment);
        }
        tail = segment;
        segments++;
        size += count;
        notInMemory += store instanceof QueuedFile ? count - QueuedFile.BYTES : 0;
        payer.charge(segment.cost());
    }

    /** Adds the bytes of another queue, without a copy. */
    void addAll(Account payer, ByteQueue other) {
        for (Segment segment = other.head; segment != null; segment = segment.next()) {
            add(payer, segment.store(), segment.from(), segment.size());
        }
    }

    /** Whether it has copied these bytes and no others, and on this account. */
    boolean holdsExactly(Account payer, ByteBuffer bytes) {
        boolean same = account == payer && size == bytes.remaining();
        int index = bytes.position();
        for (Segment segment = head; same && segment != null; segment = segment.next()) {
            same = segment.matches(bytes, index);
            index += (int) segment.size();
        }
        return same;
    }

    /** Copies as many of the first bytes as fit, and keeps them. They must all have been added by a copy. */
    public void copyTo(ByteBuffer into) {
        for (Segment segment = head; segment != null && into.hasRemaining(); segment = segment.next()) {
            ((Chunk) segment.store()).copyTo(into, segment.from(), (int) Math.min(segment.size(), into.remaining()));
        }
    }

    /** As {@link #copyTo}, and drops those bytes. */
    public void moveTo(ByteBuffer into) {
        int start = into.position();
        copyTo(into);
        remove(into.position() - start);
    }

    /** Drops the first bytes. */
    public void remove(long count) {
        size -= count;
        long left = count;
        while (head != null && head.size() <= left) {
            Segment first = head;
            left -= first.size();
            notInMemory -= first.store() instanceof QueuedFile ? first.size() - QueuedFile.BYTES : 0;
            head = first.next();
            segments--;
            requireNonNull(account).charge(-first.cost());
            first.close(account);
            buffers.segments().give(first);
        }
        if (head == null) {
            tail = null;
            account = null;
        } else {
            notInMemory -= head.store() instanceof QueuedFile ? left : 0;
            head.skip(left);
        }
    }

    /** Drops all the bytes. */
    public void clear() {
        remove(size);
    }

    /** Chunks double while they follow one another, so that many small writes need few of them. */
    private int nextCapacity(int needed) {
        int doubled = tail != null && tail.isPrivate() ? 2 * (int) tail.size() : 0;
        return Chunk.capacityFor(Math.min(BATCH, Math.max(needed, doubled)));
    }
}
