package org.ae4j.kqueue;

import static org.ae4j.posix.Abi.EBADF;
import static org.ae4j.posix.Abi.EINTR;
import static org.ae4j.posix.Abi.EINVAL;
import static org.ae4j.posix.Abi.ENOENT;
import static org.ae4j.posix.Abi.ENOMEM;
import static org.ae4j.posix.Abi.EPIPE;
import static org.ae4j.posix.emulation.Linux.POLLERR;
import static org.ae4j.posix.emulation.Linux.POLLHUP;
import static org.ae4j.posix.emulation.Linux.POLLIN;
import static org.ae4j.posix.emulation.Linux.POLLOUT;
import static org.ae4j.posix.emulation.Linux.POLLRDHUP;
import static org.ae4j.posix.emulation.Linux.fail;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.ae4j.kqueue.internal.LibKqueue;
import org.ae4j.posix.Os;
import org.ae4j.posix.PosixIo;
import org.ae4j.posix.emulation.Linux;
import org.ae4j.posix.emulation.Watch;
import org.ae4j.spi.AePoller;

/** One kqueue, emulated over Linux's {@code ppoll}. It shares no layout or constant with the poller. */
class KeventEmulation implements LibKqueue {
    static final int ENODEV = 19;

    private static final short READ = -1, WRITE = -2;
    private static final int ADD = 0x1, DELETE = 0x2, RECEIPT = 0x40, ERROR = 0x4000, EOF = 0x8000;
    /** A hundred million seconds, past which macOS refuses a time-out. */
    private static final long MACOS_MAX_NANOS = 100_000_000 * 1_000_000_000L;

    /** The errno of each change that has failed. */
    final List<Integer> refusals = new ArrayList<>();
    /** Makes every new write entry fail. */
    boolean outOfMemory;

    private final Os os;
    private final int size;
    private final Map<Key, Watch> entries = new LinkedHashMap<>();
    private int kqueue = -1;

    private record Key(int fd, short filter) {
        static Key of(Watch watch) {
            return new Key(watch.fd, watch.events == POLLOUT ? WRITE : READ);
        }
    }

    KeventEmulation(Os os) {
        this.os = os;
        this.size = os == Os.FREEBSD ? 64 : 32;
    }

    final AePoller openPoller() throws IOException {
        return new KqueuePoller(this, Layout.of(os, System.getProperty("os.arch")), PosixIo.open());
    }

    @Override
    public int kqueue() {
        kqueue = Linux.placeholder();
        return kqueue;
    }

    @Override
    public int kevent(int queue, long changes, int changeCount, long events, int maxEvents, long timeout) {
        long nanos = Linux.nanosAt(timeout);
        if (queue != kqueue) {
            return fail(EBADF);
        }
        if (nanos < -1 || (os == Os.MACOS && nanos > MACOS_MAX_NANOS)) {
            return fail(EINVAL);
        }
        int count = 0;
        for (int i = 0; i < changeCount; i++) {
            ByteBuffer change = entry(changes, i);
            int flags = change.getChar(10);
            int errno = apply(change);
            if (errno != 0) {
                refusals.add(errno);
            }
            if (count < maxEvents && (errno != 0 || (flags & RECEIPT) != 0)) {
                entry(events, count++)
                        .put(0, change, 0, size)
                        .putChar(10, (char) ERROR)
                        .putLong(16, errno);
            } else if (errno != 0) {
                // With no room for the error, the later changes are never made.
                return fail(errno);
            }
        }
        return count > 0 || maxEvents == 0 ? count : scan(events, maxEvents, nanos);
    }

    @Override
    public int fstat(int fd, long stat) {
        Linux.File file = Linux.fileOf(fd);
        if (file == null) {
            return fail(EBADF);
        }
        int statSize = os == Os.MACOS ? 144 : os == Os.FREEBSD ? 224 : 128;
        int modeOffset = os == Os.MACOS ? 4 : os == Os.FREEBSD ? 24 : 0;
        Linux.memory(stat, statSize).put(new byte[statSize]).putChar(modeOffset, (char) file.mode());
        return 0;
    }

    @Override
    public int isatty(int fd) {
        return Linux.C.isatty(fd);
    }

    private ByteBuffer entry(long list, int index) {
        return Linux.memory(list + (long) index * size, size);
    }

    private int apply(ByteBuffer change) {
        for (int at = 32; at < size; at += 8) {
            assertEquals(0, change.getLong(at), "FreeBSD's extension fields");
        }
        Key key = new Key(Math.toIntExact(change.getLong(0)), change.getShort(8));
        int action = change.getChar(10) & ~RECEIPT;
        if ((key.filter != READ && key.filter != WRITE)
                || (action != ADD && action != DELETE)
                || change.getInt(12) != 0) {
            return EINVAL;
        }
        Watch watch = new Watch(key.fd, key.filter == READ ? POLLIN | POLLRDHUP : POLLOUT, change.getLong(24));
        if (watch.file == null) {
            return os == Os.MACOS && action == DELETE ? ENOENT : EBADF;
        }
        if (action == DELETE) {
            Watch deleted = entries.remove(key);
            return deleted == null || deleted.isClosed() ? ENOENT : 0;
        }
        return add(key, watch);
    }

    private int add(Key key, Watch watch) {
        if (outOfMemory && key.filter == WRITE) {
            return ENOMEM;
        }
        // macOS refuses /dev/null and /dev/tty; FreeBSD any device whose driver has no filter.
        if (watch.file.isDevice() && os != Os.OPENBSD) {
            return os == Os.MACOS ? EINVAL : ENODEV;
        }
        boolean widowed = watch.file.isPipe() && isHungUp(watch) && (os == Os.MACOS || key.filter == WRITE);
        // Old macOS keeps the entry in spite of the error.
        if (!widowed || os == Os.MACOS) {
            entries.put(key, watch);
        }
        return widowed ? EPIPE : 0;
    }

    private int scan(long events, int maxEvents, long nanos) {
        List<Watch> ready;
        try {
            ready = Watch.await(
                    entries.values().stream()
                            .filter(watch -> !isAtEndOfFile(watch))
                            .toList(),
                    nanos);
        } catch (InterruptedIOException e) {
            return fail(EINTR);
        }
        int count = Math.min(ready.size(), maxEvents);
        for (int i = 0; i < count; i++) {
            Watch watch = ready.get(i);
            Key key = Key.of(watch);
            boolean ended = (watch.found & (POLLRDHUP | POLLHUP | POLLERR)) != 0;
            entry(events, i)
                    .put(new byte[size])
                    .putLong(0, watch.fd)
                    .putShort(8, key.filter)
                    .putChar(10, (char) (ADD | RECEIPT | (ended ? EOF : 0)))
                    .putLong(24, watch.user);
            // What has been reported goes to the back of the queue.
            entries.put(key, entries.remove(key));
        }
        return count;
    }

    private static boolean isHungUp(Watch watch) {
        try {
            return !Watch.await(List.of(watch), 0).isEmpty() && (watch.found & (POLLHUP | POLLERR)) != 0;
        } catch (InterruptedIOException e) {
            return isHungUp(watch);
        }
    }

    private static boolean isAtEndOfFile(Watch watch) {
        return watch.file.isRegular()
                && Key.of(watch).filter == READ
                && !watch.isClosed()
                && Linux.C.lseek(watch.fd, 0, 1) >= Linux.fileOf(watch.fd).size();
    }
}
