package org.ae4j.examples;

import static java.util.Objects.requireNonNull;

import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import org.ae4j.net.AeClient;
import org.ae4j.net.AeConnection;
import org.ae4j.net.AeConnectionOptions;
import org.ae4j.net.AeHandler;
import org.jspecify.annotations.Nullable;

/** One side of a TCP proxy: what happens to its connection, it does to the other. It runs on their loop's thread. */
class Proxy implements AeHandler {
    /** A side that is slow to read may go on sending, as it could without a proxy. */
    static final AeConnectionOptions OPTIONS = AeConnectionOptions.defaults().withFullDuplex(true);

    private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(10);

    private @Nullable AeConnection other;

    private Proxy(@Nullable AeConnection other) {
        this.other = other;
    }

    /** The handler for a new client, who waits until the target has answered. */
    static AeHandler to(SocketAddress target) {
        return new Proxy(null) {
            @Override
            @SuppressWarnings("FutureReturnValueIgnored") // Both outcomes are dealt with here.
            public void onOpen(AeConnection client) {
                client.pauseReading();
                AeClient.connect(client.loop(), target, CONNECT_TIMEOUT, OPTIONS, new Proxy(client))
                        .whenComplete((server, failure) -> {
                            if (failure != null) {
                                System.err.println("proxy: " + failure.getMessage());
                                client.abort();
                            } else if (client.isOpen()) {
                                super.other = server;
                                client.resumeReading();
                            } else {
                                server.abort();
                            }
                        });
            }
        };
    }

    @Override
    public void onData(AeConnection c, ByteBuffer in) {
        requireNonNull(other).write(in);
        if (!other.isWritable()) {
            c.pauseReading();
        }
    }

    @Override
    public void onDrain(AeConnection c) {
        requireNonNull(other).resumeReading();
    }

    /** Once both sides have ended, each connection closes by itself. */
    @Override
    public void onEnd(AeConnection c) {
        requireNonNull(other).shutdownOutput();
    }

    /** A reset, so that a cut stream cannot pass for a whole one. */
    @Override
    public void onClose(AeConnection c, @Nullable Throwable cause) {
        if (cause != null && other != null) {
            other.abort();
        }
    }
}
