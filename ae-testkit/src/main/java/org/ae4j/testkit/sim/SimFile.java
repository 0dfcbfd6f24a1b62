package org.ae4j.testkit.sim;

import java.nio.ByteBuffer;
import java.nio.channels.FileLock;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.List;

/** A file's content in the kernel's cache, its content on the disk, and the changes that have not been forced yet. */
final class SimFile extends Inode {
    private static final int SECTOR = 512;

    /** A write; or, with no bytes, a truncation to the position. */
    @SuppressWarnings("ArrayRecordComponent") // Changes are never compared.
    private record Change(int position, byte[] bytes) {
        int length() {
            return bytes.length;
        }
    }

    private final FileImage cached = new FileImage();
    private final FileImage stored = new FileImage();
    private final List<Change> unforced = new ArrayList<>();
    private final List<FileLock> locks = new ArrayList<>();
    private long changes;

    SimFile(long number, FileTime created) {
        super(number, created);
    }

    @Override
    int size() {
        return cached.size();
    }

    int read(ByteBuffer into, long position) {
        return cached.read(into, position);
    }

    /** Writes to the cache. The array must not be empty, and the caller must not use it again. */
    void write(int position, byte[] bytes) {
        cached.write(position, bytes, 0, bytes.length);
        unforced.add(new Change(position, bytes));
        changes++;
    }

    void truncate(int size) {
        cached.truncate(size);
        unforced.add(new Change(size, new byte[0]));
        changes++;
    }

    /** How many changes there have ever been. A force covers those that were made before it began. */
    long changes() {
        return changes;
    }

    void force(long count) {
        List<Change> covered = unforcedOfFirst(count);
        covered.forEach(this::store);
        covered.clear();
    }

    /** Linux marks the pages that it could not write as clean, so that they stay readable and are not tried again. */
    void failToForce(long count, Dice dice) {
        List<Change> covered = unforcedOfFirst(count);
        for (Change change : covered) {
            if (change.length() == 0 || dice.oneIn(2)) {
                store(change);
            }
        }
        covered.clear();
    }

    boolean hasUnforcedChanges() {
        return !unforced.isEmpty();
    }

    /** Loses a random part of the unforced changes, of which there must be some. */
    Survivors losePower(Dice dice) {
        Survivors survivors = Survivors.draw(dice);
        switch (survivors) {
            case NONE -> {}
            case ALL -> force(changes);
            case A_FIRST_PART -> {
                int whole = (int) dice.below(unforced.size());
                unforced.subList(0, whole).forEach(this::store);
                Change torn = unforced.get(whole);
                store(torn, 0, (int) dice.below(Math.max(1, torn.length())));
            }
            case SOME_PARTS -> unforced.forEach(change -> scatter(change, dice));
        }
        unforced.clear();
        dropCache();
        return survivors;
    }

    void dropCache() {
        cached.copyFrom(stored);
    }

    /** A host has one process, so a lock can conflict only with that process's own. */
    void lock(FileLock lock) {
        if (locks.stream().anyMatch(held -> held.overlaps(lock.position(), lock.size()))) {
            throw new OverlappingFileLockException();
        }
        locks.add(lock);
    }

    void unlock(FileLock lock) {
        locks.remove(lock);
    }

    private List<Change> unforcedOfFirst(long count) {
        return unforced.subList(0, (int) Math.max(0, unforced.size() - (changes - count)));
    }

    private void scatter(Change change, Dice dice) {
        // The file's size may reach the disk without its data.
        if (dice.oneIn(2)) {
            if (change.length() == 0) {
                store(change);
            } else {
                stored.growTo(change.position + change.length());
            }
        }
        for (int offset = 0; offset < change.length(); ) {
            int count = Math.min(change.length() - offset, SECTOR - (change.position + offset) % SECTOR);
            store(change, offset, dice.oneIn(2) ? count : 0);
            offset += count;
        }
    }

    private void store(Change change) {
        if (change.length() == 0) {
            stored.truncate(change.position);
        }
        store(change, 0, change.length());
    }

    private void store(Change change, int offset, int count) {
        if (count > 0) {
            stored.write(change.position + offset, change.bytes, offset, count);
        }
    }
}
