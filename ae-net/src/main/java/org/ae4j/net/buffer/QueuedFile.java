package org.ae4j.net.buffer;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.FileChannel;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.List;
import org.ae4j.AeIo;
import org.jspecify.annotations.Nullable;

/** An open file whose bytes are queued. It is read through the backend's descriptor, or else through a channel. */
final class QueuedFile extends Store {
    /** @param key tells the file from any other that may take its name while it is open */
    record Version(Object key, long size) {
        static Version of(Path path) throws IOException {
            BasicFileAttributes file = Files.readAttributes(path, BasicFileAttributes.class);
            if (!file.isRegularFile()) {
                throw new FileSystemException(
                        path.toString(), null, file.isDirectory() ? "Is a directory" : "Is not a regular file");
            }
            Object key = file.fileKey();
            return new Version(
                    key != null ? key : List.of(path.toAbsolutePath(), file.lastModifiedTime(), file.size()),
                    file.size());
        }
    }

    /** Roughly the bytes of heap that a queued file takes. */
    static final int BYTES = 256;

    private final AeIo io;
    private final Path path;
    private final Object key;
    private final int descriptor;
    private final Table<Object, QueuedFile> queued;
    private @Nullable FileChannel channel;

    private QueuedFile(AeIo io, Path path, Object key, int descriptor, Table<Object, QueuedFile> queued) {
        this.io = io;
        this.path = path;
        this.key = key;
        this.descriptor = descriptor;
        this.queued = queued;
    }

    /** Takes over the descriptor, if there is one, and enters the table. Returns null if the file has been replaced. */
    static @Nullable QueuedFile open(AeIo io, Path path, Object key, int descriptor, Table<Object, QueuedFile> queued)
            throws IOException {
        QueuedFile file = new QueuedFile(io, path, key, descriptor, queued);
        if (!file.openIfSame()) {
            return null;
        }
        queued.put(key, file);
        return file;
    }

    @Override
    int descriptor(long count) {
        return count >= Tuning.PAGE ? descriptor : NO_DESCRIPTOR;
    }

    @Override
    void copyTo(ByteBuffer into, long from, int count) throws SourceException {
        int limit = into.limit();
        int start = into.position();
        int read = 0;
        try {
            for (into.limit(start + count); into.hasRemaining() && read >= 0; ) {
                read = read(into, from + into.position() - start);
            }
        } catch (IOException e) {
            throw new SourceException("cannot read " + path + ": " + e, e);
        } finally {
            into.limit(limit);
        }
        if (read < 0) {
            throw shrank();
        }
    }

    SourceException shrank() {
        return new SourceException(path + " shrank while it was being sent", null);
    }

    @Override
    void free(Account account) {
        queued.remove(key);
        close();
    }

    private int read(ByteBuffer into, long position) throws IOException {
        if (channel == null) {
            return io.readFile(descriptor, position, into);
        }
        // An interrupt is for the loop to act on, and would close the channel.
        boolean interrupted = Thread.interrupted();
        try {
            return channel.read(into, position);
        } catch (ClosedByInterruptException e) {
            // This one came during the read itself.
            if (!openIfSame()) {
                throw e;
            }
            return 0;
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private boolean openIfSame() throws IOException {
        boolean same = false;
        try {
            channel = descriptor == NO_DESCRIPTOR ? FileChannel.open(path) : null;
            same = Version.of(path).key.equals(key);
            return same;
        } finally {
            if (!same) {
                close();
            }
        }
    }

    private void close() {
        io.close(descriptor);
        try {
            if (channel != null) {
                channel.close();
            }
        } catch (IOException e) {
            // It was only read, so nothing is lost.
        }
    }
}
