package org.ae4j.benchmarks;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** The trial that {@code redis-benchmark} drives. */
final class Redis {
    private static final int PIPELINE = 32;
    /** About what the slowest contender does. Everybody gets the same work, since the load cannot run for a time. */
    private static final int COMMANDS_A_SECOND = 750_000;

    private Redis() {}

    @SuppressWarnings("try") // The cores are only kept awake.
    static Function<String, Trial> trial(String kind) {
        return contender -> (lab, seconds) -> {
            Server server = lab.servers.get(lab, new Server.Spec(contender, kind), "tcp");
            try (Cores awake = new Cores(lab)) {
                // The load does not look at what it gets back.
                Server.exchange(
                        server.address,
                        "*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$1\r\nv\r\n*2\r\n$3\r\nGET\r\n$1\r\nk\r\n",
                        "+OK\r\n$1\r\nv\r\n");
                server.warmUp(() -> drive(lab, server, lab.smoke ? 0.1 : 0.5));
                double allocated = server.allocated();
                long cpu = server.cpuNanos();
                double commands = drive(lab, server, seconds * 2);
                return Map.of(
                        Metric.CPU, (double) (server.cpuNanos() - cpu) / commands,
                        Metric.GARBAGE, (server.allocated() - allocated) / commands);
            }
        };
    }

    /** Returns how many commands it sent. */
    private static long drive(Lab lab, Server server, double seconds) throws IOException, InterruptedException {
        long each = (long) Math.ceil(seconds * COMMANDS_A_SECOND / 2 / PIPELINE) * PIPELINE;
        String command = "redis-benchmark -h 127.0.0.1 -p %s -t set,get -P %d -r 10000 -n %d --csv"
                .formatted(Server.port(server.address), PIPELINE, each);
        try (Child load = lab.startOn(lab.loadCore, List.of(command.split(" ", -1)))) {
            load.awaitSuccess();
        }
        return each * 2;
    }
}
