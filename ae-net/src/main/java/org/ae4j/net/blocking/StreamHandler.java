package org.ae4j.net.blocking;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import org.ae4j.net.AeConnection;
import org.ae4j.net.AeHandler;
import org.ae4j.net.AeStreams.Body;
import org.ae4j.net.stream.Connection;
import org.jspecify.annotations.Nullable;

/** Runs a body for each connection, passes the connection's events to its streams, and closes it when the body is over. */
public final class StreamHandler implements AeHandler {
    private record Streams(BodyInput in, BodyOutput out) {}

    private final Executor executor;
    private final Body body;
    private final Map<AeConnection, Streams> open = new ConcurrentHashMap<>();

    /** Any thread may make it, and any loops may share it. */
    public StreamHandler(Executor executor, Body body) {
        this.executor = executor;
        this.body = body;
    }

    @Override
    public void onOpen(AeConnection c) {
        Streams streams = new Streams(new BodyInput(c), new BodyOutput(c));
        open.put(c, streams);
        if (c instanceof Connection own) {
            own.awaitEndOfOutput();
        }
        c.pauseReading();
        executor.execute(() -> run(c, streams));
    }

    @Override
    public void onData(AeConnection c, ByteBuffer in) {
        streamsOf(c).in.onData(in);
    }

    @Override
    public void onEnd(AeConnection c) {
        streamsOf(c).in.onEnd();
    }

    @Override
    public void onDrain(AeConnection c) {
        streamsOf(c).out.onDrain();
    }

    @Override
    public void onIdle(AeConnection c) throws IOException {
        if (streamsOf(c).in.isWaiting() || c.unsentBytes() > 0) {
            AeHandler.super.onIdle(c);
        }
    }

    /** Only the body knows where a request ends, so it has the whole grace period. */
    @Override
    public void onShutdown(AeConnection c) {}

    @Override
    public void onClose(AeConnection c, @Nullable Throwable cause) {
        Streams streams = streamsOf(c);
        open.remove(c);
        Throwable why = cause != null ? cause : new SocketException("the connection has been closed");
        // The output goes first, so that no write succeeds once a read has failed.
        boolean dropped = streams.out.onClose(why);
        streams.in.onClose(why, cause == null);
        AeHandler.super.onClose(c, dropped ? why : cause);
    }

    private Streams streamsOf(AeConnection c) {
        return requireNonNull(open.get(c), "the handler of AeStreams has had no onOpen for this connection");
    }

    private void run(AeConnection c, Streams streams) {
        Throwable thrown = null;
        try {
            if (c.loop().inEventLoop()) {
                throw new IllegalStateException("the executor ran a body on the loop's thread, where it cannot block");
            }
            body.run(streams.in, streams.out);
        } catch (Exception e) {
            thrown = e;
        } catch (Error e) {
            thrown = e;
            throw e;
        } finally {
            finish(c, streams, thrown);
        }
    }

    private void finish(AeConnection c, Streams streams, @Nullable Throwable thrown) {
        streams.in.retire();
        boolean whole = streams.out.retire() && thrown == null;
        try {
            c.loop().execute(() -> {
                if (whole) {
                    streams.out.sendRest();
                    c.close();
                } else {
                    c.abort();
                }
                log(c, streams, thrown);
            });
        } catch (RejectedExecutionException e) {
            // A loop closes its connections with itself.
            log(c, streams, thrown);
        }
    }

    /** An error goes on to the executor, and a failure of the connection has its own line. */
    private void log(AeConnection c, Streams streams, @Nullable Throwable thrown) {
        if (thrown instanceof Exception && !streams.in.hasCaused(thrown) && !streams.out.hasCaused(thrown)) {
            AeHandler.super.onClose(c, thrown);
        }
    }
}
