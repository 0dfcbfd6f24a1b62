package org.ae4j.net.model;

import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;

/** Some rules of the contract, watching one conversation. Each event comes after the conversation has recorded it. */
interface Rule {
    enum HandlerCall {
        OPEN,
        DATA,
        DRAIN,
        HANG_UP,
        END,
        IDLE,
        SHUTDOWN,
        CLOSE
    }

    default void called(HandlerCall callback) {}

    /** {@code onData} has begun, and the conversation has yet to record it. */
    default void offered(ByteBuffer in) {}

    /** {@code onData} is about to return. */
    default void took(int taken, int left) {}

    /** An open connection was given this many bytes or a stage, or the loop has taken this many from a stage. */
    default void wrote(int count) {}

    /** A connection that was not open was given some bytes. */
    default void wroteInVain() {}

    default void promised(CompletableFuture<Void> whenSent) {}

    default void resumed() {}

    default void kernelTookOutput() {}

    default void kernelTookEnd() {}

    default void socketWasRead(long count) {}

    default void socketClosed() {}

    default void beforeSleepProcReturned() {}

    default void beforeSleepProcThrew() {}

    default void elapsed(long nanos) {}

    /** A callback has held the loop while the peers went on. */
    default void loopWasHeld() {}

    /** A pass has ended, between {@code onOpen} and {@code onClose}. */
    default void afterStep() {}

    /** The connection is open, and the loop is about to sleep: it holds that there is nothing to do. */
    default void atRest() {}

    /** The handler has had {@code onClose}, and the peer has read all that it ever will. */
    default void finished() {}
}
