package org.ae4j.testkit.rules;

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
        return writable(Descriptors.bytes(text));
    }

    static List<ByteBuffer> writable(ByteBuffer content) {
        int size = content.remaining() + 2 * GUARD.length();
        return Stream.of(
                        ByteBuffer.allocate(size),
                        ByteBuffer.allocateDirect(size),
                        ByteBuffer.allocate(size + 9).slice(5, size),
                        ByteBuffer.allocateDirect(size + 9).slice(5, size))
                .map(buffer ->
                        putGuarded(buffer, content).position(GUARD.length()).limit(size - GUARD.length()))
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
        expectMoved(buffer, count, Descriptors.bytes(text));
    }

    static void expectMoved(ByteBuffer buffer, int count, ByteBuffer content) {
        assertEquals(GUARD.length() + count, buffer.position(), () -> "the position must move by the count: " + buffer);
        assertEquals(GUARD.length() + content.remaining(), buffer.limit(), () -> "the limit must stay: " + buffer);
        assertEquals(
                -1,
                putGuarded(ByteBuffer.allocate(buffer.capacity()), content)
                        .flip()
                        .mismatch(buffer.duplicate().clear()),
                () -> buffer + " must hold the bytes transferred, with all others unchanged; the first that differs");
    }

    private static ByteBuffer putGuarded(ByteBuffer into, ByteBuffer content) {
        return into.put(Descriptors.bytes(GUARD)).put(content.duplicate()).put(Descriptors.bytes(GUARD));
    }
}
