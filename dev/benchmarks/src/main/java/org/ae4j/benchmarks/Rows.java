package org.ae4j.benchmarks;

import static org.ae4j.benchmarks.Metric.CPU;
import static org.ae4j.benchmarks.Metric.GARBAGE;
import static org.ae4j.benchmarks.Metric.HEAP;
import static org.ae4j.benchmarks.Metric.MEDIAN;
import static org.ae4j.benchmarks.Metric.P99;
import static org.ae4j.benchmarks.Metric.TIME;
import static org.ae4j.benchmarks.Metric.USER_CPU;
import static org.ae4j.benchmarks.Target.ahead;
import static org.ae4j.benchmarks.Target.atMost;
import static org.ae4j.benchmarks.Target.level;
import static org.ae4j.benchmarks.Target.noGarbage;
import static org.ae4j.benchmarks.Target.times;
import static org.ae4j.benchmarks.Target.within;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.ae4j.Ae;
import org.ae4j.AeBackendStatus;

/**
 * The rows for the loop and for small messages. A contender's name is who, a space, and on which backend or transport: "ae" is the raw API. {@link Server}
 * and the JMH benchmarks read it.
 */
final class Rows {
    private static final String OURS_NATIVE = "ae(-net)? epoll";
    private static final String OURS_NIO = "ae(-net)? nio";
    private static final String NETTY = "Netty.*";
    private static final List<String> NETTYS = List.of("Netty epoll", "Netty io_uring", "Netty NIO");
    private static final List<String> ALL_NETTYS = and(NETTYS, "Netty io_uring+ring");
    private static final List<String> EXECUTORS = List.of("ae epoll", "Netty epoll", "ScheduledThreadPoolExecutor");
    private static final Echo ECHO = new Echo("tcp", 200, 0, 64, false);

    private Rows() {}

    /** The default run. */
    static List<Row> headline() {
        List<String> ours = List.of("ae epoll", "ae-net epoll", "ae nio", "ae-net nio");
        List<String> loops = and(List.of("ae epoll"), NETTYS);
        return List.of(
                served("echo", "Echo, 200 connections, 64 B, a request")
                        .with(ECHO::echo, and(and(ours, "C", "C gathered"), ALL_NETTYS))
                        .expect(
                                within(5, CPU, "ae epoll", "C"),
                                level(CPU, "ae-net epoll", "C"),
                                within(5, CPU, "ae-net epoll", "C gathered"),
                                ahead(CPU, OURS_NATIVE, "Netty io_uring.*"),
                                times(1.2, CPU, "ae epoll", "Netty epoll"),
                                times(1.15, CPU, "ae-net epoll", "Netty epoll"),
                                times(1.15, CPU, OURS_NIO, "Netty NIO"),
                                times(2, USER_CPU, OURS_NATIVE, NETTY),
                                noGarbage(OURS_NATIVE)),
                new Row("redis", "`redis-benchmark -t set,get -P 32 -r 10000`, a command", CPU, GARBAGE)
                        .with(
                                Redis.trial("redis"),
                                List.of("ae-net epoll", "redis-server", "Netty epoll", "Netty io_uring"))
                        .with(", its own codec", Redis.trial("redis-codec"), List.of("Netty epoll"))
                        .expect(times(2, CPU, OURS_NATIVE, "redis-server"), ahead(CPU, OURS_NATIVE, "Netty \\w+")),
                new Row("dispatch", "Dispatch, 1,000 fds always ready, an event", TIME, GARBAGE)
                        .with(Jmh.steady("Dispatch.run"), List.of("ae epoll", "ae nio", "bare epoll", "Selector"))
                        .expect(within(20, TIME, "ae epoll", "bare epoll"), noGarbage("ae epoll")),
                timers("timers", "1,000", 1000).expect(times(1.8, TIME, "ae epoll", "Netty.*|Scheduled.*|Agrona")),
                timers("timers-million", "a million", 1_000_000)
                        .expect(times(3, TIME, "ae epoll", NETTY), ahead(TIME, "ae epoll", "Agrona")),
                schedule("schedule", "from another thread", "otherThread"),
                schedule("schedule-own", "on the loop's thread", "ownThread"),
                new Row("firing", "Firing a million timers, a timer", TIME)
                        .with(Jmh.shots("TimerFiring.run"), EXECUTORS)
                        .expect(times(2, TIME, "ae epoll", "Netty.*|Scheduled.*")),
                new Row("lateness", "Lateness of a 200 us timer", MEDIAN, P99)
                        .with(Jmh.steady("TimerLateness.run"), List.of("ae epoll", "Netty epoll", "Netty io_uring"))
                        .expect(
                                times(5, MEDIAN, "ae epoll", "Netty epoll"),
                                times(5, MEDIAN, "ae epoll", "Netty io_uring")),
                new Row("execute", "`execute` from another thread, a task", TIME, GARBAGE)
                        .with(Jmh.steady("Execute.tasks"), loops)
                        .expect(ahead(TIME, "ae epoll", NETTY)),
                new Row("wake-up", "`execute` from another thread, waking the loop", MEDIAN, P99)
                        .with(Jmh.steady("Execute.wakeUp"), loops)
                        .expect(ahead(MEDIAN, "ae epoll", NETTY)),
                new Row("heap", "An idle connection, of 9,000", HEAP)
                        .with(Echo::idleHeap, List.of("ae epoll", "ae-net epoll", "Netty epoll"))
                        .expect(times(5, HEAP, "ae epoll", NETTY), atMost(320, "320 B", HEAP, "ae-net epoll")),
                new Row("start-up", "JVM start to first reply", TIME)
                        .with(StartUp::trial, List.of("ae-net epoll", "ae-net nio", "Netty epoll", "Netty NIO"))
                        .expect(ahead(TIME, "ae-net epoll", "Netty epoll"), ahead(TIME, "ae-net nio", "Netty NIO")));
    }

    /** Every backend and path, at sizes that nothing was tuned to. */
    static List<Row> wide() {
        List<String> usual = and(and(List.of("ae epoll"), onEachBackend("ae-net")), "C", "Netty epoll");
        List<String> few = List.of("ae epoll", "ae-net epoll", "ae-net nio", "C", "Netty epoll");
        List<Row> rows = new ArrayList<>(List.of(
                served("backends", "Every backend: echo, 200 connections, 64 B")
                        .with(ECHO::echo, and(and(onEachBackend("ae"), onEachBackend("ae-net")), "C", "Netty epoll")),
                served("buffers", "Heap and direct buffers: echo, 200 connections, 64 B")
                        .with(
                                ", direct",
                                name -> ECHO.on(new Server.Spec(name, "direct")),
                                List.of("ae epoll", "ae nio"))
                        .with(", heap", name -> ECHO.on(new Server.Spec(name, "heap")), List.of("ae epoll", "ae nio")),
                served("unix", "Unix sockets: echo, 200 connections, 64 B")
                        .with(new Echo("unix", 200, 0, 64, false)::echo, few)
                        .expect(times(1.15, CPU, "ae-net epoll", "Netty epoll")),
                served("udp", "UDP ping-pong, 32 clients, 64 B")
                        .with(
                                new Echo("udp", 32, 0, 64, false)::echo,
                                List.of("ae epoll", "ae nio", "C", "Netty epoll")),
                served("short", "Accept, echo 64 B, and the server closes, 50 at once")
                        .with(
                                new Transfers(50, 64)::shortConnections,
                                List.of("ae-net epoll", "ae-net nio", "C", "Netty epoll"))
                        .expect(level(CPU, "ae-net epoll", "Netty epoll")),
                served("churn", "Accept, echo 64 B, and the client closes, 50 at once")
                        .with(new Echo("tcp", 50, 0, 64, true)::echo, few),
                served("connections-1", "Echo, 1 connection, 64 B").with(new Echo("tcp", 1, 0, 64, false)::echo, few),
                served("connections-9000", "Echo, 9,000 connections, 64 B")
                        .with(new Echo("tcp", 9000, 0, 64, false)::echo, usual)));
        for (int bytes : new int[] {1531, 70_001}) {
            rows.add(served("bytes-" + bytes, "Echo, 20 connections, " + bytes + " B")
                    .with(new Echo("tcp", 20, 0, bytes, false)::echo, few));
        }
        rows.add(tenfold(
                served("hot", "One hot connection among idle ones, 64 B"),
                CPU,
                900,
                idle -> new Echo("tcp", 1, idle, 64, false)::echo,
                few));
        rows.add(tenfold(
                new Row("idle-timers", "A pass among idle timers", TIME, GARBAGE),
                TIME,
                100_000,
                idle -> Jmh.steady("IdlePass.run", idle),
                List.of("ae epoll", "Netty epoll")));
        List<String> clusters = List.of("ae-net leader", "ae-net mesh");
        rows.add(new Row("simulation", "A simulated second of five hosts with 50 ms heartbeats", TIME)
                .with(", 100 idle", Jmh.steady("Heartbeats.run", 100), clusters)
                .with(", 10000 idle", Jmh.steady("Heartbeats.run", 10_000), clusters)
                .expect(
                        atMost(333_333, "3,000 a second", TIME, "ae-net .*"),
                        within(10, TIME, "ae-net mesh, 10000 idle", "ae-net mesh, 100 idle")));
        return rows;
    }

    /** A row whose contenders are servers under one of the C loads. */
    static Row served(String name, String title) {
        return new Row(name, title, CPU, USER_CPU, TIME, P99, GARBAGE);
    }

    private static Row schedule(String name, String where, String method) {
        return new Row(name, "Schedule plus cancel " + where + ", 1,000 live", TIME, GARBAGE)
                .with(Jmh.steady("ScheduleCancel." + method, 1000), EXECUTORS)
                .expect(times(2, TIME, "ae epoll", "Netty.*|Scheduled.*"));
    }

    private static Row timers(String name, String live, int size) {
        return new Row(name, "Delete plus create, " + live + " live timers", TIME, GARBAGE)
                .with(Jmh.steady("TimerChurn.run", size), and(EXECUTORS, "Agrona", "TimerQueue"))
                .expect(noGarbage("ae epoll"));
    }

    /** Runs each contender with so many idle things and with ten times as many, and holds ours to a flat cost. */
    private static Row tenfold(
            Row row, Metric metric, int idle, Function<Integer, Function<String, Trial>> trial, List<String> names) {
        String fewer = ", " + idle + " idle";
        String more = ", " + idle * 10 + " idle";
        for (String name : names) {
            row.with(fewer, trial.apply(idle), List.of(name)).with(more, trial.apply(idle * 10), List.of(name));
            if (isOurs(name)) {
                row.expect(within(10, metric, Pattern.quote(name + more), Pattern.quote(name + fewer)));
            }
        }
        return row;
    }

    static boolean isOurs(String contender) {
        return contender.startsWith("ae") || contender.equals("TimerQueue");
    }

    private static List<String> onEachBackend(String who) {
        return Ae.backends().stream()
                .filter(backend -> backend.whyUnavailable().isEmpty())
                .map(AeBackendStatus::name)
                .map(backend -> who + " " + backend)
                .toList();
    }

    static List<String> and(List<String> names, String... more) {
        return and(names, List.of(more));
    }

    private static List<String> and(List<String> names, List<String> more) {
        return Stream.concat(names.stream(), more.stream()).toList();
    }
}
