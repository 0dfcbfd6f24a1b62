package org.ae4j.nio;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.FileSystems;
import java.nio.file.Path;

/** A file to read, and to send with {@link FileChannel#transferTo}. */
final class OpenFile extends NonSocket {
    /** The JDK cannot hold a head back for a file's bytes. Copying up to this many costs less than the head's own packet. */
    private static final int MOST_COPIED = 16 << 10;

    private static final ThreadLocal<ByteBuffer> PIECE =
            ThreadLocal.withInitial(() -> ByteBuffer.allocateDirect(MOST_COPIED));
    /** On Windows the JDK would map the file at each call, and nothing else has been tried. */
    private static final boolean LINUX = System.getProperty("os.name").equals("Linux");

    private final FileChannel file;

    private OpenFile(FileChannel file) {
        super(file);
        this.file = file;
    }

    static OpenFile open(Path path) throws IOException {
        requireLinux();
        if (!path.getFileSystem().equals(FileSystems.getDefault())) {
            throw new UnsupportedOperationException("the system cannot open " + path.toUri());
        }
        return new OpenFile(Uninterruptible.open(path));
    }

    static void requireLinux() {
        if (!LINUX) {
            throw new UnsupportedOperationException("the nio backend can send files on Linux only");
        }
    }

    int read(long position, ByteBuffer into) throws IOException {
        // The kernel refuses a range whose end overflows.
        return position > Long.MAX_VALUE - into.remaining() ? -1 : file.read(into, position);
    }

    /** As {@link org.ae4j.AeIo#sendFile}. */
    long send(Stream to, ByteBuffer head, long position, long count) throws IOException {
        if (count <= MOST_COPIED) {
            return copy(to, head, position, count);
        }
        if (head.hasRemaining() && (to.write(head) == 0 || head.hasRemaining())) {
            return 0;
        }
        try {
            long sent = to.writeFile(file, position, count);
            // The JDK returns 0 both for a full socket and at the file's end, which its size may not show.
            return sent > 0 ? sent : copy(to, head, position, count);
        } catch (IOException refused) {
            // Some file systems allow only reading. If the socket has failed, its first error is the true one.
            try {
                return copy(to, head, position, count);
            } catch (IOException again) {
                throw refused;
            }
        }
    }

    private long copy(Stream to, ByteBuffer head, long position, long count) throws IOException {
        ByteBuffer piece = PIECE.get().clear().limit((int) Math.min(count, MOST_COPIED));
        boolean ended = read(position, piece) < 0;
        to.write(new ByteBuffer[] {head, piece.flip()}, 0, 2);
        return ended && !head.hasRemaining() ? -1 : piece.position();
    }
}
