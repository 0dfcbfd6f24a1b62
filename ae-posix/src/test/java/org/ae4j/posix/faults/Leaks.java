package org.ae4j.posix.faults;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.util.HashSet;
import java.util.Set;

/** Finds leaked descriptors in Linux's /proc. It leaves out plain files, which the JVM opens when it likes. */
public final class Leaks {
    private final Set<String> before = open();

    public void assertNone() {
        Set<String> leaked = open();
        leaked.removeAll(before);
        assertEquals(Set.of(), leaked, "leaked descriptors");
    }

    /** Each as its number and what it refers to. */
    public static Set<String> open() {
        Set<String> open = new HashSet<>();
        for (File link : new File("/proc/self/fd").listFiles()) {
            try {
                String target = Files.readSymbolicLink(link.toPath()).toString();
                if (!target.startsWith("/")) {
                    open.add(link.getName() + " " + target);
                }
            } catch (IOException e) {
                // Closed since the listing, as the listing's own is.
            }
        }
        return open;
    }
}
