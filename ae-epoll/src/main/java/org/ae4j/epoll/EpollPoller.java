package org.ae4j.epoll;

import static org.ae4j.Ae.NONE;
import static org.ae4j.Ae.READABLE;
import static org.ae4j.Ae.WRITABLE;
import static org.ae4j.posix.Abi.EBADF;
import static org.ae4j.posix.Abi.EEXIST;
import static org.ae4j.posix.Abi.EINTR;
import static org.ae4j.posix.Abi.ENOENT;
import static org.ae4j.posix.Abi.EPERM;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.BitSet;
import java.util.concurrent.TimeUnit;
import org.ae4j.AeIo;
import org.ae4j.epoll.internal.LibEpoll;
import org.ae4j.posix.Errno;
import org.ae4j.posix.NativeBuffer;
import org.ae4j.posix.PosixIo;
import org.ae4j.posix.Scratch;
import org.ae4j.posix.SplicePipe;
import org.ae4j.spi.AeFiredEvents;
import org.ae4j.spi.AePoller;

/**
 * A level-triggered epoll set.
 *
 * <p>A registration follows the open file, not its number: if the number is closed while a duplicate lives, epoll goes
 * on reporting it and refuses to delete it. So each registration carries a stamp, and an event with a stale stamp makes
 * the poller move to a new set.
 */
final class EpollPoller implements AePoller {
    private static final int CTL_ADD = 1, CTL_DEL = 2, CTL_MOD = 3;
    private static final int EPOLLIN = 1, EPOLLET = 1 << 31, CLOEXEC = 0x80000, NONBLOCK = 0x800;
    private static final int NO_FD = -1;
    /** The most events in one poll. It is small, so that a socket is still in the CPU's cache when its reply is written. */
    private static final int BATCH = 256;

    private static final long MAX_WAIT_NANOS = TimeUnit.DAYS.toNanos(1);
    private static final Scratch EVENTS = new Scratch(), CHANGE = new Scratch();

    private final LibEpoll c;
    private final EventLayout layout;
    private final PosixIo io;
    private final SplicePipe splicePipe;
    private final Alarm alarm;
    private int wakeFd = NO_FD;
    private int epoll = NO_FD;

    private byte[] masks = new byte[64];
    private int[] stamps = new int[64];
    private int lastStamp;
    /** The regular files that are watched. epoll refuses them, because they never block. */
    private final BitSet alwaysReady = new BitSet();

    EpollPoller(LibEpoll c, EventLayout layout, PosixIo io) throws IOException {
        this.c = c;
        this.layout = layout;
        this.io = io;
        splicePipe = io.useSplicePipe();
        alarm = new Alarm(c, CLOEXEC | NONBLOCK);
        try {
            wakeFd = Errno.check("eventfd", c.eventfd(0, CLOEXEC | NONBLOCK));
            openSet();
        } catch (IOException | OutOfMemoryError e) {
            close();
            throw e;
        }
    }

    @Override
    public void update(int fd, int oldMask, int newMask) throws IOException {
        if (fd >= masks.length) {
            grow(fd);
        }
        int stamp = ++lastStamp;
        if (newMask == NONE) {
            c.epoll_ctl(epoll, CTL_DEL, fd, 0);
            alwaysReady.clear(fd);
        } else {
            if (epoll == NO_FD) {
                openSet();
            }
            int errno = watch(oldMask == NONE ? CTL_ADD : CTL_MOD, fd, newMask, stamp);
            // Taking a direction away must work on a closed descriptor too.
            if (errno != 0 && (errno != EBADF || (newMask & ~oldMask) != 0)) {
                throw Errno.exception("epoll_ctl", errno);
            }
        }
        masks[fd] = (byte) newMask;
        stamps[fd] = stamp;
    }

    @Override
    public void poll(long timeoutNanos, AeFiredEvents fired) throws IOException {
        for (int fd = alwaysReady.nextSetBit(0); fd >= 0; fd = alwaysReady.nextSetBit(fd + 1)) {
            fired.add(fd, READABLE | WRITABLE);
        }
        if (timeoutNanos == 0 || !alwaysReady.isEmpty()) {
            collect(0, fired);
        } else if (timeoutNanos < 0) {
            while (!collect(-1, fired)) {}
        } else {
            long now = System.nanoTime();
            long deadline = now + Math.min(timeoutNanos, MAX_WAIT_NANOS);
            do {
                alarm.ringWithin(now, deadline - now);
            } while (!collect(-1, fired) && deadline - (now = System.nanoTime()) > 0);
        }
    }

    @Override
    public void wakeup() {
        while (c.eventfd_write(wakeFd, 1) < 0 && Errno.last() == EINTR) {}
    }

    @Override
    public AeIo io() {
        return io;
    }

    @Override
    public void close() {
        closeSet();
        io.close(wakeFd);
        io.close(alarm.fd());
        splicePipe.close();
    }

    /** Makes room before the kernel is told anything, so that running out of memory changes nothing. */
    private void grow(int fd) throws IOException {
        if (!io.isOpen(fd)) {
            throw Errno.exception("epoll_ctl", EBADF);
        }
        // update checks only the length of masks, so that array grows last, in case memory runs out in between.
        stamps = Arrays.copyOf(stamps, 2 * fd);
        masks = Arrays.copyOf(masks, stamps.length);
    }

    /** Calls {@code epoll_wait} once and reports its events. Returns false if the only event was the alarm. */
    private boolean collect(int millis, AeFiredEvents fired) throws IOException {
        if (epoll == NO_FD) {
            openSet();
        }
        NativeBuffer events = EVENTS.atLeast(BATCH * layout.size());
        int count = c.epoll_wait(epoll, events.address(), BATCH, millis);
        if (count < 0) {
            int errno = Errno.last();
            if (errno == EINTR) {
                return true;
            }
            throw Errno.exception("epoll_wait", errno);
        }
        ByteBuffer bytes = events.bytes();
        boolean rang = false;
        for (int i = 0, at = 0; i < count; i++, at += layout.size()) {
            long data = bytes.getLong(at + layout.dataOffset());
            int fd = (int) data;
            if (fd == alarm.fd()) {
                alarm.rang();
                rang = true;
            } else if (fd != wakeFd) {
                if (stamps[fd] == (int) (data >> 32)) {
                    // epoll uses the same event bits as poll.
                    fired.add(fd, PosixIo.fromPollEvents(bytes.getInt(at)));
                } else {
                    closeSet();
                }
            }
        }
        if (epoll == NO_FD) {
            // The new set is opened at once, while the old one's number is free: the process may be out of descriptors.
            openSet();
        }
        return !(rang && count == 1);
    }

    /** Adds or changes a registration, whichever the kernel needs. Returns 0 or an errno. */
    private int watch(int operation, int fd, int mask, int stamp) {
        if (fd == epoll || fd == wakeFd || fd == alarm.fd()) {
            return EBADF;
        }
        int events = PosixIo.toPollEvents(mask);
        int errno = control(operation, fd, events, stamp);
        // The number was closed and reused behind our back, so the kernel's view differs from ours.
        if (errno == ENOENT || errno == EEXIST) {
            errno = control(errno == ENOENT ? CTL_ADD : CTL_MOD, fd, events, stamp);
        }
        if (errno == 0 || errno == EPERM) {
            alwaysReady.set(fd, errno == EPERM);
            return 0;
        }
        return errno;
    }

    private int control(int operation, int fd, int events, int stamp) {
        NativeBuffer event = CHANGE.atLeast(16);
        event.bytes().putInt(0, events).putLong(layout.dataOffset(), (long) stamp << 32 | fd);
        return c.epoll_ctl(epoll, operation, fd, event.address()) < 0 ? Errno.last() : 0;
    }

    /** Opens a set that holds every registration. If that fails there is no set, and the next call tries again. */
    private void openSet() throws IOException {
        epoll = Errno.check("epoll_create1", c.epoll_create1(CLOEXEC));
        boolean complete = false;
        try {
            fillSet();
            complete = true;
        } finally {
            if (!complete) {
                closeSet();
            }
        }
    }

    private void fillSet() throws IOException {
        // The eventfd and the timerfd are edge-triggered, so nothing has to read them.
        int errno = control(CTL_ADD, wakeFd, EPOLLIN | EPOLLET, 0);
        if (errno == 0) {
            errno = control(CTL_ADD, alarm.fd(), EPOLLIN | EPOLLET, 0);
        }
        for (int fd = 0; fd < masks.length && (errno == 0 || errno == EBADF); fd++) {
            errno = masks[fd] == NONE ? 0 : watch(CTL_ADD, fd, masks[fd], stamps[fd]);
        }
        if (errno != 0 && errno != EBADF) {
            throw Errno.exception("epoll_ctl", errno);
        }
    }

    private void closeSet() {
        io.close(epoll);
        epoll = NO_FD;
    }
}
