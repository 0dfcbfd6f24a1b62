package org.ae4j.testkit.sim;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * The changes to a disk's directories that have not been forced yet. Each reaches the disk whole or not at all, and
 * never without the earlier ones that it builds on. Beyond that, only those of a {@link Series} keep their order.
 */
final class NameChanges {
    /** Changes to one directory that keep their order. POSIX does not promise it, but Lucene relies on both kinds. */
    private record Series(Folder folder, Kind kind) {
        enum Kind {
            DELETIONS,
            /** What an earlier run of the program left, which also comes before all that a later run does. */
            LEFT_BEHIND
        }
    }

    /**
     * Takes an inode from one entry, or gives it to another, or both.
     *
     * @param touches its entries, their directories, and the series that it is part of
     * @param needs the same kinds of thing, whose earlier changes must be stored first
     */
    private record Change(
            long number,
            String text,
            Inode inode,
            @Nullable Entry from,
            @Nullable Entry to,
            Set<Object> touches,
            Set<Object> needs) {
        boolean touchesAny(Collection<?> places) {
            return touches.stream().anyMatch(places::contains);
        }

        void store() {
            if (from != null) {
                from.folder().store(from.name(), null);
            }
            if (to != null) {
                to.folder().store(to.name(), inode);
            }
        }
    }

    private List<Change> unforced = new ArrayList<>();
    private long made;

    /** How many changes there have ever been. */
    long made() {
        return made;
    }

    /** @param wayThere entries that must be on the disk before this change, or it would put the inode out of reach */
    void make(String text, Inode inode, @Nullable Entry from, @Nullable Entry to, List<Entry> wayThere) {
        Change change = new Change(made++, text, inode, from, to, new HashSet<>(), new HashSet<>(wayThere));
        unforced.add(change);
        // A directory can go only once it is empty.
        if ((to == null ? inode : to.inode()) instanceof Folder removed) {
            change.needs.add(removed);
        }
        if (from != null) {
            set(from, null, change);
        }
        if (to != null) {
            set(to, inode, change);
        } else if (from != null) {
            Series deletions = new Series(from.folder(), Series.Kind.DELETIONS);
            change.touches.add(deletions);
            change.needs.add(deletions);
        }
    }

    void programStarts() {
        for (Change change : unforced) {
            for (Object place : List.copyOf(change.touches)) {
                if (place instanceof Folder folder) {
                    change.touches.add(new Series(folder, Series.Kind.LEFT_BEHIND));
                }
            }
        }
    }

    /** Stores the changes to these entries or directories, among the first {@code count} that were ever made. */
    void force(Collection<?> places, long count) {
        store(i -> unforced.get(i).number < count && unforced.get(i).touchesAny(places));
    }

    /** Stores a random part of the changes, forgets the others, and returns a description of each of those. */
    List<String> losePower(Dice dice) {
        if (!unforced.isEmpty()) {
            store(chooseSurvivors(dice));
        }
        List<String> lost = unforced.stream().map(Change::text).toList();
        unforced.clear();
        return lost;
    }

    private IntPredicate chooseSurvivors(Dice dice) {
        // The step that a program should have held back is usually its last, so that one often overtakes the rest.
        if (dice.oneIn(3)) {
            return i -> i == unforced.size() - 1;
        }
        long some = dice.below(unforced.size());
        return switch (Survivors.draw(dice)) {
            case NONE -> i -> false;
            case ALL -> i -> true;
            case A_FIRST_PART -> i -> i < some;
            case SOME_PARTS -> i -> dice.oneIn(2);
        };
    }

    private static void set(Entry entry, @Nullable Inode inode, Change change) {
        entry.folder().cache(entry.name(), inode);
        change.touches.addAll(List.of(entry, entry.folder()));
        change.needs.addAll(List.of(entry, new Series(entry.folder(), Series.Kind.LEFT_BEHIND)));
    }

    private void store(IntPredicate chosen) {
        BitSet kept = new BitSet();
        Set<Object> needed = new HashSet<>();
        for (int i = unforced.size() - 1; i >= 0; i--) {
            if (chosen.test(i) || unforced.get(i).touchesAny(needed)) {
                kept.set(i);
                needed.addAll(unforced.get(i).needs);
            }
        }
        List<Change> left = new ArrayList<>();
        for (int i = 0; i < unforced.size(); i++) {
            if (kept.get(i)) {
                unforced.get(i).store();
            } else {
                left.add(unforced.get(i));
            }
        }
        unforced = left;
    }
}
