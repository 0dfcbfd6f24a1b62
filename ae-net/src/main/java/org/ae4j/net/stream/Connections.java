package org.ae4j.net.stream;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import org.ae4j.AeEventLoop;
import org.ae4j.net.buffer.Budget;
import org.ae4j.net.buffer.Buffers;
import org.ae4j.net.buffer.Tuning;
import org.ae4j.net.transport.Sockets;
import org.ae4j.net.transport.Tls;
import org.ae4j.shared.SlowCalls;
import org.jspecify.annotations.Nullable;

/** One loop's connections, what they share, and the flush that follows the before-sleep proc. Only the loop's owner may call it. */
public final class Connections<C extends Connections.Member> {
    /** A connection as its loop sees it. */
    public interface Member extends Memory.Holder {
        /** Whether it draws on this budget. */
        boolean isOn(Budget budget);

        /** Whether it has bytes in the loop's outbox. */
        boolean usesOutbox();

        /** Sends what is due, and calls no handler. If it is early, no poll has said whether the socket has room. */
        void send(boolean early);

        /** Acts on whatever has changed. If it comes from the queue for turns, it is its turn. */
        void advance(boolean fromQueue);

        /** The before-sleep proc has thrown. */
        void onFailedSync();

        /** Gives the handler its last call, if that is due. */
        void reportIfOver();
    }

    private final AeEventLoop loop;
    private final Buffers buffers;
    private final Sockets sockets;
    private final Tls tls;
    private final Progress untimed;
    private final SlowCalls slowHandlers = SlowCalls.ofHandlers();
    private final Map<Budget, Memory> memories = new HashMap<>();
    /** Those that have a transport, indexed by its id. */
    private final List<@Nullable C> byId = new ArrayList<>();

    private final ArrayDeque<C> marked = new ArrayDeque<>();
    private final ArrayDeque<C> sent = new ArrayDeque<>();
    private final ArrayDeque<C> turns = new ArrayDeque<>();
    private final Runnable flush = this::flush;
    private final ArrayDeque<Runnable> afterReport = new ArrayDeque<>();
    private int size;
    private int repeats;
    /** How much output has been copied since the last flush. */
    private long gathered;

    private boolean queued;
    private boolean sending;
    private boolean warned;

    public Connections(AeEventLoop loop) {
        this.loop = loop;
        buffers = new Buffers(loop);
        sockets = new Sockets(loop, loop.io(), buffers.workspace());
        tls = new Tls(loop, buffers);
        untimed = new Progress(loop);
        loop.onBeforeSleepFailure(() -> {
            List.copyOf(marked).forEach(Member::onFailedSync);
            reportClosed();
        });
        // Budgets and native memory outlive the loop, even one that could not close its connections.
        loop.onRelease(() -> {
            memories.values().forEach(Memory::close);
            buffers.workspace().release();
        });
    }

    /** The maker of transports that share this loop's memory. */
    public Sockets sockets() {
        return sockets;
    }

    /** Those that have a socket, and pass the test. It is a copy, so the caller may close any of them. */
    public List<C> those(Predicate<? super C> test) {
        return byId.stream().filter(Objects::nonNull).filter(test).toList();
    }

    /** Runs the action as soon as none passes the test. It looks now, and after each handler's last call. */
    public void whenNone(Predicate<? super C> test, Runnable action) {
        List<C> left = those(test);
        if (left.isEmpty()) {
            action.run();
        } else {
            waitFor(new ArrayDeque<>(left), test, action);
        }
    }

    private void waitFor(ArrayDeque<C> left, Predicate<? super C> test, Runnable action) {
        while (!left.isEmpty() && !test.test(left.element())) {
            left.remove();
        }
        if (left.isEmpty()) {
            whenNone(test, action);
        } else {
            afterReport.add(() -> waitFor(left, test, action));
        }
    }

    /** Calls {@code onClose} for the connections that have closed, and sends nothing. Use it if no flush may follow. */
    public void reportClosed() {
        List.copyOf(sent).forEach(Member::reportIfOver);
        List.copyOf(marked).forEach(Member::reportIfOver);
    }

    public boolean isEmpty() {
        return size == 0;
    }

    AeEventLoop loop() {
        return loop;
    }

    Tls tls() {
        return tls;
    }

    /** A progress that is never started. Most idle connections need no other, which saves a sixth of their heap. */
    Progress untimed() {
        return untimed;
    }

    SlowCalls slowHandlers() {
        return slowHandlers;
    }

    /** Counts one more connection, and returns the memory that it draws on. */
    Memory join(Budget budget) {
        size++;
        return memories.computeIfAbsent(
                        budget, key -> new Memory(loop, buffers, key, () -> those(c -> c.isOn(key)), this::sendEarly))
                .join();
    }

    /** Undoes {@link #join}. A loop with no connections is left with no timer of ours. */
    void leave(Budget budget, Memory memory) {
        if (memory.leave()) {
            buffers.lastMessage().forget();
            memories.remove(budget);
            memory.close();
        }
        if (--size == 0) {
            buffers.pool().clear();
        }
    }

    void put(int id, @Nullable C connection) {
        while (byId.size() <= id) {
            byId.add(null);
        }
        byId.set(id, connection);
    }

    void reported() {
        for (int i = afterReport.size(); i > 0; i--) {
            afterReport.removeFirst().run();
        }
    }

    /** Returns true once only, so that strangers cannot fill the log through a program's mistake. */
    boolean takeWarning() {
        boolean first = !warned;
        warned = true;
        return first;
    }

    /** Asks for {@link Member#send} and {@link Member#advance} in the next flush. */
    void mark(C connection) {
        marked.add(connection);
        queue();
    }

    /** Asks for a turn, after those that asked earlier. */
    void awaitTurn(C connection) {
        turns.add(connection);
        queue();
    }

    /**
     * One who waits for a turn may keep its event, which saves two system calls. Returns false once more have repeated than
     * wait, since then passes are going by without a flush.
     */
    boolean excuseRepeat() {
        return ++repeats <= turns.size();
    }

    void gathered(int count) {
        gathered += count;
    }

    /** Whether a handler may be called without waiting for a turn. */
    boolean isFree() {
        return turns.isEmpty() && !isFull();
    }

    /** Whether no before-sleep proc is installed, so that output has nothing to wait for. */
    boolean maySendEarly() {
        return loop.getBeforeSleepProc() == null;
    }

    /**
     * All connections send before any calls its handler. A handler may write to any of them, and that has to wait for the
     * next before-sleep proc.
     */
    private void flush() {
        queued = false;
        try {
            sendAll(false);
            gathered = 0;
            repeats = 0;
            buffers.lastMessage().forget();
            while (!sent.isEmpty()) {
                sent.removeFirst().advance(false);
            }
            // At least one gets its turn. Otherwise the stages of futures could fill every pass.
            for (boolean first = true; !turns.isEmpty() && (first || !isFull()); first = false) {
                turns.removeFirst().advance(true);
            }
        } finally {
            if (!marked.isEmpty() || !sent.isEmpty() || !turns.isEmpty()) {
                queue();
            }
        }
    }

    /** Sends what is due now, if it may, and says whether there was anything. */
    private boolean sendEarly() {
        boolean may = !sending && !marked.isEmpty() && maySendEarly();
        if (may) {
            sendAll(true);
        }
        return may;
    }

    /** Connections with bytes in the outbox go first, since the others need the outbox to gather their output. */
    private void sendAll(boolean early) {
        sending = true;
        try {
            for (int i = marked.size(); i > 0; i--) {
                C connection = marked.removeFirst();
                if (connection.usesOutbox()) {
                    send(connection, early);
                } else {
                    marked.add(connection);
                }
            }
            buffers.workspace().emptyOutbox();
            for (int i = marked.size(); i > 0; i--) {
                send(marked.removeFirst(), early);
            }
        } finally {
            sending = false;
        }
    }

    private void send(C connection, boolean early) {
        sent.add(connection);
        connection.send(early);
    }

    /** A pass gathers only so much, which bounds its memory and keeps its output in the processor's cache. */
    private boolean isFull() {
        return gathered >= Tuning.TRANSFER && gathered >= (long) Tuning.GATHERED_PER_CONNECTION * size;
    }

    private void queue() {
        if (!queued) {
            loop.flushBeforeSleep(flush);
            queued = true;
        }
    }
}
