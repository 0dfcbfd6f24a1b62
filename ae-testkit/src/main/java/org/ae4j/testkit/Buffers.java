package org.ae4j.testkit;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.Stream;

/** Buffers of every kind, whose position and limit mark out some text between guard bytes. */
final class Buffers {
    private static final String GUARD = "###";

    private Buffers() {}

    /** Heap and direct, whole and sliced. */
    static List<ByteBuffer> writable(String text) {
        String content = GUARD + text + GUARD;
        int size = content.length();
        return Stream.of(
                        ByteBuffer.allocate(size),
                        ByteBuffer.allocateDirect(size),
                        ByteBuffer.allocate(size + 9).slice(5, size),
                        ByteBuffer.allocateDirect(size + 9).slice(5, size))
                .map(buffer -> buffer.put(Descriptors.bytes(content))
                        .position(GUARD.length())
                        .limit(size - GUARD.length()))
                .toList();
    }

    /** The same, and a read-only view of each. */
    static List<ByteBuffer> readable(String text) {
        return writable(text).stream()
                .flatMap(buffer -> Stream.of(buffer, buffer.asReadOnlyBuffer()))
                .toList();
    }

    /** Checks that a transfer moved the position by a count, and left the text and its guards so. */
    static void expectMoved(ByteBuffer buffer, int count, String text) {
        assertEquals(GUARD.length() + count, buffer.position(), () -> "the position must move by the count: " + buffer);
        assertEquals(GUARD.length() + text.length(), buffer.limit(), () -> "the limit must stay: " + buffer);
        assertEquals(
                GUARD + text + GUARD,
                US_ASCII.decode(buffer.duplicate().clear()).toString(),
                () -> "no byte but those transferred may change: " + buffer);
    }
}
