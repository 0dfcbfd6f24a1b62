package org.ae4j.net.datagram;

import java.io.IOException;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.ae4j.AeIo;

/** Room for the datagrams of one system call. Each slot holds the largest there is, so none is ever cut. */
final class Inbox {
    /** The extra cache line keeps the slots' first bytes from competing for one place in the processor's cache. */
    private static final int SLOT = (64 << 10) + 64;
    /** With this many, the call's own cost hardly shows, and they take a mebibyte. */
    private static final int SLOTS = 16;

    private final ByteBuffer memory;
    private final ByteBuffer[] slots;
    private final int[] lengths;
    private final SocketAddress[] senders;
    private int count;
    private int taken;
    private int finished;

    private Inbox(ByteBuffer memory) {
        this.memory = memory;
        slots = new ByteBuffer[memory.capacity() / SLOT];
        Arrays.setAll(slots, i -> memory.slice(i * SLOT, SLOT));
        lengths = new int[slots.length];
        senders = new SocketAddress[slots.length];
    }

    static Inbox forMany() {
        return new Inbox(ByteBuffer.allocateDirect(SLOTS * SLOT));
    }

    static Inbox forOne() {
        return new Inbox(ByteBuffer.allocate(SLOT));
    }

    int capacity() {
        return slots.length;
    }

    /** Whether every datagram has been taken and finished with. */
    boolean isFree() {
        return finished == count;
    }

    /** Call it only while it is free. Returns how many datagrams it now has. */
    int fill(AeIo io, int fd) throws IOException {
        count = io.receiveMany(fd, memory, lengths, senders);
        taken = 0;
        finished = 0;
        return count;
    }

    boolean hasNext() {
        return taken < count;
    }

    /** Returns the next datagram's index. Call {@link #finish} once nobody reads it any more. */
    int takeNext() {
        return taken++;
    }

    void finish() {
        finished++;
    }

    ByteBuffer datagram(int index) {
        return slots[index].clear().limit(lengths[index]).order(ByteOrder.BIG_ENDIAN);
    }

    SocketAddress sender(int index) {
        return senders[index];
    }
}
