package org.ae4j.testkit.sim;

import org.jspecify.annotations.Nullable;

/** A name in a directory, which may be free. */
record Entry(Folder folder, String name) {
    @Nullable
    Inode inode() {
        return folder.get(name);
    }
}
