package org.ae4j.testkit.sim;

import static org.ae4j.Ae.NONE;

import java.io.IOException;
import java.net.SocketException;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;

/** The descriptor table. As in a kernel the lowest free number is next, so a stale one soon means another socket. */
final class Handles {
    private static final int FIRST = 3;

    private final Map<Integer, Endpoint> open = new HashMap<>();
    private final BitSet taken = new BitSet();

    int add(Endpoint endpoint) {
        int fd = taken.nextClearBit(FIRST);
        taken.set(fd);
        open.put(fd, endpoint);
        return fd;
    }

    <E> E get(String operation, int fd, Class<E> kind) throws IOException {
        Endpoint endpoint = open.get(fd);
        if (endpoint == null) {
            throw new IOException(operation + ": fd " + fd + " is not open");
        }
        if (!kind.isInstance(endpoint)) {
            throw new SocketException(operation + ": fd " + fd + " is the wrong kind of descriptor");
        }
        return kind.cast(endpoint);
    }

    int readiness(int fd) {
        Endpoint endpoint = open.get(fd);
        return endpoint == null ? NONE : endpoint.readiness();
    }

    void close(int fd) {
        Endpoint endpoint = open.remove(fd);
        if (endpoint != null) {
            taken.clear(fd);
            endpoint.close();
        }
    }

    int count() {
        return open.size();
    }
}
