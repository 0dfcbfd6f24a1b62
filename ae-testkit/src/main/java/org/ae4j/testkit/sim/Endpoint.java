package org.ae4j.testkit.sim;

/** What a descriptor names. */
interface Endpoint {
    /** The directions in which a call would not block. */
    int readiness();

    void close();
}
