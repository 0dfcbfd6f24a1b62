package org.ae4j.net.buffer;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.SECONDS;

/** Every number in ae-net that was chosen, and that no option sets. Sizes are in bytes, and times in nanoseconds. */
public final class Tuning {
    /** The most that a connection reads or copies at a time, so that it cannot hold up the others. */
    public static final int TRANSFER = 256 << 10;
    /** The most of a file that one call sends. The kernel copies nothing, so it takes as long as a transfer does. */
    public static final int FILE_TRANSFER = 2 << 20;
    /** A pass may gather this much output for each connection, since a poll may cost time for each, as on select. */
    public static final int GATHERED_PER_CONNECTION = 1 << 10;
    /** The largest piece that is kept or encrypted. It is an ordinary object, and about what a peer's kernel takes unasked. */
    public static final int BATCH = 64 << 10;
    /** The most that is read while memory is short or a handler has paused. It holds a usual request, or a TLS record. */
    public static final int STEP = 16 << 10;
    /** From this size on, avoiding a copy saves more than an extra system call costs. */
    public static final int UNCOPIED = 16 << 10;
    /** Copying this much costs less than any way of avoiding the copy. */
    public static final int PAGE = 4 << 10;
    /** A piece that is smaller than this weighs less than the objects that keep track of it. */
    public static final int TINY = 256;
    /** The heap that the JDK's engine takes during a handshake, beyond what it keeps afterwards. */
    public static final int HANDSHAKE = 16 << 10;
    /** The heap that a loop's spare objects may take. It is enough to echo megabytes without garbage. */
    public static final long MOST_POOLED =
            Math.min(32 << 20, Runtime.getRuntime().maxMemory() / 32);

    /** A file in memory saves the kernel a copy for each connection. Making one pays from this many connections on. */
    public static final int FEWEST_FOR_FILE = 24;
    /** How many of one kind are handled together, such as accepts. It spreads the cost of a poll, and starves nobody. */
    public static final int MOST_AT_ONCE = 64;
    /** How often a step that shows no progress is repeated. Chance does not explain so many failures in a row. */
    public static final int MOST_TRIES = 16;
    /** How many ticks a client waits for a place. One that reconnects may arrive before its old connection is seen to end. */
    public static final int TICKS_FOR_PLACE = 5;
    /** How many closed loops' native memory is kept for new ones. It covers the restart of a group or of a simulation. */
    public static final int SPARE_WORKSPACES = 16;
    /** How many names are looked up at once. Each takes a thread, and that many dead names delay no other. */
    public static final int MOST_LOOK_UPS = 1024;

    /** The first gap between looks for something that no event announces. On a local network it has happened by then. */
    public static final long TICK = MILLISECONDS.toNanos(1);
    /** The pause after the system has run short of something. It is too short to notice, and too long to spin. */
    public static final long RETRY = MILLISECONDS.toNanos(20);
    /** A peer that has not moved for this long may be waiting for us. Linux delays an acknowledgement by only 40 ms. */
    public static final long STALL = MILLISECONDS.toNanos(100);
    /** A healthy peer may be silent for this long, since other systems delay an acknowledgement by up to 200 ms. */
    public static final long DELAYED_ACK = MILLISECONDS.toNanos(250);
    /** How long a connect tries one address alone. RFC 8305 recommends it. */
    public static final long HEAD_START = MILLISECONDS.toNanos(250);
    /** How long after the grace period a loop may take to close ten thousand sockets, before it counts as stuck. */
    public static final long TIME_TO_CLOSE = MILLISECONDS.toNanos(500);
    /** What has not moved for this long has stopped. A shorter stall is usual, since TCP shows progress in steps. */
    public static final long QUIET = SECONDS.toNanos(1);
    /** The least time between two warnings of one lasting fault, so that it cannot fill a disk. */
    public static final long WARNING_GAP = MINUTES.toNanos(1);

    private Tuning() {}
}
