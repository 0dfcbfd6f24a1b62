package org.ae4j.posix;

import static org.ae4j.posix.Abi.ENOPROTOOPT;
import static org.ae4j.posix.Abi.FIONWRITE;
import static org.ae4j.posix.Abi.IPPROTO_TCP;
import static org.ae4j.posix.Abi.SIOCOUTQ;
import static org.ae4j.posix.Abi.SOL_SOCKET;
import static org.ae4j.posix.Abi.SO_NWRITE;
import static org.ae4j.posix.Abi.TCPS_CLOSED;
import static org.ae4j.posix.Abi.TCPS_FIN_WAIT_1;
import static org.ae4j.posix.Abi.TCPS_LAST_ACK;
import static org.ae4j.posix.Abi.TCP_CONNECTION_INFO;
import static org.ae4j.posix.Abi.TCP_INFO;

import java.io.IOException;
import org.ae4j.AeIo;
import org.ae4j.posix.internal.LibC;
import org.jspecify.annotations.Nullable;

/** Counts the bytes that the kernel holds until the peer acknowledges them, with the end of the stream as one. */
final class SendQueues {
    /** The offset of the value's length, which follows the value. */
    private static final int LENGTH = Integer.BYTES;

    private static final Scratch VALUE = new Scratch();

    private final LibC c;
    private final @Nullable Os os;

    SendQueues(LibC c, @Nullable Os os) {
        this.c = c;
        this.os = os;
    }

    /** Linux and macOS keep the count after a reset. FreeBSD empties the queue. */
    int length(int fd) throws IOException {
        NativeBuffer value = VALUE.atLeast(LENGTH + Integer.BYTES);
        if (os == Os.LINUX) {
            int result = c.ioctl(fd, SIOCOUTQ, value.address());
            // gVisor does not count.
            return result < 0 && Errno.last() == ENOPROTOOPT ? AeIo.UNKNOWN : count(result, value);
        }
        if (os == Os.MACOS) {
            return withEnd(count(getOption(fd, SOL_SOCKET, SO_NWRITE, value), value), fd, TCP_CONNECTION_INFO, value);
        }
        if (os == Os.FREEBSD) {
            return withEnd(count(c.ioctl(fd, FIONWRITE, value.address()), value), fd, TCP_INFO, value);
        }
        return AeIo.UNKNOWN;
    }

    /**
     * macOS and FreeBSD count data only, so the end of the stream is read from TCP's state, which is the first byte of the
     * option. A flag of our own would not follow a descriptor to another loop.
     */
    private int withEnd(int data, int fd, int infoOption, NativeBuffer value) {
        // The kernel refuses the question once it has dropped the connection.
        int state = getOption(fd, IPPROTO_TCP, infoOption, value) < 0
                ? TCPS_CLOSED
                : value.bytes().get(0);
        // If data was lost, so was any end behind it. A caller that subtracts the end must not arrive at 0.
        boolean endCounts = state == TCPS_CLOSED ? data > 0 : state >= TCPS_FIN_WAIT_1 && state <= TCPS_LAST_ACK;
        return endCounts ? data + 1 : data;
    }

    private int getOption(int fd, int level, int name, NativeBuffer value) {
        value.bytes().putInt(LENGTH, Integer.BYTES);
        return c.getsockopt(fd, level, name, value.address(), value.address() + LENGTH);
    }

    private static int count(int result, NativeBuffer value) throws IOException {
        Descriptors.check("unacknowledged", result);
        return value.bytes().getInt(0);
    }
}
