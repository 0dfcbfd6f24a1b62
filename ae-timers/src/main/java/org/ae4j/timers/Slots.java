package org.ae4j.timers;

import java.util.Arrays;

/**
 * The timers' records, side by side in one array so that a timer costs one cache miss.
 *
 * <p>An id is a slot and that slot's generation. A slot whose generations are used up is retired, so no id repeats.
 *
 * <p>Slots are handed out in one sweep after another, with a quarter always free. So a caller's array of references is
 * written in order, which costs G1 one card for many timers, where reusing the latest slot would cost one for each.
 */
final class Slots {
    // Where a timer is. Places above zero are the wheel's buckets.
    static final int NOWHERE = 0;
    /** Live, but its action is running and it has no deadline to wait for. */
    static final int EXPIRING = -1;

    static final int HEAP = -2;

    private static final int DEADLINE = 0, SEQUENCE = 2, GENERATION = 4, PLACE = 5, INDEX = 6, WIDTH = 7;

    private final int lastGeneration;
    private int[] records = {};
    /** One bit for each slot that is free. */
    private long[] free = {};

    private int sweep;
    private int taken;

    Slots(int lastGeneration) {
        this.lastGeneration = lastGeneration;
    }

    int capacity() {
        return free.length * Long.SIZE;
    }

    boolean isCrowded() {
        return taken >= capacity() / 4 * 3;
    }

    void grow(int capacity) {
        long[] larger = Arrays.copyOf(free, capacity / Long.SIZE);
        Arrays.fill(larger, free.length, larger.length, -1L);
        records = Arrays.copyOf(records, capacity * WIDTH);
        free = larger;
    }

    int allocate() {
        while (free[sweep] == 0) {
            sweep = (sweep + 1) & (free.length - 1);
        }
        long word = free[sweep];
        free[sweep] = word & (word - 1);
        taken++;
        return sweep * Long.SIZE + Long.numberOfTrailingZeros(word);
    }

    void free(int slot) {
        setPlace(slot, NOWHERE);
        if (records[slot * WIDTH + GENERATION] < lastGeneration) {
            records[slot * WIDTH + GENERATION]++;
            free[slot >> 6] |= 1L << slot;
            taken--;
        }
    }

    long id(int slot) {
        return (long) records[slot * WIDTH + GENERATION] << 32 | slot;
    }

    boolean isLive(long id) {
        int slot = (int) id;
        return slot >= 0 && slot < capacity() && id(slot) == id && place(slot) != NOWHERE;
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

    /** Where the timer stands in its place. */
    int index(int slot) {
        return records[slot * WIDTH + INDEX];
    }

    void setIndex(int slot, int index) {
        records[slot * WIDTH + INDEX] = index;
    }

    private long getLong(int at) {
        return (long) records[at] << 32 | Integer.toUnsignedLong(records[at + 1]);
    }

    private void setLong(int at, long value) {
        records[at] = (int) (value >> 32);
        records[at + 1] = (int) value;
    }
}
