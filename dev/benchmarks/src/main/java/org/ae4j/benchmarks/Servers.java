package org.ae4j.benchmarks;

import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The servers that trials have started. Until they are stopped, a later trial finds its server warm. */
final class Servers {
    private final Map<Server.Spec, Server> running = new HashMap<>();
    private @Nullable String proxyTarget;

    Server get(Lab lab, Server.Spec spec, String addressKind) throws IOException, InterruptedException {
        Server server = running.get(spec);
        if (server == null) {
            server = new Server(lab, spec, addressKind);
            running.put(spec, server);
        }
        return server;
    }

    /** Where the proxies connect to. It lasts as long as they do. */
    String proxyTarget(Lab lab) throws IOException {
        if (proxyTarget == null) {
            proxyTarget = lab.freeAddress("tcp");
        }
        return proxyTarget;
    }

    void stop() {
        running.values().forEach(Server::close);
        running.clear();
        proxyTarget = null;
    }
}
