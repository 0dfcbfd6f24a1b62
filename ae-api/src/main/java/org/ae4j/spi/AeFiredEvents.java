package org.ae4j.spi;

/** Where a poll reports what is ready. Only the polling thread may call it, and only during that poll. */
@FunctionalInterface
public interface AeFiredEvents {
    /** Notes a ready descriptor and runs nothing. Repeats merge, and directions not registered are ignored. */
    void add(int fd, int mask);
}
