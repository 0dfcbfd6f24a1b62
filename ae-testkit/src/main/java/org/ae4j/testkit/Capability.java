package org.ae4j.testkit;

/**
 * Something that a backend may lack and still keep the contract. The conformance suite skips the tests that need it.
 *
 * @see AeBackendConformance#unsupported()
 */
public enum Capability {
    /** An fd is the operating system's own descriptor, so one opened by other code can be registered. */
    OS_DESCRIPTORS,
    /** Sockets are the operating system's, so they can talk to the JDK's. */
    OS_NETWORK,
    /** The poll is a system call, which a signal can interrupt. */
    SIGNALS,
    /**
     * The clock moves by itself and a timed wait really lasts, so another thread can act during one. A backend
     * with a virtual clock lacks this, and overrides {@link org.ae4j.spi.AeBackend#nanoTime}.
     */
    REAL_TIME,
    /** UDP sockets. */
    DATAGRAMS,
    /** IPv6 addresses. */
    IPV6,
    /** Unix domain addresses, which need not be declared where the system lacks them. */
    UNIX_SOCKETS,
    /** The option {@code SO_REUSEPORT}, which need not be declared where the system lacks it, as Windows does. */
    REUSE_PORT
}
