package org.ae4j.examples.soak;

import com.sun.management.UnixOperatingSystemMXBean;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Watches the process's heap and descriptors for growth. Where descriptors cannot be counted, their count is taken as
 * zero.
 */
final class Footprint {
    /** For sockets that only one side has closed so far, and for the JVM's own files. */
    private static final int SPARE_DESCRIPTORS = 256;

    private static final long HEAP_SLACK = 8 << 20;
    /** One sample may catch a large message on its way, but a leak stays. */
    private static final int SAMPLES_TO_CONVICT = 4;
    /** A loop keeps the spare buffers of a large message for up to two seconds, so less than this proves no leak. */
    private static final long NANOS_TO_CONVICT = Duration.ofSeconds(3).toNanos();

    private final @Nullable UnixOperatingSystemMXBean system =
            ManagementFactory.getOperatingSystemMXBean() instanceof UnixOperatingSystemMXBean unix ? unix : null;
    private final Faults faults;
    private final long descriptorsAtRest = descriptors();
    private final long mostDescriptors;
    private long leastHeap = Long.MAX_VALUE;
    private int samplesOver;
    private long overSince;

    /** Call it before the first connection. */
    Footprint(int connections, Faults faults) {
        this.faults = faults;
        this.mostDescriptors = descriptorsAtRest + 2L * connections + SPARE_DESCRIPTORS;
        if (system != null && system.getMaxFileDescriptorCount() < mostDescriptors) {
            throw new IllegalStateException(connections + " connections need " + mostDescriptors
                    + " descriptors, and the limit is " + system.getMaxFileDescriptorCount()
                    + ". Raise it with ulimit -n, or lower --connections");
        }
    }

    static Duration cpuTime() {
        return ProcessHandle.current().info().totalCpuDuration().orElse(Duration.ZERO);
    }

    /** Collects the garbage, checks, and describes what is left. */
    String sample() {
        ManagementFactory.getMemoryMXBean().gc();
        long heap = ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
        leastHeap = Math.min(leastHeap, heap);
        samplesOver = heap - leastHeap > HEAP_SLACK ? samplesOver + 1 : 0;
        if (samplesOver == 1) {
            overSince = System.nanoTime();
        }
        if (samplesOver >= SAMPLES_TO_CONVICT && System.nanoTime() - overSince > NANOS_TO_CONVICT) {
            faults.add("the heap grew from " + leastHeap + " to " + heap + " bytes");
        }
        long descriptors = descriptors();
        if (descriptors > mostDescriptors) {
            faults.add("descriptors grew to " + descriptors);
        }
        return "heap %.1f MiB, %d descriptors".formatted(heap / 1048576.0, descriptors);
    }

    boolean descriptorsAreBack() {
        return descriptors() <= descriptorsAtRest;
    }

    private long descriptors() {
        return system == null ? 0 : system.getOpenFileDescriptorCount();
    }
}
