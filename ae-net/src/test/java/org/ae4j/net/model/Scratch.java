package org.ae4j.net.model;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/** Names for the files and Unix sockets of one run. Most runs need none, so the directory is made at the first. */
final class Scratch implements AutoCloseable {
    private Path directory;
    private int names;

    Path newPath() {
        try {
            directory = directory == null ? Files.createTempDirectory("ae") : directory;
            return directory.resolve(Integer.toString(names++));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() throws IOException {
        if (directory != null) {
            try (Stream<Path> files = Files.list(directory)) {
                for (Path file : files.toList()) {
                    Files.deleteIfExists(file);
                }
            }
            Files.delete(directory);
        }
    }
}
