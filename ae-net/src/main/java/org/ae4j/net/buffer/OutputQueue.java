package org.ae4j.net.buffer;

import static org.ae4j.net.buffer.Tuning.PAGE;
import static org.ae4j.net.buffer.Tuning.TINY;
import static org.ae4j.net.buffer.Tuning.TRANSFER;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Bytes that wait to be sent. They lie in the loop's outbox for as long as they are contiguous there. Otherwise they
 * lie in segments, each of which is a copy on the heap, a user's shared buffer or a part of a file. They are never in both.
 */
public final class OutputQueue {
    /** How bytes are kept outside the outbox. */
    public enum Keep {
        COPY,
        /** As a copy that is also used for the same message to other connections. */
        COPY_ONCE,
        SHARE
    }

    private final Buffers buffers;
    private final Workspace workspace;
    private final LastMessage lastMessage;
    private final ByteQueue segments;
    private int postedAt;
    private int posted;
    /** Bytes that the sink has taken, and not yet passed to the kernel. */
    private int inSink;
    /** How much is gathered for one write. It shrinks if the sink takes nothing, or leaves what was read from a file. */
    private int piece = TRANSFER;

    OutputQueue(Buffers buffers) {
        this.buffers = buffers;
        this.workspace = buffers.workspace();
        this.lastMessage = buffers.lastMessage();
        this.segments = new ByteQueue(buffers);
    }

    /** How many bytes are not yet with the kernel. */
    public long size() {
        return inSink + posted + segments.size();
    }

    /** Its size, with each file counted as the heap that it takes. */
    public long sizeInMemory() {
        return posted + segments.sizeInMemory();
    }

    /** About how much heap it holds, alone or with others. */
    public long held() {
        return sizeInMemory() + segments.costOfSegments();
    }

    /** Whether its bytes are in the outbox. If so, they must be sent or moved before the outbox is emptied. */
    public boolean isInOutbox() {
        return posted > 0;
    }

    /** Copies the bytes into the outbox, if they fit there behind the earlier ones. Their position does not move. */
    public boolean post(ByteBuffer bytes) {
        if (!mayContinueAt(workspace.outboxEnd()) || !workspace.post(bytes)) {
            return false;
        }
        takeEndOfOutbox(bytes.remaining());
        return true;
    }

    /**
     * As {@link #post}, for a short message that many get. It is copied for the first of them only, so a pass's broadcasts
     * lie end to end in the outbox, and every connection sends them from there. It must copy what its peer does not take.
     */
    public boolean postShared(ByteBuffer bytes) {
        int count = bytes.remaining();
        if (count >= TINY || posted + count > PAGE) {
            return false;
        }
        if (!mayContinueAt(workspace.outboxEnd() - count) || !workspace.endsWith(bytes)) {
            return post(bytes);
        }
        takeEndOfOutbox(count);
        return true;
    }

    /** How much of the budget it would take to {@link #leaveOutbox}. */
    public long costOfLeavingOutbox() {
        return segments.costOf(posted);
    }

    /** Moves what it has in the outbox to the heap. */
    public void leaveOutbox(Account account, Keep keep) {
        if (posted > 0) {
            ByteBuffer bytes = workspace.outbox(postedAt, posted);
            posted = 0;
            // These bytes must not displace a message that is being written to many.
            add(account, bytes, lastMessage.isEmpty() || lastMessage.is(account, bytes) ? keep : Keep.COPY);
        }
    }

    /** How much of the budget it would take to {@link #add} these bytes. */
    public long costOf(Account account, ByteBuffer bytes, Keep keep) {
        if (keep == Keep.SHARE) {
            return account.costOfSharing(bytes) + Segment.BYTES;
        }
        boolean repeats = keep == Keep.COPY_ONCE && lastMessage.is(account, bytes);
        return repeats ? lastMessage.costOfRepeating() : segments.costOf(bytes.remaining());
    }

    /** Adds the remaining bytes to a queue that is not in the outbox. Their position may move, unless they are shared. */
    public void add(Account account, ByteBuffer bytes, Keep keep) {
        if (keep == Keep.SHARE) {
            segments.add(account, account.share(bytes), 0, bytes.remaining());
        } else if (keep == Keep.COPY_ONCE && bytes.remaining() >= TINY) {
            lastMessage.addTo(segments, account, bytes);
        } else {
            segments.add(account, bytes);
        }
    }

    /** Adds the bytes of another queue, without a copy. Neither may be in the outbox. */
    public void addAll(Account account, OutputQueue other) {
        segments.addAll(account, other.segments);
    }

    /**
     * Adds a part of a file to a queue that is not in the outbox, or else throws and adds nothing. A small file is read at
     * once. That spares it a descriptor, and files such as those in {@code /proc} give no true size.
     *
     * @param count negative for all of the file
     */
    public void addFile(Account account, Path path, long position, long count) throws IOException {
        for (int tries = 0; tries < Tuning.MOST_TRIES; tries++) {
            QueuedFile.Version version = QueuedFile.Version.of(path);
            if (version.size() <= PAGE) {
                byte[] content;
                try (InputStream in = Files.newInputStream(path)) {
                    content = in.readNBytes(TRANSFER);
                }
                if (content.length < TRANSFER) {
                    int length = (int) lengthOfPart(path, content.length, position, count);
                    segments.add(account, ByteBuffer.wrap(content, (int) position, length));
                    return;
                }
            } else {
                long length = lengthOfPart(path, version.size(), position, count);
                QueuedFile file = buffers.files().open(path, version);
                if (file != null) {
                    file.hold();
                    if (length > 0) {
                        segments.add(account, file, position, length);
                    }
                    file.release(account);
                    return;
                }
            }
        }
        throw new FileSystemException(
                path.toString(), null, "It is far longer than its size says, or is replaced at every attempt");
    }

    /**
     * Sends about one transfer, if there is so much, and returns whether the kernel took all that it was given. Unless its
     * bytes are in the outbox, that must be empty, since they are gathered there.
     *
     * @param copyFiles whether the kernel must get a copy of a file's bytes, and not the file's own pages
     */
    public boolean sendTo(Sink sink, boolean copyFiles) throws IOException {
        try {
            boolean taken = sink.flush();
            if (taken && posted > 0) {
                ByteBuffer front = workspace.outbox(postedAt, Math.min(posted, TRANSFER));
                int count = sink.write(front);
                postedAt += count;
                posted -= count;
                return !front.hasRemaining() && sink.unflushed() == 0;
            }
            for (long goal = Math.max(0, segments.size() - TRANSFER); taken && segments.size() > goal; ) {
                long before = segments.size();
                taken = sendOnce(sink, copyFiles) && sink.unflushed() == 0;
                if (taken) {
                    piece = Math.min(TRANSFER, 2 * piece);
                } else if (segments.size() == before || segments.sizeInMemory() < segments.size()) {
                    piece = Math.max(PAGE, piece / 8);
                }
            }
            return taken;
        } finally {
            inSink = sink.unflushed();
        }
    }

    /** Drops all the bytes, and makes the queue as good as new. */
    public void clear() {
        posted = 0;
        inSink = 0;
        piece = TRANSFER;
        segments.clear();
    }

    private static long lengthOfPart(Path path, long size, long position, long count) throws EOFException {
        if (count >= 0 && position > size - count) {
            throw new EOFException(path + " has " + size + " bytes, and not the " + count
                    + " that were asked for from position " + position);
        }
        return count < 0 ? size : count;
    }

    private boolean mayContinueAt(int index) {
        return segments.size() == 0 && (posted == 0 || postedAt + posted == index);
    }

    private void takeEndOfOutbox(int count) {
        posted += count;
        postedAt = workspace.outboxEnd() - posted;
    }

    /** Gathers segments by a copy, up to the first that is better sent from where it is. */
    private boolean sendOnce(Sink sink, boolean copyFiles) throws IOException {
        ByteBuffer gathered = workspace.outbox(0, piece);
        for (Segment next = segments.head(); next != null && gathered.hasRemaining(); next = next.next()) {
            Store store = next.store();
            if (sink instanceof Sink.Plain socket && !(copyFiles && store instanceof QueuedFile)) {
                int file = store.descriptor(next.size());
                if (file != Store.NO_DESCRIPTOR) {
                    return sendFile(socket, gathered.flip(), next, file);
                }
                ByteBuffer view = store.nativeView(next.from(), (int) Math.min(next.size(), TRANSFER));
                if (view != null) {
                    segments.remove(workspace.write(socket, gathered.flip(), view));
                    return !view.hasRemaining();
                }
            }
            store.copyTo(gathered, next.from(), (int) Math.min(next.size(), gathered.remaining()));
        }
        segments.remove(sink.write(gathered.flip()));
        return !gathered.hasRemaining();
    }

    private boolean sendFile(Sink.Plain socket, ByteBuffer head, Segment segment, int file) throws IOException {
        long wanted = Math.min(segment.size(), Tuning.FILE_TRANSFER);
        long count = socket.sendFile(head, file, segment.from(), wanted);
        if (count < 0) {
            throw ((QueuedFile) segment.store()).shrank();
        }
        segments.remove(head.position() + count);
        return count == wanted;
    }
}
