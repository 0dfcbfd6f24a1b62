package org.ae4j.support;

import org.jspecify.annotations.Nullable;

/** Takes all of the heap that is free, so that the next allocation fails. Use it in a {@link ChildJvm}. */
public final class Ballast {
    private @Nullable Object @Nullable [] chain;

    /** Holds no memory yet. */
    public Ballast() {}

    /** Allocates ever smaller pieces, and returns the error that refused the smallest. */
    public OutOfMemoryError fill() {
        for (int size = 1 << 18; ; size /= 8) {
            try {
                while (true) {
                    @Nullable Object[] more = new Object[size];
                    more[0] = chain;
                    chain = more;
                }
            } catch (OutOfMemoryError e) {
                if (size == 1) {
                    return e;
                }
            }
        }
    }

    /** Leaves the memory to the collector. */
    public void release() {
        chain = null;
    }
}
