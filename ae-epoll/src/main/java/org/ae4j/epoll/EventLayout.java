package org.ae4j.epoll;

/** {@code struct epoll_event}: 32 bits of events at offset 0, and 64 bits of our data. */
record EventLayout(int size, int dataOffset) {
    static final EventLayout PACKED = new EventLayout(12, 4);
    static final EventLayout ALIGNED = new EventLayout(16, 8);

    /** The layout on this CPU. The struct is packed on x86-64 only. */
    static EventLayout of(String cpu) {
        return cpu.equals("amd64") || cpu.equals("x86_64") ? PACKED : ALIGNED;
    }
}
