package org.ae4j.net.buffer;

import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A map that gives its memory back after a peak, which the JDK's do not. */
final class Table<K, V> {
    private Map<K, V> entries = new HashMap<>();
    private int peak;

    @Nullable
    V get(K key) {
        return entries.get(key);
    }

    Set<K> keys() {
        return entries.keySet();
    }

    void put(K key, V value) {
        entries.put(key, value);
        peak = Math.max(peak, entries.size());
    }

    void remove(K key) {
        entries.remove(key);
        if (entries.size() < peak / Tuning.MOST_AT_ONCE) {
            entries = new HashMap<>(entries);
            peak = entries.size();
        }
    }
}
