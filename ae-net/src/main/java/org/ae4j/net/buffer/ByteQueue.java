package org.ae4j.net.buffer;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Bytes in order, as a list of segments. It holds memory only for the bytes that are in it, and never moves them. */
public final class ByteQueue {
    /** A chunk of this size is still small enough for the garbage collector to handle like any other object. */
    private static final int LARGEST_CHUNK = 64 << 10;

    /** Roughly the bytes of heap that a queued file takes. */
    private static final int FILE_BYTES = 256;

    /** Segments take heap even where their bytes are shared. They are charged in batches, so a short queue pays nothing. */
    private static final int BATCH = 64, BATCH_BYTES = BATCH * Segment.BYTES;

    private final Buffers buffers;
    /** The account that its chunks are charged to. */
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

    /** About how much memory its bytes take. */
    long held() {
        return size - notInMemory;
    }

    @Nullable
    Segment head() {
        return head;
    }

    /** Copies all the bytes. */
    public void add(Account payer, ByteBuffer bytes) {
        add(payer, bytes, null);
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
        if (++segments % BATCH == 0) {
            payer.charge(BATCH_BYTES);
        }
        size += count;
        if (store instanceof QueuedFile) {
            notInMemory += count - FILE_BYTES;
            payer.charge(FILE_BYTES);
        }
    }

    /** How much more of the budget one more segment would take. */
    long costOfSegment() {
        return (segments + 1) % BATCH == 0 ? BATCH_BYTES : 0;
    }

    /** About how much more of the budget it would take with this many more bytes. */
    long costOf(int count) {
        int beyond = count - (tail == null ? 0 : tail.room());
        return beyond <= 0 ? 0 : Budget.cost(Math.max(beyond, nextCapacity(beyond)));
    }

    /** Copies all the bytes. If {@code twin} is given, it gets them too, without a copy. */
    void add(Account payer, ByteBuffer bytes, @Nullable ByteQueue twin) {
        while (bytes.hasRemaining()) {
            if (tail == null || tail.room() == 0) {
                add(payer, payer.take(nextCapacity(bytes.remaining())), 0, 0);
            }
            Segment last = requireNonNull(tail);
            int count = last.add(bytes);
            size += count;
            if (twin != null) {
                twin.add(payer, last.store(), last.from() + last.size() - count, count);
            }
        }
    }

    /** If the other queue holds exactly these bytes, and on this account, adds them from there without a copy. */
    boolean addIfIn(ByteQueue other, Account payer, ByteBuffer bytes) {
        if (other.account != payer || other.size != bytes.remaining()) {
            return false;
        }
        int index = bytes.position();
        for (Segment segment = other.head; segment != null; segment = segment.next()) {
            if (!segment.matches(bytes, index)) {
                return false;
            }
            index += (int) segment.size();
        }
        for (Segment segment = other.head; segment != null; segment = segment.next()) {
            add(payer, segment.store(), segment.from(), segment.size());
        }
        return true;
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
            if (first.store() instanceof QueuedFile) {
                notInMemory -= first.size() - FILE_BYTES;
                requireNonNull(account).charge(-FILE_BYTES);
            }
            head = first.next();
            first.close(requireNonNull(account));
            buffers.segments().give(first);
            if (segments-- % BATCH == 0) {
                account.charge(-BATCH_BYTES);
            }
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
        return Chunk.capacityFor(Math.min(LARGEST_CHUNK, Math.max(needed, doubled)));
    }
}
