package org.ae4j.testkit;

import java.net.InetAddress;
import java.nio.channels.FileChannel;
import java.time.Duration;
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
 * callback, and the simulation goes on.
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
     * Opens a file on the host's disk for reading and writing, at position 0. A new name gives an empty file. The channel
     * cannot be mapped, and is of no use once this run of the program has ended.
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
