package org.ae4j.net.datagram;

import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.Stream;
import org.ae4j.net.buffer.Tuning;
import org.junit.jupiter.api.Test;

class SpareQueuesTest {
    @Test
    void aBurstOnManySocketsLeavesOnlySoMuchMemory() {
        SpareQueues spares = new SpareQueues(ByteBuffer.allocate(0));
        List<DatagramQueue> burst = Stream.generate(spares::borrow).limit(40).toList();
        burst.forEach(queue -> queue.makeRoom((int) Tuning.MOST_POOLED / 64));
        burst.forEach(spares::giveBack);
        long kept = Stream.generate(spares::borrow)
                .limit(burst.size())
                .filter(burst::contains)
                .skip(1) // The first is always kept.
                .mapToLong(DatagramQueue::footprint)
                .sum();
        assertTrue(kept > Tuning.MOST_POOLED / 2 && kept <= Tuning.MOST_POOLED, kept + " bytes");
    }
}
