package org.ae4j.net;

import static org.junit.jupiter.api.Assumptions.assumeFalse;

import java.io.IOException;
import java.net.SocketAddress;
import java.util.ArrayList;
import java.util.List;
import org.ae4j.Ae;
import org.ae4j.AeIo;
import org.junit.jupiter.api.condition.OS;

/** A listener outside the loop under test. It accepts only when it is told to. */
final class BareListener implements AutoCloseable {
    private final NetFixture test;
    private final AeIo io;
    private final int fd;

    BareListener(NetFixture test, AeIo io, SocketAddress address, int backlog) throws IOException {
        this.test = test;
        this.io = io;
        this.fd = io.listen(address, backlog);
    }

    SocketAddress address() throws IOException {
        return io.localAddress(fd);
    }

    /** Fills the backlog of a listener that was opened with 1, so that the kernel ignores further clients. */
    BareListener silenced() throws IOException {
        assumeFalse(OS.WINDOWS.isCurrentOs(), "Windows refuses a client when the backlog is full");
        for (int i = 0; i < 4; i++) {
            int client = io.connect(address());
            io.await(client, Ae.WRITABLE, 1);
            // A client that got in keeps its place. One that did not would try again, and compete with the test's.
            io.close(client);
        }
        return this;
    }

    /** Accepts all who wait, and runs no pass. */
    List<Peer> acceptWaiting() throws IOException {
        List<Peer> peers = new ArrayList<>();
        for (int client; (client = io.accept(fd)) != AeIo.NO_CONNECTION; ) {
            peers.add(test.closeLater(new Peer(test, new Wire.Descriptor(io, client))));
        }
        return peers;
    }

    Peer accept() throws IOException {
        List<Peer> peers = new ArrayList<>();
        test.until(() -> peers.addAll(acceptWaiting()));
        return peers.get(0);
    }

    @Override
    public void close() {
        io.close(fd);
    }
}
