package org.ae4j.examples.log;

import java.io.IOException;
import java.nio.file.Path;
import java.util.function.LongSupplier;

/** How a replica is put together, with a method for each part in which a test plants a bug. */
interface Build {
    Build AS_SHIPPED = new Build() {};

    default JournalFiles files(Path path) {
        return new JournalFiles(path);
    }

    default Journal journal(JournalFiles files, Journal.Settings settings) throws IOException {
        return new Journal(files, settings);
    }

    default Lease lease(LongSupplier clock, int members) {
        return new Lease(clock, members);
    }
}
