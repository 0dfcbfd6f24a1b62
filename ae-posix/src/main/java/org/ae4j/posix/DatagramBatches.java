package org.ae4j.posix;

import static org.ae4j.posix.Abi.EAGAIN;
import static org.ae4j.posix.Abi.ECONNREFUSED;
import static org.ae4j.posix.Abi.EINTR;
import static org.ae4j.posix.Abi.ENOPROTOOPT;
import static org.ae4j.posix.Abi.MSG_DONTWAIT;
import static org.ae4j.posix.Abi.MSG_NOSIGNAL;
import static org.ae4j.posix.Abi.SOL_UDP;
import static org.ae4j.posix.Abi.UDP_SEGMENT;
import static org.ae4j.posix.KnownPeers.NAME_SIZE;

import java.io.IOException;
import java.lang.ref.Reference;
import java.net.SocketAddress;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.ae4j.posix.KnownPeers.Name;
import org.ae4j.posix.internal.LibC;
import org.jspecify.annotations.Nullable;

/**
 * Moves many datagrams in one call, on Linux. A run of equal datagrams to one peer goes as one message, which the kernel or
 * the device cuts up again.
 *
 * <p>Each method returns the count of datagrams, or the negated errno.
 */
final class DatagramBatches {
    /** More messages in a call would save nothing that can be measured. */
    private static final int MOST_MESSAGES = 64;
    /** What every kernel that can segment accepts in one message. */
    private static final int MOST_SEGMENTS = 64, MOST_RUN_BYTES = 65_507;

    // These are offsets in a struct mmsghdr.
    private static final int NAME_LENGTH = 8, IOV = 16, IOV_COUNT = 24, CONTROL = 32, CONTROL_LENGTH = 40;
    private static final int MOVED = 56, HEADER_SIZE = 64;
    // Each header has an annex: a struct iovec, a struct cmsghdr with its value, and an address.
    private static final int IOV_LENGTH = 8, CMSG = 16, CMSG_LEN = 18, CMSG_SPACE = 24, NAME = CMSG + CMSG_SPACE;
    private static final int ANNEXES = MOST_MESSAGES * HEADER_SIZE, ANNEX_SIZE = NAME + NAME_SIZE;
    private static final int TABLE_SIZE = ANNEXES + MOST_MESSAGES * ANNEX_SIZE;
    private static final Scratch TABLE = new Scratch(), STAGING = new Scratch();

    private final LibC c;
    private final Transfers transfers;
    private final KnownPeers peers = new KnownPeers();
    // These describe the messages of the call that is being made: each one's datagrams, and where its bytes end.
    private final int[] runs = new int[MOST_MESSAGES];
    private final int[] ends = new int[MOST_MESSAGES];
    private @Nullable Boolean kernelSegments;

    DatagramBatches(LibC c, Transfers transfers) {
        this.c = c;
        this.transfers = transfers;
    }

    /** The buffer must be direct and writable. */
    int receive(int fd, ByteBuffer into, int[] lengths, SocketAddress[] senders) throws IOException {
        int position = into.position();
        int room = Math.max(0, into.limit() - position);
        int slot = room / lengths.length;
        int count = Math.min(lengths.length, MOST_MESSAGES);
        NativeBuffer table = TABLE.atLeast(TABLE_SIZE);
        long address = transfers.address(into, position, room);
        for (int i = 0; i < count; i++) {
            describe(table, i, address + (long) i * slot, slot, NAME_SIZE);
        }
        int taken;
        try {
            do {
                taken = resultOf(c.recvmmsg(fd, table.address(), count, MSG_DONTWAIT, 0));
            } while (taken == -EINTR);
        } finally {
            Reference.reachabilityFence(into);
        }
        ByteBuffer bytes = table.bytes();
        for (int i = 0; i < taken; i++) {
            int nameLength = Math.min(bytes.getInt(i * HEADER_SIZE + NAME_LENGTH), NAME_SIZE);
            senders[i] = peers.decode(bytes, annex(i) + NAME, nameLength);
            lengths[i] = bytes.getInt(i * HEADER_SIZE + MOVED);
        }
        return taken;
    }

    int send(int fd, ByteBuffer from, int[] lengths, SocketAddress[] to, int offset, int count) throws IOException {
        if (count == 0) {
            return 0;
        }
        Objects.checkFromIndexSize(0, lengths[offset], from.remaining());
        if (lengths[offset] > Transfers.MAX_STAGED) {
            throw new SocketException("send: Message too long");
        }
        int sent = sendRuns(fd, from, lengths, to, offset, offset + count, canSegment(fd) ? MOST_SEGMENTS : 1);
        // The path may refuse a run and take its datagrams, as when they need fragments or the device has no checksums.
        boolean runRefused = sent < 0 && sent != -EAGAIN && sent != -ECONNREFUSED && runs[0] > 1;
        return runRefused ? sendRuns(fd, from, lengths, to, offset, offset + count, 1) : sent;
    }

    private int sendRuns(int fd, ByteBuffer from, int[] lengths, SocketAddress[] to, int first, int end, int longest)
            throws IOException {
        int position = from.position();
        int room = Math.min(from.remaining(), Transfers.MAX_STAGED);
        NativeBuffer table = TABLE.atLeast(TABLE_SIZE);
        NativeBuffer staging = STAGING.atLeast(room);
        int messages = 0, staged = 0;
        for (int next = first; next < end && messages < MOST_MESSAGES; messages++) {
            int size = lengths[next];
            if (size < 0 || size > room - staged) {
                break;
            }
            Name name = peers.encode(to[next]);
            int run = 1, total = size, most = Math.min(MOST_RUN_BYTES, room - staged);
            // The kernel cuts at multiples of the first size, so only a run's last datagram may be shorter.
            for (int i = next + 1; i < end && run < longest && total == run * size; i++) {
                int length = lengths[i];
                if (length <= 0 || length > Math.min(size, most - total) || !isNamed(to[i], to[next], name)) {
                    break;
                }
                run++;
                total += length;
            }
            int nameLength = name.write(table.bytes(), annex(messages) + NAME);
            describe(table, messages, staging.address() + staged, total, nameLength);
            if (run > 1) {
                segment(table, messages, size);
            }
            next += run;
            staged += total;
            runs[messages] = run;
            ends[messages] = staged;
        }
        staging.bytes().put(0, from, position, staged);
        int taken;
        do {
            taken = resultOf(c.sendmmsg(fd, table.address(), messages, MSG_DONTWAIT | MSG_NOSIGNAL));
        } while (taken == -EINTR);
        if (taken <= 0) {
            return taken;
        }
        from.position(position + ends[taken - 1]);
        int datagrams = 0;
        for (int i = 0; i < taken; i++) {
            datagrams += runs[i];
        }
        return datagrams;
    }

    @SuppressWarnings("ReferenceEquality") // The usual run has one object, which saves the look-up.
    private boolean isNamed(SocketAddress address, SocketAddress known, Name name) throws IOException {
        return address == known || peers.encode(address).equals(name);
    }

    /** A kernel before 4.18 would ignore the request to segment, and send a run as one datagram. */
    private boolean canSegment(int fd) {
        if (kernelSegments == null) {
            NativeBuffer value = TABLE.atLeast(TABLE_SIZE);
            value.bytes().putInt(Integer.BYTES, Integer.BYTES);
            if (c.getsockopt(fd, SOL_UDP, UDP_SEGMENT, value.address(), value.address() + Integer.BYTES) == 0) {
                kernelSegments = true;
            } else if (Errno.last() == ENOPROTOOPT) {
                kernelSegments = false;
            }
        }
        return kernelSegments != null && kernelSegments;
    }

    private static void describe(NativeBuffer table, int message, long data, int length, int nameLength) {
        int header = message * HEADER_SIZE, annex = annex(message);
        table.bytes()
                .putLong(header, table.address() + annex + NAME)
                .putInt(header + NAME_LENGTH, nameLength)
                .putLong(header + IOV, table.address() + annex)
                .putLong(header + IOV_COUNT, 1)
                .putLong(header + CONTROL, 0)
                .putLong(header + CONTROL_LENGTH, 0)
                .putLong(annex, data)
                .putLong(annex + IOV_LENGTH, length);
    }

    private static void segment(NativeBuffer table, int message, int size) {
        int header = message * HEADER_SIZE, cmsg = annex(message) + CMSG;
        table.bytes()
                .putLong(header + CONTROL, table.address() + cmsg)
                .putLong(header + CONTROL_LENGTH, CMSG_SPACE)
                .putLong(cmsg, CMSG_LEN)
                .putInt(cmsg + 8, SOL_UDP)
                .putInt(cmsg + 12, UDP_SEGMENT)
                .putShort(cmsg + 16, (short) size);
    }

    private static int annex(int message) {
        return ANNEXES + message * ANNEX_SIZE;
    }

    private static int resultOf(int count) {
        return count >= 0 ? count : -Errno.last();
    }
}
