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
 * never without the earlier ones that it builds on. Beyond that they keep no order.
 */
final class NameChanges {
    /**
     * Takes an inode from one entry, or gives it to another, or both.
     *
     * @param needs the entries and directories whose earlier changes must be stored first
     */
    private record Change(
            long number,
            String text,
            Inode inode,
            @Nullable Entry from,
            @Nullable Entry to,
            Set<Object> needs) {
        boolean touchesAny(Collection<?> places) {
            return isAmong(from, places) || isAmong(to, places);
        }

        void store() {
            if (from != null) {
                from.folder().store(from.name(), null);
            }
            if (to != null) {
                to.folder().store(to.name(), inode);
            }
        }

        private static boolean isAmong(@Nullable Entry entry, Collection<?> places) {
            return entry != null && (places.contains(entry) || places.contains(entry.folder()));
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
        Set<Object> needs = new HashSet<>(wayThere);
        if (from != null) {
            needs.add(from);
            from.folder().cache(from.name(), null);
        }
        // A directory can go only once it is empty.
        if ((to == null ? inode : to.inode()) instanceof Folder removed) {
            needs.add(removed);
        }
        if (to != null) {
            needs.add(to);
            to.folder().cache(to.name(), inode);
        }
        unforced.add(new Change(made++, text, inode, from, to, needs));
    }

    /** Stores the changes to these entries or directories, among the first {@code count} that were ever made. */
    void force(Collection<?> places, long count) {
        store(i -> unforced.get(i).number < count && unforced.get(i).touchesAny(places));
    }

    /** Stores a random part of the changes, forgets the others, and returns a description of each of those. */
    List<String> losePower(Dice dice) {
        if (!unforced.isEmpty()) {
            long some = dice.below(unforced.size());
            // The bugs that only a change of order shows need more of it than those in a file's bytes.
            Survivors survivors = dice.oneIn(3) ? Survivors.SOME_PARTS : Survivors.draw(dice);
            store(
                    switch (survivors) {
                        case NONE -> i -> false;
                        case ALL -> i -> true;
                        case A_FIRST_PART -> i -> i < some;
                        case SOME_PARTS -> i -> dice.oneIn(2);
                    });
        }
        List<String> lost = unforced.stream().map(Change::text).toList();
        unforced.clear();
        return lost;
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
