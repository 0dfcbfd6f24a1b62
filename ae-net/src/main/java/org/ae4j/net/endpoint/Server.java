package org.ae4j.net.endpoint;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.ae4j.AeEventLoop;
import org.ae4j.net.AeConnection;
import org.ae4j.net.AeHandler;
import org.ae4j.net.AeServer;
import org.ae4j.net.buffer.LoopFuture;
import org.ae4j.net.buffer.Tuning;
import org.ae4j.net.stream.Log;
import org.ae4j.shared.Failures;
import org.jspecify.annotations.Nullable;

/** A server. One loop accepts clients, and hands each to the least busy {@link Worker}, of which every loop has one. */
public final class Server implements AeServer, Listener.Gate {
    /** What {@link AeServer.Builder} was given. */
    @SuppressWarnings("ArrayRecordComponent") // Nobody compares two, and nobody else has the array.
    public record Config(
            List<AeEventLoop> loops,
            boolean grouped,
            int maxClients,
            int backlog,
            byte[] refusal,
            Options options,
            Supplier<? extends AeHandler> handlers) {}

    private interface Binder {
        Listeners bind(AeEventLoop loop, Listener.Gate gate) throws IOException;
    }

    private final Site site;
    private final Config config;
    private final List<Worker> workers;
    private final Listeners listeners;
    private final Runnable stopListening = this::stopListening;

    private final AtomicInteger clients = new AtomicInteger();
    private final AtomicLong accepted = new AtomicLong();
    private final AtomicLong refused = new AtomicLong();
    private final CompletableFuture<Void> finished;
    private volatile boolean listening = true;
    private volatile int maxClients;
    private int nextWorker;
    /** How many ticks the client at the head of the backlog has waited for a place. Each includes a pass, however slow. */
    private int waited;

    private Server(AeEventLoop acceptor, Binder binder, Config config) throws IOException {
        this.site = Site.of(acceptor);
        if (site.incoming().isShut()) {
            throw Site.shutDown("listen");
        }
        this.config = config;
        this.maxClients = config.maxClients;
        this.finished = new LoopFuture<>(config.loops);
        this.workers = config.loops.stream()
                .map(loop -> new Worker(loop, config, () -> maxClients, this::clientLeft))
                .toList();
        this.listeners = binder.bind(acceptor, this);
        site.incoming().closers().add(stopListening);
    }

    /** Starts to listen. For a group any thread may call it, and for one loop only a thread that may use the loop. */
    public static AeServer listen(List<? extends SocketAddress> addresses, Config config) throws IOException {
        return start((loop, gate) -> new Listeners(loop, addresses, config, gate), config);
    }

    /** As {@link #listen}, on a listening socket that the process has inherited. */
    public static AeServer adopt(int fd, Config config) throws IOException {
        return start((loop, gate) -> new Listeners(Listener.adopt(loop, fd, config.options, gate)), config);
    }

    private static AeServer start(Binder binder, Config config) throws IOException {
        Log.prepare();
        for (AeEventLoop loop : config.loops) {
            if (!config.grouped || loop.inEventLoop()) {
                return new Server(loop, binder, config);
            }
        }
        for (AeEventLoop loop : config.loops) {
            try {
                return LoopThread.call(loop, () -> new Server(loop, binder, config));
            } catch (RejectedExecutionException e) {
                // This loop has closed, but another may still be open.
            }
        }
        throw Site.shutDown("listen");
    }

    @Override
    public List<SocketAddress> addresses() {
        return listeners.addresses();
    }

    @Override
    public int clients() {
        return clients.get();
    }

    @Override
    public long accepted() {
        return accepted.get();
    }

    @Override
    public long refused() {
        return refused.get();
    }

    @Override
    public long bufferedBytes() {
        return workers.stream().mapToLong(Worker::held).sum();
    }

    @Override
    public void forEachConnection(Consumer<AeConnection> action) {
        requireNonNull(action, "action");
        Failures.forEach(workers, worker -> worker.forEach(action));
    }

    @Override
    public void setMaxClients(int limit) {
        if (limit <= 0) {
            throw new IllegalArgumentException("maxClients is not positive: " + limit);
        }
        maxClients = limit;
    }

    @Override
    public void stopAccepting() {
        if (isLoopUsableHere()) {
            stopListening();
        } else {
            Site.submit(site.loop(), stopListening);
        }
    }

    @Override
    public CompletableFuture<Void> shutdown(Duration grace) {
        Deadline deadline = Deadline.after(site.loop(), "the grace period", grace);
        // This is always a task, so that a handler which calls it is not entered again before it returns.
        endLater(worker -> worker.shutdown(deadline));
        return finished.copy();
    }

    @Override
    public void close() {
        if (isLoopUsableHere()) {
            end(Worker::close);
        } else {
            endLater(Worker::close);
        }
    }

    @Override
    public boolean expectsRoom() {
        return isFull() && waited < Tuning.TICKS_FOR_PLACE;
    }

    @Override
    public void setWaiting(boolean clientWaits) {
        waited = clientWaits ? waited + 1 : 0;
    }

    @Override
    public void admit(int fd, @Nullable SocketAddress local, @Nullable SocketAddress remote) {
        if (isFull()) {
            refused.incrementAndGet();
            site.connections().sockets().turnAway(fd, config.refusal);
            return;
        }
        waited = 0;
        clients.incrementAndGet();
        accepted.incrementAndGet();
        // This ends: a worker whose loop has closed is never picked again, and the accepting loop's worker never
        // refuses.
        boolean taken = false;
        while (!taken) {
            taken = leastBusy().take(fd, local, remote);
        }
    }

    private boolean isLoopUsableHere() {
        return site.loop().inEventLoop() || (!config.grouped && Site.isUsableHere(site.loop()));
    }

    private boolean isFull() {
        return clients.get() >= maxClients;
    }

    /** The worker with the fewest clients. Workers that tie are picked in rotation. */
    private Worker leastBusy() {
        int best = nextWorker;
        for (int i = 1; i < workers.size(); i++) {
            int other = (nextWorker + i) % workers.size();
            if (workers.get(other).load() < workers.get(best).load()) {
                best = other;
            }
        }
        nextWorker = (best + 1) % workers.size();
        return workers.get(best);
    }

    private void endLater(Consumer<Worker> ending) {
        if (!Site.submit(site.loop(), () -> end(ending))) {
            endOnOtherLoops(ending);
        }
    }

    private void end(Consumer<Worker> ending) {
        stopListening();
        endOnOtherLoops(ending);
        workers.stream().filter(worker -> worker.loop() == site.loop()).forEach(ending);
    }

    /**
     * Queues the ending on each other loop. No client is admitted any more, so it runs after the last one that was
     * handed there.
     */
    private void endOnOtherLoops(Consumer<Worker> ending) {
        for (Worker worker : workers) {
            if (worker.loop() != site.loop()) {
                Site.submit(worker.loop(), () -> ending.accept(worker));
            }
        }
    }

    private void stopListening() {
        listeners.close();
        site.incoming().closers().remove(stopListening);
        listening = false;
        finishIfEmpty();
    }

    private void clientLeft() {
        clients.decrementAndGet();
        finishIfEmpty();
    }

    private void finishIfEmpty() {
        if (!listening && clients.get() == 0) {
            finished.complete(null);
        }
    }
}
