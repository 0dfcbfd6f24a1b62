package org.ae4j.benchmarks;

import java.nio.file.Path;
import java.util.function.Function;

/** The trials of servers that send files, broadcast, proxy or hang up, with so many clients and messages of so many bytes. */
record Transfers(int clients, int bytes) {
    /** Requests over HTTP, which a server of this kind answers with the bytes of one file. */
    Function<String, Trial> fetch(String kind) {
        return fetch(kind, "alone");
    }

    /** The same, beside small requests. The percentile is theirs, and the other figures are for each fetch. */
    Function<String, Trial> fetchBesideSmallRequests(String kind) {
        return fetch(kind, "probed");
    }

    private Function<String, Trial> fetch(String kind, String company) {
        return contender -> (lab, seconds) -> {
            Path file = lab.randomFile(bytes);
            return Load.of("file-load", file, bytes, clients, company)
                    .measure(lab, new Server.Spec(contender, kind, file), "tcp", seconds);
        };
    }

    /** So many messages a pass to every client, from a {@code heap} or a {@code direct} buffer. */
    Function<String, Trial> broadcast(String memory, int burst) {
        return contender -> (lab, seconds) -> {
            Path file = Load.messages(lab, bytes);
            return Load.of("broadcast-load", file, bytes, clients, burst)
                    .measure(lab, new Server.Spec(contender, "broadcast-" + memory, file, bytes), "tcp", seconds);
        };
    }

    /** One echo on each connection, which the server then closes. */
    Trial shortConnections(String contender) {
        return (lab, seconds) -> Load.of("short-load", Load.messages(lab, bytes), bytes, clients)
                .measure(lab, new Server.Spec(contender, "short"), "tcp", seconds);
    }

    /** An echo through the contender's proxy. */
    Trial proxy(String contender) {
        return (lab, seconds) -> {
            String target = lab.servers.proxyTarget(lab);
            return Load.of("echo-load", Load.messages(lab, bytes), bytes, clients, 0, target)
                    .measure(lab, new Server.Spec(contender, "proxy", target), "tcp", seconds);
        };
    }
}
