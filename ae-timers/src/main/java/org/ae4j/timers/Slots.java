package org.ae4j.timers;

import java.util.Arrays;

/**
 * The timers' records, side by side in one array so that a timer costs one cache miss.
 *
 * <p>An id is a slot and that slot's generation. A slot whose generations are used up is retired, so no id repeats.
 */
final class Slots {
    // Where a timer is. Places of zero and more are the wheel's buckets.
    /** Live, but its action is running and it has no deadline to wait for. */
    static final int EXPIRING = -1;

    static final int HEAP = -2;

    // A free slot's ID is the complement of the last id that it had, and its POSITION is the next free slot.
    private static final int ID = 0, POSITION = 1, DEADLINE = 2, SEQUENCE = 3, WIDTH = 4;
    private static final int NIL = -1;
    private static final long GENERATION = 1L << 32;

    private final long lastGeneration;
    private long[] records = {};
    private int firstFree = NIL;

    Slots(int lastGeneration) {
        this.lastGeneration = lastGeneration * GENERATION;
    }

    int capacity() {
        return records.length / WIDTH;
    }

    boolean isFull() {
        return firstFree == NIL;
    }

    void grow(int capacity) {
        int old = capacity();
        records = Arrays.copyOf(records, capacity * WIDTH);
        for (int slot = capacity - 1; slot >= old; slot--) {
            records[slot * WIDTH + ID] = slot;
            free(slot);
        }
    }

    int allocate() {
        int slot = firstFree;
        firstFree = index(slot);
        records[slot * WIDTH + ID] = ~id(slot) + GENERATION;
        return slot;
    }

    void free(int slot) {
        long id = id(slot);
        records[slot * WIDTH + ID] = ~id;
        if (id < lastGeneration) {
            records[slot * WIDTH + POSITION] = firstFree;
            firstFree = slot;
        }
    }

    /** Negative if the slot is free. */
    long id(int slot) {
        return records[slot * WIDTH + ID];
    }

    boolean isLive(long id) {
        return id >= 0 && (id & (GENERATION - 1)) < capacity() && id((int) id) == id;
    }

    void arm(int slot, long deadline, long sequence) {
        records[slot * WIDTH + DEADLINE] = deadline;
        records[slot * WIDTH + SEQUENCE] = sequence;
    }

    long deadline(int slot) {
        return records[slot * WIDTH + DEADLINE];
    }

    /** How many timers were armed before this one, which breaks ties. */
    long sequence(int slot) {
        return records[slot * WIDTH + SEQUENCE];
    }

    int place(int slot) {
        return (int) (records[slot * WIDTH + POSITION] >> 32);
    }

    int index(int slot) {
        return (int) records[slot * WIDTH + POSITION];
    }

    void move(int slot, int place, int index) {
        records[slot * WIDTH + POSITION] = (long) place << 32 | index;
    }
}
