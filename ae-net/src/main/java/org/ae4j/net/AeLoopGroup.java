package org.ae4j.net;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.ae4j.Ae;
import org.ae4j.AeEventLoop;
import org.ae4j.net.endpoint.Group;
import org.ae4j.net.stream.Log;

/**
 * Loops that run on threads of their own, so that a {@linkplain AeServer#builder(AeLoopGroup) server} or many clients
 * can use several cores. What a callback throws is logged to the {@link System.Logger} {@code org.ae4j.net}, and its
 * loop carries on. So is the stack of a loop that has been blocked for two seconds. Any thread may call it.
 *
 * <pre>{@code
 * AeLoopGroup group = AeLoopGroup.start(Runtime.getRuntime().availableProcessors());
 * AeServer.builder(group).listen(address, handlers);
 * Runtime.getRuntime().addShutdownHook(new Thread(group::close));
 * }</pre>
 *
 * <p>A thread outlives {@code stop} and an interrupt, and ends only when its loop is closed. A daemon thread, {@code
 * ae-watchdog}, reads the loops' statistics ten times a second to find one that is blocked, and ends with them. A pause
 * of the whole JVM does not count as blocking.
 */
public final class AeLoopGroup implements AutoCloseable {
    private static final Duration DEFAULT_GRACE = Duration.ofSeconds(5);

    private final Group group;
    private final List<AeEventLoop> loops;
    private final AtomicInteger turn = new AtomicInteger();

    private AeLoopGroup(Group group) {
        this.group = group;
        this.loops = group.loops();
    }

    /**
     * Starts this many loops with the default settings, on threads named {@code ae-loop-0} and so on.
     *
     * @see #start(int, String, Consumer)
     */
    public static AeLoopGroup start(int size) {
        return start(size, "ae-loop", builder -> {});
    }

    /**
     * Starts this many loops, on threads named {@code name-0} and so on. The threads keep the JVM alive until the group
     * is closed.
     *
     * @param settings changes the builder that makes the loops, to pick a backend for instance
     * @throws IllegalArgumentException if the size is not positive
     * @throws OutOfMemoryError if there is not enough direct memory for every loop; none is then left running
     */
    public static AeLoopGroup start(int size, String name, Consumer<Ae.Builder> settings) {
        AtomicInteger number = new AtomicInteger();
        ThreadFactory named = task -> {
            Thread thread = new Thread(task, name + "-" + number.getAndIncrement());
            thread.setDaemon(false);
            return thread;
        };
        return start(size, named, settings);
    }

    /**
     * As {@link #start(int, String, Consumer)}, on threads that the factory makes, one for each loop. With daemon threads,
     * a group that is never closed does not keep the JVM alive.
     *
     * @throws IllegalArgumentException if the size is not positive, or the factory makes a virtual thread
     * @throws NullPointerException if the factory returns null
     */
    public static AeLoopGroup start(int size, ThreadFactory threads, Consumer<Ae.Builder> settings) {
        requireNonNull(threads, "threads");
        if (size <= 0) {
            throw new IllegalArgumentException("a group needs at least one loop, not " + size);
        }
        Ae.Builder builder = Ae.builder().onError((loop, error) -> Log.warn("a callback threw", error));
        settings.accept(builder);
        return new AeLoopGroup(new Group(size, threads, builder));
    }

    /** The loops. Their own threads run them, so hand them work with {@code execute}. */
    public List<AeEventLoop> loops() {
        return loops;
    }

    /** Returns another loop at each call, in rotation, for spreading clients over the group. */
    public AeEventLoop next() {
        return loops.get(Math.floorMod(turn.getAndIncrement(), loops.size()));
    }

    /**
     * Shuts down every server and connection on the loops, as {@link AeServer#shutdown} does. From now on the loops refuse
     * to listen. Accepted connections finish first, and may use and make outgoing ones meanwhile. The loops take tasks
     * throughout, and close together, once all connections have closed or the grace period is over.
     *
     * <p>It waits for the threads to end, unless a loop's callback calls it or the caller is interrupted. If a loop is
     * still stuck in a callback half a second after the grace period, this logs that loop's stack and stops waiting.
     *
     * <p>Nor does it wait for a loop whose callback has called {@code System.exit}, so a shutdown hook may close the
     * group. That loop's connections end with the process, and get no {@code onClose}.
     *
     * @throws IllegalArgumentException if the grace period is negative
     */
    public void shutdown(Duration grace) {
        group.shutdown(grace);
    }

    /** Shuts down with a grace period of five seconds. */
    @Override
    public void close() {
        shutdown(DEFAULT_GRACE);
    }
}
