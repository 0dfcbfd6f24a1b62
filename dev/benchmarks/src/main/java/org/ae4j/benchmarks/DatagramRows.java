package org.ae4j.benchmarks;

import static org.ae4j.benchmarks.Metric.CPU;
import static org.ae4j.benchmarks.Target.level;
import static org.ae4j.benchmarks.Target.noGarbage;
import static org.ae4j.benchmarks.Target.times;

import java.util.List;
import java.util.function.Function;

/** The rows for {@code AeDatagramSocket}, under {@code datagram-load.c}. */
final class DatagramRows {
    private static final String OURS = "ae-net epoll";
    private static final String NETTY = "Netty epoll";
    private static final List<String> CONTENDERS = List.of(OURS, "ae-net nio", NETTY);

    private DatagramRows() {}

    static List<Row> datagrams() {
        return List.of(
                Rows.served("udp-echo", "UDP echo, 64 clients, 200 B")
                        .with(copies("copies", 64, 200, 1), CONTENDERS)
                        .expect(times(1.3, CPU, OURS, NETTY), noGarbage(OURS)),
                Rows.served("udp-runs", "24 datagrams of 1,200 B to each of 16 peers, a datagram")
                        .with(copies("copies", 16, 1200, 24), CONTENDERS)
                        .with(", explicit segments", copies("segments", 16, 1200, 24), List.of(NETTY))
                        .expect(
                                times(3, CPU, OURS, NETTY),
                                level(CPU, OURS, NETTY + ", explicit segments"),
                                noGarbage(OURS)));
    }

    private static Function<String, Trial> copies(String kind, int clients, int bytes, int copies) {
        return contender ->
                (lab, seconds) -> Load.of("datagram-load", Load.messages(lab, bytes), bytes, clients, copies)
                        .measure(lab, new Server.Spec(contender, kind, copies), "udp", seconds);
    }
}
