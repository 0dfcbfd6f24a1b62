package org.ae4j.testkit.sim;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Queue;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;

/** The log of a simulation's events. The latest are always kept, but are turned into text only on request. */
final class Trace {
    private static final int EVENTS_KEPT = 32, LIFE_EVENTS_KEPT = 24, MILESTONES_KEPT = 16, NOTES_KEPT = 12;
    private static final int BYTES_SHOWN = 48;
    private static final long NO_COUNT = -1;

    private record Event(long number, long time, String host, String verb, Object subject, long count, String detail) {
        String text() {
            return verb + subject + (count == NO_COUNT ? "" : ": " + count + " B") + detail;
        }

        boolean repeats(Event earlier) {
            return number == earlier.number + 1 && host.equals(earlier.host) && text().equals(earlier.text());
        }

        @Override
        public String toString() {
            return String.format(
                    Locale.ROOT, "%4d.%09d %-8s %s", time / 1_000_000_000, time % 1_000_000_000, host, text());
        }
    }

    private final Timeline timeline;
    private final @Nullable Event[] latest = new Event[EVENTS_KEPT];
    // A failure's cause may lie far back, so rare events are kept for longer, and no kind pushes out another.
    private final Queue<Event> lifeEvents = new ArrayDeque<>();
    private final Queue<Event> milestones = new ArrayDeque<>();
    private final Queue<Event> notes = new ArrayDeque<>();
    private final List<Consumer<String>> listeners = new ArrayList<>();
    private long events;

    Trace(Timeline timeline) {
        this.timeline = timeline;
    }

    /** A time as people read it. */
    static String seconds(long nanos) {
        return String.format(Locale.ROOT, "%d.%06d s", nanos / 1_000_000_000, nanos % 1_000_000_000 / 1_000);
    }

    void addListener(Consumer<String> listener) {
        listeners.add(listener);
    }

    void removeListeners() {
        listeners.clear();
    }

    /** Adds an event. The subject's {@code toString} may be called much later, so its result must not change. */
    void add(String host, String verb, Object subject) {
        record(host, verb, subject, NO_COUNT, "");
    }

    void add(String host, String verb, Object subject, long count) {
        record(host, verb, subject, count, "");
    }

    /** With a listener the line shows the remaining bytes, so that runs which differ only in them can be told apart. */
    void add(String host, String verb, Object subject, ByteBuffer bytes) {
        record(host, verb, subject, bytes.remaining(), listeners.isEmpty() ? "" : describe(bytes));
    }

    /** Adds the start, the pause or the end of a program. */
    void lifeEvent(String host, String text) {
        keep(lifeEvents, LIFE_EVENTS_KEPT, host, text);
    }

    /** Adds a partition or a fault. */
    void milestone(String host, String text) {
        keep(milestones, MILESTONES_KEPT, host, text);
    }

    /** Adds a line of the test's own. */
    void note(String host, String text) {
        keep(notes, NOTES_KEPT, host, text);
    }

    /** The latest events of each kind, in order, with a mark from where none is left out. Repeats share a line. */
    List<String> ending() {
        SortedMap<Long, Event> kept = new TreeMap<>();
        for (Queue<Event> kind : List.of(lifeEvents, milestones, notes)) {
            kind.forEach(event -> kept.put(event.number, event));
        }
        for (Event event : latest) {
            if (event != null) {
                kept.put(event.number, event);
            }
        }
        List<String> lines = new ArrayList<>();
        Event previous = null;
        int times = 0;
        for (Event event : kept.values()) {
            if (event.number > 0 && event.number == events - EVENTS_KEPT) {
                lines.add("   ...");
                previous = null;
            }
            times = previous != null && event.repeats(previous) ? times + 1 : 1;
            if (times == 1) {
                lines.add(event.toString());
            } else {
                lines.set(lines.size() - 1, event + " (the last of " + times + " in a row)");
            }
            previous = event;
        }
        return lines;
    }

    private void keep(Queue<Event> kind, int most, String host, String text) {
        kind.add(record(host, text, "", NO_COUNT, ""));
        if (kind.size() > most) {
            kind.remove();
        }
    }

    private Event record(String host, String verb, Object subject, long count, String detail) {
        Event event = new Event(events, timeline.now(), host, verb, subject, count, detail);
        latest[(int) (events++ % EVENTS_KEPT)] = event;
        if (!listeners.isEmpty()) {
            String line = event.toString();
            listeners.forEach(listener -> listener.accept(line));
        }
        return event;
    }

    private static String describe(ByteBuffer bytes) {
        StringBuilder text = new StringBuilder(" \"");
        for (int i = 0; i < Math.min(BYTES_SHOWN, bytes.remaining()); i++) {
            byte next = bytes.get(bytes.position() + i);
            if (next >= ' ' && next <= '~' && next != '\\') {
                text.append((char) next);
            } else {
                text.append(next == '\n' ? "\\n" : "\\x" + HexFormat.of().toHexDigits(next));
            }
        }
        text.append('"');
        if (bytes.remaining() > BYTES_SHOWN) {
            CRC32 sum = new CRC32();
            sum.update(bytes.duplicate());
            text.append("... crc ").append(Long.toHexString(sum.getValue()));
        }
        return text.toString();
    }
}
