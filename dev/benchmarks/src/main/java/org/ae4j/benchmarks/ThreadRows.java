package org.ae4j.benchmarks;

import static org.ae4j.benchmarks.Metric.CPU;
import static org.ae4j.benchmarks.Rows.served;
import static org.ae4j.benchmarks.Target.level;
import static org.ae4j.benchmarks.Target.times;

import java.util.List;
import java.util.function.Function;

/** The rows in which another thread makes the reply. It shares the server's core, and its CPU time counts. */
final class ThreadRows {
    private static final String OURS = "ae-net epoll";
    private static final String JDK = "JDK sockets";

    private ThreadRows() {}

    static List<Row> threads() {
        return List.of(
                served("pool", "Echo from a pool, 200 connections, 64 B")
                        .with(echo("pool"), List.of(OURS, "Netty epoll", "Netty io_uring"))
                        .expect(times(1.2, CPU, OURS, "Netty epoll")),
                served("streams", "Echo by blocking streams on virtual threads, 200 connections, 64 B")
                        .with(echo("streams"), List.of(OURS, JDK))
                        .expect(level(CPU, OURS, JDK)));
    }

    private static Function<String, Trial> echo(String kind) {
        return contender -> new Echo("tcp", 200, 0, 64, false).on(new Server.Spec(contender, kind));
    }
}
