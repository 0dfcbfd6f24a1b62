package org.ae4j.benchmarks.servers;

import static java.net.StandardSocketOptions.TCP_NODELAY;
import static org.ae4j.Ae.READABLE;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import org.ae4j.Ae;
import org.ae4j.AeEventLoop;
import org.ae4j.AeFileProc;
import org.ae4j.AeIo;
import org.ae4j.examples.EchoServer;
import org.ae4j.examples.resp.RespServer;
import org.ae4j.net.AeConnection;
import org.ae4j.net.AeDatagramSocket;
import org.ae4j.net.AeHandler;
import org.ae4j.net.AeServer;

/** Our servers, with default settings. */
final class AeServers {
    private static final int BUFFER_SIZE = 64 * 1024;

    private AeServers() {}

    static void start(boolean net, String kind, String backend, SocketAddress address, List<String> settings)
            throws IOException {
        AeEventLoop loop = Ae.builder().backend(backend).build();
        switch (kind) {
            case "echo" -> {
                var unused = net
                        ? AeServer.builder(loop).listen(address, () -> AeConnection::write)
                        : new EchoServer(loop, address);
            }
            case "direct" -> echoSmall(loop, address, ByteBuffer.allocateDirect(BUFFER_SIZE));
            case "heap" -> echoSmall(loop, address, ByteBuffer.allocate(BUFFER_SIZE));
            case "udp" -> echoDatagrams(loop, address);
            case "copies" -> AeDatagramSocket.bind(loop, address, new Copies(settings).handler());
            case "redis" -> {
                var unused = new RespServer(loop, address);
            }
            case "tls" -> {
                var unused = new TlsEcho(settings).listen(loop, address);
            }
            case "pool", "streams" -> {
                AeHandler handler = kind.equals("pool") ? new PoolEcho().handler() : BlockingEcho.handler();
                var unused = AeServer.builder(loop).listen(address, () -> handler);
            }
            default -> {
                AeHandler handler = AeHandlers.of(kind, settings);
                var unused = AeServer.builder(loop).listen(address, () -> handler);
            }
        }
        new Thread(loop::run, "loop").start();
    }

    /** Like the C server, it has no way to keep what the kernel does not take: it closes, and the load fails. */
    private static void echoSmall(AeEventLoop loop, SocketAddress address, ByteBuffer buffer) throws IOException {
        AeIo io = loop.io();
        AeFileProc echo = (l, fd, data, mask) -> {
            try {
                if (io.read(fd, buffer.clear()) != io.write(fd, buffer.flip())) {
                    io.close(fd);
                }
            } catch (IOException e) {
                io.close(fd);
            }
        };
        int listener =
                io.listen(address, 4096, address instanceof InetSocketAddress ? Map.of(TCP_NODELAY, true) : Map.of());
        loop.createFileEvent(listener, READABLE, (l, fd, data, mask) -> {
            try {
                for (int client = io.accept(fd); client != AeIo.NO_CONNECTION; client = io.accept(fd)) {
                    loop.createFileEvent(client, READABLE, echo);
                }
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
    }

    private static void echoDatagrams(AeEventLoop loop, SocketAddress address) throws IOException {
        AeIo io = loop.io();
        ByteBuffer buffer = ByteBuffer.allocateDirect(BUFFER_SIZE);
        loop.createFileEvent(io.bindDatagram(address), READABLE, (l, fd, data, mask) -> {
            try {
                SocketAddress sender;
                while ((sender = io.receiveFrom(fd, buffer.clear())) != null) {
                    io.send(fd, buffer.flip(), sender);
                }
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
    }
}
