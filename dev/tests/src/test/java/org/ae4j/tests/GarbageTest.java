package org.ae4j.tests;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.sun.management.ThreadMXBean;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.stream.Stream;
import org.ae4j.Ae;
import org.ae4j.AeEventLoop;
import org.ae4j.AeIo;
import org.ae4j.AeTimeProc;
import org.ae4j.support.Installed;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** In steady state the native backends allocate nothing, with or without the compiler's help. */
class GarbageTest {
    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    private static final AeTimeProc AGAIN = (loop, id, data) -> 0;

    private final ByteBuffer direct = ByteBuffer.allocateDirect(64);
    private final ByteBuffer heap = ByteBuffer.allocate(64);
    private long moved;

    @ParameterizedTest
    @MethodSource(Installed.NAMES)
    void ioDispatchTimersAndTasksMakeNone(String backend) throws IOException {
        try (AeEventLoop loop = Ae.builder().backend(backend).build()) {
            AeIo io = loop.io();
            assumeTrue(io.usesOsDescriptors(), "the JDK's selector makes garbage of its own");
            int[] pair = io.socketPair();
            int udp = io.bindDatagram(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
            io.connectDatagram(udp, io.localAddress(udp));
            loop.createFileEvent(pair[0], Ae.READABLE, (l, fd, data, mask) -> read(io, fd));
            int file = OS.LINUX.isCurrentOs() ? io.memoryFile(heap.clear()) : -1;
            long timer = loop.createTimeEvent(60_000, AGAIN);

            long least = Long.MAX_VALUE;
            // The JVM allocates a little on our thread as it links and compiles, so one clean round is the proof.
            for (int round = 0; round < 10 && least > 0; round++) {
                long before = THREADS.getCurrentThreadAllocatedBytes();
                for (int i = 0; i < 300; i++) {
                    io.write(pair[1], (i % 2 == 0 ? direct : heap).clear());
                    loop.processEvents(Ae.ALL_EVENTS);
                    io.unacknowledged(pair[1]);
                    if (file >= 0) {
                        io.readFile(file, 0, (i % 2 == 0 ? direct : heap).clear());
                    }
                    io.send(udp, direct.clear());
                    io.receive(udp, heap.clear());
                    loop.resetTimeEvent(timer, 60, SECONDS);
                    long brief = loop.createTimeEvent(0, AGAIN);
                    loop.execute(() -> {});
                    loop.beforeNextSleep(() -> {});
                    loop.processEvents(Ae.ALL_EVENTS);
                    loop.deleteTimeEvent(brief);
                }
                least = Math.min(least, THREADS.getCurrentThreadAllocatedBytes() - before);
            }

            Stream.of(pair[0], pair[1], udp, file).filter(fd -> fd >= 0).forEach(io::close);
            assertTrue(moved >= 300 * 64 && loop.stats().timersRun() >= 300, "the work was not done");
            assertEquals(0, least, "bytes allocated in the cleanest round");
        }
    }

    private void read(AeIo io, int fd) {
        try {
            moved += io.read(fd, (moved % 128 == 0 ? direct : heap).clear());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
