package org.ae4j.kqueue;

import java.util.Map;
import org.ae4j.posix.Os;

/**
 * The sizes, offsets and names that differ between systems. The first 32 bytes of {@code struct kevent} do not.
 *
 * @param keventSize the size of {@code struct kevent}
 * @param modeOffset where {@code struct stat} has {@code st_mode}
 * @param symbols the functions that go by another name
 */
record Layout(int keventSize, int modeOffset, Map<String, String> symbols) {
    static Layout of(Os os, String cpu) {
        boolean x86 = cpu.equals("amd64") || cpu.equals("x86_64");
        return switch (os) {
            // On x86-64 the symbol fstat fills an older layout of struct stat.
            case MACOS -> new Layout(32, 4, x86 ? Map.of("fstat", "fstat$INODE64") : Map.of());
            case FREEBSD -> new Layout(64, 24, Map.of());
            case OPENBSD -> new Layout(32, 0, Map.of());
            // These two have kqueue only through libkqueue.
            case LINUX -> new Layout(32, x86 ? 24 : 16, Map.of());
            case ILLUMOS -> new Layout(32, 16, Map.of());
        };
    }
}
