package org.ae4j.net.buffer;

import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.FileSystemException;
import java.nio.file.Path;

/**
 * Bytes that wait to be sent. They lie in the loop's outbox for as long as they are contiguous there. Otherwise they
 * lie in segments, each of which is a copy on the heap, a user's shared buffer or a part of a file. They are never in both.
 */
public final class OutputQueue {
    /** Below this size, a segment of its own would save little over a copy. */
    private static final int LEAST_SHARED = 256;
    /** The most shared bytes that a queue keeps in the outbox. It has to copy those that its peer does not take. */
    private static final int MOST_SHARED_IN_OUTBOX = 4 << 10;

    /** How much of a file one call sends. The kernel copies nothing, so it takes no longer than a copied transfer. */
    private static final int FILE_TRANSFER_SIZE = 2 << 20;
    /** If a file is replaced this often between reading its attributes and opening it, the write fails. */
    private static final int MOST_OPENS = 4;

    private final Buffers buffers;
    private final Workspace workspace;
    private final ByteQueue segments;
    private int postedAt;
    private int posted;

    /** An empty queue. */
    public OutputQueue(Buffers buffers) {
        this.buffers = buffers;
        this.workspace = buffers.workspace();
        this.segments = new ByteQueue(buffers);
    }

    /** How many bytes wait. */
    public long size() {
        return posted + segments.size();
    }

    /** About how much memory its bytes take. Those of files take none. */
    public long held() {
        return posted + segments.held();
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
     * lie end to end in the outbox, and every connection sends them from there.
     */
    public boolean postShared(ByteBuffer bytes) {
        int count = bytes.remaining();
        if (count >= LEAST_SHARED || posted + count > MOST_SHARED_IN_OUTBOX) {
            return false;
        }
        if (!mayContinueAt(workspace.outboxEnd() - count) || !workspace.endsWith(bytes)) {
            return post(bytes);
        }
        takeEndOfOutbox(count);
        return true;
    }

    /** Adds the bytes without a copy, if they repeat the last message that was copied while memory was short. */
    public boolean repeat(Account account, ByteBuffer bytes) {
        leaveOutbox(account);
        return addIfRepeated(account, bytes);
    }

    /** About how much of the budget a {@link #copy} of this many bytes would take. */
    public long costOf(int count) {
        return segments.costOf(count);
    }

    /** Copies the bytes to the heap, whatever the budget has left. */
    public void copy(Account account, ByteBuffer bytes) {
        leaveOutbox(account);
        boolean worthSharing = isWorthSharing(account, bytes);
        if (worthSharing) {
            buffers.forgetLastMessage();
        }
        segments.add(account, bytes, worthSharing ? buffers.lastMessage() : null);
    }

    /** About how much of the budget it would take to {@link #share} these bytes. */
    public long costOfSharing(Account account, ByteBuffer bytes) {
        return account.costOfSharing(bytes) + segments.costOfSegment();
    }

    /** Adds the remaining bytes without a copy. Their position does not move. */
    public void share(Account account, ByteBuffer bytes) {
        leaveOutbox(account);
        segments.add(account, account.share(bytes), 0, bytes.remaining());
    }

    /**
     * Adds a part of a file, or else throws and adds nothing.
     *
     * @param count negative for all of the file
     */
    public void addFile(Account account, Path path, long position, long count, Sink sink) throws IOException {
        for (int opens = 0; opens < MOST_OPENS; opens++) {
            QueuedFile.Version version = QueuedFile.Version.of(path);
            long length = count < 0 ? version.size() : count;
            if (position > version.size() - length) {
                throw new EOFException(path + " has " + version.size() + " bytes, and not the " + length
                        + " that were asked for from position " + position);
            }
            QueuedFile file = buffers.files().get(path, version);
            file.hold();
            try {
                if (file.open(length, sink.isPlain())) {
                    if (length > 0) {
                        leaveOutbox(account);
                        segments.add(account, file, position, length);
                    }
                    return;
                }
            } finally {
                file.release(account);
                buffers.files().closeExtra();
            }
        }
        throw new FileSystemException(path.toString(), null, "It is replaced faster than it can be opened");
    }

    /** Moves what it has in the outbox to the heap. */
    public void leaveOutbox(Account account) {
        if (posted > 0) {
            ByteBuffer bytes = workspace.outbox(postedAt, posted);
            if (!addIfRepeated(account, bytes)) {
                // These bytes must not displace a message that is being written to many.
                boolean remember =
                        isWorthSharing(account, bytes) && buffers.lastMessage().size() == 0;
                segments.add(account, bytes, remember ? buffers.lastMessage() : null);
            }
            posted = 0;
        }
    }

    /**
     * Sends about {@code most} bytes, if there are so many, and returns whether the sink took all that it was given.
     * Unless its bytes are in the outbox, that must be empty, since they are gathered there.
     */
    public boolean sendTo(Sink sink, int most) throws IOException {
        if (posted > 0) {
            ByteBuffer front = workspace.outbox(postedAt, Math.min(posted, most));
            int count = sink.write(front);
            postedAt += count;
            posted -= count;
            return !front.hasRemaining();
        }
        long goal = Math.max(0, segments.size() - most);
        boolean taken = true;
        while (taken && segments.size() > goal) {
            taken = sendOnce(sink, most);
        }
        return taken;
    }

    /** Drops all the bytes. */
    public void clear() {
        posted = 0;
        segments.clear();
    }

    private boolean addIfRepeated(Account account, ByteBuffer bytes) {
        return account.budget().hasRoom(segments.costOfSegment())
                && segments.addIfIn(buffers.lastMessage(), account, bytes);
    }

    private static boolean isWorthSharing(Account account, ByteBuffer bytes) {
        return bytes.remaining() >= LEAST_SHARED && account.budget().isTight();
    }

    private boolean mayContinueAt(int index) {
        return segments.size() == 0 && (posted == 0 || postedAt + posted == index);
    }

    private void takeEndOfOutbox(int count) {
        posted += count;
        postedAt = workspace.outboxEnd() - posted;
    }

    /** Gathers segments by a copy, up to the first that is better sent from where it is. */
    private boolean sendOnce(Sink sink, int most) throws IOException {
        ByteBuffer gathered = workspace.outbox(0, most);
        for (Segment next = segments.head(); next != null && gathered.hasRemaining(); next = next.next()) {
            try {
                Store store = next.store();
                int file = sink.isPlain() ? store.descriptor(next.size()) : Store.NO_DESCRIPTOR;
                if (file != Store.NO_DESCRIPTOR) {
                    return sendFile(sink, gathered.flip(), next, file);
                }
                ByteBuffer view =
                        sink.isPlain() ? store.nativeView(next.from(), (int) Math.min(next.size(), most)) : null;
                if (view != null) {
                    segments.remove(workspace.write(sink, gathered.flip(), view));
                    return !view.hasRemaining();
                }
                store.copyTo(gathered, next.from(), (int) Math.min(next.size(), gathered.remaining()));
            } finally {
                buffers.files().closeExtra();
            }
        }
        segments.remove(sink.write(gathered.flip()));
        return !gathered.hasRemaining();
    }

    private boolean sendFile(Sink sink, ByteBuffer head, Segment segment, int file) throws IOException {
        long wanted = Math.min(segment.size(), FILE_TRANSFER_SIZE);
        long count = sink.sendFile(head, file, segment.from(), wanted);
        if (count < 0) {
            throw ((QueuedFile) segment.store()).shrank();
        }
        segments.remove(head.position() + count);
        return count == wanted;
    }
}
