package org.ae4j.examples;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.ae4j.AeEventLoop;
import org.ae4j.examples.resp.RespServer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "resp",
        description = "Runs a Redis-protocol server, in memory: an example, not a database. The default command.",
        footer = "%nAt SIGTERM or Ctrl-C, clients have five seconds to take the replies that are due.")
final class RespCommand implements Callable<Integer> {
    private static final Duration GRACE = Duration.ofSeconds(5);

    @Option(names = "--port", paramLabel = "N", description = "The port; 0 picks a free one (default: 7379).")
    int port = 7379;

    @Option(names = "--unix-socket", paramLabel = "PATH", description = "A Unix socket to listen on as well.")
    @Nullable
    Path unixSocket;

    @Option(
            names = "--max-clients",
            paramLabel = "N",
            description = "The most clients at once (default: ${DEFAULT-VALUE}).")
    int maxClients = RespServer.DEFAULT_MAX_CLIENTS;

    @Mixin
    ServerOptions options = new ServerOptions();

    @Override
    public Integer call() throws IOException {
        List<SocketAddress> addresses = new ArrayList<>(List.of(options.address(port)));
        if (unixSocket != null) {
            addresses.add(UnixDomainSocketAddress.of(unixSocket));
        }
        try (AeEventLoop loop = options.loops().build()) {
            RespServer server = new RespServer(loop, addresses, maxClients, options.connections());
            Runtime.getRuntime().addShutdownHook(new Thread(() -> shutDown(server, loop)));
            server.addresses().forEach(address -> ServerOptions.announce("resp", address, loop.getApiName()));
            InetSocketAddress tcp = (InetSocketAddress) server.address();
            String host = tcp.getAddress().getHostAddress();
            System.out.println("Try: redis-cli " + (options.usesTls() ? "--tls --cacert FILE " : "")
                    + (host.equals("127.0.0.1") ? "" : "-h " + host + " ") + "-p " + tcp.getPort()
                    + " set greeting hello");
            loop.run();
        }
        return 0;
    }

    /** The shutdown hook. The JVM ends when it returns, so it waits for the loop to close. */
    @SuppressWarnings("FutureReturnValueIgnored") // The loop's closing is what it waits for.
    private static void shutDown(RespServer server, AeEventLoop loop) {
        server.shutdown(GRACE).whenComplete((done, failure) -> loop.close());
        try {
            loop.awaitClosed(GRACE.multipliedBy(2));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
