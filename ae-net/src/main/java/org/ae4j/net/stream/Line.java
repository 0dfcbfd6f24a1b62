package org.ae4j.net.stream;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Consumer;
import org.ae4j.AeEventLoop;
import org.ae4j.net.buffer.Tuning;
import org.jspecify.annotations.Nullable;

/**
 * Lets one member at a time go ahead. A turn that is not renewed soon runs out. Turns go to the oldest and the newest member
 * alternately, so that nobody starves, and a newcomer does not wait for a whole crowd of slow peers.
 */
final class Line<T> {
    private final AeEventLoop loop;
    private final Consumer<T> wake;
    private final Set<T> waiting = new HashSet<>();
    /** It may still have members that have left. */
    private final ArrayDeque<T> order = new ArrayDeque<>();

    private boolean newestNext;
    private @Nullable T current;
    /** The end of the time that the current member has earned. */
    private long end;

    private long timer = -1;

    Line(AeEventLoop loop, Consumer<T> wake) {
        this.loop = loop;
        this.wake = wake;
    }

    /** Whether it is this member's turn. If not, it joins the line, and is woken when that changes. */
    boolean enter(T member) {
        if (current == null) {
            begin(member);
        } else if (current != member && waiting.add(member)) {
            order.add(member);
        }
        return current == member;
    }

    boolean isWaiting(T member) {
        return !waiting.isEmpty() && waiting.contains(member);
    }

    /** Each step's worth of bytes keeps the turn for a while longer, so a member whose socket is empty gives it up. */
    void received(T member, int count) {
        if (member == current) {
            long now = loop.nanoTime();
            long left = Math.min(Tuning.DELAYED_ACK, Math.max(0, end - now) + count * Tuning.STALL / Tuning.STEP);
            end = now + left;
            loop.resetTimeEvent(timer, left, NANOSECONDS);
        }
    }

    void leave(T member) {
        if (member == current) {
            passTurn();
        } else if (current != null) {
            waiting.remove(member);
        }
    }

    private void begin(T member) {
        current = member;
        end = loop.nanoTime();
        timer = loop.after(Duration.ofNanos(Tuning.STALL), this::passTurn);
    }

    private void passTurn() {
        loop.deleteTimeEvent(timer);
        current = null;
        newestNext = !newestNext;
        while (current == null && !order.isEmpty()) {
            T next = newestNext ? order.removeLast() : order.removeFirst();
            if (waiting.remove(next)) {
                begin(next);
                wake.accept(next);
            }
        }
    }
}
