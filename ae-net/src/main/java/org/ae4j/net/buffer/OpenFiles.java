package org.ae4j.net.buffer;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.FileSystems;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.ae4j.AeIo;

/** The files that one loop has queued. It bounds how many are open, so that they cannot use up the descriptors. */
final class OpenFiles {
    private static final int MOST_OPEN = 64;

    private final AeIo io;
    private final Map<QueuedFile.Version, QueuedFile> queued = new HashMap<>();
    /** The files that were opened past the limit. They stay open for one call only. */
    private final List<QueuedFile> extra = new ArrayList<>();

    private int open;
    private boolean hasDescriptors = true;
    private boolean hasMemoryFiles = true;

    OpenFiles(AeIo io) {
        this.io = io;
    }

    /** The one store for this version of a file. */
    QueuedFile get(Path path, QueuedFile.Version version) {
        QueuedFile file = queued.get(version);
        if (file == null) {
            file = new QueuedFile(this, path.toAbsolutePath(), version);
            queued.put(version, file);
        } else {
            file.isNowAt(path.toAbsolutePath());
        }
        return file;
    }

    void forget(QueuedFile.Version version) {
        queued.remove(version);
    }

    /** Returns {@link Store#NO_DESCRIPTOR} if the backend cannot send this file by itself. */
    int openDescriptor(QueuedFile file, Path path) throws IOException {
        try {
            if (hasDescriptors && path.getFileSystem() == FileSystems.getDefault()) {
                int descriptor = io.openFile(path);
                opened(file);
                return descriptor;
            }
        } catch (UnsupportedOperationException e) {
            hasDescriptors = false;
        }
        return Store.NO_DESCRIPTOR;
    }

    FileChannel openChannel(QueuedFile file, Path path) throws IOException {
        FileChannel channel = FileChannel.open(path);
        opened(file);
        return channel;
    }

    /** Returns {@link Store#NO_DESCRIPTOR} if no file in memory can be made. The caller then copies the bytes. */
    int tryMemoryFile(ByteBuffer content) {
        try {
            if (hasMemoryFiles && open < MOST_OPEN) {
                int descriptor = io.memoryFile(content);
                open++;
                return descriptor;
            }
        } catch (UnsupportedOperationException e) {
            hasMemoryFiles = false;
        } catch (IOException e) {
            // The process is short of descriptors or of memory, and copying needs neither.
        }
        return Store.NO_DESCRIPTOR;
    }

    void close(int descriptor) {
        open--;
        io.close(descriptor);
    }

    void close(FileChannel channel) {
        open--;
        try {
            channel.close();
        } catch (IOException e) {
            // It was only read, so nothing is lost.
        }
    }

    /** Closes the files that were opened past the limit. They are opened again when their bytes are needed. */
    void closeExtra() {
        while (!extra.isEmpty()) {
            extra.remove(extra.size() - 1).close();
        }
    }

    private void opened(QueuedFile file) {
        if (++open > MOST_OPEN) {
            extra.add(file);
        }
    }
}
