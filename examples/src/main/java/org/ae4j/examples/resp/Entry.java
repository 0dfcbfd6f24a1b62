package org.ae4j.examples.resp;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.Arrays;

/**
 * A key and its value, side by side in one array. Entries are equal if their keys are. They are comparable so that
 * {@link java.util.HashMap} keeps keys that collide in a tree, and a client cannot make look-ups slow.
 */
final class Entry implements Comparable<Entry> {
    static final long NO_TIMER = -1;

    private static final VarHandle LONGS = MethodHandles.byteArrayViewVarHandle(long[].class, LITTLE_ENDIAN);
    private static final long MIXER = 0x9E3779B97F4A7C15L;

    byte[] bytes;
    int keyFrom;
    /** Where the key ends, and so where the value starts. */
    int keyTo;

    int valueTo;
    long timer = NO_TIMER;
    /** When the key expires, by {@link Keyspace#now}. It is valid only if there is a timer. */
    long deadline;

    Entry(byte[] bytes, int keyTo) {
        this.bytes = bytes;
        this.keyTo = keyTo;
    }

    @Override
    public int hashCode() {
        long hash = (long) keyTo - keyFrom;
        int at = keyFrom;
        for (; at <= keyTo - Long.BYTES; at += Long.BYTES) {
            hash = mix(hash ^ (long) LONGS.get(bytes, at));
        }
        long tail = 0;
        for (; at < keyTo; at++) {
            tail = tail << 8 | (bytes[at] & 0xff);
        }
        return (int) mix(hash ^ tail);
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof Entry that
                && Arrays.equals(bytes, keyFrom, keyTo, that.bytes, that.keyFrom, that.keyTo);
    }

    @Override
    public int compareTo(Entry that) {
        return Arrays.compare(bytes, keyFrom, keyTo, that.bytes, that.keyFrom, that.keyTo);
    }

    static long mix(long bits) {
        long product = bits * MIXER;
        return product ^ (product >>> 32);
    }
}
