package org.ae4j.net.stream;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.InvalidMarkException;
import javax.net.ssl.SSLHandshakeException;
import org.ae4j.net.AeLimitException;
import org.ae4j.net.buffer.Budget;
import org.ae4j.net.buffer.Buffers;
import org.ae4j.net.buffer.InputQueue;
import org.ae4j.net.buffer.Workspace;
import org.ae4j.net.stream.Settings.ReadAhead;
import org.ae4j.net.transport.TlsTransport;
import org.ae4j.net.transport.Transport;
import org.jspecify.annotations.Nullable;

/** The receiving half of a connection: decides when to read, hands bytes to the handler, and keeps what it leaves. */
final class Receiver {
    private enum Stream {
        OPEN,
        /** Its end has been read. */
        ENDED,
        /** The handler has been told of its end. */
        REPORTED,
        /** Nothing more will be read, though the peer did not end it. */
        CUT
    }

    /** The size of a read while memory is short. A larger one could become a large reply to a client that does not read. */
    private static final int TIGHT_READ_SIZE = 16 << 10;

    /** A handler that takes nothing, but pauses and resumes in every call, must not be called for ever. */
    private static final int MOST_REPEATS = 16;

    private final Connection connection;
    /** Borrowed from the loop only while it holds bytes. */
    private @Nullable InputQueue queue;

    private Stream stream = Stream.OPEN;
    private boolean paused;
    private boolean inHandler;
    /** The transport may have input that has not been read. */
    private boolean readable;
    /** The handler may now want the kept bytes, though there are no new ones. */
    private boolean offerAgain;
    /** The output has drained since the handler last got bytes. */
    private boolean missedTurn;

    Receiver(Connection connection) {
        this.connection = connection;
    }

    void pause() {
        paused = true;
    }

    /** Returns whether it was paused. */
    boolean resume() {
        boolean wasPaused = paused;
        paused = false;
        offerAgain |= wasPaused;
        return wasPaused;
    }

    /** The input now goes to a pipe, which has seen neither the kept bytes nor the end of the stream. */
    void onRedirected() {
        offerAgain = true;
        if (stream == Stream.REPORTED) {
            stream = Stream.ENDED;
        }
    }

    /** Checks for input in the transport's own buffers, which causes no event. Returns whether it found new input. */
    boolean noteBufferedInput() {
        boolean news =
                !readable && stream == Stream.OPEN && connection.transport().hasInput();
        readable |= news;
        return news;
    }

    /**
     * Gives all unused input to TLS's handshake, so that the handler can never take it for having been encrypted.
     *
     * @param first what the handler has left of its buffer, which may be the kept bytes themselves
     */
    void surrender(TlsTransport tls, ByteBuffer first) throws SSLHandshakeException {
        if (first.remaining() + size() > TlsTransport.MOST_UNREAD + (long) Math.min(first.remaining(), keptSize())) {
            throw new SSLHandshakeException(
                    "over " + TlsTransport.MOST_UNREAD + " bytes were unread when TLS was to start");
        }
        ByteBuffer unread =
                ByteBuffer.allocate(first.remaining() + (int) size()).put(first);
        if (queue != null) {
            queue.takeAll(unread);
        }
        drop();
        tls.begin(unread.flip());
    }

    void onReadable() {
        readable = true;
    }

    /** The output no longer holds input back. Returns whether input should go ahead of {@code onDrain} this time. */
    boolean onDrained() {
        boolean inputFirst = missedTurn;
        missedTurn = true;
        offerAgain = true;
        return inputFirst;
    }

    /** The peer may have said why it has stopped reading, in input that waits for the drain. */
    void onLongStall() {
        if (connection.holdsBackInput() && readAhead() == ReadAhead.ALWAYS && hasAhead()) {
            connection.borrowSender().relieve();
        }
    }

    /** Whether the transport should be read. */
    boolean wantsInput() {
        if (stream != Stream.OPEN || inHandler || !connection.takesInput()) {
            return false;
        }
        // A peer that has stalled may be waiting for us to read, even if the handler has paused until the drain.
        if (connection.holdsBackInput() && (connection.isStalled() || (readAhead() == ReadAhead.ALWAYS && !paused))) {
            return !(hasAhead() && isFull());
        }
        if (paused) {
            // One read shows whether the peer has reset, and after a failure whether there is input to wait for.
            return (connection.isFailing() || connection.isTimedOut()) && !hasAhead() && !owesKept();
        }
        if (connection.holdsBackInput()) {
            return false;
        }
        return !hasAhead() && !(connection.isCongested() && isFull()) && mayKeepMore();
    }

    /** Whether input should be watched: either to read it, or to learn that the peer has sent more. */
    boolean needsEvents() {
        return !readable || wantsInput();
    }

    /** Whether {@link #receive} has anything to do, with no further event. */
    boolean hasWork() {
        if (queue == null && !readable && stream == Stream.OPEN) {
            return false;
        }
        if (connection.holdsBackInput() && readAhead() == ReadAhead.ALWAYS && isFull()) {
            connection.borrowSender().relieve();
        }
        return (readable && wantsInput())
                || (mayDeliver() && (owesKept() || (hasAhead() && mayKeepMore()) || isEndDue()));
    }

    /** Gives the handler what is due, and reads at most once, so that a busy connection takes turns with the others. */
    void receive() throws IOException {
        if (queue != null && mayDeliver()) {
            if (owesKept()) {
                offer(queue.kept());
            } else if (hasAhead() && mayKeepMore()) {
                fill(queue);
            }
        }
        if (readable && wantsInput()) {
            fill(null);
        }
        if (queue != null && !inHandler) {
            tidy(queue);
        }
        if (isEndDue() && mayDeliver()) {
            stream = Stream.REPORTED;
            connection.peerEnded();
        }
    }

    boolean isInHandler() {
        return inHandler;
    }

    boolean isEndReported() {
        return stream == Stream.REPORTED;
    }

    /** Whether the handler has been offered all that there will ever be. */
    boolean isExhausted() {
        return stream != Stream.OPEN && !hasAhead() && !owesKept() && !inHandler && !(isEndDue() && !paused);
    }

    /** Whether the peer's input may be waiting for us, for a reason other than the peer's own slowness. */
    boolean isHeldByUs() {
        return paused || inHandler || (stream == Stream.OPEN && !connection.isCongested() && !wantsInput());
    }

    /** Whether the peer has sent more than we will hold. If it waits for us to read, nothing will ever move. */
    boolean isRefusingInput() {
        return stream == Stream.OPEN
                && (!paused || connection.holdsBackInput())
                && !inHandler
                && (hasAhead() || readable)
                && size() > 0
                && !wantsInput()
                && !hasWork();
    }

    long held() {
        return queue == null ? 0 : queue.held();
    }

    /** Whether half of the budget is used, and an unfinished message takes more than this connection's share of it. */
    boolean isOverItsShare() {
        return keptSize() > Budget.FREE_CAPACITY && budget().isHalfUsed() && budget().share(keptSize()) < keptSize();
    }

    void drop() {
        if (queue != null) {
            queue.clear(connection.account(), !inHandler);
            returnQueue(queue);
        }
    }

    /** Fills the loop's buffer, from the bytes that were read ahead or else from the transport, and passes them on. */
    private void fill(@Nullable InputQueue ahead) throws IOException {
        Workspace workspace = connection.hub().buffers().workspace();
        ByteBuffer fresh = workspace.borrowReadBuffer().limit(readSize());
        try {
            if (ahead != null) {
                ahead.takeAhead(fresh);
            } else {
                read(fresh);
            }
            if (!fresh.flip().hasRemaining()) {
                return;
            }
            connection.markActive();
            if (ahead != null || mayDeliver()) {
                handOver(fresh);
            } else {
                queue().addAhead(connection.account(), fresh);
                connection.hub().grew(connection);
            }
        } finally {
            workspace.returnReadBuffer();
        }
    }

    private void read(ByteBuffer into) {
        // No event follows a failure, so then it reads until nothing is left.
        readable = connection.isFailing();
        try {
            Pipe pipe = connection.pipe();
            int count = pipe != null && mayDeliver() && size() == 0
                    ? pipe.read(into)
                    : connection.transport().read(into);
            if (count <= 0 && connection.isFailing()) {
                stream = Stream.CUT;
            } else if (count < 0) {
                stream = Stream.ENDED;
                connection.markActive();
            }
        } catch (IOException e) {
            stream = Stream.CUT;
            connection.transportFailed(e);
        }
    }

    /** With nothing kept from before, the handler works on the loop's buffer and nothing is copied. */
    private void handOver(ByteBuffer fresh) throws IOException {
        if (keptSize() == 0) {
            offer(fresh);
            keep(fresh);
        } else {
            keep(fresh);
            if (queue != null) {
                offer(queue.kept());
            }
        }
    }

    private void keep(ByteBuffer bytes) throws AeLimitException {
        if (!bytes.hasRemaining() || !connection.takesInput()) {
            return;
        }
        if (bytes.remaining() > Buffers.MAX_SIZE - keptSize()) {
            throw new AeLimitException("a connection cannot keep more than 1 GiB of input");
        }
        connection.hub().longMessages().received(connection, bytes.remaining());
        long cost = queue().costOfKeeping(bytes.remaining());
        if (cost > 0) {
            connection.hub().makeRoom(connection, cost);
        }
        if (connection.takesInput()) {
            try {
                queue().keep(connection.account(), bytes);
            } catch (OutOfMemoryError e) {
                throw new AeLimitException("the heap has no room for " + cost + " more bytes of input");
            }
            connection.hub().grew(connection);
        }
    }

    /** Calls the handler for as long as it takes bytes, so that none of them waits for more input. */
    private void offer(ByteBuffer in) throws IOException {
        missedTurn = false;
        int repeats = 0;
        boolean again;
        do {
            int start = in.position();
            offerAgain = false;
            Transport before = connection.transport();
            callHandler(in);
            if (connection.transport() != before && connection.transport() instanceof TlsTransport tls) {
                // A lowered limit may have hidden some bytes from startTls.
                surrender(tls, in);
                return;
            }
            boolean took = in.position() > start;
            again = took || (offerAgain && repeats < MOST_REPEATS);
            repeats = took ? 0 : repeats + 1;
            if (took && queue != null) {
                connection.hub().longMessages().leave(connection);
            }
        } while (again && in.hasRemaining() && mayDeliver());
        offerAgain = in.hasRemaining() && !mayDeliver();
    }

    private void callHandler(ByteBuffer in) throws IOException {
        int start = in.position();
        int end = in.limit();
        ByteBuffer outer = connection.hub().buffers().lend(in);
        inHandler = true;
        try {
            connection
                    .handler()
                    .onData(connection, in.order(ByteOrder.BIG_ENDIAN).mark());
        } finally {
            inHandler = false;
            connection.hub().buffers().endLoan(outer);
        }
        if (in.limit() > end || in.position() < start || (in.limit() < end && in.position() == start && !hasMark(in))) {
            throw new IllegalStateException("onData was given the bytes from " + start + " to " + end
                    + " of its buffer, and left the position at " + in.position() + " and the limit at " + in.limit()
                    + ". Move the position past the bytes that you use, and do not compact, clear or flip the buffer:"
                    + " what you leave comes again");
        }
        in.limit(end);
    }

    /** A flip or a compact drops the mark, and a limit that is merely lowered keeps it. */
    private static boolean hasMark(ByteBuffer in) {
        try {
            in.reset();
            return true;
        } catch (InvalidMarkException e) {
            return false;
        }
    }

    private void tidy(InputQueue held) throws AeLimitException {
        int limit = connection.settings().maxInput();
        if (keptSize() > limit && !paused && !offerAgain && !connection.isCongested()) {
            throw new AeLimitException("unread input passed its limit of " + limit + " bytes");
        }
        held.releaseUsed(connection.account());
        if (held.size() == 0) {
            returnQueue(held);
        }
    }

    private boolean mayDeliver() {
        return connection.takesInput() && !paused && !inHandler && !connection.holdsBackInput();
    }

    /** A handler that is not writable may be leaving all that it is given, and must not use up the budget by that. */
    private boolean mayKeepMore() {
        if (queue == null || keptSize() == 0) {
            return true;
        }
        return connection.isCongested()
                ? budget().hasRoom(queue.costOfKeeping(readSize()))
                : !isOverItsShare() || connection.hub().longMessages().admits(connection);
    }

    /** Whether it holds as much as it may while output waits. A byte past the limit shows that the peer has more. */
    private boolean isFull() {
        return size() > aheadLimit() || (size() > Budget.FREE_CAPACITY && budget().isLow());
    }

    private boolean isEndDue() {
        // Bytes that were left for lack of room to answer them come before the end.
        return stream == Stream.ENDED && !hasAhead() && !owesKept() && !(keptSize() > 0 && connection.isCongested());
    }

    private int readSize() {
        int size = (int) Math.min(Workspace.TRANSFER_SIZE, Math.max(Budget.FREE_CAPACITY, budget().limit() / 8));
        if (budget().isTight()) {
            size = Math.min(size, isOverItsShare() ? TIGHT_READ_SIZE : budget().share(TIGHT_READ_SIZE));
        }
        return connection.holdsBackInput() ? (int) Math.max(1, Math.min(size, aheadLimit() + 1 - size())) : size;
    }

    private long aheadLimit() {
        boolean never = readAhead() == ReadAhead.NEVER && !connection.isFullDuplex();
        return never ? 0 : connection.settings().maxInput();
    }

    private boolean owesKept() {
        return offerAgain && keptSize() > 0;
    }

    private boolean hasAhead() {
        return queue != null && queue.hasAhead();
    }

    private int keptSize() {
        return queue == null ? 0 : queue.keptSize();
    }

    private long size() {
        return queue == null ? 0 : queue.size();
    }

    private InputQueue queue() {
        if (queue == null) {
            queue = connection.hub().inputQueues().take();
        }
        return queue;
    }

    private void returnQueue(InputQueue empty) {
        queue = null;
        connection.hub().longMessages().leave(connection);
        connection.hub().inputQueues().give(empty);
    }

    private ReadAhead readAhead() {
        return connection.settings().readAhead();
    }

    private Budget budget() {
        return connection.settings().budget();
    }
}
