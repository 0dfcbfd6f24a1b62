package org.ae4j.posix;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.ae4j.posix.Abi.EACCES;
import static org.ae4j.posix.Abi.EINTR;
import static org.ae4j.posix.Abi.EINVAL;
import static org.ae4j.posix.Abi.ENOENT;
import static org.ae4j.posix.Abi.ENOSYS;
import static org.ae4j.posix.Abi.EOVERFLOW;
import static org.ae4j.posix.Abi.EPERM;
import static org.ae4j.posix.Abi.IPPROTO_TCP;
import static org.ae4j.posix.Abi.MFD_CLOEXEC;
import static org.ae4j.posix.Abi.MSG_MORE;
import static org.ae4j.posix.Abi.OS;
import static org.ae4j.posix.Abi.O_CLOEXEC;
import static org.ae4j.posix.Abi.O_NOCTTY;
import static org.ae4j.posix.Abi.O_NONBLOCK;
import static org.ae4j.posix.Abi.TCP_CORK;

import java.io.IOException;
import java.net.URLDecoder;
import java.nio.ByteBuffer;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystems;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import org.ae4j.posix.internal.LibC;

/** Opens files, on disk or in memory, reads them, and sends them with Linux's {@code sendfile}. */
final class FileSender {
    /**
     * The kernel sends a long file in steps, and an acknowledgement between two of them pushes out a short packet. From this
     * size on, corking the socket for the call saves more than its two system calls cost.
     */
    private static final int LEAST_CORKED = 256 << 10;

    /** The most that one call copies of a file that the kernel cannot send. What the socket refuses is read again. */
    private static final int MOST_COPIED = 64 << 10;

    private static final Scratch ARGUMENT = new Scratch(), PIECE = new Scratch();

    private final LibC c;
    private final Transfers transfers;
    private final SocketOptions options;

    FileSender(LibC c, Transfers transfers, SocketOptions options) {
        this.c = c;
        this.transfers = transfers;
        this.options = options;
    }

    int open(Path file) throws IOException {
        requireLinux();
        if (!file.getFileSystem().equals(FileSystems.getDefault())) {
            throw new UnsupportedOperationException("the system cannot open " + file.toUri());
        }
        // A URI keeps the name's own bytes, where toString loses those that the locale cannot decode.
        long name = cString(URLDecoder.decode(file.toUri().getRawPath().replace("+", "%2B"), ISO_8859_1));
        while (true) {
            // The loop has checked that this is a regular file. The flags are for a FIFO or a terminal that replaces
            // it.
            int fd = c.open(name, O_NONBLOCK | O_NOCTTY | O_CLOEXEC, 0);
            if (fd >= 0) {
                return fd;
            }
            int errno = Errno.last();
            if (errno != EINTR) {
                throw switch (errno) {
                    case ENOENT -> new NoSuchFileException(file.toString());
                    case EACCES -> new AccessDeniedException(file.toString());
                    default -> Errno.exception("open " + file, errno);
                };
            }
        }
    }

    /** Makes an empty file in memory. */
    int create() throws IOException {
        requireLinux();
        int errno;
        try {
            int fd = c.memfd_create(cString("ae4j"), MFD_CLOEXEC);
            if (fd >= 0) {
                return fd;
            }
            errno = Errno.last();
        } catch (UnsatisfiedLinkError e) {
            errno = ENOSYS; // glibc has the function from 2.27.
        }
        if (errno == ENOSYS || errno == EPERM) {
            throw new UnsupportedOperationException(Errno.message("memfd_create", errno));
        }
        throw Errno.exception("memfd_create", errno);
    }

    void fill(int file, ByteBuffer content) throws IOException {
        for (ByteBuffer left = content.duplicate(); left.hasRemaining(); ) {
            int count = transfers.out(file, left, null);
            if (count < 0) {
                throw Errno.exception("memoryFile", -count);
            }
        }
    }

    int read(int file, long position, ByteBuffer into) throws IOException {
        requireLinux();
        if (!into.hasRemaining()) {
            return 0;
        }
        int count = transfers.inAt(file, position, into);
        if (count < 0) {
            throw Errno.exception("readFile", -count);
        }
        return count == 0 ? -1 : count;
    }

    long send(int fd, ByteBuffer head, int file, long position, long count) throws IOException {
        requireLinux();
        boolean corked = count >= LEAST_CORKED;
        if (corked) {
            options.trySet(fd, IPPROTO_TCP, TCP_CORK, 1);
        }
        boolean headWaits = false;
        long sent = 0;
        try {
            int headSent = head.hasRemaining() ? transfers.out(fd, head, null, count > 0 ? MSG_MORE : 0) : 0;
            if (headSent < 0) {
                return Errno.wouldBlock("sendFile", -headSent);
            }
            headWaits = headSent > 0 && count > 0;
            sent = head.hasRemaining() || count == 0 ? 0 : sendBody(fd, file, position, count);
            return sent;
        } finally {
            // MSG_MORE makes the kernel hold the head until more bytes follow. If none did, this flushes it too.
            if (corked || (headWaits && sent <= 0)) {
                options.trySet(fd, IPPROTO_TCP, TCP_CORK, 0);
            }
        }
    }

    private long sendBody(int fd, int file, long position, long count) throws IOException {
        NativeBuffer offset = ARGUMENT.atLeast(Long.BYTES);
        offset.bytes().putLong(0, position);
        while (true) {
            // The kernel refuses a range whose end overflows.
            long sent = c.sendfile(fd, file, offset.address(), Math.min(count, Long.MAX_VALUE - position));
            if (sent >= 0) {
                return sent == 0 ? -1 : sent;
            }
            int errno = Errno.last();
            if (errno == EINVAL || errno == ENOSYS) {
                return copyBody(fd, file, position, count);
            }
            if (errno != EINTR) {
                // EOVERFLOW is for a position past the largest file that the file system can hold.
                return errno == EOVERFLOW ? -1 : Errno.wouldBlock("sendFile", errno);
            }
        }
    }

    /** Some file systems refuse {@code sendfile}, as {@code /proc} does for most of its files. */
    private long copyBody(int fd, int file, long position, long count) throws IOException {
        ByteBuffer piece = PIECE.atLeast(MOST_COPIED).bytes().clear().limit((int) Math.min(count, MOST_COPIED));
        if (read(file, position, piece) < 0) {
            return -1;
        }
        int sent = transfers.out(fd, piece.flip(), null);
        return sent >= 0 ? sent : Errno.wouldBlock("sendFile", -sent);
    }

    private static long cString(String bytes) {
        NativeBuffer string = ARGUMENT.atLeast(bytes.length() + 1);
        string.bytes().put(0, bytes.getBytes(ISO_8859_1)).put(bytes.length(), (byte) 0);
        return string.address();
    }

    private static void requireLinux() {
        if (OS != Os.LINUX) {
            throw new UnsupportedOperationException("this backend can send files on Linux only, and this is " + OS);
        }
    }
}
