package org.ae4j.posix;

import static org.ae4j.posix.Abi.EAGAIN;
import static org.ae4j.posix.Abi.ECONNREFUSED;
import static org.ae4j.posix.Abi.EINTR;
import static org.ae4j.posix.Abi.ENOPROTOOPT;
import static org.ae4j.posix.Abi.MSG_DONTWAIT;
import static org.ae4j.posix.Abi.MSG_NOSIGNAL;
import static org.ae4j.posix.Abi.SOL_UDP;
import static org.ae4j.posix.Abi.UDP_GRO;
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
    /** Older kernels count the IP and UDP headers towards the most segments. */
    private static final int PACKET_HEADERS = 48;

    // These are offsets in a struct mmsghdr.
    private static final int NAME_LENGTH = 8, IOV = 16, IOV_COUNT = 24, CONTROL = 32, CONTROL_LENGTH = 40;
    private static final int MOVED = 56, HEADER_SIZE = 64;
    // Each header has an annex: a struct iovec, a struct cmsghdr with its value, and an address.
    private static final int IOV_LENGTH = 8, CMSG = 16, CMSG_LEN = 18, CMSG_SPACE = 24, NAME = CMSG + CMSG_SPACE;
    private static final int CMSG_LEVEL = CMSG + 8, CMSG_TYPE = CMSG + 12, CMSG_VALUE = CMSG + 16;
    private static final int ANNEXES = MOST_MESSAGES * HEADER_SIZE, ANNEX_SIZE = NAME + NAME_SIZE;
    private static final int TABLE_SIZE = ANNEXES + MOST_MESSAGES * ANNEX_SIZE;
    private static final Scratch TABLE = new Scratch(), STAGING = new Scratch();

    private final LibC c;
    private final Transfers transfers;
    private final KnownPeers peers = new KnownPeers();
    // These describe the messages of the call that is being made: their count of datagrams, the size of the first,
    // where their bytes end, and their peer.
    private final int[] runs = new int[MOST_MESSAGES];
    private final int[] sizes = new int[MOST_MESSAGES];
    private final int[] ends = new int[MOST_MESSAGES];
    private final Name[] names = new Name[MOST_MESSAGES];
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
        NativeBuffer table = table();
        long address = transfers.address(into, position, room);
        for (int i = 0; i < count; i++) {
            describe(table.bytes(), i, address + (long) i * slot, slot, NAME_SIZE, 0);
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
        int sent = sendRuns(fd, from, lengths, to, offset, offset + count, canSegment(fd));
        // The path may refuse a run and take its datagrams, as when they need fragments or the device has no checksums.
        boolean runRefused = sent < 0 && sent != -EAGAIN && sent != -ECONNREFUSED && runs[0] > 1;
        return runRefused ? sendRuns(fd, from, lengths, to, offset, offset + count, false) : sent;
    }

    private int sendRuns(int fd, ByteBuffer from, int[] lengths, SocketAddress[] to, int first, int end, boolean joins)
            throws IOException {
        int position = from.position();
        int room = Math.max(0, Math.min(from.limit() - position, Transfers.MAX_STAGED));
        int messages = plan(lengths, to, first, end, room, joins);
        int total = start(messages);
        long address = from.isDirect() ? transfers.address(from, position, total) : stage(from, position, total);
        NativeBuffer table = table();
        ByteBuffer bytes = table.bytes();
        for (int i = 0; i < messages; i++) {
            int nameLength = names[i].write(bytes, annex(i) + NAME);
            describe(bytes, i, address + start(i), ends[i] - start(i), nameLength, runs[i] > 1 ? sizes[i] : 0);
        }
        int taken;
        try {
            do {
                taken = resultOf(c.sendmmsg(fd, table.address(), messages, MSG_DONTWAIT | MSG_NOSIGNAL));
            } while (taken == -EINTR);
        } finally {
            Reference.reachabilityFence(from);
        }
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

    /** Divides as many datagrams as fit into messages, and returns the count of messages. */
    @SuppressWarnings("ReferenceEquality") // The usual run has one address object, which saves the look-up.
    private int plan(int[] lengths, SocketAddress[] to, int first, int end, int room, boolean joins)
            throws IOException {
        int last = -1;
        for (int i = first, total = 0; i < end; i++) {
            int length = lengths[i];
            if (length < 0 || length > room - total) {
                break;
            }
            Name name = i > first && to[i] == to[i - 1] ? names[last] : peers.encode(to[i]);
            if (joins && i > first && name.equals(names[last]) && canAppend(last, length)) {
                runs[last]++;
            } else if (last + 1 < MOST_MESSAGES) {
                runs[++last] = 1;
                sizes[last] = length;
                names[last] = name;
            } else {
                break;
            }
            total += length;
            ends[last] = total;
        }
        return last + 1;
    }

    /** The kernel cuts at multiples of the first size, so only a run's last datagram may be shorter, and none empty. */
    private boolean canAppend(int message, int length) {
        int size = sizes[message], total = ends[message] - start(message);
        return total == runs[message] * size
                && length > 0
                && length <= size
                && total + length <= Math.min(MOST_SEGMENTS * size - PACKET_HEADERS, MOST_RUN_BYTES);
    }

    private int start(int message) {
        return message == 0 ? 0 : ends[message - 1];
    }

    private static long stage(ByteBuffer from, int position, int length) {
        NativeBuffer staging = STAGING.atLeast(length);
        staging.bytes().put(0, from, position, length);
        return staging.address();
    }

    /**
     * A kernel before 4.18 ignores the request to segment, and sends a run as one datagram. Until 2020, kernels mishandled
     * a run that multicast or broadcast brought back to the host. Reading UDP_GRO came in 2021, so it rules out both.
     */
    private boolean canSegment(int fd) {
        if (kernelSegments == null) {
            NativeBuffer value = STAGING.atLeast(2 * Integer.BYTES);
            value.bytes().putInt(Integer.BYTES, Integer.BYTES);
            if (c.getsockopt(fd, SOL_UDP, UDP_GRO, value.address(), value.address() + Integer.BYTES) == 0) {
                kernelSegments = true;
            } else if (Errno.last() == ENOPROTOOPT) {
                kernelSegments = false;
            }
        }
        return kernelSegments != null && kernelSegments;
    }

    /** This thread's table. What is the same in every call is written once, while the table is still zeros. */
    private static NativeBuffer table() {
        NativeBuffer table = TABLE.atLeast(TABLE_SIZE);
        if (table.bytes().getLong(IOV_COUNT) == 0) {
            for (int i = 0; i < MOST_MESSAGES; i++) {
                int header = i * HEADER_SIZE, annex = annex(i);
                table.bytes()
                        .putLong(annex + CMSG, CMSG_LEN)
                        .putInt(annex + CMSG_LEVEL, SOL_UDP)
                        .putInt(annex + CMSG_TYPE, UDP_SEGMENT)
                        .putLong(header, table.address() + annex + NAME)
                        .putLong(header + CONTROL, table.address() + annex + CMSG)
                        .putLong(header + IOV, table.address() + annex)
                        .putLong(header + IOV_COUNT, 1);
            }
        }
        return table;
    }

    /** The size of a segment is 0 unless the message is a run. */
    private static void describe(ByteBuffer table, int message, long data, int length, int nameLength, int segment) {
        int header = message * HEADER_SIZE, annex = annex(message);
        table.putInt(header + NAME_LENGTH, nameLength)
                .putLong(header + CONTROL_LENGTH, segment > 0 ? CMSG_SPACE : 0)
                .putLong(annex, data)
                .putLong(annex + IOV_LENGTH, length);
        if (segment > 0) {
            table.putShort(annex + CMSG_VALUE, (short) segment);
        }
    }

    private static int annex(int message) {
        return ANNEXES + message * ANNEX_SIZE;
    }

    private static int resultOf(int count) {
        return count >= 0 ? count : -Errno.last();
    }
}
