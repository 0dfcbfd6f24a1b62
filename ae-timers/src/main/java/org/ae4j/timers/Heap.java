package org.ae4j.timers;

import java.util.Arrays;

/** A binary heap of slots, by deadline and then by the order of arming. It gives the nearest timers exact order. */
final class Heap {
    private final Slots slots;
    private int[] heap = {};
    private int size;

    Heap(Slots slots) {
        this.slots = slots;
    }

    boolean isEmpty() {
        return size == 0;
    }

    int first() {
        return heap[0];
    }

    void reserve(int timers) {
        heap = Arrays.copyOf(heap, timers);
    }

    void add(int slot) {
        siftUp(size++, slot);
    }

    void remove(int slot) {
        int hole = slots.index(slot);
        int last = heap[--size];
        if (last == slot) {
            return;
        }
        // The last entry nearly always belongs at the bottom, so sink the hole there first: half the comparisons.
        for (int child = 2 * hole + 1; child < size; child = 2 * hole + 1) {
            if (child + 1 < size && precedes(heap[child + 1], heap[child])) {
                child++;
            }
            put(hole, heap[child]);
            hole = child;
        }
        siftUp(hole, last);
    }

    private void siftUp(int hole, int slot) {
        while (hole > 0 && precedes(slot, heap[(hole - 1) / 2])) {
            put(hole, heap[(hole - 1) / 2]);
            hole = (hole - 1) / 2;
        }
        put(hole, slot);
    }

    private void put(int index, int slot) {
        heap[index] = slot;
        slots.move(slot, Slots.HEAP, index);
    }

    private boolean precedes(int a, int b) {
        long first = slots.deadline(a);
        long second = slots.deadline(b);
        return first != second ? first < second : slots.sequence(a) < slots.sequence(b);
    }
}
