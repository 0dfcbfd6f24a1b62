package org.ae4j.testkit.sim;

/** What a descriptor refers to. Its {@code toString} names it in the trace. */
interface Endpoint {
    /** The directions in which a call would not block. */
    int readiness();

    /** The socket that tells its watchers when it may have turned ready. */
    SimSocket socket();

    void close();
}
