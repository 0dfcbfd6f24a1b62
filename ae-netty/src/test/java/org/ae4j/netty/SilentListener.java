package org.ae4j.netty;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.util.ArrayList;
import java.util.List;

/** A listener whose backlog is full, so that a connect to it hangs. */
final class SilentListener implements AutoCloseable {
    private final ServerSocket listener = new ServerSocket(0, 1, InetAddress.getByAddress(new byte[] {127, 0, 0, 1}));
    private final List<Socket> waiting = new ArrayList<>();

    SilentListener() throws IOException {
        try {
            while (waiting.size() < 16) {
                Socket client = new Socket();
                waiting.add(client);
                client.connect(address(), 200);
            }
        } catch (SocketTimeoutException full) {
            // This is the state that is wanted.
        }
    }

    InetSocketAddress address() {
        return (InetSocketAddress) listener.getLocalSocketAddress();
    }

    @Override
    public void close() throws IOException {
        for (Socket client : waiting) {
            client.close();
        }
        listener.close();
    }
}
