package org.ae4j.select;

import static org.ae4j.Ae.NONE;
import static org.ae4j.Ae.READABLE;
import static org.ae4j.Ae.WRITABLE;
import static org.ae4j.posix.Abi.EAGAIN;
import static org.ae4j.posix.Abi.EBADF;
import static org.ae4j.posix.Abi.EINTR;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.concurrent.TimeUnit;
import org.ae4j.AeIo;
import org.ae4j.posix.Errno;
import org.ae4j.posix.NativeBuffer;
import org.ae4j.posix.PosixIo;
import org.ae4j.posix.Scratch;
import org.ae4j.posix.SplicePipe;
import org.ae4j.posix.WakeupPipe;
import org.ae4j.select.internal.LibSelect;
import org.ae4j.spi.AeFiredEvents;
import org.ae4j.spi.AePoller;

/**
 * Keeps one bitmap of descriptors for each direction, and copies them for each call of {@code select}. On a
 * little-endian CPU an array of {@code long} has the layout of any system's {@code fd_set}.
 */
final class SelectPoller implements AePoller {
    private static final int TIMEVAL_SIZE = 16;
    private static final long MICROS_PER_SECOND = 1_000_000;
    /** Some systems refuse a very long time-out. */
    private static final long MAX_WAIT_NANOS = TimeUnit.DAYS.toNanos(1);
    /** Holds a timeval, then the read set, and then the write set. */
    private static final Scratch ARGUMENTS = new Scratch();

    private final LibSelect c;
    private final PosixIo io;
    private final SplicePipe splicePipe;
    private final int highestAllowed;
    private final WakeupPipe wakeups;

    private long[] readers = new long[1];
    private long[] writers = new long[1];
    /** How many words of the bitmaps are in use. The last of them has a bit set in at least one bitmap. */
    private int words;

    SelectPoller(LibSelect c, PosixIo io, int highestAllowed) throws IOException {
        this.c = c;
        this.io = io;
        splicePipe = io.useSplicePipe();
        this.highestAllowed = highestAllowed;
        wakeups = io.openWakeupPipe();
        try {
            watchIfAllowed(wakeups.fd(), READABLE);
        } catch (IOException | OutOfMemoryError e) {
            close();
            throw e;
        }
    }

    @Override
    public void update(int fd, int oldMask, int newMask) throws IOException {
        boolean adding = (newMask & ~oldMask) != 0;
        if (adding && (wakeups.owns(fd) || !io.isOpen(fd))) {
            throw Errno.exception("select", EBADF);
        }
        watchIfAllowed(fd, newMask);
    }

    @Override
    public void poll(long timeoutNanos, AeFiredEvents fired) throws IOException {
        int errno;
        do {
            errno = select(timeoutNanos, fired);
        } while (errno == EBADF && dropClosed());
        // If no closed descriptor was found after EBADF, its number has just been reused, and the next call will work.
        if (errno != 0 && errno != EBADF && errno != EINTR && errno != EAGAIN) {
            throw Errno.exception("select", errno);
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
        splicePipe.close();
        wakeups.close();
    }

    /** Calls {@code select} once, and returns 0 or an errno. */
    private int select(long timeoutNanos, AeFiredEvents fired) {
        // The field is read once, so that not even a racing thread can make the kernel read past the end of the sets.
        int words = this.words;
        int readAt = TIMEVAL_SIZE;
        int writeAt = readAt + words * Long.BYTES;
        NativeBuffer arguments = ARGUMENTS.atLeast(writeAt + words * Long.BYTES);
        ByteBuffer bytes = arguments.bytes();
        long micros = (Math.min(timeoutNanos, MAX_WAIT_NANOS) + 999) / 1000;
        bytes.putLong(0, micros / MICROS_PER_SECOND).putLong(8, micros % MICROS_PER_SECOND);
        for (int i = 0; i < words; i++) {
            bytes.putLong(readAt + i * Long.BYTES, readers[i]).putLong(writeAt + i * Long.BYTES, writers[i]);
        }
        long base = arguments.address();
        int ready = c.select(highest(words) + 1, base + readAt, base + writeAt, 0, timeoutNanos < 0 ? 0 : base);
        if (ready < 0) {
            return Errno.last();
        }
        if (ready > 0) {
            report(bytes, readAt, READABLE, fired);
            report(bytes, writeAt, WRITABLE, fired);
        }
        return 0;
    }

    private void report(ByteBuffer bytes, int setAt, int direction, AeFiredEvents fired) {
        for (int i = 0; i < words; i++) {
            for (long bits = bytes.getLong(setAt + i * Long.BYTES); bits != 0; bits &= bits - 1) {
                int fd = i * Long.SIZE + Long.numberOfTrailingZeros(bits);
                if (fd == wakeups.fd()) {
                    wakeups.drain();
                } else {
                    fired.add(fd, direction);
                }
            }
        }
    }

    /** Stops watching closed descriptors, any of which fails the whole call. Returns whether it found one. */
    private boolean dropClosed() throws IOException {
        if (!io.isOpen(wakeups.fd())) {
            throw Errno.exception("select on the loop's wake-up pipe", EBADF);
        }
        boolean found = false;
        for (int fd = highest(words); fd >= 0; fd--) {
            if ((watched(fd / Long.SIZE) & (1L << fd)) != 0 && !io.isOpen(fd)) {
                watch(fd, NONE);
                found = true;
            }
        }
        return found;
    }

    private void watch(int fd, int mask) {
        int word = fd / Long.SIZE;
        if (word >= readers.length) {
            // Only the length of readers is checked, so it grows last, in case memory runs out.
            writers = Arrays.copyOf(writers, 2 * word);
            readers = Arrays.copyOf(readers, 2 * word);
        }
        long bit = 1L << fd;
        readers[word] = (mask & READABLE) != 0 ? readers[word] | bit : readers[word] & ~bit;
        writers[word] = (mask & WRITABLE) != 0 ? writers[word] | bit : writers[word] & ~bit;
        words = Math.max(words, word + 1);
        // The wake-up pipe is always watched, so this ends.
        while (watched(words - 1) == 0) {
            words--;
        }
    }

    private long watched(int word) {
        return readers[word] | writers[word];
    }

    private int highest(int words) {
        return words * Long.SIZE - 1 - Long.numberOfLeadingZeros(watched(words - 1));
    }

    private void watchIfAllowed(int fd, int mask) throws IOException {
        if (fd > highestAllowed) {
            throw new IOException("select: this system cannot watch a descriptor above " + highestAllowed);
        }
        watch(fd, mask);
    }
}
