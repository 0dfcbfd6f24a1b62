package org.ae4j.net;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.ae4j.AeEventLoop;
import org.jspecify.annotations.Nullable;

/** One loop accepts and admits clients, and hands each to a worker: itself, or any loop of its group. */
final class Server implements AeServer {
    private final Hub hub;
    private final boolean grouped;
    private final int maxClients;
    private final ByteBuffer refusal;
    private final AeConnectionOptions options;
    private final Supplier<? extends AeHandler> handlers;
    private final List<Worker> workers;
    private final List<Listener> listeners = new ArrayList<>();
    private final List<SocketAddress> addresses;
    private final Runnable stopListening = this::stopListening;

    private final AtomicInteger clients = new AtomicInteger();
    private final AtomicLong accepted = new AtomicLong();
    private final AtomicLong refused = new AtomicLong();
    private final CompletableFuture<Void> finished = new CompletableFuture<>();
    private volatile boolean listening = true;
    private int nextWorker;

    Server(
            Builder settings,
            AeEventLoop acceptor,
            List<? extends SocketAddress> requested,
            Supplier<? extends AeHandler> handlers)
            throws IOException {
        this.hub = Hub.of(acceptor);
        this.grouped = settings.grouped;
        this.maxClients = settings.maxClients;
        this.refusal = settings.refusal.duplicate();
        this.options = settings.options;
        this.handlers = handlers;
        this.workers = settings.loops.stream().map(Worker::new).toList();
        try {
            for (SocketAddress address : requested) {
                listeners.add(
                        new Listener(hub, address, settings.backlog, options.socketOptionsFor(address), this::admit));
            }
        } catch (IOException | RuntimeException e) {
            listeners.forEach(Listener::close);
            throw e;
        }
        addresses = listeners.stream().map(Listener::address).toList();
        hub.addCloser(stopListening);
    }

    @Override
    public List<SocketAddress> addresses() {
        return addresses;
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
    public CompletableFuture<Void> shutdown(Duration grace) {
        long nanos = AeConnectionOptions.nanos("the grace period", grace);
        // Always as a task, so that no handler is called from inside another.
        endLater(connection -> connection.shutdown(nanos));
        return finished.copy();
    }

    @Override
    public void close() {
        if (hub.loop.inEventLoop() || (!grouped && hub.isUsableHere())) {
            end(Connection::closeAfterOneWrite);
        } else {
            endLater(Connection::closeAfterOneWrite);
        }
    }

    private void endLater(Consumer<Connection> ending) {
        if (!Hub.submit(hub.loop, () -> end(ending))) {
            endOnOtherLoops(ending);
        }
    }

    private void end(Consumer<Connection> ending) {
        stopListening();
        endOnOtherLoops(ending);
        workers.stream().filter(Worker::accepts).forEach(worker -> worker.forEach(ending));
    }

    /** Nobody is admitted any more, so on each loop this comes after the last client that was handed to it. */
    private void endOnOtherLoops(Consumer<Connection> ending) {
        for (Worker worker : workers) {
            if (!worker.accepts()) {
                Hub.submit(worker.loop, () -> worker.forEach(ending));
            }
        }
    }

    private void stopListening() {
        listeners.forEach(Listener::close);
        hub.removeCloser(stopListening);
        listening = false;
        finishIfEmpty();
    }

    private void finishIfEmpty() {
        if (!listening && clients.get() == 0) {
            finished.complete(null);
        }
    }

    private void admit(int fd) {
        if (clients.get() >= maxClients) {
            refuse(fd);
            return;
        }
        Worker worker = leastBusy();
        clients.incrementAndGet();
        accepted.incrementAndGet();
        worker.load.incrementAndGet();
        if (worker.accepts()) {
            worker.open(fd);
        } else if (!Hub.submit(worker.loop, () -> worker.open(fd))) {
            hub.io.close(fd);
            worker.left();
            // Its loop has closed. Never the least busy again, it is passed over from now on.
            worker.load.set(Integer.MAX_VALUE / 2);
        }
    }

    private void refuse(int fd) {
        refused.incrementAndGet();
        ByteBuffer unwanted = hub.workspace.borrowReadBuffer();
        try {
            if (refusal.clear().hasRemaining()) {
                hub.io.write(fd, refusal);
                // Closing with a request unread would send a reset, which can overtake the message.
                hub.io.read(fd, unwanted);
            }
        } catch (IOException e) {
            // The client has gone already.
        } finally {
            hub.workspace.returnReadBuffer();
            hub.io.close(fd);
        }
    }

    /** Ties go round in turn. */
    private Worker leastBusy() {
        int best = nextWorker;
        for (int i = 1; i < workers.size(); i++) {
            int other = (nextWorker + i) % workers.size();
            if (workers.get(other).load.get() < workers.get(best).load.get()) {
                best = other;
            }
        }
        nextWorker = (best + 1) % workers.size();
        return workers.get(best);
    }

    /** This server's clients on one loop. */
    final class Worker {
        private final AeEventLoop loop;
        private final AtomicInteger load = new AtomicInteger();
        /** Its loop's hub, from the first client on. */
        private @Nullable Hub home;

        private Worker(AeEventLoop loop) {
            this.loop = loop;
        }

        void left() {
            load.decrementAndGet();
            clients.decrementAndGet();
            finishIfEmpty();
        }

        private boolean accepts() {
            return loop == hub.loop;
        }

        private void open(int fd) {
            Connection connection = null;
            try {
                home = Hub.of(loop);
                connection = new Connection(home, fd, options, requireNonNull(handlers.get(), "handler"), this);
            } catch (Exception e) {
                Log.warn("cannot make a handler for a new client", e);
            } finally {
                if (connection == null) {
                    loop.io().close(fd);
                    left();
                }
            }
            if (connection != null) {
                connection.open();
                // It was on its way here when the group's shutdown began.
                if (connection.hub.isShuttingDown()) {
                    connection.askToFinish();
                }
            }
        }

        private void forEach(Consumer<Connection> action) {
            if (home != null) {
                home.forEach(connection -> {
                    if (connection.worker == this) {
                        action.accept(connection);
                    }
                });
            }
        }
    }
}
