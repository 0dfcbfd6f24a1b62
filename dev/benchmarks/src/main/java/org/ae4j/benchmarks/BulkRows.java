package org.ae4j.benchmarks;

import static org.ae4j.benchmarks.Metric.CPU;
import static org.ae4j.benchmarks.Metric.GARBAGE;
import static org.ae4j.benchmarks.Metric.MACHINE_CPU;
import static org.ae4j.benchmarks.Metric.P99;
import static org.ae4j.benchmarks.Metric.TIME;
import static org.ae4j.benchmarks.Metric.USER_CPU;
import static org.ae4j.benchmarks.Target.level;
import static org.ae4j.benchmarks.Target.times;
import static org.ae4j.benchmarks.Target.within;

import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.stream.Stream;

/** The rows for large messages, broadcasts, files and proxies. */
final class BulkRows {
    private static final String OURS = "ae-net epoll";
    private static final String NETTY = "Netty epoll";
    private static final List<String> JAVA = List.of(OURS, "ae-net nio", NETTY);
    /** A sweep has fewer clients as messages grow, so that about this much is on its way at once. */
    private static final int BYTES_IN_FLIGHT = 32 << 20;

    private BulkRows() {}

    static List<Row> bulk() {
        return List.of(
                transfer("broadcast", "One 65,000 B message to 500 clients, each")
                        .with(new Transfers(500, 65_000).broadcast("direct", 1), JAVA)
                        .expect(times(1.4, CPU, OURS, NETTY)),
                transfer("broadcast-small", "100 B messages to 5,000 clients, eight a pass, each")
                        .with(new Transfers(5000, 100).broadcast("direct", 8), JAVA)
                        .expect(times(2, CPU, OURS, NETTY)),
                file("file", "An 8 MiB file, 8 clients", new Transfers(8, 8 << 20))
                        .expect(level(CPU, OURS, NETTY), level(CPU, OURS, "nginx")),
                transfer("file-medium", "A 3,000,000 B file, 8 clients")
                        .with(new Transfers(8, 3_000_000).fetch("file"), Rows.and(JAVA, "Netty NIO", "nginx"))
                        .expect(level(CPU, OURS, NETTY), level(CPU, "ae-net nio", "Netty NIO")),
                file("file-small", "A 20,000 B file, 50 clients", new Transfers(50, 20_000))
                        .expect(times(1.5, CPU, OURS, NETTY)),
                mixed("mixed", "a file", "file"),
                mixed("mixed-shared", "a shared buffer", "shared-direct"),
                proxy("proxy", "Proxying a 64 KiB echo, 20 connections", new Transfers(20, 64 << 10))
                        .expect(times(1.6, CPU, OURS, NETTY), level(CPU, OURS, "HAProxy.*")),
                proxy("proxy-small", "Proxying a 64 B echo, 200 connections", new Transfers(200, 64))
                        .expect(times(1.3, CPU, OURS, NETTY)),
                transfer("echo-large", "Echo, 20 connections, 1 MiB")
                        .with(
                                new Echo("tcp", 20, 0, 1 << 20, false)::echo,
                                Rows.and(JAVA, "ae epoll", "C", "C gathered"))
                        .expect(within(10, CPU, OURS, "C.*")));
    }

    /** Each way to move bytes, at each size. The rows of one way share a name. */
    static List<Row> sweep(List<Integer> sizes) {
        Stream<Function<Integer, Row>> ways = Stream.of(
                BulkRows::sweepEcho,
                BulkRows::sweepWrite,
                BulkRows::sweepShared,
                BulkRows::sweepBroadcast,
                BulkRows::sweepFile,
                BulkRows::sweepProxy);
        return ways.flatMap(way -> sizes.stream().map(way)).toList();
    }

    private static Row sweepEcho(int bytes) {
        Transfers work = sized(bytes, 50);
        return againstNetty(
                transfer("sweep-echo", title("Echo", work)),
                "",
                new Echo("tcp", work.clients(), 0, bytes, false)::echo);
    }

    private static Row sweepWrite(int bytes) {
        Transfers work = sized(bytes, 50);
        return fromEachMemory(
                transfer("sweep-write", title("A reply by write, which copies", work)),
                memory -> work.fetch("reply-" + memory));
    }

    private static Row sweepShared(int bytes) {
        Transfers work = sized(bytes, 50);
        return fromEachMemory(
                transfer("sweep-shared", title("A reply by writeShared", work)),
                memory -> work.fetch("shared-" + memory));
    }

    private static Row sweepBroadcast(int bytes) {
        Transfers work = sized(bytes, 500);
        return fromEachMemory(
                transfer("sweep-broadcast", title("A broadcast", work)), memory -> work.broadcast(memory, 1));
    }

    private static Row sweepFile(int bytes) {
        Transfers work = sized(bytes, 50);
        return againstNetty(transfer("sweep-file", title("A file", work)), "", work.fetch("file"));
    }

    private static Row sweepProxy(int bytes) {
        Transfers work = sized(bytes, 50);
        return againstNetty(transfer("sweep-proxy", title("Proxying an echo", work)), "", work::proxy);
    }

    private static Row file(String name, String title, Transfers work) {
        return transfer(name, title)
                .with(work.fetch("file"), Rows.and(JAVA, "nginx"))
                .with(", kept open", work.fetch("open-file"), List.of(NETTY))
                .with(", ./demo files", work.fetch("folder"), List.of(OURS));
    }

    private static Row mixed(String name, String source, String kind) {
        return transfer(name, "4 clients fetch 8 MiB from " + source + "; the p99 is of 64 B echoes beside them")
                .with(new Transfers(4, 8 << 20).fetchBesideSmallRequests(kind), JAVA)
                .expect(times(5, P99, OURS, NETTY), level(CPU, OURS, NETTY));
    }

    /** On loopback, whoever triggers a transmission pays for it, so the server's CPU is only part of the story. */
    private static Row transfer(String name, String title) {
        return new Row(name, title, CPU, MACHINE_CPU, USER_CPU, TIME, P99, GARBAGE);
    }

    private static Row proxy(String name, String title, Transfers work) {
        return transfer(name, title).with(work::proxy, Rows.and(JAVA, "HAProxy splicing", "HAProxy copying"));
    }

    private static Row fromEachMemory(Row row, Function<String, Function<String, Trial>> trial) {
        for (String memory : List.of("direct", "heap")) {
            againstNetty(row, ", " + memory, trial.apply(memory));
        }
        return row;
    }

    /** The target is loose, since it is there to show a cliff. */
    private static Row againstNetty(Row row, String variant, Function<String, Trial> trial) {
        return row.with(variant, trial, JAVA).expect(within(25, CPU, "ae-net \\w+" + variant, NETTY + variant));
    }

    private static Transfers sized(int bytes, int mostClients) {
        return new Transfers(Math.max(2, Math.min(mostClients, BYTES_IN_FLIGHT / bytes)), bytes);
    }

    private static String title(String work, Transfers size) {
        return String.format(Locale.ROOT, "%s, %,d B, %d clients", work, size.bytes(), size.clients());
    }
}
