package org.ae4j.kqueue;

import static java.util.concurrent.TimeUnit.DAYS;
import static org.ae4j.Ae.NONE;
import static org.ae4j.Ae.READABLE;
import static org.ae4j.Ae.WRITABLE;
import static org.ae4j.posix.Abi.EBADF;
import static org.ae4j.posix.Abi.EINTR;
import static org.ae4j.posix.Abi.ENOMEM;
import static org.ae4j.posix.Abi.EPIPE;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.BitSet;
import org.ae4j.AeIo;
import org.ae4j.kqueue.internal.LibKqueue;
import org.ae4j.posix.Errno;
import org.ae4j.posix.NativeBuffer;
import org.ae4j.posix.PosixIo;
import org.ae4j.posix.Scratch;
import org.ae4j.posix.WakeupPipe;
import org.ae4j.spi.AeFiredEvents;
import org.ae4j.spi.AePoller;

/**
 * A level-triggered kqueue, in which each direction of a descriptor is an entry of its own. Closing a descriptor drops
 * its entries, so one that other code has closed is simply not reported any more.
 */
final class KqueuePoller implements AePoller {
    private static final int IDENT = 0, FILTER = 8, FLAGS = 10, DATA = 16;
    private static final short EVFILT_READ = -1, EVFILT_WRITE = -2;
    private static final int EV_ADD = 0x1, EV_DELETE = 0x2, EV_RECEIPT = 0x40;
    private static final int S_IFMT = 0xf000, S_IFCHR = 0x2000, S_IFREG = 0x8000, STAT_ROOM = 512;
    private static final long SECOND = 1_000_000_000;
    /** macOS refuses a very long time-out. */
    private static final long MAX_WAIT_NANOS = DAYS.toNanos(1);

    private static final byte[] ZEROS = new byte[64];
    private static final Scratch EVENTS = new Scratch(), ARGUMENT = new Scratch();

    private final LibKqueue c;
    private final Layout layout;
    private final PosixIo io;
    private final WakeupPipe wakeups;
    private final int kqueue;

    /** Descriptors that never block, but that kqueue refuses or does not always report, such as a file at its end. */
    private final BitSet alwaysReady = new BitSet();

    private int batch = 1024;

    KqueuePoller(LibKqueue c, Layout layout, PosixIo io) throws IOException {
        this.c = c;
        this.layout = layout;
        this.io = io;
        wakeups = io.openWakeupPipe();
        kqueue = c.kqueue();
        try {
            int errno = kqueue < 0 ? Errno.last() : change(wakeups.fd(), READABLE, EV_ADD);
            if (errno != 0) {
                throw Errno.exception("kqueue", errno);
            }
        } catch (IOException | OutOfMemoryError e) {
            close();
            throw e;
        }
    }

    @Override
    public void update(int fd, int oldMask, int newMask) throws IOException {
        int added = newMask & ~oldMask;
        if (added != NONE) {
            add(fd, added, oldMask == NONE);
        }
        int removed = oldMask & ~newMask;
        if (removed != NONE) {
            // This fails only if there is no entry, as after a close.
            change(fd, removed, EV_DELETE);
        }
        if (newMask == NONE) {
            alwaysReady.clear(fd);
        }
    }

    @Override
    public void poll(long timeoutNanos, AeFiredEvents fired) throws IOException {
        long nanos = timeoutNanos;
        for (int fd = alwaysReady.nextSetBit(0); fd >= 0; fd = alwaysReady.nextSetBit(fd + 1)) {
            fired.add(fd, READABLE | WRITABLE);
            nanos = 0;
        }
        // A full list may hold one direction of a descriptor without the other, and a pass needs both.
        while (collect(nanos, fired) == batch) {
            // The batch grows only once its memory is there, or every later poll would repeat a failed allocation.
            EVENTS.atLeast(2 * batch * layout.keventSize());
            batch *= 2;
            nanos = 0;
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
        io.close(kqueue);
        wakeups.close();
    }

    private void add(int fd, int directions, boolean first) throws IOException {
        if (fd == kqueue || wakeups.owns(fd)) {
            throw Errno.exception("kevent", EBADF);
        }
        if ((first || alwaysReady.get(fd)) && fileType(fd) == S_IFREG) {
            alwaysReady.set(fd);
            return;
        }
        int errno = change(fd, directions, EV_ADD);
        boolean added = errno == 0;
        try {
            // EPIPE means a pipe whose other end has closed. The BSDs would never report it.
            if (errno == EPIPE || (errno != 0 && errno != ENOMEM && isDeviceThatNeverBlocks(fd))) {
                alwaysReady.set(fd);
                added = true;
            } else if (errno != 0) {
                throw Errno.exception("kevent", errno);
            }
        } finally {
            if (!added) {
                // One of the two directions may have been added.
                change(fd, directions, EV_DELETE);
            }
        }
    }

    /** Whether a descriptor that kqueue has refused is like /dev/null. macOS refuses /dev/tty too, which does block. */
    private boolean isDeviceThatNeverBlocks(int fd) throws IOException {
        return fileType(fd) == S_IFCHR && c.isatty(fd) == 0;
    }

    private int fileType(int fd) throws IOException {
        NativeBuffer stat = ARGUMENT.atLeast(STAT_ROOM);
        Errno.check("fstat", c.fstat(fd, stat.address()));
        return stat.bytes().getShort(layout.modeOffset()) & S_IFMT;
    }

    /** Adds or deletes the entries of some directions in one call. Returns 0, or the first errno. */
    private int change(int fd, int directions, int action) {
        int size = layout.keventSize();
        NativeBuffer list = ARGUMENT.atLeast(2 * size);
        ByteBuffer bytes = list.bytes();
        int count = 0;
        for (int direction = READABLE; direction <= WRITABLE; direction++) {
            if ((directions & direction) != 0) {
                int at = size * count++;
                bytes.put(at, ZEROS, 0, size)
                        .putLong(at + IDENT, fd)
                        .putShort(at + FILTER, direction == READABLE ? EVFILT_READ : EVFILT_WRITE)
                        .putShort(at + FLAGS, (short) (action | EV_RECEIPT));
            }
        }
        // With a receipt for each change, one that fails hides no other, and the call neither waits nor takes events.
        if (c.kevent(kqueue, list.address(), count, list.address(), count, 0) < 0) {
            return Errno.last();
        }
        int errno = 0;
        for (int i = 0; i < count && errno == 0; i++) {
            errno = (int) bytes.getLong(i * size + DATA);
        }
        return errno;
    }

    /** Waits once, and returns how many entries came. */
    private int collect(long nanos, AeFiredEvents fired) throws IOException {
        int size = layout.keventSize();
        NativeBuffer events = EVENTS.atLeast(batch * size);
        int count = c.kevent(kqueue, 0, 0, events.address(), batch, nanos < 0 ? 0 : timespec(nanos));
        if (count < 0) {
            int errno = Errno.last();
            if (errno != EINTR) {
                throw Errno.exception("kevent", errno);
            }
        }
        ByteBuffer bytes = events.bytes();
        for (int at = 0; at < count * size; at += size) {
            int fd = (int) bytes.getLong(at + IDENT);
            if (fd == wakeups.fd()) {
                wakeups.drain();
            } else {
                // EV_EOF is ignored, because a half-close sets it too. A reset fires both filters anyway.
                fired.add(fd, bytes.getShort(at + FILTER) == EVFILT_READ ? READABLE : WRITABLE);
            }
        }
        return count;
    }

    private static long timespec(long nanos) {
        long wait = Math.min(nanos, MAX_WAIT_NANOS);
        NativeBuffer timespec = ARGUMENT.atLeast(16);
        timespec.bytes().putLong(0, wait / SECOND).putLong(8, wait % SECOND);
        return timespec.address();
    }
}
