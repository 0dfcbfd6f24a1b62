package org.ae4j.net.model;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.ae4j.AeEventLoop;
import org.ae4j.net.AeClient;
import org.ae4j.net.AeConnection;
import org.ae4j.net.AeHandler;

/** The handler of one client of a {@link GroupScenario}. The client's one byte names its plan. */
@SuppressWarnings("FutureReturnValueIgnored") // A failure cuts the reply short, which the client sees.
final class Errand implements AeHandler {
    /** Where a reply comes from. */
    enum Source {
        /** Each chunk is written by a task that {@code whenSent} queued. */
        TASKS,
        /** The same, but each task goes by way of another thread, so the handler must close by itself. */
        THREADS,
        DRAINS,
        /** One buffer for all clients, which fits into the total limit only once. */
        BROADCAST,
        /** A connection that was open before the shutdown, and is asked only after it has begun. */
        OLD_UPSTREAM,
        NEW_UPSTREAM
    }

    /** @param readsLate the client reads nothing until the shutdown has begun */
    record Plan(Source source, int length, int chunk, boolean halfCloses, boolean readsLate) {}

    private final GroupScenario scenario;
    private AeConnection connection;
    private int number;
    private Plan plan;
    private CompletableFuture<AeConnection> upstream;
    private int written;

    Errand(GroupScenario scenario) {
        this.scenario = scenario;
    }

    @Override
    public void onData(AeConnection c, ByteBuffer in) {
        connection = c;
        number = in.get();
        plan = scenario.plans.get(number);
        switch (plan.source) {
            case TASKS, THREADS -> pace();
            case DRAINS -> onDrain(c);
            case BROADCAST -> c.writeShared(scenario.broadcast);
            case OLD_UPSTREAM -> upstream = connect();
            case NEW_UPSTREAM -> {}
        }
        if (upstream == null) {
            scenario.underWay.countDown();
        } else {
            upstream.whenComplete((open, failure) -> scenario.underWay.countDown());
        }
    }

    @Override
    public void onDrain(AeConnection c) {
        while (plan.source == Source.DRAINS && written < plan.length && c.isWritable()) {
            writeChunk();
        }
    }

    @Override
    public void onEnd(AeConnection c) throws IOException {
        if (!closesByItself()) {
            AeHandler.super.onEnd(c);
        }
    }

    @Override
    public void onShutdown(AeConnection c) throws IOException {
        if (!closesByItself()) {
            AeHandler.super.onShutdown(c);
        } else if (plan.source != Source.THREADS) {
            (upstream == null ? connect() : upstream).whenComplete(this::ask);
        }
    }

    @Override
    public void onClose(AeConnection c, Throwable cause) {
        if (plan != null) {
            scenario.causes.get(number).complete(c.loop().inEventLoop() ? cause : new AssertionError("off the loop"));
        }
    }

    private boolean closesByItself() {
        return plan != null
                && (plan.source == Source.THREADS
                        || plan.source == Source.OLD_UPSTREAM
                        || plan.source == Source.NEW_UPSTREAM);
    }

    private void pace() {
        writeChunk();
        AeEventLoop loop = connection.loop();
        if (written == plan.length) {
            closeIfNobodyElseWill();
        } else if (plan.source == Source.TASKS) {
            connection.whenSent().thenRunAsync(this::pace, loop);
        } else {
            connection.whenSent().thenRunAsync(() -> loop.execute(this::pace), scenario.threads);
        }
    }

    private void closeIfNobodyElseWill() {
        if (closesByItself()) {
            connection.close();
        }
    }

    private void writeChunk() {
        int count = Math.min(plan.chunk, plan.length - written);
        connection.write(GroupScenario.REPLY.piece(written, count));
        written += count;
    }

    /** The upstream is most often on another loop. Its one byte of answer lets the reply go. */
    private CompletableFuture<AeConnection> connect() {
        return AeClient.connect(scenario.group.next(), scenario.upstream, Duration.ofMinutes(1), (c, in) -> {
            in.get();
            connection.loop().execute(() -> {
                connection.writeShared(GroupScenario.REPLY.piece(0, plan.length));
                connection.close();
            });
        });
    }

    private void ask(AeConnection open, Throwable failure) {
        if (failure != null) {
            connection.loop().execute(connection::abort);
        } else {
            open.loop().execute(() -> open.write(ByteBuffer.allocate(1)));
        }
    }
}
