package org.ae4j.examples;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assertions.fail;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import org.ae4j.Ae;
import org.ae4j.AeEventLoop;
import org.ae4j.posix.NativeLibrary;
import org.junit.jupiter.api.Timeout;

/** libuv/libuv#1148. A duplicate keeps a closed descriptor's socket alive, and epoll watches sockets, not numbers. */
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
public class DuplicateDescriptorTest {
    public interface LibC {
        int dup(int fd);

        int close(int fd);
    }

    @OnEachBackend
    void deletedAndThenClosedItStaysQuiet(String backend) throws IOException {
        assertQuiet(backend, true);
    }

    @OnEachBackend
    void closedAndThenDeletedItStaysQuiet(String backend) throws IOException {
        assertQuiet(backend, false);
    }

    private static void assertQuiet(String backend, boolean deleteFirst) throws IOException {
        try (AeEventLoop loop = Ae.builder().backend(backend).build()) {
            assumeTrue(loop.io().usesOsDescriptors(), "a handle cannot be duplicated");
            LibC libc = NativeLibrary.libc(LibC.class).get();
            int[] pair = loop.io().socketPair();
            loop.createFileEvent(pair[0], Ae.READABLE, (l, fd, data, mask) -> fail("a deleted proc ran"));
            loop.processEvents(Ae.ALL_EVENTS | Ae.DONT_WAIT);
            int duplicate = libc.dup(pair[0]);
            if (deleteFirst) {
                loop.deleteFileEvent(pair[0], Ae.READABLE);
            }
            assertEquals(0, libc.close(pair[0]));
            loop.deleteFileEvent(pair[0], Ae.READABLE);
            loop.io().write(pair[1], ByteBuffer.allocate(1));
            assertEquals(Ae.READABLE, loop.io().await(duplicate, Ae.READABLE, -1));

            loop.after(Duration.ofMillis(50), loop::stop);
            loop.run();
            assertTrue(loop.stats().passes() < 10, loop.stats().passes() + " passes");
            loop.io().close(duplicate);
            loop.io().close(pair[1]);
        }
    }
}
