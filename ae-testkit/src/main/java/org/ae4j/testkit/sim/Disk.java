package org.ae4j.testkit.sim;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.ae4j.testkit.Fault.FAILED_FORCE;
import static org.ae4j.testkit.Fault.FULL_DISK;
import static org.ae4j.testkit.Fault.SLOW_DISK;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.attribute.FileTime;
import java.time.InstantSource;
import java.util.Collections;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The device under a host's files: what it has stored, its faults, and what a loss of power does to it. */
final class Disk {
    private static final long MOST_CALLS_PER_FAULT = 10_000;
    private static final long LARGEST_FILE = 1 << 30;
    private static final long SHORTEST_SLOW_FORCE = MICROSECONDS.toNanos(100),
            LONGEST_SLOW_FORCE = MILLISECONDS.toNanos(100);
    private static final int LOSSES_SHOWN = 4;

    /** A failure that the seed chose. */
    private static final class Injected extends IOException {
        private static final long serialVersionUID = 1;

        Injected(String message) {
            super(message);
        }

        /** It reads as a real disk's failure would. */
        @Override
        @SuppressWarnings("OverrideThrowableToString")
        public String toString() {
            return IOException.class.getName() + ": " + getMessage();
        }
    }

    private final String host;
    private final Timeline timeline;
    private final InstantSource wallClock;
    private final Dice dice;
    private final Trace trace;
    private final Hazard fillsUp;
    private final Hazard failsToForce;
    private final Scheduler scheduler;
    private final Supplier<SimProcess> program;
    private final SimProcess inspector;
    private final Folder root = new Folder(0, FileTime.fromMillis(0));
    private final NameChanges names = new NameChanges();
    private final Set<SimFileChannel> channels = new LinkedHashSet<>();
    private long inodes;
    /** Drawn when first needed, so that a host which lists no directory draws no number. */
    private long hashKey;

    private long fullUntil;
    private @Nullable Runnable onNextForce;
    private @Nullable Runnable onNextChange;

    /** @param program gives the host's latest process, which may have ended */
    Disk(Machine machine, Scheduler scheduler, Supplier<SimProcess> program) {
        this.scheduler = scheduler;
        this.program = program;
        inspector = new SimProcess(machine, SimProcess.Parent.NONE);
        host = machine.name();
        timeline = machine.network().timeline();
        wallClock = machine.clock().wall();
        dice = machine.dice("disk");
        trace = machine.network().trace();
        fillsUp = new Hazard(dice, FULL_DISK, MOST_CALLS_PER_FAULT);
        failsToForce = new Hazard(dice, FAILED_FORCE, MOST_CALLS_PER_FAULT);
    }

    /**
     * Whether an exception was caused by a disk fault that the seed chose. A failed assertion about such a fault does
     * not count.
     */
    static boolean isToBlameFor(Throwable thrown) {
        Set<Throwable> seen = Collections.newSetFromMap(new IdentityHashMap<>());
        for (Throwable e = thrown; e instanceof Exception && seen.add(e); e = e.getCause()) {
            // One I/O error may follow from another, as when a file is missing because it could not be created.
            if (e instanceof Injected
                    || (e instanceof IOException
                            && Stream.of(e.getSuppressed()).anyMatch(Injected.class::isInstance))) {
                return true;
            }
        }
        return false;
    }

    /** Names an exception for the trace. Only a disk fault's message is sure to be the same in every run. */
    static String describe(Throwable thrown) {
        return thrown instanceof Injected
                ? thrown.toString()
                : thrown.getClass().getName();
    }

    /** The root directory, for whoever is about to look up a path. */
    Folder root() {
        user();
        return root;
    }

    SimFile newFile() {
        return new SimFile(++inodes, now());
    }

    Folder newFolder() {
        return new Folder(++inodes, now());
    }

    FileChannel open(Inode inode, OpenMode mode) {
        if (mode.writes()) {
            program.get().checkAlive();
        }
        SimFileChannel channel = new SimFileChannel(this, inode, mode, user());
        channels.add(channel);
        return channel;
    }

    /** The names in a directory. As on a real disk, their order is steady, and is neither that of the alphabet nor of age. */
    List<String> list(Folder folder) {
        if (hashKey == 0) {
            hashKey = dice.below(Long.MAX_VALUE) | 1;
        }
        return folder.entries().keySet().stream()
                .sorted(Comparator.comparingLong(name -> new SplittableRandom(hashKey + name.hashCode()).nextLong()))
                .toList();
    }

    void link(Inode inode, Entry entry, String label) throws IOException {
        beforeChange();
        if (dice.isOn(FULL_DISK) && fullUntil > timeline.now()) {
            throw new Injected("create " + label + ": No space left on device");
        }
        trace.add(host, "creates ", label);
        install(inode, entry, label);
    }

    /** Gives an inode a name, with no fault in the way. */
    void install(Inode inode, Entry entry, String label) {
        inode.setLabel(label);
        change("creating " + label, inode, null, entry, List.of());
    }

    void unlink(Inode inode, Entry entry, String label) {
        beforeChange();
        trace.add(host, "deletes ", label);
        change("deleting " + label, inode, entry, null, List.of());
    }

    /** @param wayThere entries that reach the disk no later than the new name */
    void rename(Inode inode, Entry from, Entry to, List<Entry> wayThere, String oldLabel, String newLabel) {
        beforeChange();
        inode.setLabel(newLabel);
        String move = oldLabel + " to " + newLabel;
        trace.add(host, "renames ", move);
        change("renaming " + move, inode, from, to, wayThere);
    }

    /** Puts these entries on the disk, with no fault in the way. */
    void keep(List<Entry> entries) {
        names.force(entries, names.made());
    }

    /** Writes the remaining bytes, or as many as the disk has room for, and returns how many. */
    int write(SimFile file, ByteBuffer from, long position) throws IOException {
        int count = from.remaining();
        if (count == 0) {
            return 0;
        }
        if (position > LARGEST_FILE - count) {
            throw new IOException("write " + file.label() + ": File too large: a simulated one holds 1 GiB");
        }
        beforeChange();
        if (position + count > file.size() && dice.isOn(FULL_DISK)) {
            count = whatFits((int) Math.max(0, file.size() - position), count);
            if (count == 0) {
                throw new Injected("write " + file.label() + ": No space left on device");
            }
        }
        byte[] bytes = new byte[count];
        from.get(bytes);
        trace.add(host, "writes to file ", file.label(), ByteBuffer.wrap(bytes));
        file.write((int) position, bytes);
        file.setModified(now());
        return count;
    }

    void truncate(SimFile file, long size) {
        if (size < file.size()) {
            beforeChange();
            trace.add(host, "truncates file ", file.label(), size);
            file.truncate((int) size);
            file.setModified(now());
        }
    }

    /** Stores what had been done to a file or a directory when the call began. */
    void force(Inode inode) throws IOException {
        SimProcess process = program.get();
        process.checkAlive();
        String what = (inode instanceof Folder ? "directory " : "file ") + inode.label();
        long covered = inode instanceof SimFile file ? file.changes() : names.made();
        trace.add(host, "forces ", what);
        if (dice.isOn(SLOW_DISK)) {
            long length = dice.spread(SHORTEST_SLOW_FORCE, LONGEST_SLOW_FORCE);
            process.block(() -> scheduler.block(length, process));
            trace.add(host, "ends the force of ", what);
        }
        Runnable trap = onNextForce;
        if (trap != null) {
            onNextForce = null;
            trap.run();
            process.checkAlive();
        }
        if (failsToForce.strikes()) {
            trace.milestone(host, "fails to force " + what);
            if (inode instanceof SimFile file) {
                file.failToForce(covered, dice);
            }
            throw new Injected("force " + inode.label() + ": Input/output error");
        }
        if (inode instanceof SimFile file) {
            file.force(covered);
        } else {
            names.force(List.of(inode), covered);
        }
    }

    void checkThread() {
        scheduler.checkThread(host);
    }

    void onNextForce(Runnable action) {
        onNextForce = action;
    }

    void onNextChange(Runnable action) {
        onNextChange = action;
    }

    /** Cancels a crash that waits for the next force, and makes room on a full disk. */
    void calm() {
        onNextForce = null;
        onNextChange = null;
        fullUntil = 0;
    }

    void closed(SimFileChannel channel) {
        channels.remove(channel);
    }

    void programStarts() {
        names.programStarts();
    }

    /** Closes the files of a program that has ended. */
    void closeFiles() {
        onNextForce = null;
        onNextChange = null;
        List.copyOf(channels).forEach(SimFileChannel::abandon);
    }

    void losePower() {
        List<String> lost = names.losePower(dice);
        if (!lost.isEmpty()) {
            String shown = String.join(", ", lost.subList(0, Math.min(lost.size(), LOSSES_SHOWN)));
            String more = lost.size() > LOSSES_SHOWN ? ", and " + (lost.size() - LOSSES_SHOWN) + " more" : "";
            trace.milestone(host, "had not forced a directory, and undoes " + shown + more);
        }
        dropCache(root, "");
    }

    private void dropCache(Folder folder, String prefix) {
        folder.dropCache();
        folder.entries().forEach((name, inode) -> {
            inode.setLabel(prefix + name);
            if (!(inode instanceof SimFile file)) {
                dropCache((Folder) inode, inode.label() + "/");
            } else if (file.hasUnforcedChanges()) {
                trace.milestone(host, "had not forced file " + file.label() + ", and keeps " + file.losePower(dice));
            } else {
                file.dropCache();
            }
        });
    }

    /** Who is calling: the program, or while the host is down, a test that may only look. */
    private SimProcess user() {
        checkThread();
        SimProcess process = program.get();
        if (process.isExecuting()) {
            process.checkAlive();
        }
        return process.isAlive() ? process : inspector;
    }

    /** Every change to a file or a directory starts here. */
    private void beforeChange() {
        SimProcess process = program.get();
        process.checkAlive();
        Runnable trap = onNextChange;
        if (trap != null) {
            onNextChange = null;
            trap.run();
            process.checkAlive();
        }
    }

    private void change(String text, Inode inode, @Nullable Entry from, @Nullable Entry to, List<Entry> wayThere) {
        names.make(text, inode, from, to, wayThere);
        Stream.of(from, to)
                .filter(Objects::nonNull)
                .forEach(entry -> entry.folder().setModified(now()));
    }

    private FileTime now() {
        return FileTime.from(wallClock.instant());
    }

    private int whatFits(int overwritten, int count) {
        if (fullUntil > timeline.now()) {
            return overwritten;
        }
        if (!fillsUp.strikes()) {
            return count;
        }
        long length = dice.spread(MILLISECONDS.toNanos(10), SECONDS.toNanos(10));
        trace.milestone(host, "has a full disk for " + Trace.seconds(length));
        fullUntil = timeline.after(length);
        return overwritten + (int) dice.below(count - overwritten);
    }
}
