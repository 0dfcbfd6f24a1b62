package org.ae4j.net.model;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** What may happen to a file that has been given to {@code writeFile}, with no effect on what the peer gets (C27). */
enum FileChange {
    APPEND_TO,
    RENAME,
    DELETE,
    REPLACE,
    /** This one alone must wait for {@code whenSent}. */
    OVERWRITE;

    void make(Path file) {
        try {
            byte[] zeros = new byte[(int) Files.size(file)];
            switch (this) {
                case APPEND_TO -> Files.write(file, zeros, APPEND);
                case RENAME -> Files.move(file, Path.of(file + ".old"));
                case DELETE -> Files.delete(file);
                case REPLACE -> {
                    Files.delete(file);
                    Files.write(file, zeros);
                }
                case OVERWRITE -> Files.write(file, zeros, WRITE);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
