package org.ae4j.testkit.rules;

import static org.ae4j.Ae.READABLE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.Random;
import org.ae4j.AeIo;

/** Random bytes that a test sends, and a check that exactly those arrive. */
final class Payload {
    /** Just over common limits: 8 bits, a page, 16 bits and a staging buffer of 256 KiB. */
    static final int[] SIZES = {1, 257, 4097, 65_537, 300_001};

    private static final byte[] RANDOM = new byte[1 << 21];

    static {
        new Random(1).nextBytes(RANDOM);
    }

    private final ByteBuffer expected;
    private final ByteBuffer arrived;

    /** Expects the remaining bytes of the parts, in order. */
    Payload(ByteBuffer... parts) {
        int size = Arrays.stream(parts).mapToInt(ByteBuffer::remaining).sum();
        expected = ByteBuffer.allocate(size);
        Arrays.stream(parts).forEach(part -> expected.put(part.duplicate()));
        expected.flip();
        arrived = ByteBuffer.allocate(size + 1);
    }

    /** A read-only view of random bytes, which are the same for the same arguments. */
    static ByteBuffer random(int from, int size) {
        return ByteBuffer.wrap(RANDOM).slice(from, size).asReadOnlyBuffer();
    }

    static void expectSame(ByteBuffer expected, ByteBuffer actual) {
        assertEquals(expected.remaining(), actual.remaining(), "as many bytes must arrive as were sent");
        assertEquals(-1, expected.mismatch(actual), "the bytes that arrive must be those sent; the first that differs");
    }

    /** Sends step by step and reads at the near end, until all has arrived. Then checks it, and that nothing follows. */
    void expectAt(AeIo io, int near, Duration patience, Step sendSome) throws IOException {
        for (long idleMillis = 0; arrived.position() < expected.remaining(); ) {
            sendSome.run();
            if (io.read(near, arrived) <= 0) {
                io.await(near, READABLE, 1);
                assertTrue(
                        ++idleMillis < patience.toMillis(),
                        () -> "expected " + expected.remaining() + " bytes, but only " + arrived.position() + " came");
            }
        }
        io.read(near, arrived);
        expectSame(expected, arrived.flip());
    }
}
