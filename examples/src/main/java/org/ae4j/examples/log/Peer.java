package org.ae4j.examples.log;

import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import org.ae4j.AeEventLoop;
import org.ae4j.net.AeClient;
import org.ae4j.net.AeConnection;
import org.ae4j.net.AeHandler;
import org.jspecify.annotations.Nullable;

/** The outgoing connection to another replica. That replica answers on a connection that it opens itself. */
final class Peer implements AeHandler {
    private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(1);

    private final AeEventLoop loop;
    private final SocketAddress address;
    private @Nullable AeConnection connection;
    private boolean connecting;

    Peer(AeEventLoop loop, SocketAddress address) {
        this.loop = loop;
        this.address = address;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // After a failure, the next call tries again.
    void keepConnected() {
        if (connection == null && !connecting) {
            connecting = true;
            AeClient.connect(loop, address, CONNECT_TIMEOUT, this).whenComplete((c, error) -> connecting = false);
        }
    }

    /** Drops the message, and returns false, if the peer is out of reach or slow. */
    boolean send(Message message) {
        if (connection == null || !connection.isWritable()) {
            return false;
        }
        Lines.write(connection, message.line());
        return true;
    }

    @Override
    public void onOpen(AeConnection c) {
        connection = c;
    }

    @Override
    public void onData(AeConnection c, ByteBuffer in) {
        in.position(in.limit());
    }

    @Override
    public void onClose(AeConnection c, @Nullable Throwable cause) {
        connection = null;
    }
}
