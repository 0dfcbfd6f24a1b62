package org.ae4j.tests.simulation;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.ae4j.AeEventLoop;
import org.ae4j.testkit.Fault;
import org.ae4j.testkit.SimBackend;
import org.ae4j.testkit.SimHost;
import org.apache.lucene.document.Field;
import org.apache.lucene.document.StringField;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.index.LeafReaderContext;
import org.apache.lucene.index.LogDocMergePolicy;
import org.apache.lucene.index.SerialMergeScheduler;
import org.apache.lucene.index.StoredFields;
import org.apache.lucene.store.Directory;
import org.apache.lucene.store.FilterDirectory;
import org.apache.lucene.store.Lock;
import org.apache.lucene.store.NIOFSDirectory;
import org.apache.lucene.util.IOUtils;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

/** A storage engine that knows nothing of the simulator, on a host's file system. Try {@code -Dae.sim.seeds=1000}. */
class LuceneTest {
    /** Lucene ignores a failure to force a directory, and so makes no promise under {@code FAILED_FORCE}. */
    private static final Set<Fault> FAULTS = Set.of(Fault.FULL_DISK, Fault.SLOW_DISK);

    @Test
    void noCommittedDocumentIsLost() {
        SimBackend.forEachSeed(3, FAULTS, sim -> play(sim, true));
    }

    @Test
    void withoutItsDirectorySyncOneIs() {
        assertTrue(LongStream.rangeClosed(1, 200).anyMatch(LuceneTest::losesADocument));
    }

    /** Some seeds leave an index that cannot be opened at all. This looks for one that opens, and has lost a commit. */
    private static boolean losesADocument(long seed) {
        try (SimBackend sim = new SimBackend(seed, FAULTS)) {
            play(sim, false);
            return false;
        } catch (IllegalStateException | AssertionError e) {
            return String.valueOf(e.getMessage()).contains("were committed");
        }
    }

    static void play(SimBackend sim, boolean syncsDirectory) {
        try (Indexer indexer = new Indexer(syncsDirectory)) {
            SimHost host = sim.host("index", indexer);
            sim.runChaos(List.of(host), ofSeconds(5));
            sim.setFaults(Set.of());
            host.restart();
            int before = indexer.committed;
            assertTrue(sim.runUntil(() -> indexer.committed > before, ofSeconds(1)), "it never recovered");
            host.restart();
        }
    }

    /** Adds numbered documents, and at each start checks that those which it had committed are there. */
    private static final class Indexer implements SimHost.SetUp, AutoCloseable {
        private final boolean syncsDirectory;
        private int committed;
        private @Nullable Lock lock;

        Indexer(boolean syncsDirectory) {
            this.syncsDirectory = syncsDirectory;
        }

        @Override
        public void start(SimHost host, AeEventLoop loop) throws IOException {
            close();
            // Lucene leaves the name of the index's own directory to its user.
            Path path = Files.createDirectories(host.fileSystem().getPath("/index"));
            IOUtils.fsync(path.resolve(".."), true);
            Directory directory = open(path);
            check(directory);
            LogDocMergePolicy merging = new LogDocMergePolicy();
            merging.setMergeFactor(3);
            IndexWriter writer = new IndexWriter(
                    directory,
                    new IndexWriterConfig()
                            .setMergeScheduler(new SerialMergeScheduler())
                            .setMergePolicy(merging));
            loop.every(ofMillis(80), () -> addAndCommit(writer));
        }

        /** Lucene also notes its lock in a static set, which a real crash would have emptied. */
        @Override
        public void close() {
            IOUtils.closeWhileHandlingException(lock);
        }

        private Directory open(Path path) throws IOException {
            return new FilterDirectory(new NIOFSDirectory(path)) {
                @Override
                public void syncMetaData() throws IOException {
                    if (syncsDirectory) {
                        super.syncMetaData();
                    }
                }

                @Override
                public Lock obtainLock(String name) throws IOException {
                    lock = super.obtainLock(name);
                    return lock;
                }
            };
        }

        private void addAndCommit(IndexWriter writer) {
            try {
                int count = writer.getDocStats().numDocs;
                for (int end = count + 2; count < end; count++) {
                    writer.addDocument(List.of(new StringField("number", "" + count, Field.Store.YES)));
                }
                writer.commit();
                committed = count;
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }

        private void check(Directory directory) throws IOException {
            List<Integer> found = new ArrayList<>();
            if (DirectoryReader.indexExists(directory)) {
                try (DirectoryReader reader = DirectoryReader.open(directory)) {
                    for (LeafReaderContext segment : reader.leaves()) {
                        segment.reader().checkIntegrity();
                    }
                    StoredFields documents = reader.storedFields();
                    for (int i = 0; i < reader.maxDoc(); i++) {
                        found.add(Integer.valueOf(documents.document(i).get("number")));
                    }
                }
            }
            assertTrue(found.size() >= committed, committed + " documents were committed, and " + found + " are left");
            assertEquals(IntStream.range(0, found.size()).boxed().toList(), found);
        }
    }
}
