package org.ae4j.examples.resp;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

/**
 * The request in hand, as offsets into the bytes that it came in. Argument 0 is the command's name. One serves all of
 * a loop's clients, so it is valid only until the next is parsed.
 */
final class Request {
    private static final int USUAL_CAPACITY = 64;
    private static final byte[] NOTHING = {};

    byte[] bytes = NOTHING;
    int count;
    private int[] bounds = new int[2 * USUAL_CAPACITY];

    int from(int argument) {
        return bounds[2 * argument];
    }

    int to(int argument) {
        return bounds[2 * argument + 1];
    }

    long integer(int argument) {
        return Decimal.parse(bytes, from(argument), to(argument));
    }

    /** The start of an argument, one char to a byte. As in Redis's error replies, a NUL ends it. */
    String text(int argument, int most) {
        String text = new String(bytes, from(argument), Math.min(most, to(argument) - from(argument)), ISO_8859_1);
        return text.indexOf(0) < 0 ? text : text.substring(0, text.indexOf(0));
    }

    /**
     * Packs an argument into a number that ignores case, for comparing it quickly. It is 0 for more than seven bytes.
     */
    long word(int argument) {
        return word(bytes, from(argument), to(argument));
    }

    static long word(String text) {
        return word(text.getBytes(ISO_8859_1), 0, text.length());
    }

    int capacity() {
        return bounds.length / 2;
    }

    /** Makes room for that many arguments, and may forget those that it has. */
    void reserve(int arguments) {
        if (arguments > capacity()) {
            bounds = new int[2 * arguments];
        }
    }

    void set(int argument, int from, int to) {
        bounds[2 * argument] = from;
        bounds[2 * argument + 1] = to;
    }

    /** Lets go of whatever a large request has left behind. */
    void release() {
        bytes = NOTHING;
        if (capacity() > USUAL_CAPACITY) {
            bounds = new int[2 * USUAL_CAPACITY];
        }
    }

    private static long word(byte[] bytes, int from, int to) {
        if (to - from >= Long.BYTES) {
            return 0;
        }
        long word = 1;
        for (int i = from; i < to; i++) {
            int b = bytes[i] & 0xff;
            word = word << 8 | (b >= 'A' && b <= 'Z' ? b + ('a' - 'A') : b);
        }
        return word;
    }
}
