package org.ae4j.testkit.sim;

import static java.net.StandardSocketOptions.SO_REUSEADDR;
import static org.ae4j.Ae.NONE;
import static org.ae4j.Ae.READABLE;
import static org.ae4j.testkit.Fault.REFUSED_ACCEPTS;

import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketOption;
import java.util.ArrayDeque;
import java.util.Map;
import java.util.Queue;
import org.ae4j.AeIo;

/** A listening socket, and the connections that wait to be accepted. */
final class Listener extends SimSocket {
    private static final int DEFAULT_BACKLOG = 511;
    private static final int CALLS_PER_FAULT = 16;

    private final int backlog;
    private final Queue<StreamSocket> waiting = new ArrayDeque<>();

    Listener(Machine machine, SocketAddress local, int backlog, Map<SocketOption<?>, ?> options) {
        super(machine, local, options);
        this.backlog = backlog > 0 ? backlog : DEFAULT_BACKLOG;
        if (!options.containsKey(SO_REUSEADDR)) {
            setOption(SO_REUSEADDR, true);
        }
    }

    boolean refusesNow() {
        return network().dice().strikes(REFUSED_ACCEPTS, CALLS_PER_FAULT);
    }

    /** Linux holds one connection more than the backlog. */
    boolean isFull() {
        return waiting.size() > backlog;
    }

    void add(StreamSocket connection) {
        connection.inheritOptions(this);
        waiting.add(connection);
        changed();
    }

    int accept() throws SocketException {
        if (waiting.isEmpty()) {
            return AeIo.NO_CONNECTION;
        }
        if (refusesNow()) {
            throw new SocketException("accept: Too many open files");
        }
        network().trace().add(machine().name(), "accepts ", waiting.element());
        return machine().handles().add(waiting.remove());
    }

    @Override
    SocketAddress remote() throws SocketException {
        throw notConnected("remoteAddress");
    }

    @Override
    boolean hears(SocketAddress sender) {
        return true;
    }

    @Override
    public int readiness() {
        return waiting.isEmpty() ? NONE : READABLE;
    }

    @Override
    public void close() {
        machine().streams().release(this);
        waiting.forEach(StreamSocket::abort);
    }

    @Override
    public String toString() {
        return describe(local());
    }
}
