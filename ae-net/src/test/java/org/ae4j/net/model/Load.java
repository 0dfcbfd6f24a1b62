package org.ae4j.net.model;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import javax.net.ssl.SSLEngine;
import org.ae4j.net.AeConnection;
import org.ae4j.net.AeTls;
import org.ae4j.net.tls.Engine;
import org.ae4j.net.tls.Identity;

/** A way to make the connections of a {@link HeapScenario} hold all that they can. */
enum Load {
    TINY_SHARED_WRITES,
    SHORT_BROADCASTS,
    SHORT_COPIES,
    MIXED_WRITES,
    UNFINISHED_MESSAGES,
    STALLED_HANDSHAKES,
    SLOW_DOWNLOADS;

    private interface Write {
        void to(AeConnection c, ByteBuffer message) throws IOException;
    }

    private static final Content CONTENT = new Content(0);
    private static final int WEIGHINGS = 8;

    void putOn(HeapScenario heap) throws IOException {
        Dice dice = heap.dice;
        switch (this) {
            case TINY_SHARED_WRITES -> flood(heap, dice.between(20, 100), AeConnection::writeShared);
            case SHORT_BROADCASTS -> flood(heap, dice.between(260, 600), AeConnection::writeShared);
            case SHORT_COPIES -> flood(heap, dice.between(100, 2000), (c, message) -> c.write(message.duplicate()));
            case MIXED_WRITES ->
                flood(heap, dice.between(300, 3000), (c, message) -> {
                    c.write(message.slice(0, 1));
                    c.writeShared(message);
                    c.writeFile(Content.FILE, 0, dice.size(20_000));
                });
            case UNFINISHED_MESSAGES -> sendUnfinishedMessages(heap);
            case STALLED_HANDSHAKES -> stallHandshakes(heap);
            case SLOW_DOWNLOADS -> downloadSlowly(heap);
        }
    }

    /** Writes new messages to peers that never read, until the limit has closed one. */
    private static void flood(HeapScenario heap, int size, Write write) throws IOException {
        heap.connect(heap.dice.between(2, 4), heap.options());
        int batch = heap.limit / WEIGHINGS / size / heap.connections.size();
        for (long written = 0; heap.closedByTheLimit() == 0; written += (long) batch * size) {
            heap.check(written < 2L * heap.limit, "nobody was closed with " + written + " written to each");
            for (int left = batch; left > 0; left--) {
                ByteBuffer message = ByteBuffer.allocate(size);
                for (AeConnection c : heap.connections) {
                    write.to(c, message);
                }
                if (left % 16 == 0) {
                    heap.pass();
                }
            }
            heap.pass();
            heap.weigh();
        }
    }

    private static void sendUnfinishedMessages(HeapScenario heap) throws IOException {
        heap.connect(heap.dice.between(50, 200), heap.options());
        int step = 3 * heap.limit / WEIGHINGS / heap.peers.size();
        for (int round = 0; round < WEIGHINGS; round++) {
            sendToAll(heap, CONTENT.piece(0, step));
            heap.weigh();
        }
    }

    private static void stallHandshakes(HeapScenario heap) throws IOException {
        SSLEngine client = new Security(Engine.JDK, "TLSv1.3", false).peerEngine(true);
        ByteBuffer hello = ByteBuffer.allocate(client.getSession().getPacketBufferSize());
        client.wrap(ByteBuffer.allocate(0), hello);
        AeTls tls = AeTls.of(Engine.JDK.shared(Identity.LOCALHOST)).withHandshakeTimeout(Duration.ofHours(1));
        // The first handshake loads tables that stay, so it comes before the first weighing.
        SSLEngine server = tls.serverEngine();
        server.unwrap(hello.flip().duplicate(), ByteBuffer.allocate(hello.capacity()));
        server.getDelegatedTask().run();

        heap.connect(heap.limit / (5 << 10), heap.options().withTls(tls));
        sendToAll(heap, hello);
        heap.weigh();
    }

    /** Handlers that write only while they are writable must be held back, and never closed. */
    private static void downloadSlowly(HeapScenario heap) throws IOException {
        heap.connect(heap.dice.between(100, 200), heap.options());
        int size = heap.dice.between(500, 2000);
        ByteBuffer sip = ByteBuffer.allocate(1000);
        for (int round = 0; round < WEIGHINGS; round++) {
            for (AeConnection c : heap.connections) {
                while (c.isWritable()) {
                    c.write(ByteBuffer.allocate(size));
                }
            }
            heap.pass();
            heap.check(heap.closedByTheLimit() == 0, "a slow reader was closed, and not held back");
            for (int peer : heap.peers) {
                heap.loop.io().read(peer, sip.clear());
            }
            heap.weigh();
        }
    }

    private static void sendToAll(HeapScenario heap, ByteBuffer bytes) {
        for (int peer : heap.peers) {
            try {
                heap.loop.io().write(peer, bytes.duplicate());
            } catch (IOException reset) {
                // The limit has closed its connection.
            }
            heap.pass();
        }
    }
}
