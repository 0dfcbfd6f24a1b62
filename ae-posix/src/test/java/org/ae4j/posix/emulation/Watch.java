package org.ae4j.posix.emulation;

import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.List;
import org.ae4j.posix.Abi;
import org.ae4j.posix.Errno;
import org.ae4j.posix.NativeBuffer;
import org.ae4j.posix.Scratch;

/** An emulated kernel's interest in a descriptor. As on the BSDs and illumos, it ends when that number is closed. */
public final class Watch {
    private static final Scratch ARGUMENTS = new Scratch();

    public final int fd;
    public final int events;
    public final long user;
    public final Linux.File file;
    /** The poll bits that {@link #await} last found. */
    public int found;

    public Watch(int fd, int events, long user) {
        this.fd = fd;
        this.events = events;
        this.user = user;
        this.file = Linux.fileOf(fd);
    }

    /** The emulation does not see {@code close}, so it looks whether the number still means the same file. */
    public boolean isClosed() {
        Linux.File now = Linux.fileOf(fd);
        return now == null || now.inode() != file.inode() || now.device() != file.device();
    }

    /**
     * Waits with Linux's {@code ppoll}, and returns the ready ones in their order. It throws after a signal.
     *
     * @param nanos negative for no limit
     */
    public static List<Watch> await(Collection<Watch> watches, long nanos) throws InterruptedIOException {
        long deadline = System.nanoTime() + nanos;
        for (List<Watch> open = List.copyOf(watches); ; ) {
            ppoll(open, nanos < 0 ? -1 : Math.max(0, deadline - System.nanoTime()));
            List<Watch> woken = open.stream().filter(watch -> watch.found != 0).toList();
            List<Watch> ready =
                    woken.stream().filter(watch -> !watch.isClosed()).toList();
            if (!ready.isEmpty() || woken.isEmpty()) {
                return ready;
            }
            open = open.stream().filter(watch -> watch.found == 0).toList();
        }
    }

    private static void ppoll(List<Watch> watches, long nanos) throws InterruptedIOException {
        NativeBuffer arguments = ARGUMENTS.atLeast(16 + 8 * watches.size());
        ByteBuffer bytes = arguments.bytes().putLong(0, nanos / 1_000_000_000).putLong(8, nanos % 1_000_000_000);
        for (int i = 0; i < watches.size(); i++) {
            bytes.putInt(16 + 8 * i, watches.get(i).fd).putInt(20 + 8 * i, watches.get(i).events);
        }
        if (Linux.C.ppoll(arguments.address() + 16, watches.size(), nanos < 0 ? 0 : arguments.address(), 0) < 0) {
            int errno = Errno.last();
            if (errno != Abi.EINTR) {
                throw new AssertionError("ppoll failed with errno " + errno);
            }
            throw new InterruptedIOException();
        }
        for (int i = 0; i < watches.size(); i++) {
            watches.get(i).found = bytes.getChar(22 + 8 * i);
        }
    }
}
