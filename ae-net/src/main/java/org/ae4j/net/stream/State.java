package org.ae4j.net.stream;

/** Where a connection is in its life. Only {@link Connection} changes it. {@code docs/architecture.md} has a diagram. */
enum State {
    /** The handler has not been told of it, since the TLS handshake comes first. */
    OPENING,
    OPEN,
    /** The handler has ended the output, and still gets input. */
    HALF_CLOSED,
    /** The transport has failed. The handler gets the input that came before that, and then the cause. */
    FAILING,
    /** The remaining output is being sent. Input is discarded. */
    CLOSING,
    /** All output is with the transport, which waits for the peer to acknowledge it. */
    LINGERING,
    /** The peer has all the output, so {@code onClose} may be called. The transport waits for the peer's end. */
    DELIVERED,
    CLOSED
}
