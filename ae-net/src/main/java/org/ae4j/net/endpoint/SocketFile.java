package org.ae4j.net.endpoint;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.IOException;
import java.net.ConnectException;
import java.net.UnixDomainSocketAddress;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.util.Optional;
import org.ae4j.AeIo;
import org.jspecify.annotations.Nullable;

/**
 * The file of a Unix socket, with enough of its identity to tell it from a later file at the same path.
 *
 * @param key the file system's id for the file, if it has one. Ids may be reused, so the time is compared too
 */
record SocketFile(Path path, @Nullable Object key, FileTime modified) {
    private static final int S_IFMT = 0170000, S_IFSOCK = 0140000;

    /** The socket file at a path. It is empty if nothing is there, or anything but a socket. */
    static Optional<SocketFile> at(Path path) throws IOException {
        try {
            BasicFileAttributes file = Files.readAttributes(path, BasicFileAttributes.class, NOFOLLOW_LINKS);
            boolean isSocket =
                    path.getFileSystem().supportedFileAttributeViews().contains("unix")
                            ? ((int) Files.getAttribute(path, "unix:mode", NOFOLLOW_LINKS) & S_IFMT) == S_IFSOCK
                            : file.isOther();
            return isSocket
                    ? Optional.of(new SocketFile(path, file.fileKey(), file.lastModifiedTime()))
                    : Optional.empty();
        } catch (NoSuchFileException e) {
            return Optional.empty();
        }
    }

    /**
     * Whether the file's server has died. Only a refused connect shows that; a full backlog or a denied access does
     * not.
     */
    boolean isAbandoned(AeIo io) {
        try {
            int probe = io.connect(UnixDomainSocketAddress.of(path));
            try {
                io.finishConnect(probe);
            } finally {
                io.close(probe);
            }
            return false;
        } catch (IOException e) {
            return e instanceof ConnectException;
        }
    }

    /** Deletes the file, unless another has replaced it. */
    void delete() throws IOException {
        if (at(path).equals(Optional.of(this))) {
            Files.deleteIfExists(path);
        }
    }
}
