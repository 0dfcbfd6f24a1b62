package org.ae4j.testkit;

/** Something that a {@link SimBackend} does to a program, at moments drawn from its seed. Any thread may use it. */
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
    /** A listener refuses a connect, or {@code accept} throws and leaves the connection waiting. */
    REFUSED_ACCEPTS,
    /** A TCP connection or a UDP socket is cut off for up to a minute. TCP's bytes wait, and datagrams are lost. */
    PARTITIONS,
    /** One datagram in ten is lost. */
    DATAGRAM_LOSS
}
