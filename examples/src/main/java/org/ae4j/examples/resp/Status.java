package org.ae4j.examples.resp;

import static java.util.concurrent.TimeUnit.MICROSECONDS;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.ae4j.AeEventLoop;
import org.ae4j.AeStats;

/** What the server says of itself, for {@code INFO} and {@code CONFIG GET}. */
final class Status {
    static final int HZ = 10;

    /** No section and no setting has a longer name. */
    private static final int LONGEST_NAME = 64;

    private static final List<String> EVERY_SECTION = List.of("all", "default", "everything");

    long commands;

    private final AeEventLoop loop;
    private final Supplier<Interpreter.Clients> clients;
    private final Keyspace keys;
    private final int maxBulk;

    private long cronRuns;
    private long sampledAt;
    private long sampledCommands;
    private long commandsPerSecond;

    Status(AeEventLoop loop, Supplier<Interpreter.Clients> clients, Keyspace keys, int maxBulk) {
        this.loop = loop;
        this.clients = clients;
        this.keys = keys;
        this.maxBulk = maxBulk;
    }

    /** Call it {@link #HZ} times a second. */
    void sample() {
        if (++cronRuns % HZ == 0) {
            long now = keys.now();
            commandsPerSecond = (commands - sampledCommands) * 1000 / (now - sampledAt);
            sampledAt = now;
            sampledCommands = commands;
        }
    }

    /** The sections that the request names, or else all. */
    String info(Request request) {
        Interpreter.Clients counts = clients.get();
        Map<String, String> sections = new LinkedHashMap<>();
        sections.put(
                "Server",
                field("server_name", "ae4j-resp")
                        + field("multiplexing_api", loop.getApiName())
                        + field("uptime_in_seconds", keys.now() / 1000)
                        + field("hz", HZ));
        sections.put("Clients", field("connected_clients", counts.connected()) + field("maxclients", counts.most()));
        sections.put("Memory", field("used_memory", keys.usedBytes()) + field("maxmemory", keys.limit()));
        sections.put(
                "Stats",
                field("total_connections_received", counts.accepted())
                        + field("total_commands_processed", commands)
                        + field("instantaneous_ops_per_sec", commandsPerSecond)
                        + field("rejected_connections", counts.refused())
                        + field("expired_keys", keys.expired())
                        + field("cron_runs", cronRuns));
        sections.put("Loop", loopFields(loop.stats()));
        sections.put(
                "Keyspace", keys.size() == 0 ? "" : field("db0", "keys=" + keys.size() + ",expires=" + keys.timers()));
        return String.join(
                "\r\n",
                sections.keySet().stream()
                        .filter(title -> asksFor(request, title))
                        .map(title -> "# " + title + "\r\n" + sections.get(title))
                        .toList());
    }

    /** The settings that the request names, spelt as it spells them, or that match its patterns. */
    Map<String, String> settings(Request request) {
        Map<String, String> settings = new LinkedHashMap<>();
        addIfAsked(settings, request, "save", "");
        addIfAsked(settings, request, "appendonly", "no");
        addIfAsked(settings, request, "hz", HZ);
        addIfAsked(settings, request, "maxclients", clients.get().most());
        addIfAsked(settings, request, "maxmemory", keys.limit());
        addIfAsked(settings, request, "proto-max-bulk-len", maxBulk);
        return settings;
    }

    private static String loopFields(AeStats stats) {
        return field("loop_passes", stats.passes())
                + field("loop_file_events_run", stats.fileEventsRun())
                + field("loop_timers_run", stats.timersRun())
                + field("loop_tasks_run", stats.tasksRun())
                + field("loop_fds_waiting", stats.fdsWaiting())
                + field("loop_timers_waiting", stats.timersWaiting())
                + field("loop_tasks_waiting", stats.tasksWaiting())
                + field("loop_busy_usec", MICROSECONDS.convert(stats.busyTime()))
                + field("loop_idle_usec", MICROSECONDS.convert(stats.idleTime()))
                + field("loop_total_timer_lateness_usec", MICROSECONDS.convert(stats.totalTimerLateness()))
                + field("loop_max_timer_lateness_usec", MICROSECONDS.convert(stats.maxTimerLateness()));
    }

    private static String field(String name, Object value) {
        return name + ":" + value + "\r\n";
    }

    private static boolean asksFor(Request request, String section) {
        return request.count == 1
                || IntStream.range(1, request.count)
                        .mapToObj(i -> request.text(i, LONGEST_NAME).toLowerCase(Locale.ROOT))
                        .anyMatch(name -> name.equalsIgnoreCase(section) || EVERY_SECTION.contains(name));
    }

    private static void addIfAsked(Map<String, String> settings, Request request, String name, Object value) {
        for (int i = 2; i < request.count; i++) {
            String pattern = request.text(i, LONGEST_NAME);
            if (matches(pattern.toLowerCase(Locale.ROOT), name)) {
                settings.put(pattern.equalsIgnoreCase(name) ? pattern : name, value.toString());
                return;
            }
        }
    }

    /**
     * Matches a pattern with {@code *} and {@code ?}. It backtracks only to the latest star, which is enough and never
     * takes exponential time.
     */
    private static boolean matches(String pattern, String name) {
        int p = 0;
        int afterStar = -1;
        int starEnd = 0;
        for (int n = 0; n < name.length() || p < pattern.length(); ) {
            char c = p < pattern.length() ? pattern.charAt(p) : 0;
            if (c == '*') {
                afterStar = ++p;
                starEnd = n;
            } else if (n < name.length() && (c == '?' || c == name.charAt(n))) {
                p++;
                n++;
            } else if (afterStar >= 0 && starEnd < name.length()) {
                p = afterStar;
                n = ++starEnd;
            } else {
                return false;
            }
        }
        return true;
    }
}
