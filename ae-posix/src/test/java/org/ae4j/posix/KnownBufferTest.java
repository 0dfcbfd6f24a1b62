package org.ae4j.posix;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertSame;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class KnownBufferTest {
    /** All equal, so only identity tells them apart. */
    private final List<ByteBuffer> buffers =
            Stream.generate(() -> ByteBuffer.allocateDirect(8)).limit(5).toList();

    private KnownBuffer list;

    @BeforeEach
    void fill() {
        for (int i = 0; i < 4; i++) {
            list = KnownBuffer.add(list, buffers.get(i), 100 + i);
        }
    }

    @Test
    void aFullListKeepsItsLiveBuffers() {
        assertSame(list, KnownBuffer.add(list, buffers.get(4), 104));
        assertKnown(0, 1, 2, 3);
        assertNull(KnownBuffer.find(list, buffers.get(4)));
    }

    @Test
    void aCollectedBufferMakesRoom() {
        KnownBuffer.find(list, buffers.get(1)).clear();
        list = KnownBuffer.add(list, buffers.get(4), 104);
        assertKnown(0, 2, 3, 4);
        assertNull(KnownBuffer.find(list, buffers.get(1)));
    }

    private void assertKnown(int... indexes) {
        for (int i : indexes) {
            assertEquals(100 + i, KnownBuffer.find(list, buffers.get(i)).address);
        }
    }
}
