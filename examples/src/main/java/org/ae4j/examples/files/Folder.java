package org.ae4j.examples.files;

import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.net.URLConnection;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;

/** Finds the files of one folder, and none outside it. */
final class Folder {
    record File(Path path, long size, String mediaType) {}

    private final Path root;

    Folder(Path root) throws IOException {
        if (!Files.isDirectory(root)) {
            throw new IOException(root + " is not a folder");
        }
        this.root = root.toRealPath();
    }

    /** Finds a file, or a folder's {@code index.html}. A path outside the root is refused just as a missing file is. */
    File find(String name) throws Refusal {
        try {
            Path relative = root.getFileSystem().getPath(name).normalize();
            if (relative.getRoot() != null || relative.startsWith("..")) {
                throw new Refusal(Status.NOT_FOUND);
            }
            Path asked = root.resolve(relative);
            return describe(Files.isDirectory(asked) ? asked.resolve("index.html") : asked);
        } catch (IOException | InvalidPathException e) {
            throw new Refusal(Status.NOT_FOUND);
        }
    }

    private File describe(Path asked) throws IOException, Refusal {
        Path real = asked.toRealPath();
        BasicFileAttributes attributes = Files.readAttributes(real, BasicFileAttributes.class);
        // A symbolic link may lead out of the folder, and opening a named pipe would block the loop.
        if (!real.startsWith(root) || !attributes.isRegularFile()) {
            throw new Refusal(Status.NOT_FOUND);
        }
        if (!Files.isReadable(real)) {
            throw new Refusal(Status.FORBIDDEN);
        }
        String type = URLConnection.guessContentTypeFromName(asked.getFileName().toString());
        return new File(real, attributes.size(), requireNonNullElse(type, "application/octet-stream"));
    }
}
