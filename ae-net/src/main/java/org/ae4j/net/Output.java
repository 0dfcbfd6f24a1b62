package org.ae4j.net;

import java.io.IOException;
import java.nio.ByteBuffer;

/** The sending half of a connection: gathers writes, and sends them once a pass. */
final class Output extends Backlog {
    /** The most that one connection sends in a pass, so that it cannot hold up the others. */
    private static final int WRITE_SIZE = 256 << 10;

    /** Past the high-water mark, and not yet drained. */
    boolean congested;
    /** The kernel took less than it was given, so the rest waits for {@code WRITABLE}. */
    boolean blocked;
    /** Nothing more will be written. */
    boolean ending;
    /** The end of the stream has been sent. */
    boolean ended;

    Output(Connection connection) {
        super(connection);
    }

    void add(ByteBuffer more) throws AeLimitException {
        int count = more.remaining();
        if (count > connection.options.maxOutput - size()) {
            throw new AeLimitException("unsent output passed its limit of " + connection.options.maxOutput + " bytes");
        }
        append(more);
        congested |= size() > connection.options.highWaterMark;
        connection.hub.gathered(count);
        if (!blocked) {
            connection.hub.schedule(connection);
        }
    }

    /** At most one write, and then the end of the stream if that is due. */
    void send() throws IOException {
        if (bytes != null && !blocked) {
            write(bytes);
        }
        if (bytes == null && ending && !ended) {
            ended = true;
            // If the peer has ended too, the close that follows says the same.
            if (!connection.input.ended || connection.isOpen()) {
                connection.hub.io.shutdownOutput(connection.fd);
            }
        }
    }

    /** Ends the congestion if enough has left, and says whether it did. */
    boolean drain() {
        if (!congested || size() > connection.options.highWaterMark / 2) {
            return false;
        }
        congested = false;
        return true;
    }

    private void write(ByteBuffer unsent) throws IOException {
        int end = unsent.limit();
        unsent.limit(Math.min(end, unsent.position() + WRITE_SIZE));
        if (connection.hub.io.write(connection.fd, unsent) > 0) {
            connection.markActive();
        }
        blocked = unsent.hasRemaining();
        if (!unsent.limit(end).hasRemaining()) {
            release(true);
        } else if (!blocked) {
            connection.hub.schedule(connection);
        }
    }
}
