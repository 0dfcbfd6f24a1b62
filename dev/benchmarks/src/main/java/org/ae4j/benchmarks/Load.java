package org.ae4j.benchmarks;

import static org.ae4j.benchmarks.Metric.CPU;
import static org.ae4j.benchmarks.Metric.GARBAGE;
import static org.ae4j.benchmarks.Metric.HEAP;
import static org.ae4j.benchmarks.Metric.MACHINE_CPU;
import static org.ae4j.benchmarks.Metric.P99;
import static org.ae4j.benchmarks.Metric.RECORDS;
import static org.ae4j.benchmarks.Metric.TIME;
import static org.ae4j.benchmarks.Metric.USER_CPU;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** One of the C programs that are built on {@code load.h}, with its arguments after the server's address and id. */
record Load(String program, List<?> arguments) {
    private static final char END_INTERVAL = '\n';
    /** Messages start at various places in a file, so it is longer than they are. */
    private static final int SPARE_BYTES = 512;

    static Load of(String program, Object... arguments) {
        return new Load(program, List.of(arguments));
    }

    /** A file to cut messages of this size from. */
    static Path messages(Lab lab, int bytes) throws IOException {
        return lab.randomFile(bytes + SPARE_BYTES);
    }

    /** Warms the server up under this load, and measures what a request costs it. */
    Map<Metric, Double> measure(Lab lab, Server.Spec spec, String addressKind, double seconds)
            throws IOException, InterruptedException {
        Server server = lab.servers.get(lab, spec, addressKind);
        try (Cores cores = new Cores(lab);
                Child load = start(lab, server)) {
            server.warmUp(() -> Thread.sleep(lab.smoke ? 100 : 400));
            double allocated = server.allocated();
            load.ask(END_INTERVAL);
            Cores.Reading before = cores.read();
            long compiled = server.compilerNanos();
            Thread.sleep((long) (seconds * 1000));
            long compiling = server.compilerNanos() - compiled;
            double unusedCores = cores.read().unusedSince(before);
            double[] figures = load.ask(END_INTERVAL);
            double garbage = server.allocated() - allocated;
            double requests = figures[0];
            if (requests == 0) {
                throw new IOException("no replies");
            }
            double machineSeconds = (2 - unusedCores) * figures[1] - figures[6];
            return Map.of(
                    TIME, figures[1] * 1e9 / requests,
                    CPU, (figures[2] * 1e9 - compiling) / requests,
                    MACHINE_CPU, (machineSeconds * 1e9 - compiling) / requests,
                    USER_CPU, Math.max(0, figures[3] * 1e9 - compiling) / requests,
                    P99, figures[4] == 0 ? Double.NaN : figures[4] * 1e9,
                    RECORDS, figures[5] / requests,
                    GARBAGE, garbage / requests);
        }
    }

    /** What each of this load's connections adds to the live heap. Those of the first load pay the fixed costs. */
    @SuppressWarnings("try") // The loads only hold their connections open.
    Map<Metric, Double> measureHeap(Lab lab, Server.Spec spec, Load first, int connections)
            throws IOException, InterruptedException {
        try (Server server = new Server(lab, spec, "tcp");
                Child few = first.start(lab, server)) {
            server.liveHeap(); // The first query keeps objects of its own.
            double before = server.liveHeap();
            try (Child many = start(lab, server)) {
                return Map.of(HEAP, (server.liveHeap() - before) / connections);
            }
        }
    }

    private Child start(Lab lab, Server server) throws IOException, InterruptedException {
        Stream<?> words = Stream.concat(
                Stream.of(
                        lab.program(program),
                        server.address,
                        Long.toString(server.process().pid())),
                arguments.stream());
        Child load = lab.startOn(lab.loadCore, words.map(Object::toString).toList());
        load.await("Ready");
        return load;
    }
}
