package org.ae4j.internal;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import org.ae4j.AeEventFinalizerProc;
import org.ae4j.AeTimeProc;
import org.ae4j.timers.TimerQueue;
import org.jspecify.annotations.Nullable;

/** The proc, client data and finalizer of each live timer, in a table that grows and shrinks with their queue. */
final class TimerProcs {
    private static final int PROC = 0, CLIENT_DATA = 1, FINALIZER = 2, WIDTH = 3;

    /** A table of this length or less is not worth a check at each removal. */
    private static final int SMALL_TABLE = (1 << 14) * WIDTH;

    private final TimerQueue queue;

    /** The timers whose slots lay beyond the queue's capacity when the table last shrank, by ascending id. */
    private long[] strayIds = {};

    /** One row for each stray, and then one for each slot. A row's fields are adjacent, so they cost one cache miss. */
    private @Nullable Object[] rows = {};

    TimerProcs(TimerQueue queue) {
        this.queue = queue;
    }

    /** Adds a timer to the queue and to this table, and returns its id. If either cannot grow, nothing changes. */
    long add(long deadline, AeTimeProc proc, @Nullable Object clientData, @Nullable AeEventFinalizerProc finalizer) {
        long id = queue.add(deadline);
        int row = rowOfSlot(id);
        if (row >= rows.length) {
            growFor(id);
        }
        set(row, proc, clientData, finalizer);
        return id;
    }

    /** The row of a live timer, which is valid until the next {@link #trim}. For any other id it has no meaning. */
    int rowOf(long id) {
        // This is the usual case, and deleting a timer is measurably faster when it need not read the table here.
        if (strayIds.length == 0) {
            return TimerQueue.slotOf(id) * WIDTH;
        }
        int row = rowOfSlot(id);
        // No two live timers share a slot, so a stray's slot has either no row or an empty one.
        return row >= 0 && row < rows.length && rows[row + PROC] != null
                ? row
                : Arrays.binarySearch(strayIds, id) * WIDTH;
    }

    boolean hasFinalizer(int row) {
        return rows[row + FINALIZER] != null;
    }

    /** Forgets a timer that has left the queue. */
    void remove(int row) {
        set(row, null, null, null);
        if (rows.length > SMALL_TABLE) {
            trim();
        }
    }

    AeTimeProc proc(int row) {
        return (AeTimeProc) requireNonNull(rows[row + PROC]);
    }

    @Nullable
    Object clientData(int row) {
        return rows[row + CLIENT_DATA];
    }

    @Nullable
    AeEventFinalizerProc finalizer(int row) {
        return (AeEventFinalizerProc) rows[row + FINALIZER];
    }

    /** Gives memory back if the queue has done so. */
    void trim() {
        if (rows.length > (strayIds.length + queue.capacity()) * WIDTH) {
            try {
                shrinkTo(queue.capacity());
            } catch (OutOfMemoryError ignored) {
                // The large table is still whole, and the next call tries again.
            }
        }
    }

    private void growFor(long id) {
        try {
            rows = Arrays.copyOf(rows, (strayIds.length + queue.capacity()) * WIDTH);
        } catch (OutOfMemoryError e) {
            queue.remove(id);
            throw e;
        }
    }

    private void shrinkTo(int capacity) {
        long[] ids = queue.ids();
        long[] strays = Arrays.stream(ids)
                .filter(id -> TimerQueue.slotOf(id) >= capacity)
                .sorted()
                .toArray();
        @Nullable Object[] fewerRows = new Object[(strays.length + capacity) * WIDTH];
        for (long id : ids) {
            int slot = TimerQueue.slotOf(id);
            int index = slot < capacity ? strays.length + slot : Arrays.binarySearch(strays, id);
            System.arraycopy(rows, rowOf(id), fewerRows, index * WIDTH, WIDTH);
        }
        strayIds = strays;
        rows = fewerRows;
    }

    private int rowOfSlot(long id) {
        return (strayIds.length + TimerQueue.slotOf(id)) * WIDTH;
    }

    private void set(int row, @Nullable Object proc, @Nullable Object clientData, @Nullable Object finalizer) {
        rows[row + PROC] = proc;
        rows[row + CLIENT_DATA] = clientData;
        rows[row + FINALIZER] = finalizer;
    }
}
