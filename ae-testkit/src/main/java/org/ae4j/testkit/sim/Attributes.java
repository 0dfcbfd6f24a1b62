package org.ae4j.testkit.sim;

import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.util.Map;
import java.util.TreeMap;

/** What an inode was like at one moment. Reading it does not count as an access. */
record Attributes(Object fileKey, boolean isDirectory, long size, FileTime creationTime, FileTime lastModifiedTime)
        implements BasicFileAttributes {
    static Attributes of(String host, Inode inode) {
        return new Attributes(
                host + ":" + inode.number(), inode instanceof Folder, inode.size(), inode.created(), inode.modified());
    }

    /** Those of a list of names with commas between them, in which a star stands for all. */
    Map<String, Object> named(String names) {
        Map<String, Object> all = Map.of(
                "fileKey", fileKey,
                "size", size,
                "creationTime", creationTime,
                "lastModifiedTime", lastModifiedTime,
                "lastAccessTime", lastAccessTime(),
                "isDirectory", isDirectory,
                "isRegularFile", isRegularFile(),
                "isSymbolicLink", isSymbolicLink(),
                "isOther", isOther());
        Map<String, Object> chosen = new TreeMap<>();
        for (String name : names.split(",", -1)) {
            if (name.equals("*")) {
                chosen.putAll(all);
            } else if (all.containsKey(name)) {
                chosen.put(name, all.get(name));
            } else {
                throw new IllegalArgumentException("'" + name + "' is not a basic attribute");
            }
        }
        return chosen;
    }

    @Override
    public FileTime lastAccessTime() {
        return lastModifiedTime;
    }

    @Override
    public boolean isRegularFile() {
        return !isDirectory;
    }

    @Override
    public boolean isSymbolicLink() {
        return false;
    }

    @Override
    public boolean isOther() {
        return false;
    }
}
