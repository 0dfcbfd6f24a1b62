package org.ae4j.posix;

import static org.ae4j.posix.Abi.EINTR;
import static org.ae4j.posix.Abi.ENOTSOCK;
import static org.ae4j.posix.Abi.MSG_DONTWAIT;
import static org.ae4j.posix.Abi.MSG_NOSIGNAL;
import static org.ae4j.posix.Abi.OS;

import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.nio.ReadOnlyBufferException;
import java.util.BitSet;
import org.ae4j.posix.internal.LibC;
import org.jspecify.annotations.Nullable;

/**
 * Moves bytes between a descriptor and a buffer: with {@link DatagramBatches}, the only code that gives C an address in
 * a user's buffer. Position and limit are read once, so whatever another thread does to them, the call stays inside
 * the buffer.
 *
 * <p>Each method returns the count, or the negated errno.
 */
final class Transfers {
    /** The most that one call copies to or from heap buffers. The largest datagram fits. */
    static final int MAX_STAGED = 256 * 1024;

    /** Older macOS lacks the flag, so sockets there get SO_NOSIGPIPE as they are made. */
    private static final int SEND_FLAGS = MSG_DONTWAIT | (OS == Os.MACOS ? 0 : MSG_NOSIGNAL);

    /** The most buffers that one call takes. IOV_MAX has this value on every supported system. */
    private static final int MAX_VECTORS = 1024;

    // These are offsets in a struct msghdr, and in the array of struct iovec that follows it.
    private static final int MSG_IOV = 16, MSG_IOVLEN = 24, VECTORS = 56, IOVEC_SIZE = 16, IOV_LEN = 8;
    private static final Scratch STAGING = new Scratch(), MESSAGE = new Scratch();

    /** This loads the class early, since at the first read there may be no descriptor left to open its class file with. */
    @SuppressWarnings("UnusedVariable")
    private static final Class<?> PRELOADED = KnownBuffer.class;

    private final LibC c;
    /**
     * The descriptors that have turned out not to be sockets. Any other is tried with the socket calls first, which can
     * be told not to block or raise SIGPIPE. A stale bit is harmless, since read and write work on a socket too.
     */
    private final BitSet notSockets = new BitSet();

    private @Nullable KnownBuffer knownBuffers;

    Transfers(LibC c) {
        this.c = c;
    }

    void forget(int fd) {
        notSockets.clear(fd);
    }

    int in(int fd, ByteBuffer into, @Nullable NativeBuffer sender) {
        if (into.isReadOnly()) {
            throw new ReadOnlyBufferException();
        }
        int position = into.position();
        int length = Math.max(0, into.limit() - position);
        int count;
        if (length == 0) {
            // Given no room, macOS returns 0 even if nothing waits, which would look like an empty datagram.
            count = Math.min(0, receive(fd, STAGING.atLeast(1).address(), 1, sender));
        } else if (into.isDirect()) {
            try {
                count = receive(fd, address(into, position, length), length, sender);
            } finally {
                Reference.reachabilityFence(into);
            }
        } else {
            length = Math.min(length, MAX_STAGED);
            NativeBuffer staging = STAGING.atLeast(length);
            count = receive(fd, staging.address(), length, sender);
            into.put(position, staging.bytes(), 0, Math.max(0, count));
        }
        return advance(into, position, count);
    }

    /** Reads a file at an offset. */
    int inAt(int file, long offset, ByteBuffer into) {
        if (into.isReadOnly()) {
            throw new ReadOnlyBufferException();
        }
        int position = into.position();
        // The kernel refuses a range whose end overflows.
        int length = (int) Math.min(Math.max(0, into.limit() - position), Long.MAX_VALUE - offset);
        int count;
        if (into.isDirect()) {
            try {
                count = readAt(file, offset, address(into, position, length), length);
            } finally {
                Reference.reachabilityFence(into);
            }
        } else {
            length = Math.min(length, MAX_STAGED);
            NativeBuffer staging = STAGING.atLeast(length);
            count = readAt(file, offset, staging.address(), length);
            into.put(position, staging.bytes(), 0, Math.max(0, count));
        }
        return advance(into, position, count);
    }

    int out(int fd, ByteBuffer from, @Nullable NativeBuffer receiver) {
        return out(fd, from, receiver, 0);
    }

    int out(int fd, ByteBuffer from, @Nullable NativeBuffer receiver, int flags) {
        int position = from.position();
        int length = Math.max(0, from.limit() - position);
        int count;
        if (from.isDirect()) {
            try {
                count = send(fd, address(from, position, length), length, receiver, flags);
            } finally {
                Reference.reachabilityFence(from);
            }
        } else {
            length = Math.min(length, MAX_STAGED);
            NativeBuffer staging = STAGING.atLeast(length);
            staging.bytes().put(0, from, position, length);
            count = send(fd, staging.address(), length, receiver, flags);
        }
        return advance(from, position, count);
    }

    int gather(int fd, ByteBuffer[] from, int offset, int length) {
        NativeBuffer message = MESSAGE.atLeast(VECTORS + Math.min(length, MAX_VECTORS) * IOVEC_SIZE);
        int count;
        try {
            int vectors = listVectors(message.bytes(), from, offset, length);
            count = vectors == 0 ? 0 : sendVectors(fd, message, vectors);
        } finally {
            Reference.reachabilityFence(from);
        }
        for (int i = offset, left = count; left > 0; i++) {
            left -= advance(from[i], from[i].position(), Math.min(left, from[i].remaining()));
        }
        return count;
    }

    /** Lists the buffers up to the first that does not fit whole into one call. Returns how many it listed. */
    private int listVectors(ByteBuffer message, ByteBuffer[] from, int offset, int length) {
        NativeBuffer staging = STAGING.atLeast(stagedSize(from, offset, length));
        int stagingSize = Math.min(staging.bytes().capacity(), MAX_STAGED);
        int vectors = 0, staged = 0, total = 0;
        boolean whole = true;
        for (int i = offset; i < offset + length && vectors < MAX_VECTORS && whole; i++) {
            ByteBuffer buffer = from[i];
            int position = buffer.position();
            int remaining = Math.max(0, buffer.limit() - position);
            int size = Math.min(remaining, Integer.MAX_VALUE - total);
            long address;
            if (buffer.isDirect()) {
                address = address(buffer, position, size);
            } else {
                size = Math.min(size, stagingSize - staged);
                staging.bytes().put(staged, buffer, position, size);
                address = staging.address() + staged;
                staged += size;
            }
            if (size > 0) {
                int at = VECTORS + vectors++ * IOVEC_SIZE;
                message.putLong(at, address).putLong(at + IOV_LEN, size);
            }
            total += size;
            whole = size == remaining;
        }
        return vectors;
    }

    private static int stagedSize(ByteBuffer[] from, int offset, int length) {
        long size = 0;
        for (int i = offset; i < offset + length && size < MAX_STAGED; i++) {
            size += from[i].isDirect() ? 0 : from[i].remaining();
        }
        return (int) Math.min(size, MAX_STAGED);
    }

    private int sendVectors(int fd, NativeBuffer message, int vectors) {
        long list = message.address() + VECTORS;
        // Nothing writes the header's other fields, so they stay zero. Where the count is an int, padding follows it.
        message.bytes().putLong(MSG_IOV, list).putLong(MSG_IOVLEN, vectors);
        while (true) {
            long count =
                    notSockets.get(fd) ? c.writev(fd, list, vectors) : c.sendmsg(fd, message.address(), SEND_FLAGS);
            int result = resultOf(count);
            if (!shouldRetry(fd, result)) {
                return result;
            }
        }
    }

    private int receive(int fd, long address, int length, @Nullable NativeBuffer sender) {
        long name = sender == null ? 0 : sender.address();
        while (true) {
            long count;
            if (notSockets.get(fd) && name == 0) {
                count = c.read(fd, address, length);
            } else {
                count = c.recvfrom(
                        fd, address, length, MSG_DONTWAIT, name, name == 0 ? 0 : name + SocketAddresses.LENGTH);
            }
            int result = resultOf(count);
            if (!shouldRetry(fd, result)) {
                return result;
            }
        }
    }

    private int readAt(int file, long offset, long address, int length) {
        while (true) {
            int result = resultOf(c.pread(file, address, length, offset));
            if (result != -EINTR) {
                return result;
            }
        }
    }

    private int send(int fd, long address, int length, @Nullable NativeBuffer receiver, int flags) {
        long name = receiver == null ? 0 : receiver.address();
        while (true) {
            long count;
            if (notSockets.get(fd) && name == 0) {
                count = c.write(fd, address, length);
            } else {
                count = c.sendto(
                        fd,
                        address,
                        length,
                        SEND_FLAGS | flags,
                        name,
                        receiver == null ? 0 : SocketAddresses.length(receiver));
            }
            int result = resultOf(count);
            if (!shouldRetry(fd, result)) {
                return result;
            }
        }
    }

    private static int resultOf(long count) {
        return count >= 0 ? (int) count : -Errno.last();
    }

    private boolean shouldRetry(int fd, int result) {
        if (result == -ENOTSOCK && !notSockets.get(fd)) {
            notSockets.set(fd);
            return true;
        }
        return result == -EINTR;
    }

    @SuppressWarnings("ReturnValueIgnored") // The get is there for what it throws.
    long address(ByteBuffer buffer, int position, int length) {
        if (length > 0) {
            // A view of a memory segment that has been closed throws here, rather than let C use freed memory.
            buffer.get(position);
        }
        KnownBuffer known = KnownBuffer.find(knownBuffers, buffer);
        return (known == null ? lookUp(buffer) : known.address) + position;
    }

    private long lookUp(ByteBuffer buffer) {
        long address = NativeBuffer.addressOf(buffer);
        knownBuffers = KnownBuffer.add(knownBuffers, buffer, address);
        return address;
    }

    private static int advance(ByteBuffer buffer, int position, int count) {
        if (count > 0) {
            buffer.position(position + count);
        }
        return count;
    }
}
