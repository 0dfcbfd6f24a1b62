package org.ae4j.net;

import java.io.IOException;
import java.nio.ByteBuffer;

/**
 * The sending half of a connection: gathers writes, and sends them once a pass. They lie in the loop's outbox for as
 * long as they are in one piece there, and otherwise in the backlog; never in both.
 */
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

    private int postedAt;
    private int posted;

    Output(Connection connection) {
        super(connection);
    }

    @Override
    int size() {
        return posted + super.size();
    }

    void add(ByteBuffer more) throws AeLimitException {
        int count = more.remaining();
        if (count > connection.options.maxOutput - size()) {
            throw new AeLimitException("unsent output passed its limit of " + connection.options.maxOutput + " bytes");
        }
        if (!post(more)) {
            keepPosted();
            append(more);
        }
        congested |= size() > connection.options.highWaterMark;
        connection.hub.flusher.gathered(count);
        if (!blocked) {
            connection.schedule();
        }
    }

    /** At most one write, and then the end of the stream if that is due. */
    void send() throws IOException {
        if (posted > 0) {
            ByteBuffer unsent = workspace().posted(postedAt, posted);
            write(unsent);
            postedAt = unsent.position();
            posted = unsent.remaining();
            keepPosted();
        } else if (bytes != null && !blocked) {
            write(bytes);
            if (size() == 0) {
                release(true);
            }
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

    void drop() {
        posted = 0;
        release(true);
    }

    private boolean post(ByteBuffer more) {
        int end = workspace().outboxEnd();
        if (bytes != null
                || (posted > 0 && postedAt + posted != end)
                || !workspace().post(more)) {
            return false;
        }
        postedAt = end - posted;
        posted += more.remaining();
        return true;
    }

    /** Moves what is in the outbox to the backlog. */
    private void keepPosted() throws AeLimitException {
        if (posted > 0) {
            append(workspace().posted(postedAt, posted));
            posted = 0;
        }
    }

    private Workspace workspace() {
        return connection.hub.workspace;
    }

    private void write(ByteBuffer unsent) throws IOException {
        int end = unsent.limit();
        unsent.limit(Math.min(end, unsent.position() + WRITE_SIZE));
        if (connection.hub.io.write(connection.fd, unsent) > 0) {
            connection.markActive();
        }
        blocked = unsent.hasRemaining();
        if (unsent.limit(end).hasRemaining() && !blocked) {
            connection.schedule();
        }
    }
}
