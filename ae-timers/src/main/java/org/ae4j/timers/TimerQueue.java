package org.ae4j.timers;

import java.util.function.LongConsumer;
import java.util.stream.IntStream;

/**
 * Timers in exact order: by deadline, and ties in the order they were armed.
 *
 * <p>The caller supplies the time, as any {@code long}; the queue is fastest with nanoseconds. Ids are non-negative and
 * never reused, so a stale id hits nothing. To attach data to a timer, keep it in an array indexed by {@link #slotOf}.
 *
 * <p>Adding, moving and removing take constant time, or logarithmic for a timer within 65,536 units of the last one to
 * expire. Nothing is allocated except to grow: memory follows the most timers that were live at once, at 41 to 82
 * bytes each.
 *
 * <p>One thread at a time may use a queue.
 */
public final class TimerQueue {
    private static final int MAX_SLOTS = 1 << 27;

    private final Slots slots;
    private final Wheel wheel;
    /** Every timer in the heap is earlier than every timer in the wheel. */
    private final Heap heap;

    private long armed;
    private int size;

    /** Makes an empty queue. */
    public TimerQueue() {
        this(Integer.MAX_VALUE);
    }

    TimerQueue(int lastGeneration) {
        slots = new Slots(lastGeneration);
        wheel = new Wheel(slots);
        heap = new Heap(slots);
    }

    /** A small index that no other live timer has. Slots are dense, and are reused once their timer has gone. */
    public static int slotOf(long id) {
        return (int) id;
    }

    /**
     * Adds a timer and returns its id.
     *
     * @throws IllegalStateException if the queue already holds 2<sup>27</sup> timers
     */
    public long add(long deadline) {
        if (slots.isFull()) {
            grow();
        }
        int slot = slots.allocate();
        arm(slot, deadline);
        size++;
        return slots.id(slot);
    }

    /** Gives a live timer a new deadline, under the same id. Returns false for any other id. */
    public boolean reschedule(long id, long deadline) {
        if (!contains(id)) {
            return false;
        }
        disarm(slotOf(id));
        arm(slotOf(id), deadline);
        return true;
    }

    /** Removes a live timer. Returns false for any other id. */
    public boolean remove(long id) {
        if (!contains(id)) {
            return false;
        }
        disarm(slotOf(id));
        slots.free(slotOf(id));
        size--;
        return true;
    }

    /** Whether the id names a live timer. */
    public boolean contains(long id) {
        return slots.isLive(id);
    }

    /**
     * A live timer's deadline.
     *
     * @throws IllegalArgumentException for any other id
     */
    public long deadline(long id) {
        if (!contains(id)) {
            throw new IllegalArgumentException("no live timer has the id " + id);
        }
        return slots.deadline(slotOf(id));
    }

    /** The number of live timers. */
    public int size() {
        return size;
    }

    /** The ids of the live timers, in no order. */
    public long[] ids() {
        return IntStream.range(0, slots.capacity())
                .mapToLong(slots::id)
                .filter(slots::isLive)
                .toArray();
    }

    /**
     * When to call {@link #expire} next, or {@link Long#MAX_VALUE} if no timer waits. It is the earliest deadline, or
     * an earlier one that has since been removed or moved, which {@code expire} then forgets.
     */
    public long nextExpiry() {
        return heap.isEmpty() ? wheel.earliest() : slots.deadline(heap.first());
    }

    /**
     * Gives the action the id of each timer whose deadline is {@code now} or earlier, in order.
     *
     * <p>A timer is live while its action runs, and is then removed unless the action rescheduled it, even if the
     * action throws. The action may use the queue freely. The call stops at a timer that was armed during it, so it
     * always ends.
     *
     * @return how many timers expired
     */
    public int expire(long now, LongConsumer action) {
        long armedBefore = armed;
        int expired = 0;
        while (hasDue(now) && slots.sequence(heap.first()) < armedBefore) {
            int slot = heap.first();
            long id = slots.id(slot);
            heap.remove(slot);
            slots.move(slot, Slots.EXPIRING, 0);
            expired++;
            try {
                action.accept(id);
            } finally {
                if (slots.place(slot) == Slots.EXPIRING) {
                    remove(id);
                }
            }
        }
        return expired;
    }

    /** All the room is taken here, so that running out of memory cannot strand a timer between two places. */
    private void grow() {
        if (slots.capacity() == MAX_SLOTS) {
            throw new IllegalStateException("the timer queue is full, with " + size + " timers");
        }
        int capacity = Math.max(16, 2 * slots.capacity());
        heap.reserve(capacity);
        wheel.reserve(capacity);
        slots.grow(capacity);
    }

    private boolean hasDue(long now) {
        while (heap.isEmpty()) {
            if (!wheel.turn(now, heap)) {
                return false;
            }
        }
        return slots.deadline(heap.first()) <= now;
    }

    private void arm(int slot, long deadline) {
        slots.arm(slot, deadline, armed++);
        if (!wheel.offer(slot, deadline)) {
            heap.add(slot);
        }
    }

    private void disarm(int slot) {
        int place = slots.place(slot);
        if (place >= 0) {
            wheel.remove(slot);
        } else if (place == Slots.HEAP) {
            heap.remove(slot);
        }
    }
}
