package org.ae4j.benchmarks;

import static org.ae4j.benchmarks.Metric.CPU;
import static org.ae4j.benchmarks.Metric.GARBAGE;
import static org.ae4j.benchmarks.Metric.HEAP;
import static org.ae4j.benchmarks.Metric.P99;
import static org.ae4j.benchmarks.Metric.TIME;
import static org.ae4j.benchmarks.Metric.USER_CPU;

import java.io.IOException;
import java.util.Map;
import java.util.stream.Stream;

/** The settings of {@code echo-load.c}, and the trials that use it. */
record Load(String addressKind, int busy, int idle, int bytes, boolean churn) {
    private static final char END_INTERVAL = '\n';

    /** Drives the contender's usual echo server. */
    Trial echo(String contender) {
        // The example on the raw API sets a TCP option, so Unix sockets get the plainer server.
        boolean rawUnix = contender.startsWith("ae ") && addressKind.equals("unix");
        return on(new Server.Spec(contender, addressKind.equals("udp") ? "udp" : rawUnix ? "direct" : "echo"));
    }

    Trial on(Server.Spec spec) {
        return (lab, seconds) -> {
            try (Server server = new Server(lab, spec, addressKind);
                    Child load = start(lab, server)) {
                server.warmUp(() -> Thread.sleep(lab.smoke ? 100 : 400));
                load.ask(END_INTERVAL);
                double allocated = server.allocated();
                Thread.sleep((long) (seconds * 1000));
                double garbage = server.allocated() - allocated;
                double[] figures = load.ask(END_INTERVAL);
                double requests = figures[0];
                if (requests == 0) {
                    throw new IOException("no replies");
                }
                return Map.of(
                        TIME, figures[1] * 1e9 / requests,
                        CPU, figures[2] * 1e9 / requests,
                        USER_CPU, figures[3] * 1e9 / requests,
                        P99, figures[4] * 1e9,
                        GARBAGE, garbage / requests);
            }
        };
    }

    /** What each of 9,000 connections adds to the live heap, after one exchange. The first few pay the fixed costs. */
    @SuppressWarnings("try") // The loads only hold their connections open.
    static Trial idleHeap(String contender) {
        Load few = new Load("tcp", 0, 20, 64, false);
        Load many = new Load("tcp", 0, 9000, 64, false);
        return (lab, seconds) -> {
            try (Server server = new Server(lab, new Server.Spec(contender, "echo"), "tcp");
                    Child first = few.start(lab, server)) {
                server.liveHeap(); // The first query keeps objects of its own.
                double before = server.liveHeap();
                try (Child rest = many.start(lab, server)) {
                    return Map.of(HEAP, (server.liveHeap() - before) / many.idle);
                }
            }
        };
    }

    private Child start(Lab lab, Server server) throws IOException, InterruptedException {
        Stream<?> words = Stream.<Object>of(
                lab.program("echo-load"),
                server.address,
                server.process().pid(),
                busy,
                idle,
                bytes,
                churn ? "churn" : "keep");
        Child load = lab.startOn(lab.loadCore, words.map(Object::toString).toList());
        load.await("Ready");
        return load;
    }
}
