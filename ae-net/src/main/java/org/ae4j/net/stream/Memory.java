package org.ae4j.net.stream;

import static java.util.Comparator.comparing;

import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.ae4j.AeEventLoop;
import org.ae4j.net.AeLimitException;
import org.ae4j.net.buffer.Account;
import org.ae4j.net.buffer.Budget;
import org.ae4j.net.buffer.Buffers;
import org.ae4j.net.buffer.OutputQueue;
import org.ae4j.net.buffer.OutputQueue.Keep;
import org.ae4j.net.buffer.Tuning;
import org.jspecify.annotations.Nullable;

/**
 * Decides on every reservation that one loop's connections make of one total limit. Nothing else reads the budget.
 *
 * <p><b>Whatever is held for a peer is counted, at its true size, before it is taken.</b> Past half of the limit, reads are
 * small, and long messages take turns, so that there is room to finish one. Past three quarters memory is
 * <i>short</i>: nothing is read ahead, and any unsent output makes a connection unwritable. At the limit, {@link #reserve}
 * closes connections: stalled ones first, and then the largest holders.
 */
final class Memory {
    /** One who holds memory for a peer. */
    interface Holder {
        long held();

        /** Whether its peer has stopped, or has yet to finish a handshake. */
        boolean isStalled();

        /** Its turn has come. */
        void wake();

        /** Closes at once, and gives up all that it holds. */
        void fail(Throwable cause);
    }

    private record Claim(Holder holder, boolean stalled, long bytes) {}

    private final AeEventLoop loop;
    private final Buffers buffers;
    private final Budget budget;
    private final Account account;
    private final Supplier<List<? extends Holder>> holders;
    private final BooleanSupplier sendEarly;
    private final Line<Holder> messages;
    private final Line<Holder> handshakes;
    private final Set<Holder> shaking = new HashSet<>();
    private final Runnable askToMakeRoom = this::askToMakeRoom;
    private final AtomicBoolean asked = new AtomicBoolean();
    private int members;
    /** The first cause of this pass. The others name it, which keeps them out of the log. */
    private @Nullable AeLimitException firstCause;

    /** @param sendEarly sends output that need not wait for the flush, and says whether there was any */
    Memory(
            AeEventLoop loop,
            Buffers buffers,
            Budget budget,
            Supplier<List<? extends Holder>> holders,
            BooleanSupplier sendEarly) {
        this.loop = loop;
        this.buffers = buffers;
        this.budget = budget;
        this.account = new Account(buffers, budget);
        this.holders = holders;
        this.sendEarly = sendEarly;
        this.messages = new Line<>(loop, Holder::wake);
        this.handshakes = new Line<>(loop, Holder::wake);
        budget.loops().add(askToMakeRoom);
    }

    Buffers buffers() {
        return buffers;
    }

    Account account() {
        return account;
    }

    long now() {
        return loop.nanoTime();
    }

    Memory join() {
        members++;
        return this;
    }

    /** Returns whether that was the last member. */
    boolean leave() {
        return --members == 0;
    }

    void close() {
        budget.loops().remove(askToMakeRoom);
        account.writeOff();
    }

    /** Whether memory would be short with this many more bytes. */
    boolean isShort(long more) {
        return budget.used() + more > budget.limit() - budget.limit() / 4;
    }

    /** How much a connection may read or encrypt at a time. If all kept a step, most of the free room would be left. */
    int step() {
        long step = isHalfUsed(0)
                ? Math.min(Tuning.STEP, (budget.limit() - budget.used()) / (4L * members * loops()))
                : Math.min(Tuning.TRANSFER, budget.limit() / 8);
        return (int) Math.max(Tuning.TINY, step);
    }

    /**
     * How much of an unfinished message the holder may read now. If that is nothing, it is woken when its turn comes.
     *
     * @param cost how much more its buffer would take with one more step
     */
    int readSize(Holder holder, int kept, long cost) {
        if (!isHalfUsed(cost)) {
            messages.leave(holder);
            return step();
        }
        if (cost == 0 || kept < step()) {
            return step();
        }
        return messages.enter(holder) ? Tuning.STEP : 0;
    }

    boolean isWaiting(Holder holder) {
        return messages.isWaiting(holder);
    }

    void received(Holder holder, int count) {
        messages.received(holder, count);
    }

    /** Reserves room for a handshake. Once they hold a quarter of the limit they take turns, and this may return false. */
    boolean reserveHandshake(Holder holder) throws AeLimitException {
        if ((long) shaking.size() * Tuning.HANDSHAKE * loops() < budget.limit() / 4) {
            handshakes.leave(holder);
        } else if (!handshakes.enter(holder)) {
            return false;
        }
        shaking.add(holder);
        reserve(holder, Tuning.HANDSHAKE);
        return true;
    }

    void endHandshake(Holder holder) {
        shaking.remove(holder);
        handshakes.leave(holder);
    }

    void endMessage(Holder holder) {
        messages.leave(holder);
    }

    /**
     * Makes room for this many more bytes: by sending what may leave now, and only then by closing connections. If the
     * asker itself must close, this throws the cause. Either step may find that the asker's transport has failed.
     */
    void reserve(Holder asker, long more) throws AeLimitException {
        boolean sent = true;
        while (sent && !hasRoom(more)) {
            sent = sendEarly.getAsBoolean();
        }
        if (hasRoom(more)) {
            return;
        }
        Claim asking = new Claim(asker, asker.isStalled(), asker.held() + more);
        if (asking.bytes > budget.limit() || !evict(asking, more)) {
            throw causeFor(asking);
        }
        if (!hasRoom(more)) {
            budget.loops().forEach(Runnable::run);
        }
    }

    /**
     * As {@link #reserve}, for adding bytes to a queue. The room is read before the cost. In the other order a shared buffer
     * would count twice, if another loop took it up in between.
     */
    void reserveToAdd(Holder asker, OutputQueue queue, ByteBuffer bytes, Keep keep) throws AeLimitException {
        long room = budget.limit() - budget.used();
        long cost = queue.costOf(account, bytes, keep);
        if (cost > room) {
            reserve(asker, cost);
        }
    }

    /**
     * Closes connections until there is room, or returns false when the asker is the next to go. It frees a little more
     * than is needed, since ranking thousands for each one that closes would hold up the loop.
     */
    private boolean evict(@Nullable Claim asking, long more) {
        if (!isToBlame(more)) {
            return true;
        }
        List<Claim> ranking = holders.get().stream()
                .map(holder -> asking != null && holder == asking.holder
                        ? asking
                        : new Claim(holder, holder.isStalled(), holder.held()))
                .filter(claim -> claim.bytes > 0)
                .sorted(comparing(Claim::stalled)
                        .thenComparingLong(Claim::bytes)
                        .reversed())
                .toList();
        for (Claim claim : ranking) {
            if (hasRoom(more + budget.limit() / Tuning.MOST_AT_ONCE) || !isToBlame(more)) {
                break;
            }
            if (claim.equals(asking)) {
                return hasRoom(more);
            }
            claim.holder.fail(causeFor(claim));
        }
        return true;
    }

    /** A loop can close only its own connections. One that holds little takes what it needs, and asks the others for room. */
    private boolean isToBlame(long more) {
        return account.held() + more > budget.limit() / loops() / 2;
    }

    /** Any thread may call it. */
    private void askToMakeRoom() {
        try {
            if (!asked.getAndSet(true)) {
                loop.execute(() -> {
                    asked.set(false);
                    if (!hasRoom(0)) {
                        evict(null, 0);
                    }
                });
            }
        } catch (RejectedExecutionException e) {
            // The loop is closing, which frees all that it holds.
        }
    }

    private AeLimitException causeFor(Claim claim) {
        AeLimitException cause = new AeLimitException("connections passed their total limit of " + budget.limit()
                + " bytes, and this one needed " + claim.bytes
                + (claim.stalled ? " for a peer that has stalled" : ", the most on its loop"));
        if (firstCause == null) {
            firstCause = cause;
            loop.beforeNextSleep(() -> firstCause = null);
        } else {
            cause.initCause(firstCause);
        }
        return cause;
    }

    private boolean isHalfUsed(long more) {
        return budget.used() + more > budget.limit() / 2;
    }

    private boolean hasRoom(long more) {
        return budget.used() + more <= budget.limit();
    }

    private int loops() {
        return Math.max(1, budget.loops().size());
    }
}
