package org.ae4j.benchmarks.servers;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.ae4j.examples.Proxy;
import org.ae4j.examples.files.FileServer;
import org.ae4j.net.AeConnection;
import org.ae4j.net.AeHandler;
import org.jspecify.annotations.Nullable;

/** Our handlers that send files, broadcast, proxy and hang up. One serves all of a server's clients. */
final class AeHandlers {
    private interface Body {
        void writeTo(AeConnection c) throws IOException;
    }

    private AeHandlers() {}

    static AeHandler of(String kind, List<String> settings) throws IOException {
        if (kind.equals("proxy")) {
            return new Proxy(Serve.address(settings.get(0)));
        }
        if (kind.equals("short")) {
            return (c, in) -> {
                c.write(in);
                c.close();
            };
        }
        Payload payload = new Payload(settings.get(0));
        return switch (kind) {
            case "file" -> {
                long size = payload.size();
                yield http(payload.head(), c -> c.writeFile(payload.file(), 0, size));
            }
            case "folder" -> new FileServer(payload.file().resolveSibling("."));
            case "reply-direct", "reply-heap" -> {
                ByteBuffer body = payload.read(kind);
                yield http(payload.head(), c -> c.write(body.rewind()));
            }
            case "shared-direct", "shared-heap" -> {
                ByteBuffer body = payload.read(kind);
                yield http(payload.head(), c -> c.writeShared(body));
            }
            case "broadcast-direct", "broadcast-heap" ->
                new Broadcast(payload.read(kind), Integer.parseInt(settings.get(1)));
            default -> throw new IllegalArgumentException("no such server: " + kind);
        };
    }

    private static AeHandler http(ByteBuffer head, Body body) {
        return (c, in) -> {
            if (in.get(in.position()) == Payload.PROBE) {
                c.write(in);
            } else if (in.remaining() >= Integer.BYTES
                    && in.getInt(in.limit() - Integer.BYTES) == Payload.END_OF_REQUEST) {
                in.position(in.limit());
                c.write(head.rewind());
                body.writeTo(c);
            }
        };
    }

    /** The server that {@code broadcast-load.c} describes. */
    private static final class Broadcast implements AeHandler {
        private final List<AeConnection> clients = new ArrayList<>();
        private final ByteBuffer messages;
        private final int length;

        Broadcast(ByteBuffer messages, int length) {
            this.messages = messages;
            this.length = length;
        }

        @Override
        public void onOpen(AeConnection c) {
            clients.add(c);
            c.write(ByteBuffer.allocate(1));
        }

        @Override
        public void onData(AeConnection c, ByteBuffer in) {
            while (in.hasRemaining()) {
                ByteBuffer message = messages.slice(Byte.toUnsignedInt(in.get()), length);
                for (AeConnection client : clients) {
                    client.writeShared(message);
                }
            }
        }

        @Override
        public void onClose(AeConnection c, @Nullable Throwable cause) {
            clients.remove(c);
            AeHandler.super.onClose(c, cause);
        }
    }
}
