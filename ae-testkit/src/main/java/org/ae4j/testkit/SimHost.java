package org.ae4j.testkit;

import java.net.InetAddress;
import java.nio.channels.FileChannel;
import java.nio.file.FileSystem;
import java.time.Clock;
import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.random.RandomGenerator;
import javax.net.ssl.SSLContext;
import org.ae4j.AeEventLoop;

/**
 * A machine in a {@link SimBackend}, with a name, an address, ports, a clock and a disk of its own. It runs one program
 * on one loop. Only the thread that drives the simulation may call it, from the test or from any callback.
 *
 * <pre>{@code
 * SimHost db = sim.host("db", (host, loop) -> {
 *     FileChannel log = host.openFile("log");
 *     log.write(ByteBuffer.allocate(1), log.size());
 *     log.force(false);
 * });
 * db.crash();
 * db.restart(); // The set-up runs again, and finds what its first run had forced.
 * int starts = db.readFile("log").length; // 2
 * }</pre>
 *
 * <p>When a host ends its own program, as with {@link #crash}, the call does not return: an {@link Error} unwinds the
 * callback, and the simulation goes on. So {@code finally} blocks run, and if something catches the error, as a future does,
 * so does the rest of that one callback. Neither can reach a file or a socket. Work takes no time, so a crash from the test
 * falls between two passes. The loop, connections and files of an earlier run throw an exception that says how that run
 * ended, such as "host db crashed at 1.250000 s".
 *
 * <p>After a {@code stop()} the simulation finishes the pass and closes the loop, as a {@code main} would. An {@code
 * IOException} from a disk fault that escapes from a callback or a set-up, wrapped or not, ends the program as {@link #kill}
 * does, and the test goes on. Anything else that escapes fails the test. An {@code Exception} from an {@code AeHandler},
 * even a disk fault's, only closes its connection and is noted in the trace, whereas an {@code Error}, such as a failed
 * assertion, fails the test.
 *
 * <p>Each boot has its own origin of {@code loop.nanoTime()}, which may be negative. A restart after a kill is no new boot.
 */
public interface SimHost {
    /** A host's program: what its {@code main} would do before it runs the loop. */
    @FunctionalInterface
    interface SetUp {
        /** Starts the program on a fresh loop, which the simulation runs. State kept elsewhere would survive a crash. */
        void start(SimHost host, AeEventLoop loop) throws Exception;
    }

    /** The name, which {@code AeClient} resolves to {@link #address}. */
    String name();

    /** The address at which others reach it. Its own program may use loopback too. */
    InetAddress address();

    /** Whether its program is running, even if paused. A program also ends by stopping or closing its loop. */
    boolean isUp();

    /**
     * The program's present loop, for a test to hand it work.
     *
     * @throws IllegalStateException if the host is down
     */
    AeEventLoop loop();

    /**
     * Cuts the power, if it is on. No more of the program's code runs. The seed decides whether all, some or none of
     * the writes that were not forced survive. Peers hear nothing until the host restarts, and then it answers whatever
     * they send with a reset.
     */
    void crash();

    /** Makes the host crash in its program's next {@link FileChannel#force}, before anything is safe on disk. */
    void crashInNextForce();

    /**
     * Ends the program, if it is running, as {@code kill -9} does. None of its code runs, but the kernel lives: it closes
     * the sockets, and loses nothing that was written to a file.
     */
    void kill();

    /**
     * Runs the set-up again, on a fresh loop. A host that is up crashes first.
     *
     * @throws IllegalStateException with the cause, if the set-up throws a checked exception. Anything else that it
     *     throws comes as it is. Either way the host is left down
     */
    void restart();

    /**
     * Stops the program for this long, as a long garbage collection would, and returns at once. Its clock goes on, and its
     * kernel still takes connections and data. It does nothing to a host that is down.
     */
    void pause(Duration time);

    /**
     * Sets how fast the host's {@code loop.nanoTime()} and timers run from now on, restarts included.
     *
     * @param rate from 0.001 to 1,000; at 1.01 the clock gains a second in a hundred
     */
    void setClockRate(double rate);

    /**
     * The time of day, in UTC. The simulation starts at 2030-01-01T00:00Z. Each boot sets this clock, and it then runs at
     * the rate of {@code loop.nanoTime()}. Under {@link Fault#CLOCK_DRIFT} it is set wrong, so it may also step back.
     */
    Clock wallClock();

    /** Random numbers that the seed repeats. Each host has its own, and a restart goes on to new ones. */
    RandomGenerator random();

    /**
     * A context that has a certificate for this host's name and address, and trusts every host's. It serves for both ends,
     * and for client certificates. A seed repeats its every byte on one version of the JDK, so it keeps nothing secret.
     * Each run of the program has its own, and it sends no session tickets.
     */
    SSLContext tlsContext();

    /**
     * The host's disk, for code that uses {@code Path}, {@code Files} and {@code FileChannel}. Its root and working
     * directory are "/". Paths stay valid across restarts, whereas channels and locks end with the program that opened them.
     * While the host is down, a test may read but not change anything.
     *
     * <pre>{@code
     * sim.host("db", (host, loop) -> {
     *     Path root = host.fileSystem().getPath("/");
     *     Files.writeString(root.resolve("new"), "state", StandardOpenOption.CREATE, StandardOpenOption.SYNC);
     *     Files.move(root.resolve("new"), root.resolve("state"), StandardCopyOption.ATOMIC_MOVE);
     *     try (FileChannel directory = FileChannel.open(root, StandardOpenOption.READ)) {
     *         directory.force(true); // Without this, a crash may undo the move.
     *     }
     * });
     * }</pre>
     *
     * <p><b>A file's bytes</b> are safe once the file has been forced, or written with {@code SYNC} or {@code DSYNC}. Of its
     * other changes a crash keeps none; or all; or the first few, and the next cut off at any byte; or any of their 512-byte
     * sectors.
     *
     * <p><b>Creating, linking, renaming and deleting</b> are safe once the directory has been forced. Forcing a file does not
     * save its name, nor does forcing a directory save its own name or its files' bytes. Of the other such changes a crash
     * keeps none, all, the first few, or any, though never one without an earlier change to the same name. Within a directory, deletions also keep their order, and what an earlier run of the program did comes first. A rename is kept or
     * lost whole, and a force of either of its directories saves it. Without {@code ATOMIC_MOVE}, {@code Files.move} deletes
     * the target in a step of its own, as the JDK does.
     *
     * <p>The seed chooses the order of a directory's listing. A file holds up to 1 GiB, and takes its times from the {@link #wallClock}. These throw {@link
     * UnsupportedOperationException}, with their name: mapping, {@code AsynchronousFileChannel}, {@code Path.toFile}, symbolic
     * links, {@code WatchService}, {@code FileStore}, and attributes other than the basic ones.
     *
     * <p>A call from a thread other than the simulation's throws an {@link IllegalStateException} that names the thread. It
     * also ends the run, since no seed could replay it. Use {@link #background} instead.
     */
    FileSystem fileSystem();

    /**
     * Stands for a single-threaded executor of this run of the program, such as one that forces a log. Tasks run in order, on
     * the simulation's thread, each after a delay of up to 10 ms that the seed chooses. They wait while the host is paused,
     * and are dropped when the program ends. What one throws counts as if a callback had thrown it.
     *
     * <p>A task runs between passes, except that with {@link Fault#SLOW_DISK} the loop goes on while the task is in a force.
     * A lock that the task holds then does not keep the loop out, since both are the same thread. For the same reason, a
     * callback that waits for a task hangs. A task that calls what only the loop's thread may call gets an {@link
     * IllegalStateException}, unless a callback of that loop is in a slow force just then.
     *
     * @throws IllegalStateException if the host is down
     */
    Executor background();

    /**
     * Opens a file of the {@link #fileSystem} for reading and writing, at position 0. A new name gives an empty file, with
     * any directories that it needs. The name is safe at once, so only the file's bytes have to be forced.
     *
     * @throws IllegalStateException if the host is down
     */
    FileChannel openFile(String name);

    /**
     * What a file holds, for a test to check. The host may be down.
     *
     * @throws IllegalArgumentException if the host has no such file
     */
    byte[] readFile(String name);

    /** Adds a line to the trace, under this host's name. */
    void note(String text);
}
