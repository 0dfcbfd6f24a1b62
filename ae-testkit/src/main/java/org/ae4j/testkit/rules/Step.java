package org.ae4j.testkit.rules;

import java.io.IOException;
import java.io.UncheckedIOException;

/** What a test does inside a proc, where a checked exception may not escape. */
@FunctionalInterface
interface Step {
    Step NOTHING = () -> {};

    void run() throws IOException;

    default void runUnchecked() {
        try {
            run();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
