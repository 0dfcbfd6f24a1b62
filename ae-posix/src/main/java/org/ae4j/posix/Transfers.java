package org.ae4j.posix;

import static org.ae4j.posix.Abi.EINTR;
import static org.ae4j.posix.Abi.ENOTSOCK;
import static org.ae4j.posix.Abi.MSG_DONTWAIT;
import static org.ae4j.posix.Abi.MSG_NOSIGNAL;
import static org.ae4j.posix.Abi.OS;
import static org.ae4j.posix.Abi.SYS_RECVFROM;
import static org.ae4j.posix.Abi.SYS_SENDTO;

import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.nio.ReadOnlyBufferException;
import java.util.BitSet;
import org.ae4j.posix.internal.LibC;
import org.jspecify.annotations.Nullable;

/**
 * Moves bytes between a descriptor and a buffer: the only code that gives C an address in a user's buffer. Position
 * and limit are read once, so whatever another thread does to them, the call stays inside the buffer.
 *
 * <p>Each method returns the count, or the negated errno.
 */
final class Transfers {
    /** The most that one call moves through a heap buffer. More than any datagram. */
    private static final int MAX_STAGED = 256 * 1024;

    /** Older macOS lacks the flag, so sockets there get SO_NOSIGPIPE as they are made. */
    private static final int SEND_FLAGS = MSG_DONTWAIT | (OS == Os.MACOS ? 0 : MSG_NOSIGNAL);

    /**
     * glibc's functions are points where a thread may be cancelled, which costs each two atomic instructions. Linux's
     * own calls ignore their last argument, the address's length, when the address is null. Only on aarch64: x86-64
     * often runs under qemu-user, which does look at that argument.
     */
    private static final boolean RAW_CALLS = OS == Os.LINUX && Os.isArm();

    private static final Scratch STAGING = new Scratch();

    /** Loaded now, since at the first read there may be no descriptor left to open its class file with. */
    @SuppressWarnings("UnusedVariable")
    private static final Class<?> PRELOADED = KnownBuffer.class;

    private final LibC c;
    /**
     * recv and send skip the kernel's file layer, so they go first; these descriptors have refused them. A stale bit is
     * harmless, since read and write work on a socket too.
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
        if (into.isDirect()) {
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

    int out(int fd, ByteBuffer from, @Nullable NativeBuffer receiver) {
        int position = from.position();
        int length = Math.max(0, from.limit() - position);
        int count;
        if (from.isDirect()) {
            try {
                count = send(fd, address(from, position, length), length, receiver);
            } finally {
                Reference.reachabilityFence(from);
            }
        } else {
            length = Math.min(length, MAX_STAGED);
            NativeBuffer staging = STAGING.atLeast(length);
            staging.bytes().put(0, from, position, length);
            count = send(fd, staging.address(), length, receiver);
        }
        return advance(from, position, count);
    }

    private int receive(int fd, long address, int length, @Nullable NativeBuffer sender) {
        long name = sender == null ? 0 : sender.address();
        while (true) {
            long count;
            if (notSockets.get(fd) && name == 0) {
                count = c.read(fd, address, length);
            } else if (RAW_CALLS && name == 0) {
                count = c.syscall(SYS_RECVFROM, fd, address, length, MSG_DONTWAIT, 0);
            } else {
                count = c.recvfrom(
                        fd, address, length, MSG_DONTWAIT, name, name == 0 ? 0 : name + SocketAddresses.LENGTH);
            }
            int result = count >= 0 ? (int) count : -Errno.last();
            if (result >= 0 || !shouldRetry(fd, -result)) {
                return result;
            }
        }
    }

    private int send(int fd, long address, int length, @Nullable NativeBuffer receiver) {
        long name = receiver == null ? 0 : receiver.address();
        while (true) {
            long count;
            if (notSockets.get(fd) && name == 0) {
                count = c.write(fd, address, length);
            } else if (RAW_CALLS && name == 0) {
                count = c.syscall(SYS_SENDTO, fd, address, length, SEND_FLAGS, 0);
            } else {
                count = c.sendto(
                        fd, address, length, SEND_FLAGS, name, receiver == null ? 0 : SocketAddresses.length(receiver));
            }
            int result = count >= 0 ? (int) count : -Errno.last();
            if (result >= 0 || !shouldRetry(fd, -result)) {
                return result;
            }
        }
    }

    private boolean shouldRetry(int fd, int errno) {
        if (errno == ENOTSOCK && !notSockets.get(fd)) {
            notSockets.set(fd);
            return true;
        }
        return errno == EINTR;
    }

    @SuppressWarnings("ReturnValueIgnored") // The get is there for what it throws.
    private long address(ByteBuffer buffer, int position, int length) {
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
