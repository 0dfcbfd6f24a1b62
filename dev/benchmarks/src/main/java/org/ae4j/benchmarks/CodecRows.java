package org.ae4j.benchmarks;

import static org.ae4j.benchmarks.Metric.CPU;
import static org.ae4j.benchmarks.Metric.GARBAGE;
import static org.ae4j.benchmarks.Metric.HEAP;
import static org.ae4j.benchmarks.Target.ahead;
import static org.ae4j.benchmarks.Target.level;
import static org.ae4j.benchmarks.Target.times;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** One Netty pipeline, on ae-netty and on Netty's own transport. */
final class CodecRows {
    private static final String OURS = "ae-netty epoll";
    private static final String NETTY = "Netty epoll";
    private static final List<String> BOTH = List.of(OURS, NETTY);
    private static final int BODY = 100;
    /** About what h2load manages, so that a step takes the time that it is given. */
    private static final int STREAMS_A_SECOND = 100_000;

    private CodecRows() {}

    static List<Row> codecs() {
        return List.of(
                Rows.served("http1", "HTTP/1.1, 200 connections, 100 B, a request")
                        .with(http1(BODY, 200, 1), BOTH)
                        .expect(level(CPU, OURS, NETTY)),
                Rows.served("http1-pipelined", "HTTP/1.1, 50 connections, 16 pipelined and each flushed, a request")
                        .with(http1(BODY, 50, 16), BOTH)
                        .expect(times(1.3, CPU, OURS, NETTY)),
                Rows.served("http1-large", "HTTP/1.1, 20 connections, 1 MiB, a request")
                        .with(http1(1 << 20, 20, 1), BOTH),
                new Row("http2", "HTTP/2 under h2load, 50 connections of 10 streams, 100 B, a request", CPU, GARBAGE)
                        .with(CodecRows::http2, BOTH)
                        .expect(level(CPU, OURS, NETTY)),
                new Row("heap-pipeline", "An idle connection with a pipeline, of 9,000", HEAP)
                        .with(Echo::idleHeap, BOTH)
                        .expect(ahead(HEAP, OURS, NETTY)));
    }

    private static Function<String, Trial> http1(int bytes, int clients, int depth) {
        return contender -> (lab, seconds) -> {
            Path body = lab.randomFile(bytes);
            return Load.of("pipeline-load", body, bytes, clients, depth)
                    .measure(lab, new Server.Spec(contender, "http1", body), "tcp", seconds);
        };
    }

    @SuppressWarnings("try") // The cores are only kept awake.
    private static Trial http2(String contender) {
        return (lab, seconds) -> {
            Server server = lab.servers.get(lab, new Server.Spec(contender, "http2", lab.randomFile(BODY)), "tcp");
            try (Cores awake = new Cores(lab)) {
                server.warmUp(() -> h2load(lab, server, lab.smoke ? 0.05 : 0.5));
                double allocated = server.allocated();
                long cpu = server.cpuNanos();
                double requests = h2load(lab, server, seconds);
                return Map.of(
                        CPU, (server.cpuNanos() - cpu) / requests,
                        GARBAGE, (server.allocated() - allocated) / requests);
            }
        };
    }

    /** Returns how many requests it made. */
    private static long h2load(Lab lab, Server server, double seconds) throws IOException {
        long count = (long) (seconds * STREAMS_A_SECOND);
        String command = "h2load -c 50 -m 10 -n %d http://127.0.0.1:%s/".formatted(count, Server.port(server.address));
        try (Child load = lab.startOn(lab.loadCore, List.of(command.split(" ", -1)))) {
            String codes = load.await("status codes:");
            if (!codes.contains(" " + count + " 2xx")) {
                throw new IOException("of " + count + " requests, " + codes);
            }
        }
        return count;
    }
}
