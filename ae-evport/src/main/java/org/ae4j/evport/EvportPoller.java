package org.ae4j.evport;

import static java.util.concurrent.TimeUnit.DAYS;
import static org.ae4j.Ae.NONE;
import static org.ae4j.Ae.READABLE;
import static org.ae4j.posix.Abi.EAGAIN;
import static org.ae4j.posix.Abi.EBADF;
import static org.ae4j.posix.Abi.EBADFD;
import static org.ae4j.posix.Abi.EINTR;
import static org.ae4j.posix.Abi.ETIME;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.BitSet;
import org.ae4j.AeIo;
import org.ae4j.evport.internal.LibPort;
import org.ae4j.posix.Errno;
import org.ae4j.posix.NativeBuffer;
import org.ae4j.posix.PosixIo;
import org.ae4j.posix.Scratch;
import org.ae4j.posix.WakeupPipe;
import org.ae4j.spi.AeFiredEvents;
import org.ae4j.spi.AePoller;

/**
 * An event port, made level-triggered.
 *
 * <p>An association ends when its event is taken, so each poll first renews those that the last one used up. An event
 * also says what was ready when it was queued, which may be out of date. So the port only says which descriptors to
 * check, and one {@code poll(2)} over those gives their present state.
 */
final class EvportPoller implements AePoller {
    private static final int EVENT_SIZE = 24, SOURCE = 4, OBJECT = 8, PORT_SOURCE_FD = 4;
    private static final int POLLFD_SIZE = 8, POLLFD_EVENTS = 4, POLLFD_REVENTS = 6;
    private static final int TV_SEC = 0, TV_NSEC = 8, NGET = 16;
    private static final int F_SETFD = 2, FD_CLOEXEC = 1;
    private static final int BATCH = 1024;
    private static final long SECOND = 1_000_000_000, MAX_WAIT_NANOS = DAYS.toNanos(1);
    private static final Scratch EVENTS = new Scratch(), POLLFDS = new Scratch(), ARGUMENTS = new Scratch();

    private final LibPort c;
    private final PosixIo io;
    /** A pipe wakes the poll, because {@code port_send} fails once associations have used up the port's quota. */
    private final WakeupPipe wakeups;

    private final int port;

    private byte[] masks = new byte[0];
    /** The registered descriptors whose association has ended. */
    private final BitSet lapsed = new BitSet();

    EvportPoller(LibPort c, PosixIo io) throws IOException {
        this.c = c;
        this.io = io;
        wakeups = io.openWakeupPipe();
        port = c.port_create();
        try {
            int errno = port < 0 || c.fcntl(port, F_SETFD, FD_CLOEXEC) < 0
                    ? Errno.last()
                    : associate(wakeups.fd(), READABLE);
            if (errno != 0) {
                throw Errno.exception("port_create", errno);
            }
            grow(wakeups.fd());
            masks[wakeups.fd()] = READABLE;
        } catch (IOException | OutOfMemoryError e) {
            close();
            throw e;
        }
    }

    @Override
    public void update(int fd, int oldMask, int newMask) throws IOException {
        if (fd >= masks.length) {
            if (!io.isOpen(fd)) {
                throw Errno.exception("port_associate", EBADF);
            }
            grow(fd);
        }
        if (newMask == NONE) {
            // This fails only if there is no association, because it has lapsed or the descriptor is closed.
            c.port_dissociate(port, PORT_SOURCE_FD, fd);
            lapsed.clear(fd);
        } else if ((newMask & ~oldMask) == NONE) {
            // Taking a direction away must not fail, and can wait for the next poll.
            lapsed.set(fd);
        } else {
            int errno = fd == port || wakeups.owns(fd) ? EBADF : associate(fd, newMask);
            if (errno != 0) {
                throw Errno.exception("port_associate", errno == EBADFD ? EBADF : errno);
            }
            lapsed.clear(fd);
        }
        masks[fd] = (byte) newMask;
    }

    @Override
    public void poll(long timeoutNanos, AeFiredEvents fired) throws IOException {
        renew();
        NativeBuffer events = EVENTS.atLeast(BATCH * EVENT_SIZE);
        // Taking an event ends its association, so nothing may fail between taking it and setting its bit in lapsed.
        NativeBuffer pollfds = POLLFDS.atLeast(BATCH * POLLFD_SIZE);
        int count = take(events, timeoutNanos);
        if (count > 0) {
            report(events.bytes(), count, pollfds, fired);
        }
    }

    @Override
    public void wakeup() {
        wakeups.signal();
    }

    @Override
    public AeIo io() {
        return io;
    }

    @Override
    public void close() {
        io.close(port);
        wakeups.close();
    }

    /** Associates the lapsed descriptors again. Those still ready join the back of the port's queue, so none starves. */
    private void renew() throws IOException {
        for (int fd = lapsed.nextSetBit(0); fd >= 0; fd = lapsed.nextSetBit(fd + 1)) {
            int errno = associate(fd, masks[fd]);
            // A descriptor that other code has closed is simply not reported any more.
            if (errno != 0 && errno != EBADFD) {
                throw Errno.exception("port_associate", errno);
            }
        }
        lapsed.clear();
    }

    /** Waits for at least one event, and returns how many came. */
    private int take(NativeBuffer events, long timeoutNanos) throws IOException {
        long nanos = Math.min(timeoutNanos, MAX_WAIT_NANOS);
        NativeBuffer arguments = ARGUMENTS.atLeast(NGET + Integer.BYTES);
        arguments
                .bytes()
                .putLong(TV_SEC, nanos / SECOND)
                .putLong(TV_NSEC, nanos % SECOND)
                .putInt(NGET, 1);
        events.bytes().putShort(SOURCE, (short) 0);
        long timeout = nanos < 0 ? 0 : arguments.address();
        if (c.port_getn(port, events.address(), BATCH, arguments.address() + NGET, timeout) < 0) {
            int errno = Errno.last();
            if (errno != ETIME && errno != EINTR) {
                throw Errno.exception("port_getn", errno);
            }
        }
        // ETIME can come with events, and EINTR leaves the count at 1, so the first entry shows whether any came.
        return events.bytes().getShort(SOURCE) == 0 ? 0 : arguments.bytes().getInt(NGET);
    }

    private void report(ByteBuffer events, int count, NativeBuffer pollfds, AeFiredEvents fired) throws IOException {
        ByteBuffer bytes = pollfds.bytes();
        for (int i = 0; i < count; i++) {
            int fd = (int) events.getLong(i * EVENT_SIZE + OBJECT);
            lapsed.set(fd);
            bytes.putInt(i * POLLFD_SIZE, fd)
                    .putShort(i * POLLFD_SIZE + POLLFD_EVENTS, (short) PosixIo.toPollEvents(masks[fd]));
        }
        if (c.poll(pollfds.address(), count, 0) < 0) {
            int errno = Errno.last();
            if (errno != EINTR && errno != EAGAIN) {
                throw Errno.exception("poll", errno);
            }
            // Nothing is lost: whatever is ready fires again when it is renewed.
            return;
        }
        for (int at = 0; at < count * POLLFD_SIZE; at += POLLFD_SIZE) {
            int fd = bytes.getInt(at);
            if (fd == wakeups.fd()) {
                wakeups.drain();
            } else {
                fired.add(fd, PosixIo.fromPollEvents(bytes.getShort(at + POLLFD_REVENTS)));
            }
        }
    }

    /** Returns 0 or an errno. An association that exists is replaced, and its queued event withdrawn. */
    private int associate(int fd, int mask) {
        return c.port_associate(port, PORT_SOURCE_FD, fd, PosixIo.toPollEvents(mask), 0) < 0 ? Errno.last() : 0;
    }

    /** Makes room in both tables, so that nothing has to be allocated once the kernel has acted. */
    private void grow(int fd) {
        byte[] larger = Arrays.copyOf(masks, fd + 1 + fd / 2);
        // Setting a bit grows a BitSet, and clearing the bit does not shrink it.
        lapsed.set(larger.length);
        lapsed.clear(larger.length);
        masks = larger;
    }
}
