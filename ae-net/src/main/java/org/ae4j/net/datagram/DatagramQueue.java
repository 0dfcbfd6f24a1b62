package org.ae4j.net.datagram;

import java.io.IOException;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import org.ae4j.AeIo;
import org.ae4j.net.buffer.Tuning;

/** A bounded queue of datagrams, which lie one after another. It keeps the room that it has grown to. */
final class DatagramQueue {
    /** Linux lets a connection's send buffer grow as far. */
    private static final int LIMIT = 4 << 20;
    /** Without some room to spare, a full queue would move all its bytes to add one datagram. */
    private static final int MOST_ROOM = LIMIT + Tuning.TRANSFER;

    private final ByteBuffer firstRoom;
    private ByteBuffer grownRoom = ByteBuffer.allocate(0);
    /** One of the two rooms. The queue's bytes are those that remain. */
    private ByteBuffer bytes;

    private int[] lengths = {};
    private SocketAddress[] peers = {};
    private int first;
    private int size;
    private int weight;

    DatagramQueue() {
        this(ByteBuffer.allocate(0));
    }

    /** Its bytes lie in this buffer until they outgrow it, and again once it has been empty. */
    DatagramQueue(ByteBuffer firstRoom) {
        this.firstRoom = firstRoom;
        bytes = firstRoom.limit(0);
    }

    int size() {
        return size;
    }

    /** What counts towards the limit. */
    int weight() {
        return weight;
    }

    /** The heap that it takes when it is empty. */
    int footprint() {
        return Tuning.TINY + grownRoom.capacity() + lengths.length * (Integer.BYTES + Long.BYTES);
    }

    boolean hasRoomFor(int length) {
        return weigh(length) <= LIMIT - weight;
    }

    /** Call {@link #makeRoom} first. */
    void add(ByteBuffer datagram, SocketAddress peer) {
        int length = datagram.remaining();
        int end = bytes.limit();
        bytes.limit(end + length).put(end, datagram, datagram.position(), length);
        datagram.position(datagram.limit());
        lengths[first + size] = length;
        peers[first + size] = peer;
        size++;
        weight += weigh(length);
    }

    /** Sends up to so many, and returns how many left. If it throws, the first has failed and is still there. */
    int send(AeIo io, int fd, int most) throws IOException {
        int sent = io.sendMany(fd, bytes, lengths, peers, first, most);
        advance(sent);
        return sent;
    }

    /** Returns the peer that it was for. */
    SocketAddress dropFirst() {
        SocketAddress peer = peers[first];
        bytes.position(bytes.position() + lengths[first]);
        advance(1);
        return peer;
    }

    /** Drops all but the first so many, and returns the peers that they were for. */
    List<SocketAddress> dropAfter(int kept) {
        List<SocketAddress> dropped = List.of(Arrays.copyOfRange(peers, first + kept, first + size));
        Arrays.fill(peers, first + kept, first + size, null);
        while (size > kept) {
            int length = lengths[first + --size];
            bytes.limit(bytes.limit() - length);
            weight -= weigh(length);
        }
        rewindIfEmpty();
        return dropped;
    }

    private void advance(int count) {
        Arrays.fill(peers, first, first + count, null);
        for (int i = 0; i < count; i++) {
            weight -= weigh(lengths[first++]);
        }
        size -= count;
        rewindIfEmpty();
    }

    private void rewindIfEmpty() {
        if (size == 0) {
            first = 0;
            bytes = firstRoom.limit(0);
        }
    }

    void makeRoom(int length) {
        if (length > bytes.capacity() - bytes.limit()) {
            int wanted = Math.min(2 * (bytes.remaining() + length), MOST_ROOM);
            if (wanted <= bytes.capacity()) {
                bytes.compact().flip();
            } else {
                if (wanted > grownRoom.capacity()) {
                    grownRoom = ByteBuffer.allocate(wanted);
                }
                bytes = grownRoom.clear().put(bytes).flip();
            }
        }
        if (first + size == lengths.length) {
            int end = first + 2 * (size + 1);
            int[] movedLengths = Arrays.copyOfRange(lengths, first, end);
            peers = Arrays.copyOfRange(peers, first, end);
            lengths = movedLengths;
            first = 0;
        }
    }

    /** A datagram also holds its entries here and in the loop, and perhaps an address of its own. */
    private static int weigh(int length) {
        return length + Tuning.TINY;
    }
}
