package org.ae4j.internal;

import static java.util.Objects.requireNonNull;
import static org.ae4j.Ae.BARRIER;
import static org.ae4j.Ae.NONE;
import static org.ae4j.Ae.READABLE;
import static org.ae4j.Ae.WRITABLE;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.ae4j.AeCallbackException.Kind;
import org.ae4j.AeEventLoop;
import org.ae4j.AeFileEvent;
import org.ae4j.AeFileProc;
import org.ae4j.shared.Failures;
import org.ae4j.spi.AeFiredEvents;
import org.ae4j.spi.AePoller;
import org.jspecify.annotations.Nullable;

/** The registered descriptors, in flat arrays indexed by number, and the delivery of what a poll found. */
final class FileEvents implements AeFiredEvents {
    static final int BOTH = READABLE | WRITABLE;

    private final AeEventLoop loop;
    private final AePoller poller;
    private final Callbacks callbacks;
    private final Meter meter;
    private final Counter registered = new Counter();

    private byte[] masks = new byte[64];
    private @Nullable AeFileProc[] readProcs = new AeFileProc[64];
    private @Nullable AeFileProc[] writeProcs = new AeFileProc[64];
    private @Nullable Object[] clientData = new Object[64];
    /** The directions that the last poll found. Registering clears them, so a reused number gets no stale event. */
    private byte[] ready = new byte[64];
    /** How often each number was closed, which shows whether a proc has replaced the descriptor it was called for. */
    private int[] closes = new int[64];

    /** The descriptors that the last poll found. It has room for every descriptor, so it never grows during a poll. */
    private int[] fired = new int[64];

    private int firedCount;
    /** The next descriptor to deliver. It is a field so that a nested pass can end the outer pass's delivery. */
    private int cursor;

    FileEvents(AeEventLoop loop, AePoller poller, Callbacks callbacks, Meter meter) {
        this.loop = loop;
        this.poller = poller;
        this.callbacks = callbacks;
        this.meter = meter;
    }

    void create(int fd, int mask, AeFileProc proc, @Nullable Object data) {
        int before = mask(fd);
        // The poller goes first: it refuses a number that is not open, before the table grows to hold it.
        watch(fd, before, before | mask);
        if (fd >= masks.length) {
            try {
                grow(fd + 1 + fd / 2);
            } catch (OutOfMemoryError e) {
                watch(fd, mask, NONE);
                throw e;
            }
        }
        masks[fd] = (byte) (before | mask);
        if ((mask & READABLE) != 0) {
            readProcs[fd] = proc;
        }
        if ((mask & WRITABLE) != 0) {
            writeProcs[fd] = proc;
        }
        clientData[fd] = data;
        if (before == NONE) {
            ready[fd] = NONE;
            registered.add(1);
        }
    }

    void delete(int fd, int mask) {
        int before = mask(fd);
        if (before == NONE) {
            return;
        }
        int left = before & ~((mask & WRITABLE) != 0 ? mask | BARRIER : mask);
        watch(fd, before, left);
        if ((left & READABLE) == 0) {
            readProcs[fd] = null;
        }
        if ((left & WRITABLE) == 0) {
            writeProcs[fd] = null;
        }
        if ((left & BOTH) == 0) {
            left = NONE;
            clientData[fd] = null;
            registered.add(-1);
        }
        masks[fd] = (byte) left;
    }

    /** Deletes the events of a descriptor that is about to close. */
    void closing(int fd) {
        delete(fd, BOTH);
        if (fd < masks.length) {
            closes[fd]++;
        }
    }

    int mask(int fd) {
        return fd >= 0 && fd < masks.length ? masks[fd] : NONE;
    }

    @Nullable
    Object clientData(int fd) {
        return mask(fd) == NONE ? null : clientData[fd];
    }

    /** The number of registered descriptors. Any thread may ask. */
    long size() {
        return registered.get();
    }

    boolean allBelow(int limit) {
        return IntStream.range(limit, masks.length).allMatch(fd -> masks[fd] == NONE);
    }

    List<AeFileEvent> list() {
        return IntStream.range(0, masks.length)
                .filter(fd -> masks[fd] != NONE)
                .<AeFileEvent>mapToObj(fd -> new Snapshot(fd, masks[fd], readProcs[fd], writeProcs[fd], clientData[fd]))
                .toList();
    }

    /** Forgets every registration without telling the poller, which is about to close. */
    void clear() {
        Arrays.fill(masks, (byte) NONE);
        Arrays.fill(readProcs, null);
        Arrays.fill(writeProcs, null);
        Arrays.fill(clientData, null);
        registered.set(0);
    }

    /** Drops what the last poll has not delivered, even the current descriptor. The next poll finds it again. */
    void dropFired() {
        for (int i = Math.max(0, cursor - 1); i < firedCount; i++) {
            ready[fired[i]] = NONE;
        }
        firedCount = 0;
        cursor = 0;
    }

    @Override
    public void add(int fd, int mask) {
        int directions = mask & mask(fd) & BOTH;
        if (directions == NONE) {
            return;
        }
        if (ready[fd] == NONE) {
            fired[firedCount++] = fd;
        }
        ready[fd] = (byte) (ready[fd] | directions);
    }

    /** Delivers the last poll, and returns how many descriptors got a call. */
    int dispatch() {
        int served = 0;
        try {
            while (cursor < firedCount) {
                int fd = fired[cursor++];
                int due = ready[fd] & masks[fd];
                if (due != NONE) {
                    served++;
                    if (due == BOTH) {
                        deliverBoth(fd);
                    } else {
                        call(proc(fd, due), fd, due);
                    }
                }
                ready[fd] = NONE;
            }
        } finally {
            meter.countFileEvents(served);
            // If a proc threw, an outer pass that catches it must not go on from here.
            dropFired();
        }
        return served;
    }

    private void deliverBoth(int fd) {
        int first = (masks[fd] & BARRIER) == 0 ? READABLE : WRITABLE;
        AeFileProc called = proc(fd, first);
        call(called, fd, BOTH);
        // The first proc may have changed anything, or run a nested pass.
        int due = ready[fd] & masks[fd];
        if ((due & ~first) != NONE && proc(fd, first ^ BOTH) != called) {
            call(proc(fd, first ^ BOTH), fd, due);
        }
    }

    private AeFileProc proc(int fd, int direction) {
        return requireNonNull(direction == READABLE ? readProcs[fd] : writeProcs[fd]);
    }

    private void call(AeFileProc proc, int fd, int mask) {
        Object data = clientData[fd];
        int closesBefore = closes[fd];
        Object timing = callbacks.begin();
        try {
            proc.onFileEvent(loop, fd, data, mask);
        } catch (Throwable e) {
            failed(fd, closes[fd] == closesBefore ? mask : NONE, proc, data, e);
        } finally {
            callbacks.end(timing, Kind.FILE, fd, proc);
        }
    }

    /** Unregisters a proc that threw, or it would throw on every pass. A replacement that it installed stays. */
    private void failed(int fd, int mask, AeFileProc proc, @Nullable Object data, Throwable thrown) {
        int stillHeld = (readProcs[fd] == proc ? READABLE : NONE) | (writeProcs[fd] == proc ? WRITABLE : NONE);
        new Failures()
                .attempt(() -> delete(fd, mask & stillHeld))
                .attempt(() -> callbacks.report(Kind.FILE, fd, data, thrown))
                .rethrow();
    }

    private void watch(int fd, int before, int after) {
        if ((before & BOTH) == (after & BOTH)) {
            return;
        }
        try {
            poller.update(fd, before & BOTH, after & BOTH);
        } catch (IOException e) {
            throw new UncheckedIOException("cannot watch fd " + fd + ": " + e.getMessage(), e);
        }
    }

    /** Every array is copied before any is replaced, so that running out of memory changes nothing. */
    private void grow(int length) {
        @Nullable AeFileProc[] moreReadProcs = Arrays.copyOf(readProcs, length);
        @Nullable AeFileProc[] moreWriteProcs = Arrays.copyOf(writeProcs, length);
        @Nullable Object[] moreClientData = Arrays.copyOf(clientData, length);
        byte[] moreReady = Arrays.copyOf(ready, length);
        int[] moreCloses = Arrays.copyOf(closes, length);
        int[] moreFired = Arrays.copyOf(fired, length);
        masks = Arrays.copyOf(masks, length);
        readProcs = moreReadProcs;
        writeProcs = moreWriteProcs;
        clientData = moreClientData;
        ready = moreReady;
        closes = moreCloses;
        fired = moreFired;
    }

    private record Snapshot(
            int fd,
            int mask,
            @Nullable AeFileProc readProc,
            @Nullable AeFileProc writeProc,
            @Nullable Object clientData)
            implements AeFileEvent {}
}
