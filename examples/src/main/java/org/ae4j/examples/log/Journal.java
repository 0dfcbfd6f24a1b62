package org.ae4j.examples.log;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.Executor;
import java.util.stream.IntStream;

/**
 * What a replica must not forget: its term, its vote and its entries. It lives on the loop's thread, and hands one batch
 * of changes at a time to a background thread, which alone uses the files.
 */
class Journal {
    static final int NOBODY = -1;

    /** An entry with no text is the protocol's own, and no part of the log that clients see. */
    record Entry(int term, String text) {}

    /**
     * @param background a thread that may wait for the disk
     * @param snapshotEvery how many entries are committed between two snapshots
     */
    record Settings(Executor loop, Executor background, int snapshotEvery) {}

    /** An action that waits until so many changes are on the disk. */
    private record Waiter(long changes, Runnable action) {}

    private final JournalFiles files;
    private final Settings settings;
    /** Entry 0 is a placeholder, so that even empty logs have an entry on which all replicas agree. */
    private final List<Entry> entries = new ArrayList<>(List.of(new Entry(0, "")));

    private final List<String> nextBatch = new ArrayList<>();
    private final Queue<Waiter> waiters = new ArrayDeque<>();
    private int term;
    private int vote = NOBODY;
    private int committed;
    private int inSnapshot;
    private long changes;
    private long syncedChanges;
    private boolean syncing;

    Journal(JournalFiles files, Settings settings) throws IOException {
        this.files = files;
        this.settings = settings;
        replay(files.readSnapshot());
        inSnapshot = last();
        replay(files.recoverJournal());
    }

    final int term() {
        return term;
    }

    final int vote() {
        return vote;
    }

    final int last() {
        return entries.size() - 1;
    }

    final Entry entry(int index) {
        return entries.get(index);
    }

    /** How many changes have been made since the start, whether or not they are on the disk. */
    final long changes() {
        return changes;
    }

    final void setBallot(int term, int vote) {
        this.term = term;
        this.vote = vote;
        store(ballot(term, vote));
    }

    /** Puts an entry at this index, and discards the entries from there on. */
    final void put(int index, Entry entry) {
        putInMemory(index, entry);
        store(line(index, entry));
    }

    /** The entries up to this one will never be discarded, so a snapshot may take them. */
    final void setCommitted(int index) {
        committed = index;
    }

    /** Runs the action on the loop, once every change so far is on the disk. If a sync fails, the loop throws instead. */
    void whenSynced(Runnable action) {
        if (syncedChanges == changes) {
            action.run();
        } else {
            waiters.add(new Waiter(changes, action));
            syncNextBatch();
        }
    }

    /** @param covered how many changes there were when the sync began. Those made since then are not on the disk */
    void onSynced(long covered) {
        syncing = false;
        syncedChanges = covered;
        while (!waiters.isEmpty() && waiters.element().changes <= covered) {
            waiters.remove().action.run();
        }
        syncNextBatch();
    }

    /** The change that stores a term and a vote. */
    String ballot(int term, int vote) {
        return "ballot " + term + " " + vote;
    }

    private void syncNextBatch() {
        if (syncing || nextBatch.isEmpty()) {
            return;
        }
        syncing = true;
        long covered = changes;
        List<String> batch = List.copyOf(nextBatch);
        nextBatch.clear();
        Compaction compaction = planCompaction();
        settings.background.execute(() -> {
            try {
                files.append(batch);
                compaction.run();
                settings.loop.execute(() -> onSynced(covered));
            } catch (IOException e) {
                settings.loop.execute(() -> {
                    throw new UncheckedIOException(e);
                });
            }
        });
    }

    private interface Compaction {
        void run() throws IOException;
    }

    private Compaction planCompaction() {
        if (committed - inSnapshot < settings.snapshotEvery) {
            return () -> {};
        }
        inSnapshot = committed;
        List<Entry> old = List.copyOf(entries.subList(0, committed + 1));
        // The journal repeats the snapshot's last entry, so that recovery can tell if it has the wrong snapshot.
        List<String> recent = new ArrayList<>(lines(entries, committed));
        recent.add(ballot(term, vote));
        return () -> files.compact(lines(old, 1), recent);
    }

    private void store(String change) {
        nextBatch.add(change);
        changes++;
    }

    private void replay(List<String> stored) throws IOException {
        for (String change : stored) {
            String[] words = change.split(" ", 4);
            int first = Integer.parseInt(words[1]);
            int second = Integer.parseInt(words[2]);
            if (words[0].equals("ballot")) {
                term = first;
                vote = second;
            } else if (first <= entries.size()) {
                putInMemory(first, new Entry(second, words[3]));
            } else {
                throw new IOException("the snapshot ends at entry " + last() + ", but the journal begins at " + first);
            }
        }
    }

    private void putInMemory(int index, Entry entry) {
        entries.subList(index, entries.size()).clear();
        entries.add(entry);
    }

    private static List<String> lines(List<Entry> log, int from) {
        return IntStream.range(from, log.size())
                .mapToObj(index -> line(index, log.get(index)))
                .toList();
    }

    private static String line(int index, Entry entry) {
        return "entry " + index + " " + entry.term + " " + entry.text;
    }
}
