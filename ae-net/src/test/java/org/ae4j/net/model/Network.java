package org.ae4j.net.model;

import java.io.IOException;
import org.ae4j.AeIo;
import org.ae4j.spi.AeBackend;

/** Sockets, and a clock that moves only when it is told to. It also says how much a rule may assume of them. */
interface Network extends AutoCloseable {
    /** A time that never comes, and that can be added to. */
    long NEVER = Long.MAX_VALUE / 4;

    AeBackend backend();

    /** The peers' I/O, which no loop of the library sees. */
    AeIo io();

    long now();

    void elapse(long nanos) throws IOException;

    /** Lets the kernel's own timers run for a moment. Returns false once it has had ample time since the given event. */
    boolean waitForKernel(long event);

    /** The longest that a packet and its answer take by this clock, or {@link #NEVER} if there is no telling. */
    long roundTrip();

    /** Whether a connection may be reset though neither end did anything to cause it. */
    boolean resetsByItself();

    /** How many bytes a peer with this receive buffer can read without the sender being able to tell. */
    int unseenProgress(int receiveBuffer);

    /** How much output a Unix socket with this send buffer can take that its peer has not read. */
    int unixCapacity(int sendBuffer);

    boolean countsAcknowledgements();

    /** How many of the last bytes may be taken for delivered when they are not. */
    int unseenTail();

    @Override
    void close() throws IOException;
}
