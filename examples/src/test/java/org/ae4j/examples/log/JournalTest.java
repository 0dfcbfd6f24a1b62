package org.ae4j.examples.log;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class JournalTest {
    private Path file;
    private Path snapshot;

    @BeforeEach
    void commitFourOfFiveEntries(@TempDir Path directory) throws IOException {
        file = directory.resolve("log");
        snapshot = directory.resolve("log.snapshot");
        Journal journal = open();
        journal.setBallot(7, 2);
        for (int index = 1; index <= 5; index++) {
            journal.put(index, new Journal.Entry(7, "text " + index));
        }
        journal.setCommitted(4);
        journal.whenSynced(() -> {});
    }

    @Test
    void compactionShortensTheJournalAndLosesNothing() throws IOException {
        assertEquals(3, Files.readAllLines(file).size());
        Journal journal = open();
        assertEquals(7, journal.term());
        assertEquals(2, journal.vote());
        assertEquals(5, journal.last());
        assertEquals(new Journal.Entry(7, "text 1"), journal.entry(1));
    }

    @Test
    void aDamagedOrMissingSnapshotIsRefused() throws IOException {
        Files.writeString(snapshot, Files.readString(snapshot).replace("text 2", "text 9"));
        assertRefused("damaged in line 2");
        Files.delete(snapshot);
        assertRefused("the snapshot ends at entry 0");
    }

    private void assertRefused(String words) {
        IOException refusal = assertThrows(IOException.class, this::open);
        assertTrue(refusal.getMessage().contains(words), refusal::toString);
    }

    private Journal open() throws IOException {
        return new Journal(new JournalFiles(file), new Journal.Settings(Runnable::run, Runnable::run, 4));
    }
}
