package org.ae4j.net.transport;

import java.util.ArrayDeque;
import java.util.concurrent.Executor;
import javax.net.ssl.SSLEngine;
import org.ae4j.AeEventLoop;
import org.ae4j.net.buffer.Account;
import org.ae4j.net.buffer.Buffers;
import org.jspecify.annotations.Nullable;

/** What one loop's TLS connections share: their buffers, and the queue in which their handshakes take turns. */
public final class Tls {
    /** With this property the JDK answers {@code close_notify} at once in TLS 1.3 too. The JDK also reads it only once. */
    private static final boolean ACKNOWLEDGES_CLOSE = Boolean.getBoolean("jdk.tls.acknowledgeCloseNotify");

    private final AeEventLoop loop;
    private final Buffers buffers;
    private final ArrayDeque<Runnable> steps = new ArrayDeque<>();
    private final Runnable runSteps = this::runSteps;
    private @Nullable TlsBuffers onHeap;
    private @Nullable TlsBuffers direct;
    private boolean queued;
    /** When the handshakes' last turn ended. The time since then has gone to the rest of the loop. */
    private long othersSince;

    /** It takes no memory until a connection uses it. */
    public Tls(AeEventLoop loop, Buffers buffers) {
        this.loop = loop;
        this.buffers = buffers;
    }

    /** Puts TLS on a transport. The output that the user has not yet sent goes in the clear, and the handshake follows it. */
    public TlsTransport wrap(
            Transport inner,
            SSLEngine engine,
            long timeoutNanos,
            @Nullable Executor executor,
            TlsTransport.User user,
            Account account) {
        TlsBuffers shared = buffersFor(engine);
        TlsTasks tasks = new TlsTasks(engine, loop, executor);
        TlsWriter writer = new TlsWriter(engine, tasks, inner, shared, buffers, account);
        TlsReader reader = new TlsReader(engine, tasks, inner, writer, shared, buffers, account);
        return new TlsTransport(this, inner, engine, tasks, reader, writer, user, timeoutNanos);
    }

    AeEventLoop loop() {
        return loop;
    }

    /** Runs a step of a handshake, after those that came before it. */
    void awaitTurn(Runnable step) {
        steps.add(step);
        queue();
    }

    static boolean isTheJdks(SSLEngine engine) {
        return engine.getClass().getModule() == SSLEngine.class.getModule();
    }

    /** Whether the engine is known to allow output after the peer's {@code close_notify} in TLS 1.3. */
    static boolean hasHalfClose(SSLEngine engine) {
        return isTheJdks(engine) && !ACKNOWLEDGES_CLOSE;
    }

    /** The JDK's ciphers are fastest on arrays, and a native provider's on direct buffers. */
    private TlsBuffers buffersFor(SSLEngine engine) {
        if (isTheJdks(engine)) {
            if (onHeap == null) {
                onHeap = TlsBuffers.allocate(false);
            }
            return onHeap;
        }
        if (direct == null) {
            direct = TlsBuffers.allocate(true);
        }
        return direct;
    }

    private void queue() {
        if (!queued && !steps.isEmpty()) {
            loop.beforeNextSleep(runSteps);
            queued = true;
            othersSince = loop.nanoTime();
        }
    }

    /** A step can take a millisecond. In each pass they get one, and then as much time as the rest of the loop had. */
    private void runSteps() {
        long start = loop.nanoTime();
        long allowed = start - othersSince;
        try {
            do {
                steps.removeFirst().run();
            } while (!steps.isEmpty() && loop.nanoTime() - start < allowed);
        } finally {
            queued = false;
            queue();
        }
    }
}
