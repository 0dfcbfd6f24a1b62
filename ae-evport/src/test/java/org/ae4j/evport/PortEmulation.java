package org.ae4j.evport;

import static org.ae4j.posix.Abi.EAGAIN;
import static org.ae4j.posix.Abi.EBADF;
import static org.ae4j.posix.Abi.EBADFD;
import static org.ae4j.posix.Abi.EINTR;
import static org.ae4j.posix.Abi.EINVAL;
import static org.ae4j.posix.Abi.ENOENT;
import static org.ae4j.posix.Abi.ETIME;
import static org.ae4j.posix.emulation.Linux.fail;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.ae4j.evport.internal.LibPort;
import org.ae4j.posix.PosixIo;
import org.ae4j.posix.emulation.Linux;
import org.ae4j.posix.emulation.Watch;
import org.ae4j.spi.AePoller;

/** One event port, emulated over Linux's {@code ppoll}. It shares no layout or constant with the poller. */
class PortEmulation implements LibPort {
    private static final int SOURCE_FD = 4, SIZE = 24;

    /** The most associations that the port takes. */
    int quota = 65_536;
    /** Makes the next {@code port_getn} meet a signal. */
    boolean signalPending;

    int eventsWithEtime;
    int eventsTaken;
    int lastRefusal;

    private final Map<Integer, Watch> armed = new LinkedHashMap<>();
    /** Each keeps the bits that it had when it fired. */
    private final Map<Integer, Watch> queued = new LinkedHashMap<>();

    private int port = -1;
    private boolean late;

    final AePoller openPoller() throws IOException {
        return new EvportPoller(this, PosixIo.open());
    }

    @Override
    public int port_create() {
        port = Linux.placeholder();
        return port;
    }

    @Override
    public int port_associate(int port, int source, long object, int events, long user) {
        if (check(port, source, object) < 0) {
            return -1;
        }
        Watch watch = new Watch((int) object, events, user);
        if (!forget(watch.fd) && armed.size() + queued.size() >= quota) {
            return refuse(EAGAIN);
        }
        armed.put(watch.fd, watch);
        while (!fire(List.of(watch), 0)) {}
        return 0;
    }

    @Override
    public int port_dissociate(int port, int source, long object) {
        if (check(port, source, object) < 0) {
            return -1;
        }
        return forget((int) object) ? 0 : refuse(ENOENT);
    }

    @Override
    public int port_getn(int port, long events, int maxEvents, long count, long timeout) {
        ByteBuffer nget = Linux.memory(count, 4);
        long nanos = Linux.nanosAt(timeout);
        if (port != this.port) {
            return fail(EBADF);
        }
        // The kernel would wait for that many, or return at once for 0. Neither is of use to a loop.
        if (nget.getInt(0) != 1 || nanos < -1) {
            return fail(EINVAL);
        }
        queued.values().removeIf(Watch::isClosed);
        if (signalPending || (!fire(armed.values(), queued.isEmpty() ? nanos : 0) && queued.isEmpty())) {
            signalPending = false;
            // The count stays as the caller left it.
            return fail(EINTR);
        }
        int taken = take(events, maxEvents);
        nget.putInt(0, taken);
        // Events can arrive just as the time runs out. Here every second timed wait with events goes that way.
        if (taken > 0 && nanos > 0) {
            late = !late;
            if (late) {
                eventsWithEtime += taken;
                return fail(ETIME);
            }
        }
        return taken > 0 ? 0 : fail(ETIME);
    }

    @Override
    public int poll(long fds, long count, int millis) {
        return Linux.C.poll(fds, count, millis);
    }

    @Override
    public int fcntl(int fd, int command, int argument) {
        return Linux.C.fcntl(fd, command, argument);
    }

    private int check(int port, int source, long object) {
        if (port != this.port || source != SOURCE_FD) {
            return refuse(port != this.port ? EBADF : EINVAL);
        }
        return object != (int) object || Linux.fileOf((int) object) == null ? refuse(EBADFD) : 0;
    }

    private int refuse(int errno) {
        lastRefusal = errno;
        return fail(errno);
    }

    /** Returns whether there was an association. */
    private boolean forget(int fd) {
        Watch watch = armed.containsKey(fd) ? armed.remove(fd) : queued.remove(fd);
        return watch != null && !watch.isClosed();
    }

    /** Moves those that are ready to the queue. Returns false after a signal. */
    private boolean fire(Collection<Watch> watches, long nanos) {
        try {
            for (Watch watch : Watch.await(watches, nanos)) {
                queued.put(watch.fd, armed.remove(watch.fd));
            }
            return true;
        } catch (InterruptedIOException e) {
            return false;
        }
    }

    private int take(long events, int maxEvents) {
        int taken = 0;
        for (Iterator<Watch> queue = queued.values().iterator(); queue.hasNext() && taken < maxEvents; taken++) {
            Watch watch = queue.next();
            queue.remove();
            Linux.memory(events + (long) taken * SIZE, SIZE)
                    .putInt(watch.found)
                    .putShort((short) SOURCE_FD)
                    .putShort((short) 0)
                    .putLong(watch.fd)
                    .putLong(watch.user);
        }
        eventsTaken += taken;
        return taken;
    }
}
