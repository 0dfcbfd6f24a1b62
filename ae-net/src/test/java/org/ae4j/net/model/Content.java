package org.ae4j.net.model;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.SplittableRandom;

/** The bytes of one stream. Each is known by its offset, so one that is lost, repeated or misdirected shows. */
record Content(int start) {
    static final int LONGEST_PIECE = 1 << 20;

    private static final int PERIOD = 1_048_583;
    private static final byte[] BYTES = new byte[2 * PERIOD];

    static {
        new SplittableRandom(0).nextBytes(BYTES);
        System.arraycopy(BYTES, 0, BYTES, PERIOD, PERIOD);
    }

    private static final ByteBuffer DIRECT =
            ByteBuffer.allocateDirect(BYTES.length).put(BYTES);
    /** It has the bytes of every stream, each from its {@link #position}. */
    static final Path FILE = save();

    int position(long offset) {
        return (int) ((start + offset) % PERIOD);
    }

    ByteBuffer piece(long offset, int length) {
        return ByteBuffer.wrap(BYTES, position(offset), length).asReadOnlyBuffer();
    }

    byte[] copy(long offset, int length) {
        return Arrays.copyOfRange(BYTES, position(offset), position(offset) + length);
    }

    ByteBuffer directPiece(long offset, int length) {
        return DIRECT.slice(position(offset), length).asReadOnlyBuffer();
    }

    /** Whether the remaining bytes are the stream's, from the offset on. */
    boolean matches(long offset, ByteBuffer bytes) {
        for (int done = 0; done < bytes.remaining(); done += LONGEST_PIECE) {
            int length = Math.min(LONGEST_PIECE, bytes.remaining() - done);
            if (piece(offset + done, length).mismatch(bytes.slice(bytes.position() + done, length)) >= 0) {
                return false;
            }
        }
        return true;
    }

    private static Path save() {
        try {
            Path file = Files.createTempFile("ae-content", null);
            file.toFile().deleteOnExit();
            return Files.write(file, BYTES);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
