package org.ae4j.net.stream;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.concurrent.CompletableFuture;
import org.ae4j.net.buffer.Account;
import org.ae4j.net.buffer.Budget;
import org.ae4j.net.buffer.Buffers;
import org.ae4j.net.buffer.OutputQueue;
import org.ae4j.net.buffer.Workspace;
import org.jspecify.annotations.Nullable;

/**
 * The sending half of a connection: its unsent output, and the back-pressure that follows from it. A connection borrows
 * one from its loop only while it has something to send.
 */
final class Sender {
    private enum Pressure {
        NONE,
        /** Past the high-water mark, and not yet drained. */
        CONGESTED,
        /** Drained, and the handler has yet to be told. */
        DRAINING
    }

    private enum Ending {
        NONE,
        CLEAN,
        CUT
    }

    private record Waiter(long offset, CompletableFuture<Void> future) {}

    /** Roughly the bytes of heap that a sender takes. */
    static final int BYTES = 256;

    /** A stalled peer will most likely take nothing, so it is not worth gathering more for it. */
    private static final int PROBE_SIZE = 4 << 10;

    private static final long NO_RELIEF = -1;

    private final OutputQueue queue;
    // Most replies leave at once and need neither of these two, so they are made on demand.
    private @Nullable StallWatch stall;
    private @Nullable ArrayDeque<Waiter> waiters;

    private @Nullable Connection connection;
    private long sent;

    private Pressure pressure = Pressure.NONE;
    /** The connection closes once the handler no longer waits to write more. */
    private boolean last;
    /** The transport took less than it was given, so nothing more is sent until it is writable. */
    private boolean blocked;
    /** Memory is short, so the handler waits until the kernel has room. A stalled peer then costs us no buffers. */
    private boolean awaitsRoom;
    /** How the stream is to end once the queue has been sent. */
    private Ending ending = Ending.NONE;
    /** While the queue is no longer than this, the handler gets input in spite of the congestion. */
    private long reliefSize = NO_RELIEF;

    Sender(Buffers buffers) {
        queue = new OutputQueue(buffers);
    }

    Sender lendTo(Connection borrower) {
        connection = borrower;
        return this;
    }

    /** Detaches the sender from its connection if nothing is left to do, and says whether it did. */
    boolean endLoan() {
        if (!isFlushed() || owesDrain() || isBlocked() || hasWaiters() || last) {
            return false;
        }
        if (stall != null) {
            stall.stop();
        }
        connection = null;
        return true;
    }

    Connection connection() {
        return requireNonNull(connection);
    }

    StallWatch stall() {
        if (stall == null) {
            stall = new StallWatch(this);
        }
        return stall;
    }

    boolean isStalled() {
        return stall != null && stall.isStalled();
    }

    boolean isLongStalled() {
        return stall != null && stall.isLongStalled();
    }

    void peerMoved() {
        if (stall != null) {
            stall.peerMoved();
        }
    }

    long size() {
        return queue.size();
    }

    boolean usesOutbox() {
        return queue.isInOutbox();
    }

    boolean isFlushed() {
        return queue.size() == 0 && ending == Ending.NONE;
    }

    /** Whether it waits for the transport to be writable. */
    boolean isBlocked() {
        return blocked || awaitsRoom;
    }

    boolean isCongested() {
        return pressure == Pressure.CONGESTED;
    }

    /** About how much memory the unsent output takes. */
    long held() {
        return queue.held();
    }

    /** Takes the bytes if that needs no more than the budget has left. Otherwise it returns how much it needs. */
    long tryAdd(ByteBuffer bytes, boolean shared) {
        Account account = connection().account();
        boolean posted = !blocked && (shared ? queue.postShared(bytes) : queue.post(bytes));
        if (posted || (!shared && queue.repeat(account, bytes))) {
            added(shared ? 0 : bytes.remaining());
            return 0;
        }
        long cost = shared ? queue.costOfSharing(account, bytes) : queue.costOf(bytes.remaining());
        if (cost > 0 && !account.budget().hasRoom(cost)) {
            return cost;
        }
        add(bytes, shared);
        return 0;
    }

    /** Takes the bytes, whatever the budget has left. */
    void add(ByteBuffer bytes, boolean shared) {
        int copied = shared ? 0 : bytes.remaining();
        if (shared) {
            queue.share(connection().account(), bytes);
        } else {
            queue.copy(connection().account(), bytes);
        }
        connection().hub().grew(connection());
        added(copied);
    }

    /** A negative count stands for the whole file. */
    void addFile(Path file, long position, long count) throws IOException {
        // The flush returns this sender to the pool, so it is needed even if the file is refused.
        connection().scheduleOutput();
        queue.addFile(
                connection().account(), file, position, count, connection().transport());
        added(0);
    }

    /** Ends the stream after the queue. */
    void end() {
        ending = Ending.CLEAN;
    }

    /** Resets the peer once it has acknowledged the queue. */
    void cut() {
        ending = Ending.CUT;
    }

    /** Whether there is nothing to do until the peer takes output. */
    boolean waitsForPeer() {
        return isBlocked() || (ending == Ending.CUT && queue.size() == 0);
    }

    void congest() {
        pressure = Pressure.CONGESTED;
    }

    /** Sends at most one transfer's worth of output, and then the end of the stream if that is due. */
    void send() throws IOException {
        Connection c = connection();
        if (!blocked && queue.size() > 0) {
            write(c);
        }
        if (queue.isInOutbox()) {
            queue.leaveOutbox(c.account());
            c.hub().grew(c);
            if (queue.size() > Budget.FREE_CAPACITY) {
                c.hub().makeRoom(c, 0);
            }
        }
        if (ending == Ending.CLEAN && queue.size() == 0) {
            blocked = !c.transport().endOutput();
            ending = blocked ? Ending.CLEAN : Ending.NONE;
        } else if (ending == Ending.CUT && queue.size() == 0 && c.transport().confirmDelivery()) {
            c.release(null, true);
        }
        if (waitsForPeer()) {
            stall().start();
        }
        if (!blocked && queue.size() > 0) {
            c.schedule();
        }
    }

    /** Notes that the transport is writable, and returns whether the sender was waiting for that. */
    boolean onWritable() {
        boolean waited = isBlocked();
        blocked = false;
        awaitsRoom = false;
        return waited;
    }

    /** Makes the next flush try a write. A kernel takes output long before it says that it is writable. */
    void retry() {
        blocked = false;
    }

    /** Whether enough has left to end the congestion. */
    boolean hasDrained() {
        return isCongested()
                && queue.size() <= mark() / 2
                && !(isBlocked() && connection().account().budget().isTight());
    }

    void beginDrain() {
        pressure = Pressure.DRAINING;
        reliefSize = NO_RELIEF;
    }

    /** Returns whether {@code onDrain} is due. It is not if replies to input have filled the queue again. */
    boolean endDrain() {
        if (pressure != Pressure.DRAINING) {
            return false;
        }
        pressure = Pressure.NONE;
        return true;
    }

    /** Whether a call of {@code onDrain} is still to come. */
    boolean owesDrain() {
        return pressure != Pressure.NONE;
    }

    boolean hasWaiters() {
        return waiters != null && !waiters.isEmpty();
    }

    void markLast() {
        last = true;
    }

    boolean isLast() {
        return last;
    }

    /** Whether the handler must wait for output to leave before it gets more input. */
    boolean holdsBackInput() {
        return isCongested() && queue.size() > reliefSize;
    }

    /** Lets input through for as long as the queue is no longer than it is now. */
    void relieve() {
        if (reliefSize == NO_RELIEF) {
            reliefSize = queue.size();
        }
    }

    CompletableFuture<Void> whenSent() {
        Waiter waiter = new Waiter(sent + queue.size(), new CompletableFuture<>());
        if (waiters == null) {
            waiters = new ArrayDeque<>();
        }
        waiters.add(waiter);
        return waiter.future;
    }

    /** Completes the first future whose outcome is known, and says whether there was one. It runs the user's code. */
    boolean completeOne() {
        if (waiters == null) {
            return false;
        }
        Waiter first = waiters.peek();
        if (first == null || (first.offset > sent && queue.size() > 0)) {
            return false;
        }
        waiters.remove();
        if (first.offset <= sent) {
            first.future.complete(null);
        } else {
            first.future.completeExceptionally(connection().whyOutputWasLost());
        }
        return true;
    }

    /** Drops all unsent output. */
    void drop() {
        queue.clear();
        if (stall != null) {
            stall.stop();
        }
        pressure = Pressure.NONE;
        reliefSize = NO_RELIEF;
        last = false;
        blocked = false;
        awaitsRoom = false;
        ending = Ending.NONE;
    }

    private void added(int copied) {
        if (queue.size() > mark()) {
            congest();
        }
        connection().hub().flusher().gathered(copied);
        connection().scheduleOutput();
    }

    private int mark() {
        Connection c = connection();
        return c.account().budget().share(c.settings().highWaterMark());
    }

    private void write(Connection c) throws IOException {
        long before = queue.size();
        try {
            blocked = !queue.sendTo(c.transport(), isStalled() ? PROBE_SIZE : Workspace.TRANSFER_SIZE);
        } finally {
            sent += before - queue.size();
        }
        awaitsRoom = isCongested() && c.account().budget().isTight();
        if (queue.size() < before) {
            c.peerMoved();
        }
    }
}
