package org.ae4j.timers;

import static org.ae4j.timers.Slots.NIL;

import java.util.Arrays;

/**
 * A hierarchical timing wheel for the timers that lie beyond the current tick.
 *
 * <p>A tick is read as digits of base 64. A timer's level is the highest digit in which its tick differs from the
 * current one, and its bucket is that digit. So buckets are in time order, and a timer only ever moves down.
 */
final class Wheel {
    private static final int TICK_BITS = 16, DIGIT_BITS = 6, DIGITS = 1 << DIGIT_BITS;
    private static final int LEVELS = (Long.SIZE - TICK_BITS) / DIGIT_BITS;

    private final Slots slots;
    private final int[] heads = new int[LEVELS * DIGITS];
    /** For each bucket, the earliest deadline put there since it was last empty. */
    private final long[] earliest = new long[LEVELS * DIGITS];
    /** For each level, one bit for each bucket that holds a timer. */
    private final long[] occupied = new long[LEVELS];

    private long currentTick;

    Wheel(Slots slots) {
        this.slots = slots;
        Arrays.fill(heads, NIL);
    }

    /** Takes the timer, unless the wheel has already turned to its tick. */
    boolean offer(int slot, long deadline) {
        long tick = tick(deadline);
        if (tick <= currentTick) {
            return false;
        }
        int level = (Long.SIZE - 1 - Long.numberOfLeadingZeros(tick ^ currentTick)) / DIGIT_BITS;
        int digit = (int) (tick >>> (level * DIGIT_BITS)) & (DIGITS - 1);
        int bucket = level * DIGITS + digit;
        int head = heads[bucket];
        if (head == NIL) {
            occupied[level] |= 1L << digit;
            earliest[bucket] = deadline;
        } else {
            slots.setPrevious(head, slot);
            earliest[bucket] = Math.min(earliest[bucket], deadline);
        }
        slots.setPlace(slot, bucket);
        slots.setPrevious(slot, NIL);
        slots.setNext(slot, head);
        heads[bucket] = slot;
        return true;
    }

    void remove(int slot) {
        int previous = slots.previous(slot);
        int next = slots.next(slot);
        if (next != NIL) {
            slots.setPrevious(next, previous);
        }
        if (previous != NIL) {
            slots.setNext(previous, next);
        } else {
            setHead(slots.place(slot), next);
        }
    }

    /** No timer in the wheel is due before this. */
    long earliest() {
        int bucket = firstBucket();
        return bucket == NIL ? Long.MAX_VALUE : earliest[bucket];
    }

    /** Spreads the first bucket over the levels below and the heap, if it may hold a timer that is due. */
    boolean turn(long now, Heap heap) {
        int bucket = firstBucket();
        if (bucket == NIL || earliest[bucket] > now) {
            return false;
        }
        currentTick = tick(earliest[bucket]);
        int slot = heads[bucket];
        setHead(bucket, NIL);
        while (slot != NIL) {
            int next = slots.next(slot);
            if (!offer(slot, slots.deadline(slot))) {
                heap.add(slot);
            }
            slot = next;
        }
        return true;
    }

    private int firstBucket() {
        for (int level = 0; level < LEVELS; level++) {
            if (occupied[level] != 0) {
                return level * DIGITS + Long.numberOfTrailingZeros(occupied[level]);
            }
        }
        return NIL;
    }

    private void setHead(int bucket, int slot) {
        heads[bucket] = slot;
        if (slot == NIL) {
            occupied[bucket / DIGITS] &= ~(1L << (bucket % DIGITS));
        }
    }

    // Flipping the sign bit keeps negative deadlines in order.
    private static long tick(long deadline) {
        return (deadline ^ Long.MIN_VALUE) >>> TICK_BITS;
    }
}
