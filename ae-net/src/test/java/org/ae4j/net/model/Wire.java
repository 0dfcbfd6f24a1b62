package org.ae4j.net.model;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import org.ae4j.Ae;
import org.ae4j.AeIo;

/** What has passed between the library and the kernel on one socket. */
final class Wire {
    private final Conversation talk;
    private final AeIo io;
    private final int fd;

    long sent;
    /** Under TLS it counts the data in whole records, while {@link #sent} counts every byte. */
    long read;

    boolean endSent;
    /** The library asked for a reset. */
    boolean reset;

    boolean closed;
    final long openedAt;
    long closedAt = Network.NEVER;
    /** When a call on the socket first threw. */
    long failedAt = Network.NEVER;
    /** Input that was still in the kernel when the socket was closed. */
    long abandoned;

    private long rawRead;
    private int unacknowledgedAtClose;

    Wire(Conversation talk, AeIo io, int fd) {
        this.talk = talk;
        this.io = io;
        this.fd = fd;
        openedAt = talk.now();
    }

    void onWrite(long count) {
        if (count > 0) {
            sent += count;
            talk.note("the kernel takes %d, to %d", count, sent);
            talk.tell(Rule::kernelTookOutput);
        }
    }

    void onRead(long count) {
        if (count != 0) {
            rawRead += Math.max(0, count);
            read = talk.peer.dataWithin(rawRead);
            talk.note("the kernel gives %d, to %d", count, read);
        }
        talk.tell(rule -> rule.socketWasRead(count));
    }

    void onShutdownOutput() {
        endSent = true;
        talk.note("the kernel takes the end");
        talk.tell(Rule::kernelTookEnd);
    }

    void onFailure(String call, IOException failure) {
        if (!failed()) {
            failedAt = talk.now();
            talk.note("%s fails: %s", call, failure);
        }
    }

    void beforeClose() {
        unacknowledgedAtClose = unacknowledged();
        closed = true;
        closedAt = talk.now();
        talk.note("the socket closes with %d unacknowledged", unacknowledgedAtClose);
        // Unread input makes a close a reset, so it may be taken out only if the connection is dead already.
        if (failed()) {
            countAbandonedInput();
        }
        talk.tell(Rule::socketClosed);
    }

    boolean failed() {
        return failedAt != Network.NEVER;
    }

    boolean isReadable() {
        try {
            return !closed && io.await(fd, Ae.READABLE, 0) != Ae.NONE;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Bytes of output that are known to be unacknowledged. Asking uses up a pending reset, so ask only at the end. */
    int unacknowledged() {
        if (talk.settings.unix()) {
            return 0;
        }
        try {
            return closed ? unacknowledgedAtClose : Math.max(0, io.unacknowledged(fd) - (endSent ? 1 : 0));
        } catch (IOException reset) {
            return 0;
        }
    }

    private void countAbandonedInput() {
        ByteBuffer scratch = ByteBuffer.allocate(4096);
        try {
            while (io.read(fd, scratch.clear()) > 0) {
                rawRead += scratch.position();
                abandoned = talk.peer.dataWithin(rawRead) - read;
            }
        } catch (IOException reset) {
            // The reset comes after the last byte.
        }
    }
}
