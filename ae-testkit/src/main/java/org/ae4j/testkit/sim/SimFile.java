package org.ae4j.testkit.sim;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** A file's content in the kernel's cache, its content on the disk, and the changes that have not been forced yet. */
final class SimFile {
    private static final int SECTOR = 512;

    /** What a crash keeps of the changes that were not forced. */
    private enum Survivors {
        NONE,
        ALL,
        /** The first few, and any first part of the next. */
        A_FIRST_PART,
        /** Each sector of each write on its own, so that a later write may outlive an earlier one. */
        SOME_SECTORS
    }

    /** The outcomes to draw from. Losing everything finds the most bugs, so it is listed twice. */
    private static final List<Survivors> ODDS =
            List.of(Survivors.NONE, Survivors.NONE, Survivors.ALL, Survivors.A_FIRST_PART, Survivors.SOME_SECTORS);

    /** A write; or, with no bytes, a truncation to the position. */
    @SuppressWarnings("ArrayRecordComponent") // Changes are never compared.
    private record Change(int position, byte[] bytes) {
        int length() {
            return bytes.length;
        }
    }

    private final String name;
    private final FileImage cached = new FileImage();
    private final FileImage stored = new FileImage();
    private final List<Change> unforced = new ArrayList<>();
    private boolean locked;

    SimFile(String name) {
        this.name = name;
    }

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
    }

    void truncate(int size) {
        cached.truncate(size);
        unforced.add(new Change(size, new byte[0]));
    }

    void force() {
        unforced.forEach(this::store);
        unforced.clear();
    }

    /** Linux marks the pages that it could not write as clean, so that they stay readable and are not tried again. */
    void failToForce(Dice dice) {
        for (Change change : unforced) {
            if (change.length() == 0 || dice.oneIn(2)) {
                store(change);
            }
        }
        unforced.clear();
    }

    boolean hasUnforcedChanges() {
        return !unforced.isEmpty();
    }

    /**
     * Loses a random part of the unforced changes, of which there must be some. Returns a description of what survived.
     */
    String losePower(Dice dice) {
        Survivors survivors = dice.pick(ODDS);
        switch (survivors) {
            case NONE -> {}
            case ALL -> force();
            case A_FIRST_PART -> {
                int whole = (int) dice.below(unforced.size());
                unforced.subList(0, whole).forEach(this::store);
                Change torn = unforced.get(whole);
                store(torn, 0, (int) dice.below(Math.max(1, torn.length())));
            }
            case SOME_SECTORS -> unforced.forEach(change -> scatter(change, dice));
        }
        unforced.clear();
        dropCache();
        return survivors.name().toLowerCase(Locale.ROOT).replace('_', ' ');
    }

    void dropCache() {
        cached.copyFrom(stored);
    }

    boolean isLocked() {
        return locked;
    }

    void setLocked(boolean locked) {
        this.locked = locked;
    }

    @Override
    public String toString() {
        return name;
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
