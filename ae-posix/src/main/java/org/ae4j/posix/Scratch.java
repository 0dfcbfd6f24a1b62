package org.ae4j.posix;

/**
 * Memory for the arguments and results of one system call. Keep one in a static field for each use.
 *
 * <p>Each thread has a buffer of its own, so any thread may call it. That is also why a loop holds no native memory,
 * and why no misuse of threads and no {@code close} can pull memory from under a call.
 */
public final class Scratch {
    @SuppressWarnings("ThreadLocalUsage") // The scratch itself is static.
    private final ThreadLocal<NativeBuffer> buffers = new ThreadLocal<>();

    /** Allocates nothing until it is used. */
    public Scratch() {}

    /** This thread's buffer, with leftovers in it, valid until the thread asks this scratch again. */
    public NativeBuffer atLeast(int size) {
        NativeBuffer buffer = buffers.get();
        if (buffer == null || buffer.bytes().capacity() < size) {
            buffer = new NativeBuffer(
                    Math.max(size, buffer == null ? 0 : 2 * buffer.bytes().capacity()));
            buffers.set(buffer);
        }
        return buffer;
    }
}
