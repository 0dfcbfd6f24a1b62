package org.ae4j.posix.emulation;

import com.kenai.jffi.LastError;
import com.kenai.jffi.MemoryIO;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import jnr.ffi.LibraryLoader;
import org.ae4j.posix.NativeBuffer;
import org.ae4j.posix.Scratch;

/** What the emulations of other kernels' pollers take from Linux. */
public final class Linux {
    public static final int POLLIN = 0x1, POLLOUT = 0x4, POLLERR = 0x8, POLLHUP = 0x10, POLLRDHUP = 0x2000;
    public static final Calls C = LibraryLoader.create(Calls.class).load("c");

    private static final int AT_EMPTY_PATH = 0x1000, STATX_BASIC_STATS = 0x7ff, EFD_CLOEXEC = 0x80000;
    private static final Scratch STATX = new Scratch();

    public interface Calls {
        int eventfd(int initialValue, int flags);

        int statx(int fd, String path, int flags, int mask, long statx);

        int poll(long fds, long count, int millis);

        int ppoll(long fds, long count, long timeout, long signals);

        int open(String path, int flags);

        long lseek(int fd, long offset, int whence);

        int fcntl(int fd, int command, int argument);

        int isatty(int fd);
    }

    /** The file behind a descriptor. */
    public record File(int mode, long device, long inode, long size) {
        public boolean isRegular() {
            return (mode & 0xf000) == 0x8000;
        }

        public boolean isPipe() {
            return (mode & 0xf000) == 0x1000;
        }

        public boolean isDevice() {
            return (mode & 0xf000) == 0x2000;
        }
    }

    private Linux() {}

    /** A descriptor for an emulated queue, so that it has a number and counts against the limit. */
    public static int placeholder() {
        return C.eventfd(0, EFD_CLOEXEC);
    }

    /** Null if the descriptor is not open. */
    public static File fileOf(int fd) {
        NativeBuffer statx = STATX.atLeast(256);
        if (fd < 0 || C.statx(fd, "", AT_EMPTY_PATH, STATX_BASIC_STATS, statx.address()) < 0) {
            return null;
        }
        ByteBuffer bytes = statx.bytes();
        return new File(bytes.getChar(28), bytes.getLong(136), bytes.getLong(32), bytes.getLong(40));
    }

    /** The caller's memory at an address. */
    public static ByteBuffer memory(long address, int size) {
        return MemoryIO.getInstance().newDirectByteBuffer(address, size).order(ByteOrder.nativeOrder());
    }

    /** A {@code timespec} in nanoseconds: -1 for a null pointer, and -2 if it is malformed. */
    public static long nanosAt(long timespec) {
        if (timespec == 0) {
            return -1;
        }
        long seconds = memory(timespec, 16).getLong(0),
                nanos = memory(timespec, 16).getLong(8);
        if (seconds < 0 || nanos < 0 || nanos >= 1_000_000_000) {
            return -2;
        }
        return Math.min(seconds, Integer.MAX_VALUE) * 1_000_000_000 + nanos;
    }

    /** Fails as a system call does. */
    public static int fail(int errno) {
        LastError.getInstance().set(errno);
        return -1;
    }
}
