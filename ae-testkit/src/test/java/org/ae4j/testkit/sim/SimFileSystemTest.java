package org.ae4j.testkit.sim;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.SYNC;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.channels.AsynchronousFileChannel;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.ProviderMismatchException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.ae4j.testkit.SimBackend;
import org.ae4j.testkit.SimHost;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.ThrowingConsumer;

class SimFileSystemTest extends HostFixture {
    @Test
    void aNewNameLastsOnlyOnceItsDirectoryIsForced() {
        assertOutcomes(root -> write(root.resolve("f"), "1"), "", "f=1");
        assertOutcomes(root -> save(root.resolve("f"), "1"), "f=1");
    }

    @Test
    void forcingADirectorySavesNeitherItsNameNorItsFilesBytes() {
        assertOutcomes(root -> save(Files.createDirectory(root.resolve("d")).resolve("f"), "1"), "", "d/f=1");
        assertOutcomes(root -> force(Files.writeString(root.resolve("f"), "1").getParent()), "f=", "f=1", "f=\0");
    }

    @Test
    void aDeletedFileMayComeBack() {
        assertOutcomes(root -> Files.delete(save(root.resolve("f"), "1")), "", "f=1");
    }

    @Test
    void onlyAnAtomicMoveAlwaysLeavesATarget() {
        assertOutcomes(
                root -> Files.move(save(root.resolve("new"), "2"), save(root.resolve("f"), "1"), ATOMIC_MOVE),
                "f=1 new=2",
                "f=2");
        assertOutcomes(
                root -> Files.move(save(root.resolve("new"), "2"), save(root.resolve("f"), "1"), REPLACE_EXISTING),
                "f=1 new=2",
                "new=2",
                "f=2");
    }

    @Test
    void changesToDifferentNamesKeepNoOrder() {
        assertOutcomes(
                root -> {
                    save(root.resolve("old"), "1");
                    write(root.resolve("new"), "2");
                    Files.delete(root.resolve("old"));
                },
                "old=1",
                "new=2 old=1",
                "new=2",
                "");
    }

    @Test
    void deletionsKeepTheirOrder() {
        assertOutcomes(
                root -> {
                    save(root.resolve("data"), "1");
                    Files.delete(save(root.resolve("index"), "2"));
                    Files.delete(root.resolve("data"));
                },
                "data=1 index=2",
                "data=1",
                "");
    }

    @Test
    void aChangeDoesNotOvertakeOneOfAnEarlierRun() {
        SimBackend.forEachSeed(30, Set.of(), world -> {
            SimHost host = world.host("db", IDLE);
            Path old = save(host.fileSystem().getPath("/old"), "1");
            write(old.resolveSibling("new"), "2");
            host.kill();
            host.restart();
            Files.delete(old);
            host.crash();
            assertFalse(content(old.getParent()).isEmpty());
        });
    }

    @Test
    void aMoveBetweenDirectoriesNeitherLosesNorDoublesAFile() {
        assertOutcomes(
                root -> {
                    Path from = save(Files.createDirectory(root.resolve("d")).resolve("f"), "1");
                    force(root);
                    Files.move(from, Files.createDirectory(root.resolve("e")).resolve("f"));
                    Files.delete(root.resolve("d"));
                },
                "d/f=1",
                "e/f=1");
    }

    @Test
    void theNameThatOpenFileGivesIsSafeAtOnce() {
        SimBackend.forEachSeed(20, Set.of(), world -> {
            SimHost host = world.host("db", IDLE);
            FileChannel file = host.openFile("data/log");
            file.write(bytes("1"));
            file.force(false);
            host.crash();
            assertEquals("data/log=1", content(host.fileSystem().getPath("/")));
        });
    }

    @Test
    void theSeedOrdersAListing() {
        Set<List<String>> orders = new HashSet<>();
        SimBackend.forEachSeed(20, Set.of(), world -> {
            Path root = world.host("db", IDLE).fileSystem().getPath("/");
            write(root.resolve("1"), "");
            write(root.resolve("2"), "");
            try (Stream<Path> paths = Files.list(root)) {
                orders.add(paths.map(Path::toString).toList());
            }
        });
        assertEquals(Set.of(List.of("/1", "/2"), List.of("/2", "/1")), orders);
    }

    @Test
    void aProgramThatHasEndedChangesNothing() throws IOException {
        Path file = save(a.fileSystem().getPath("/f"), "1");
        a.loop().execute(unchecked(() -> {
            try {
                a.restart();
            } finally {
                Files.delete(file);
            }
        }));
        sim.advance(SECOND);
        a.kill();
        assertFails(IllegalStateException.class, "host a was killed", () -> Files.delete(file));
        assertFails(IllegalStateException.class, "host a was killed", () -> Files.writeString(file, "2"));
        assertEquals("1", Files.readString(file));
    }

    @Test
    void eachHostHasItsOwnFiles() throws IOException {
        Path ours = save(a.fileSystem().getPath("/f"), "1");
        Path theirs = b.fileSystem().getPath("/f");
        assertFalse(Files.exists(theirs));
        assertThrows(ProviderMismatchException.class, () -> ours.resolve(theirs));
        assertEquals("1", Files.readString(Files.copy(ours, theirs)));
        assertEquals("sim://b/f", theirs.toUri().toString());
    }

    @Test
    void aFileTakesItsTimeFromTheWallClock() throws IOException {
        sim.advance(SECOND);
        Path file = Files.writeString(a.fileSystem().getPath("f"), "1");
        assertEquals(a.wallClock().instant(), Files.getLastModifiedTime(file).toInstant());
    }

    @Test
    void locksConflictOnlyWhereTheyOverlap() throws IOException {
        FileChannel file = a.openFile("f");
        FileLock first = file.lock(0, 2, false);
        assertTrue(file.lock(2, 1, false).isValid());
        assertThrows(OverlappingFileLockException.class, () -> a.openFile("f").lock(1, 1, true));
        first.release();
        assertTrue(a.openFile("f").lock(1, 1, true).isValid());
    }

    @Test
    void whatItLacksThrowsByName() throws IOException {
        Path file = save(a.fileSystem().getPath("f"), "1");
        Class<UnsupportedOperationException> lacking = UnsupportedOperationException.class;
        assertFails(lacking, "FileChannel.map", () -> a.openFile("f").map(FileChannel.MapMode.READ_ONLY, 0, 1));
        assertFails(lacking, "toFile", file::toFile);
        assertFails(lacking, "AsynchronousFileChannel", () -> AsynchronousFileChannel.open(file));
        assertFails(lacking, "symbolic links", () -> Files.createSymbolicLink(file, file));
        assertFails(lacking, "WatchService", a.fileSystem()::newWatchService);
        assertFails(lacking, "FileStore", () -> Files.getFileStore(file));
        assertFails(lacking, "PosixFileAttributes", () -> Files.getPosixFilePermissions(file));
        assertFails(lacking, "view unix", () -> Files.getAttribute(file, "unix:mode"));
    }

    @Test
    void anotherThreadIsRefusedByNameAndFailsTheRun() {
        FileChannel file = a.openFile("f");
        Path path = a.fileSystem().getPath("f");
        for (IoAction call : List.<IoAction>of(() -> file.force(false), () -> Files.delete(path))) {
            FutureTask<?> task = new FutureTask<>(unchecked(call), null);
            new Thread(task, "flusher").start();
            Throwable refusal =
                    assertThrows(ExecutionException.class, task::get).getCause();
            assertInstanceOf(IllegalStateException.class, refusal);
            assertFails(IllegalStateException.class, "the thread 'flusher'", () -> sim.advance(SECOND));
        }
    }

    /** Checks all that a crash can leave of the work. */
    private static void assertOutcomes(ThrowingConsumer<Path> work, String... expected) {
        Set<String> seen = new TreeSet<>();
        SimBackend.forEachSeed(100, Set.of(), world -> {
            SimHost host = world.host("db", IDLE);
            Path root = host.fileSystem().getPath("/");
            work.accept(root);
            host.crash();
            seen.add(content(root));
        });
        assertEquals(Set.of(expected), seen);
    }

    private static String content(Path root) throws IOException {
        List<String> files = new ArrayList<>();
        try (Stream<Path> all = Files.walk(root)) {
            for (Path file : all.filter(Files::isRegularFile).sorted().toList()) {
                files.add(root.relativize(file) + "=" + Files.readString(file));
            }
        }
        return String.join(" ", files);
    }

    private static Path save(Path file, String text) throws IOException {
        write(file, text);
        force(file.resolveSibling("."));
        return file;
    }

    private static void write(Path file, String text) throws IOException {
        Files.writeString(file, text, CREATE, SYNC);
    }

    private static void force(Path path) throws IOException {
        try (FileChannel channel = FileChannel.open(path)) {
            channel.force(true);
        }
    }
}
