package org.ae4j.net.buffer;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.FileSystems;
import java.nio.file.Path;
import org.ae4j.AeIo;
import org.jspecify.annotations.Nullable;

/** The files that one loop has queued. Each is open once, from the call that queued it until it has been sent. */
final class OpenFiles {
    private final AeIo io;
    private final Table<Object, QueuedFile> queued = new Table<>();
    private boolean hasDescriptors = true;
    /** How many more files in memory may be made. They are optional, so they must not use up the descriptors. */
    private int memoryFilesLeft = Tuning.MOST_AT_ONCE;

    OpenFiles(AeIo io) {
        this.io = io;
    }

    /** The one store for this file, or null if another file has taken its name since the version was read. */
    @Nullable
    QueuedFile open(Path path, QueuedFile.Version version) throws IOException {
        QueuedFile file = queued.get(version.key());
        if (file == null) {
            file = QueuedFile.open(io, path, version.key(), openDescriptor(path), queued);
        }
        return file;
    }

    /** Returns {@link Store#NO_DESCRIPTOR} if no file in memory can be made. The caller then copies the bytes. */
    int tryMemoryFile(ByteBuffer content) {
        try {
            if (memoryFilesLeft > 0) {
                int descriptor = io.memoryFile(content);
                memoryFilesLeft--;
                return descriptor;
            }
        } catch (UnsupportedOperationException | OutOfMemoryError e) {
            // The backend has no such files, or no direct memory to fill them through. Neither will change.
            memoryFilesLeft = Integer.MIN_VALUE;
        } catch (IOException e) {
            // The process is short of descriptors or of memory, and copying needs neither.
        }
        return Store.NO_DESCRIPTOR;
    }

    void closeMemoryFile(int descriptor) {
        memoryFilesLeft++;
        io.close(descriptor);
    }

    /** Returns {@link Store#NO_DESCRIPTOR} unless the backend can both send and read this file by itself. */
    private int openDescriptor(Path path) throws IOException {
        if (!hasDescriptors || path.getFileSystem() != FileSystems.getDefault()) {
            return Store.NO_DESCRIPTOR;
        }
        try {
            io.readFile(0, 0, ByteBuffer.allocate(0));
            return io.openFile(path);
        } catch (UnsupportedOperationException e) {
            hasDescriptors = false;
            return Store.NO_DESCRIPTOR;
        }
    }
}
