package org.ae4j.examples.log;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.TRUNCATE_EXISTING;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.zip.CRC32;

/**
 * A list of changes on disk, each a line behind a checksum: a snapshot, and a journal of what came after it. Every method
 * waits for the disk. If one throws, the replica must stop, since a second try could succeed without storing anything.
 */
class JournalFiles {
    private static final boolean CAN_FORCE_DIRECTORIES =
            !System.getProperty("os.name").startsWith("Windows");

    private final Path journal;
    private final Path snapshot;

    JournalFiles(Path journal) {
        this.journal = journal;
        snapshot = beside(journal, ".snapshot");
    }

    static Path beside(Path file, String suffix) {
        return file.resolveSibling(file.getFileName() + suffix);
    }

    /** A snapshot gets its name only once it is whole, so damage to it is not the work of a crash. */
    final List<String> readSnapshot() throws IOException {
        String content = read(snapshot);
        List<String> changes = parse(content);
        if (!format(changes).equals(content)) {
            throw new IOException(snapshot + " is damaged in line " + (changes.size() + 1));
        }
        return changes;
    }

    /** Recovers every change before the first that a crash has damaged. That one cannot have been synced. */
    final List<String> recoverJournal() throws IOException {
        List<String> changes = parse(read(journal));
        // After a failed force, data can be readable without being on the disk. Only writing it again puts it there.
        replace(journal, changes);
        return changes;
    }

    final void append(List<String> changes) throws IOException {
        write(journal, changes, APPEND);
    }

    /** The journal forgets nothing until the snapshot is safe. */
    final void compact(List<String> old, List<String> recent) throws IOException {
        replace(snapshot, old);
        replace(journal, recent);
    }

    void replace(Path file, List<String> changes) throws IOException {
        writeAndRename(file, changes);
        forceDirectory();
    }

    final void writeAndRename(Path file, List<String> changes) throws IOException {
        Path draft = beside(file, ".new");
        write(draft, changes, CREATE, WRITE, TRUNCATE_EXISTING);
        Files.move(draft, file, ATOMIC_MOVE);
    }

    /** Until this has returned, a crash may undo a rename. */
    void forceDirectory() throws IOException {
        if (CAN_FORCE_DIRECTORIES) {
            try (FileChannel directory = FileChannel.open(journal.resolveSibling("."))) {
                directory.force(true);
            }
        }
    }

    private static void write(Path path, List<String> changes, OpenOption... options) throws IOException {
        try (FileChannel file = FileChannel.open(path, options)) {
            ByteBuffer bytes = ByteBuffer.wrap(format(changes).getBytes(ISO_8859_1));
            while (bytes.hasRemaining()) {
                file.write(bytes);
            }
            file.force(false);
        }
    }

    private static String read(Path file) throws IOException {
        try {
            return Files.readString(file, ISO_8859_1);
        } catch (NoSuchFileException e) {
            return "";
        } catch (IOException e) {
            throw new IOException("cannot read " + file + ": " + e.getMessage(), e);
        }
    }

    private static List<String> parse(String content) {
        List<String> changes = new ArrayList<>();
        for (int start = 0, end; (end = content.indexOf('\n', start)) >= 0; start = end + 1) {
            String line = content.substring(start, end + 1);
            String change = line.substring(line.indexOf(' ') + 1, line.length() - 1);
            if (!line.equals(withChecksum(change))) {
                break;
            }
            changes.add(change);
        }
        return changes;
    }

    private static String format(List<String> changes) {
        return changes.stream().map(JournalFiles::withChecksum).collect(Collectors.joining());
    }

    private static String withChecksum(String change) {
        CRC32 sum = new CRC32();
        sum.update(change.getBytes(ISO_8859_1));
        return Long.toHexString(sum.getValue()) + " " + change + "\n";
    }
}
