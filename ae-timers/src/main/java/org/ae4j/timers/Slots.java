package org.ae4j.timers;

import java.util.Arrays;

/**
 * The timers' records, side by side in one array so that a timer costs one cache miss.
 *
 * <p>An id is a slot and that slot's generation. A slot whose generations are used up is retired, so no id repeats.
 */
final class Slots {
    static final int NIL = -1;

    /** A place: the slot holds no timer. */
    static final int FREE = -1;
    /** A place: the timer is live, but its action is running and it has no deadline to wait for. */
    static final int EXPIRING = -2;
    /** A place: the timer is in the heap. Places of zero and more are the wheel's buckets. */
    static final int HEAP = -3;

    private static final int DEADLINE = 0, SEQUENCE = 2, NEXT = 4, PREVIOUS = 5, GENERATION = 6, PLACE = 7, WIDTH = 8;
    private static final int MAX_SLOTS = 1 << 27;

    private final int lastGeneration;
    private int[] records = new int[16 * WIDTH];
    private int used;
    private int firstFree = NIL;

    Slots(int lastGeneration) {
        this.lastGeneration = lastGeneration;
    }

    int allocate() {
        int slot = firstFree;
        if (slot != NIL) {
            firstFree = next(slot);
            return slot;
        }
        if (used == MAX_SLOTS) {
            throw new IllegalStateException("the timer queue is full: it holds at most " + MAX_SLOTS + " timers");
        }
        if (used * WIDTH == records.length) {
            records = Arrays.copyOf(records, records.length * 2);
        }
        return used++;
    }

    void free(int slot) {
        setPlace(slot, FREE);
        if (records[slot * WIDTH + GENERATION] < lastGeneration) {
            records[slot * WIDTH + GENERATION]++;
            setNext(slot, firstFree);
            firstFree = slot;
        }
    }

    /** Every slot handed out so far is below this. */
    int used() {
        return used;
    }

    long id(int slot) {
        return (long) records[slot * WIDTH + GENERATION] << 32 | slot;
    }

    boolean isLive(long id) {
        int slot = (int) id;
        return slot >= 0 && slot < used && id(slot) == id && place(slot) != FREE;
    }

    void arm(int slot, long deadline, long sequence) {
        setLong(slot * WIDTH + DEADLINE, deadline);
        setLong(slot * WIDTH + SEQUENCE, sequence);
    }

    long deadline(int slot) {
        return getLong(slot * WIDTH + DEADLINE);
    }

    /** How many timers were armed before this one, which breaks ties. */
    long sequence(int slot) {
        return getLong(slot * WIDTH + SEQUENCE);
    }

    int place(int slot) {
        return records[slot * WIDTH + PLACE];
    }

    void setPlace(int slot, int place) {
        records[slot * WIDTH + PLACE] = place;
    }

    int next(int slot) {
        return records[slot * WIDTH + NEXT];
    }

    void setNext(int slot, int next) {
        records[slot * WIDTH + NEXT] = next;
    }

    int previous(int slot) {
        return records[slot * WIDTH + PREVIOUS];
    }

    void setPrevious(int slot, int previous) {
        records[slot * WIDTH + PREVIOUS] = previous;
    }

    // A timer in the heap has no neighbours, so its index takes the room of a link.
    int heapIndex(int slot) {
        return previous(slot);
    }

    void setHeapIndex(int slot, int index) {
        setPrevious(slot, index);
    }

    private long getLong(int at) {
        return (long) records[at] << 32 | Integer.toUnsignedLong(records[at + 1]);
    }

    private void setLong(int at, long value) {
        records[at] = (int) (value >> 32);
        records[at + 1] = (int) value;
    }
}
