package org.ae4j.net.stream;

/** Where a connection is in its life. It only moves down this list. {@code docs/architecture.md} has a diagram. */
enum State {
    /** The TLS handshake comes first, and the handler has not been told of the connection. */
    OPENING,
    OPEN,
    /** The transport has failed. The handler gets the input that came before that, and then the cause. */
    FAILING,
    /** The output is being delivered, and input is discarded. */
    CLOSING,
    /**
     * The handler has its result, and the socket waits for the peer's end. Input that reached a closed socket would make
     * the kernel reset it, which can overtake what the peer has yet to read.
     */
    LINGERING,
    CLOSED
}
