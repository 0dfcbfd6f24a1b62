package org.ae4j.testkit.sim;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.DSYNC;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.SYNC;
import static java.nio.file.StandardOpenOption.TRUNCATE_EXISTING;
import static java.nio.file.StandardOpenOption.WRITE;

import java.nio.file.LinkOption;
import java.nio.file.OpenOption;
import java.nio.file.StandardOpenOption;
import java.util.Set;

/** What the options of {@code FileChannel.open} mean together. */
record OpenMode(Set<OpenOption> options) {
    OpenMode {
        options = Set.copyOf(options);
        for (OpenOption option : options) {
            if (!(option instanceof StandardOpenOption || option instanceof LinkOption)) {
                throw SimFileSystem.lacks("option " + option);
            }
        }
        if (options.contains(APPEND) && (options.contains(READ) || options.contains(TRUNCATE_EXISTING))) {
            throw new IllegalArgumentException("APPEND goes with neither READ nor TRUNCATE_EXISTING");
        }
    }

    static OpenMode of(OpenOption... options) {
        return new OpenMode(Set.of(options));
    }

    boolean reads() {
        return options.contains(READ) || !writes();
    }

    boolean writes() {
        return options.contains(WRITE) || appends();
    }

    boolean appends() {
        return options.contains(APPEND);
    }

    boolean syncs() {
        return options.contains(SYNC) || options.contains(DSYNC);
    }

    boolean mayCreate() {
        return mustCreate() || (writes() && options.contains(CREATE));
    }

    boolean mustCreate() {
        return writes() && options.contains(CREATE_NEW);
    }

    boolean truncates() {
        return writes() && options.contains(TRUNCATE_EXISTING);
    }

    boolean deletes() {
        return options.contains(DELETE_ON_CLOSE);
    }
}
