package org.ae4j.testkit.sim;

import java.nio.file.attribute.FileTime;

/** A file or a directory, whatever names it has. */
abstract sealed class Inode permits SimFile, Folder {
    private final long number;
    private final FileTime created;
    private FileTime modified;
    private String label = "/";

    Inode(long number, FileTime created) {
        this.number = number;
        this.created = created;
        modified = created;
    }

    abstract int size();

    final long number() {
        return number;
    }

    final FileTime created() {
        return created;
    }

    final FileTime modified() {
        return modified;
    }

    final void setModified(FileTime time) {
        modified = time;
    }

    /** What the trace calls it: the last name that it was given. */
    final String label() {
        return label;
    }

    final void setLabel(String label) {
        this.label = label;
    }
}
