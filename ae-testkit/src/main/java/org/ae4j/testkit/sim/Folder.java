package org.ae4j.testkit.sim;

import java.nio.file.attribute.FileTime;
import java.util.Collections;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A directory's entries in the kernel's cache, and on the disk. A null inode stands for no entry. */
final class Folder extends Inode {
    private static final int SIZE = 4096;

    private final Map<String, Inode> cached = new TreeMap<>();
    private final Map<String, Inode> stored = new TreeMap<>();

    Folder(long number, FileTime created) {
        super(number, created);
    }

    @Override
    int size() {
        return SIZE;
    }

    Map<String, Inode> entries() {
        return Collections.unmodifiableMap(cached);
    }

    @Nullable
    Inode get(String name) {
        return cached.get(name);
    }

    void cache(String name, @Nullable Inode inode) {
        cached.compute(name, (same, old) -> inode);
    }

    void store(String name, @Nullable Inode inode) {
        stored.compute(name, (same, old) -> inode);
    }

    void dropCache() {
        cached.clear();
        cached.putAll(stored);
    }
}
