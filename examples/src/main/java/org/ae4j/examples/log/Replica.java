package org.ae4j.examples.log;

import static org.ae4j.examples.log.Journal.NOBODY;
import static org.ae4j.examples.log.Message.NO_ENTRY;

import java.io.IOException;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Queue;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;
import org.ae4j.AeEventLoop;
import org.ae4j.examples.log.Journal.Entry;
import org.ae4j.examples.log.Message.Kind;
import org.ae4j.net.AeServer;

/**
 * One member of the log: it elects a leader, and copies the leader's entries. Whatever counts towards a majority,
 * a vote or a copy, waits until the journal has it on disk.
 */
final class Replica {
    private static final Duration TICK = Duration.ofMillis(50);
    private static final int ENTRIES_AT_ONCE = 64;
    private static final String RETRY = "RETRY";

    private enum Role {
        FOLLOWER,
        CANDIDATE,
        LEADER
    }

    /** A client's request, which is answered when the entry at the index is committed. */
    private record Waiter(int index, Supplier<String> answer, Consumer<String> client) {}

    /** Who the members are, in an order that all share, and which of them this one is. */
    record Seat(List<? extends SocketAddress> members, int id) {}

    private final AeEventLoop loop;
    private final Journal journal;
    private final Lease lease;
    private final RandomGenerator random;
    private final IntConsumer onElected;
    private final int id;
    private final List<Peer> peers;
    private final int[] others;

    /** The committed texts, which are the log that clients see. */
    private final List<String> values = new ArrayList<>();

    private final Queue<Waiter> waiters = new ArrayDeque<>();
    private final BitSet votes = new BitSet();
    /** For each member, the last entry that the leader has sent it, and the last that it is known to have. */
    private final int[] sent, copied;

    private Role role = Role.FOLLOWER;
    private int commit;
    private long electionTime;

    Replica(AeEventLoop loop, Journal journal, Lease lease, Seat seat, RandomGenerator random, IntConsumer onElected) {
        this.loop = loop;
        this.journal = journal;
        this.lease = lease;
        this.random = random;
        this.onElected = onElected;
        id = seat.id;
        peers = seat.members.stream().map(address -> new Peer(loop, address)).toList();
        others = IntStream.range(0, peers.size())
                .filter(member -> member != seat.id)
                .toArray();
        sent = new int[peers.size()];
        copied = new int[peers.size()];
    }

    AeServer start(SocketAddress address) throws IOException {
        AeServer server = AeServer.builder(loop).listen(address, () -> new Session(this));
        postponeElection();
        tick();
        loop.every(TICK, this::tick);
        return server;
    }

    void append(String text, Consumer<String> client) {
        propose(text, () -> "OK " + values.size(), client);
    }

    /**
     * Reads a position. A leader may have been replaced without knowing it, so one that has no lease first commits an empty
     * entry, which proves that it has not.
     */
    void read(int position, Consumer<String> client) {
        if (readsAlone()) {
            client.accept(valueAt(position));
        } else {
            propose("", () -> valueAt(position), client);
        }
    }

    /** Whether it holds the lease, and has applied all that earlier leaders committed. */
    boolean readsAlone() {
        return role == Role.LEADER && journal.entry(commit).term() == journal.term() && lease.isHeld();
    }

    void receive(Message message) {
        int from = message.from();
        if (from >= peers.size() || from == id) {
            throw new IllegalArgumentException("no other member has the number " + from);
        }
        if (message.kind() == Kind.ELECT && lease.isPromised()) {
            return;
        }
        if (message.term() > journal.term()) {
            journal.setBallot(message.term(), NOBODY);
            follow();
        }
        if (message.term() < journal.term()) {
            // The answer carries the newer term, which is all that its receiver will heed.
            if (message.kind() == Kind.COPY) {
                tell(from, Kind.BEHIND, journal.last(), 0);
            }
            return;
        }
        switch (message.kind()) {
            case ELECT -> onElect(message);
            case VOTE -> onVote(from);
            case COPY -> onCopy(message);
            case COPIED -> {
                lease.extend(from, message.sentAt());
                onCopied(from, message.index());
            }
            case BEHIND -> sent[from] = Math.min(sent[from], message.index());
        }
    }

    private String valueAt(int position) {
        return position >= 1 && position <= values.size() ? "VALUE " + values.get(position - 1) : "NONE";
    }

    private void tick() {
        if (role != Role.LEADER && loop.nanoTime() - electionTime >= 0) {
            role = Role.CANDIDATE;
            journal.setBallot(journal.term() + 1, id);
            postponeElection();
            votes.clear();
            whenSyncedInThisTerm(() -> onVote(id));
        }
        for (int member : others) {
            peers.get(member).keepConnected();
            if (role == Role.CANDIDATE && !votes.get(member)) {
                tell(member, Kind.ELECT, journal.last(), 0);
            } else if (role == Role.LEADER && !sendEntries(member)) {
                copy(member, NO_ENTRY);
            }
        }
    }

    private void onElect(Message candidate) {
        int lastTerm = journal.entry(journal.last()).term();
        boolean upToDate = candidate.indexTerm() > lastTerm
                || (candidate.indexTerm() == lastTerm && candidate.index() >= journal.last());
        if (upToDate && (journal.vote() == NOBODY || journal.vote() == candidate.from())) {
            journal.setBallot(journal.term(), candidate.from());
            postponeElection();
            tell(candidate.from(), Kind.VOTE, 0, 0);
        }
    }

    private void onVote(int voter) {
        votes.set(voter);
        if (role == Role.CANDIDATE && votes.cardinality() > peers.size() / 2) {
            role = Role.LEADER;
            Arrays.fill(sent, journal.last());
            Arrays.fill(copied, 0);
            lease.reset();
            onElected.accept(journal.term());
            // Entries of earlier terms can be committed only along with one of this term.
            replicate("");
        }
    }

    private void onCopy(Message leader) {
        follow();
        lease.promise();
        postponeElection();
        int index = leader.index();
        if (index > journal.last() || journal.entry(index).term() != leader.indexTerm()) {
            tell(leader.from(), Kind.BEHIND, index > journal.last() ? journal.last() : beforeTermOf(index), 0);
            return;
        }
        if (!leader.entry().equals(NO_ENTRY)) {
            index++;
            if (index > journal.last()
                    || journal.entry(index).term() != leader.entry().term()) {
                journal.put(index, leader.entry());
            }
        }
        commitUpTo(Math.min(leader.commit(), index));
        tell(leader.from(), Kind.COPIED, index, leader.sentAt());
    }

    private void onCopied(int member, int index) {
        if (role != Role.LEADER) {
            return;
        }
        copied[member] = Math.max(copied[member], index);
        int[] sorted = copied.clone();
        Arrays.sort(sorted);
        int onMajority = sorted[(sorted.length - 1) / 2];
        if (journal.entry(onMajority).term() == journal.term()) {
            commitUpTo(onMajority);
        }
        if (member != id && index == sent[member]) {
            sendEntries(member);
        }
    }

    private void propose(String text, Supplier<String> answer, Consumer<String> client) {
        if (role == Role.LEADER) {
            waiters.add(new Waiter(journal.last() + 1, answer, client));
            replicate(text);
        } else {
            client.accept(RETRY);
        }
    }

    private void replicate(String text) {
        int index = journal.last() + 1;
        journal.put(index, new Entry(journal.term(), text));
        whenSyncedInThisTerm(() -> onCopied(id, index));
        for (int member : others) {
            sendEntries(member);
        }
    }

    /** Returns whether it sent any. */
    private boolean sendEntries(int member) {
        int start = sent[member];
        int end = Math.min(journal.last(), start + ENTRIES_AT_ONCE);
        while (sent[member] < end && copy(member, journal.entry(sent[member] + 1))) {
            sent[member]++;
        }
        return sent[member] > start;
    }

    private void commitUpTo(int index) {
        while (commit < index) {
            String text = journal.entry(++commit).text();
            journal.setCommitted(commit);
            if (!text.isEmpty()) {
                values.add(text);
            }
            if (!waiters.isEmpty() && waiters.element().index == commit) {
                Waiter waiter = waiters.remove();
                waiter.client.accept(waiter.answer.get());
            }
        }
    }

    private void follow() {
        if (role == Role.LEADER) {
            postponeElection();
            waiters.forEach(waiter -> waiter.client.accept(RETRY));
            waiters.clear();
        }
        role = Role.FOLLOWER;
    }

    /** Going back a term at a time, rather than an entry, finds where two logs part in a few steps. */
    private int beforeTermOf(int index) {
        int before = index;
        while (before > commit
                && journal.entry(before).term() == journal.entry(index).term()) {
            before--;
        }
        return before;
    }

    /** Standing for election would break a promise, so that takes longer. */
    private void postponeElection() {
        electionTime = loop.nanoTime() + Lease.PROMISE_NANOS + random.nextInt((int) Lease.PROMISE_NANOS);
    }

    private void whenSyncedInThisTerm(Runnable action) {
        int term = journal.term();
        journal.whenSynced(() -> {
            if (journal.term() == term) {
                action.run();
            }
        });
    }

    /** The leader need not wait for its own disk, since it counts its own copy only once that is synced. */
    private boolean copy(int member, Entry entry) {
        return peers.get(member).send(message(Kind.COPY, sent[member], loop.nanoTime(), entry));
    }

    private void tell(int member, Kind kind, int index, long sentAt) {
        Message message = message(kind, index, sentAt, NO_ENTRY);
        journal.whenSynced(() -> peers.get(member).send(message));
    }

    private Message message(Kind kind, int index, long sentAt, Entry entry) {
        return new Message(kind, id, journal.term(), index, journal.entry(index).term(), commit, sentAt, entry);
    }
}
