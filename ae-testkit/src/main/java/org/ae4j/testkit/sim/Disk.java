package org.ae4j.testkit.sim;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.ae4j.testkit.Fault.FAILED_FORCE;
import static org.ae4j.testkit.Fault.FULL_DISK;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A host's files, and the faults of the device under them. */
final class Disk {
    private static final long MOST_CALLS_PER_FAULT = 10_000;
    private static final long LARGEST_FILE = 1 << 30;

    /** A failure that the seed chose. */
    private static final class Injected extends IOException {
        private static final long serialVersionUID = 1;

        Injected(String message) {
            super(message);
        }
    }

    private final String host;
    private final Timeline timeline;
    private final Dice dice;
    private final Trace trace;
    private final Hazard fillsUp;
    private final Hazard failsToForce;
    private final Map<String, SimFile> files = new LinkedHashMap<>();
    private final Set<SimFileChannel> channels = new LinkedHashSet<>();
    private long fullUntil;
    private @Nullable Runnable onNextForce;

    Disk(Machine machine) {
        host = machine.name();
        timeline = machine.network().timeline();
        dice = machine.network().dice();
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
            if (e instanceof Injected) {
                return true;
            }
        }
        return false;
    }

    FileChannel open(String name, SimProcess process) {
        SimFileChannel channel = new SimFileChannel(this, files.computeIfAbsent(name, SimFile::new), process);
        channels.add(channel);
        return channel;
    }

    byte[] read(String name) {
        SimFile file = files.get(name);
        if (file == null) {
            throw new IllegalArgumentException("host " + host + " has no file " + name + ", only " + files.keySet());
        }
        ByteBuffer bytes = ByteBuffer.allocate(file.size());
        file.read(bytes, 0);
        return bytes.array();
    }

    /** Writes the remaining bytes, or as many as the disk has room for, and returns how many. */
    int write(SimFile file, ByteBuffer from, long position) throws IOException {
        int count = from.remaining();
        if (count == 0) {
            return 0;
        }
        if (position > LARGEST_FILE - count) {
            throw new IOException("write " + file + ": File too large: a simulated one holds 1 GiB");
        }
        if (position + count > file.size() && dice.isOn(FULL_DISK)) {
            count = whatFits((int) Math.max(0, file.size() - position), count);
            if (count == 0) {
                throw new Injected("write " + file + ": No space left on device");
            }
        }
        byte[] bytes = new byte[count];
        from.get(bytes);
        trace.add(host, "writes to file ", file, ByteBuffer.wrap(bytes));
        file.write((int) position, bytes);
        return count;
    }

    void truncate(SimFile file, long size) {
        if (size < file.size()) {
            trace.add(host, "truncates file ", file, size);
            file.truncate((int) size);
        }
    }

    void force(SimFile file, SimProcess process) throws IOException {
        trace.add(host, "forces file ", file);
        Runnable trap = onNextForce;
        if (trap != null) {
            onNextForce = null;
            trap.run();
            process.checkAlive();
        }
        if (failsToForce.strikes()) {
            trace.milestone(host, "fails to force file " + file);
            file.failToForce(dice);
            throw new Injected("force " + file + ": Input/output error");
        }
        file.force();
    }

    void onNextForce(Runnable action) {
        onNextForce = action;
    }

    /** Cancels a crash that waits for the next force, and makes room on a full disk. */
    void calm() {
        onNextForce = null;
        fullUntil = 0;
    }

    void closed(SimFileChannel channel) {
        channels.remove(channel);
    }

    /** Closes the files of a program that has ended. */
    void closeFiles() {
        onNextForce = null;
        List.copyOf(channels).forEach(SimFileChannel::abandon);
    }

    void losePower() {
        for (SimFile file : files.values()) {
            if (file.hasUnforcedChanges()) {
                trace.milestone(host, "had not forced file " + file + ", and keeps " + file.losePower(dice));
            } else {
                file.dropCache();
            }
        }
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
