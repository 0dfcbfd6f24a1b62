package org.ae4j.testkit;

/**
 * Something that a {@link SimBackend} does to a program, at moments drawn from its seed. Each connection and each disk
 * draws its own odds, so some are calm and others are not. Any thread may use it.
 *
 * <pre>{@code
 * SimBackend sim = new SimBackend(17, Set.of(Fault.LATENCY, Fault.SHORT_READS));
 * }</pre>
 */
public enum Fault {
    /** A read of a stream returns fewer bytes than have arrived, and at least one. */
    SHORT_READS,
    /** A write to a stream takes fewer bytes than there is room for, and at least one. */
    SHORT_WRITES,
    /** Whatever TCP or UDP sends takes up to 50 ms to arrive. Datagrams overtake one another. */
    LATENCY,
    /** Ready descriptors are reported, and loops are stepped, in any order. */
    SHUFFLED_READINESS,
    /** A TCP connection is reset at both ends. */
    RESETS,
    /**
     * A listener refuses a connect, or {@code accept} throws and leaves the connection waiting. {@code ae-net} logs that as
     * "Too many open files", to the logger {@code org.ae4j.net}.
     */
    REFUSED_ACCEPTS,
    /** A TCP connection or a UDP socket is cut off for up to a minute. TCP's bytes wait, and datagrams are lost. */
    PARTITIONS,
    /** One datagram in ten is lost. */
    DATAGRAM_LOSS,
    /** A host's disk is full for up to ten seconds. A write that would grow a file is cut short or throws, as does creating one. */
    FULL_DISK,
    /** A {@code force} throws. As on Linux, what it failed to store can still be read, and no later one stores it. */
    FAILED_FORCE,
    /**
     * A {@code force} takes from 0.1 to 100 ms, and stores only what was written before it began. Meanwhile other hosts
     * run, and so does the host's own loop if the force is in a {@linkplain SimHost#background background} task. A pause
     * of the host prolongs it. So may a force that overlaps it, on any host, since the one that began last ends first. It
     * ends early, even in a pause, when {@code advance} or {@code runUntil} is to return. In a set-up, or called by the
     * test, it holds up every host.
     */
    SLOW_DISK,
    /**
     * In each boot, a host's clocks and timers run up to 10% fast or slow, and its wall clock is set up to a second wrong.
     */
    CLOCK_DRIFT
}
