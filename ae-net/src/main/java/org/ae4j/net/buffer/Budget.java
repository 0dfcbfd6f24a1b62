package org.ae4j.net.buffer;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;

/** What a set of connections holds, on however many loops, and the limit on that. Any thread may call it. */
public final class Budget {
    private final long limit;
    private final AtomicLong used = new AtomicLong();
    private final List<Runnable> loops = new CopyOnWriteArrayList<>();
    /** How many loops hold each shared buffer. */
    private final Table<SharedBytes.Part, Integer> shared = new Table<>();

    /** Allows this many bytes. */
    public Budget(long limit) {
        this.limit = limit;
    }

    /** The most bytes that it allows. */
    public long limit() {
        return limit;
    }

    /** The bytes that are held now. */
    public long used() {
        return used.get();
    }

    /** For each loop that draws on it, an action that asks the loop to make room. A loop adds and removes its own. */
    public List<Runnable> loops() {
        return loops;
    }

    void add(long bytes) {
        used.addAndGet(bytes);
    }

    synchronized boolean has(SharedBytes.Part part) {
        return shared.get(part) != null;
    }

    synchronized void hold(SharedBytes.Part part) {
        Integer holders = shared.get(part);
        shared.put(part, holders == null ? 1 : holders + 1);
        add(holders == null ? part.cost() : 0);
    }

    synchronized void release(SharedBytes.Part part) {
        Integer holders = shared.get(part);
        if (holders != null && holders > 1) {
            shared.put(part, holders - 1);
        } else {
            shared.remove(part);
            add(-part.cost());
        }
    }
}
