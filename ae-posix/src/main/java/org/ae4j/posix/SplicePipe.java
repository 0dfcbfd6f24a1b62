package org.ae4j.posix;

import static org.ae4j.posix.Abi.EINTR;
import static org.ae4j.posix.Abi.EINVAL;
import static org.ae4j.posix.Abi.ENOMEM;
import static org.ae4j.posix.Abi.ENOSYS;
import static org.ae4j.posix.Abi.EPERM;
import static org.ae4j.posix.Abi.EPIPE;
import static org.ae4j.posix.Abi.F_SETPIPE_SZ;
import static org.ae4j.posix.Abi.OS;
import static org.ae4j.posix.Abi.SPLICE_F_NONBLOCK;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.ae4j.posix.internal.LibC;

/**
 * The pipe through which Linux's {@code splice} moves bytes from one socket to another. It is opened at the first
 * transfer. All of a loop's connections share it, so it never holds a byte between two transfers. One thread at a time
 * may use it.
 */
public final class SplicePipe implements Closeable {
    private static final int SIZE = 256 * 1024;
    private static final int NO_FD = -1;
    /** gVisor's splice delivers the wrong bytes after the first 64 KiB. */
    private static final boolean SPLICES = OS == Os.LINUX && !Os.isGvisor();

    private final LibC c;
    private final PosixIo io;
    private final Transfers transfers;
    private int readEnd = NO_FD;
    private int writeEnd = NO_FD;

    SplicePipe(LibC c, PosixIo io, Transfers transfers) {
        this.c = c;
        this.io = io;
        this.transfers = transfers;
    }

    /** As {@link PosixIo#transfer}. */
    int transfer(int from, int to, ByteBuffer rest) throws IOException {
        int count = rest.hasRemaining() && ensureOpen() ? fill(from, Math.min(rest.remaining(), SIZE)) : 0;
        if (count == 0) {
            // splice also moves nothing at urgent data, so a read must tell whether the stream is idle or has ended.
            return io.read(from, rest);
        }
        int left = count;
        try {
            left -= (int) Math.max(0, c.splice(readEnd, 0, to, 0, count, SPLICE_F_NONBLOCK));
            while (left > 0) {
                int taken = transfers.in(readEnd, rest, null);
                if (taken <= 0) {
                    throw Errno.exception("transfer", taken == 0 ? EPIPE : -taken);
                }
                left -= taken;
            }
            return count;
        } finally {
            if (left > 0) {
                // What is left in the pipe must not reach another connection.
                close();
            }
        }
    }

    /** Closes the pipe, if one is open. */
    @Override
    public void close() {
        if (readEnd != NO_FD) {
            io.close(readEnd);
            io.close(writeEnd);
            readEnd = writeEnd = NO_FD;
        }
    }

    /** Returns how many bytes went into the pipe. A socket's error is thrown, since the kernel reports it only once. */
    private int fill(int from, int most) throws IOException {
        long count = c.splice(from, 0, writeEnd, 0, most, SPLICE_F_NONBLOCK);
        int errno = count < 0 ? Errno.last() : 0;
        return switch (errno) {
            case 0 -> (int) count;
            case EINTR, EINVAL, ENOMEM, ENOSYS, EPERM -> 0;
            default -> Errno.wouldBlock("read", errno);
        };
    }

    private boolean ensureOpen() {
        if (readEnd == NO_FD && SPLICES) {
            try {
                int[] ends = io.pipe();
                readEnd = ends[0];
                writeEnd = ends[1];
                // This is refused once the user's pipes have used up their quota. A smaller pipe works too.
                c.fcntl(writeEnd, F_SETPIPE_SZ, SIZE);
            } catch (IOException e) {
                // The process is out of descriptors, and a plain read needs none.
            }
        }
        return readEnd != NO_FD;
    }
}
