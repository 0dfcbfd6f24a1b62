package org.ae4j.net.buffer;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.FileChannel;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import org.jspecify.annotations.Nullable;

/** A file whose bytes are queued. It may be closed meanwhile, and makes sure that it opens the same file again. */
final class QueuedFile extends Store {
    /**
     * Tells a file from another that has taken its name. A file system may reuse a key, so the time counts too.
     *
     * @param key the file system's identity for it, or its path where there is none
     */
    record Version(Object key, FileTime modified, long size) {
        static Version of(Path path) throws IOException {
            BasicFileAttributes file = Files.readAttributes(path, BasicFileAttributes.class);
            if (!file.isRegularFile()) {
                throw new FileSystemException(
                        path.toString(), null, file.isDirectory() ? "Is a directory" : "Is not a regular file");
            }
            Object key = file.fileKey();
            return new Version(key != null ? key : path.toAbsolutePath(), file.lastModifiedTime(), file.size());
        }
    }

    /** Below this size, reading a file costs less than sending it in a system call of its own. */
    private static final int LEAST_UNCOPIED = 4 << 10;

    private final OpenFiles files;
    private final Version version;
    private Path path;
    private int descriptor = NO_DESCRIPTOR;
    private @Nullable FileChannel channel;
    private boolean wasOpen;

    QueuedFile(OpenFiles files, Path path, Version version) {
        this.files = files;
        this.path = path;
        this.version = version;
    }

    /** Records the file's latest name, since it may have been renamed after it was first queued. */
    void isNowAt(Path latest) {
        path = latest;
    }

    /** Opens it in the way that sending this many bytes will need. Returns false if it has been replaced already. */
    boolean open(long count, boolean plain) throws IOException {
        if (descriptor != NO_DESCRIPTOR && plain) {
            return true;
        }
        if (plain && count >= LEAST_UNCOPIED && channel == null) {
            descriptor = files.openDescriptor(this, path);
            if (descriptor != NO_DESCRIPTOR) {
                return keepIfSame();
            }
        }
        if (channel == null) {
            channel = files.openChannel(this, path);
            return keepIfSame();
        }
        return true;
    }

    @Override
    int descriptor(long count) throws SourceException {
        reopen(count, true);
        return descriptor;
    }

    @Override
    void copyTo(ByteBuffer into, long from, int count) throws SourceException {
        int limit = into.limit();
        int start = into.position();
        boolean interrupted = false;
        try {
            into.limit(start + count);
            while (into.hasRemaining()) {
                reopen(count, false);
                // An interrupt is for the loop to act on, and would close the channel.
                interrupted |= Thread.interrupted();
                read(into, from + into.position() - start);
            }
        } finally {
            into.limit(limit);
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private void read(ByteBuffer into, long position) throws SourceException {
        int count = 0;
        try {
            count = requireNonNull(channel).read(into, position);
        } catch (ClosedByInterruptException e) {
            // The interrupt came during the read, so the file has to be opened again.
            close();
        } catch (IOException e) {
            throw new SourceException("cannot read " + path + ": " + e, e);
        }
        if (count < 0) {
            throw shrank();
        }
    }

    SourceException shrank() {
        return new SourceException(path + " shrank while it was being sent", null);
    }

    @Override
    void free(Account account) {
        files.forget(version);
        close();
    }

    void close() {
        if (descriptor != NO_DESCRIPTOR) {
            files.close(descriptor);
            descriptor = NO_DESCRIPTOR;
        }
        if (channel != null) {
            files.close(channel);
            channel = null;
        }
    }

    private void reopen(long count, boolean plain) throws SourceException {
        boolean same;
        try {
            same = open(count, plain);
        } catch (IOException e) {
            throw new SourceException("cannot open " + path + " again to send it: " + e, e);
        }
        if (!same) {
            throw new SourceException(path + " changed while it waited to be sent", null);
        }
    }

    private boolean keepIfSame() throws IOException {
        boolean same = false;
        try {
            Version now = Version.of(path);
            // At the first open only the identity must match, since the file may be a log that is growing.
            same = wasOpen ? now.equals(version) : now.key.equals(version.key);
            wasOpen = true;
            return same;
        } finally {
            if (!same) {
                close();
            }
        }
    }
}
