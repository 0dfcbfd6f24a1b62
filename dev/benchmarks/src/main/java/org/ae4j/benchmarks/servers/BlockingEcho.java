package org.ae4j.benchmarks.servers;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketAddress;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import org.ae4j.net.AeHandler;
import org.ae4j.net.AeStreams;

/** One blocking echo, with a virtual thread for each connection, on our streams or on the JDK's sockets. */
final class BlockingEcho {
    private BlockingEcho() {}

    static AeHandler handler() throws IOException {
        return AeStreams.handler(virtualThreads(), BlockingEcho::echo);
    }

    static void startOnJdk(SocketAddress address) throws IOException {
        Executor threads = virtualThreads();
        ServerSocket listener = new ServerSocket();
        listener.bind(address, 4096);
        threads.execute(() -> {
            try {
                while (true) {
                    Socket client = listener.accept();
                    threads.execute(() -> serve(client));
                }
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
    }

    private static void serve(Socket client) {
        try (client) {
            client.setTcpNoDelay(true);
            echo(client.getInputStream(), client.getOutputStream());
        } catch (IOException e) {
            // The load has gone, or else it notices the close.
        }
    }

    private static void echo(InputStream in, OutputStream out) throws IOException {
        byte[] bytes = new byte[8192];
        for (int count = in.read(bytes); count >= 0; count = in.read(bytes)) {
            out.write(bytes, 0, count);
        }
    }

    /** This module is compiled for 17. */
    private static Executor virtualThreads() throws IOException {
        try {
            return (Executor)
                    Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
        } catch (ReflectiveOperationException e) {
            throw new IOException("JDK " + Runtime.version().feature()
                    + " has no virtual threads: give --java the java of JDK 21 or later");
        }
    }
}
