package org.ae4j.examples;

import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.Callable;
import org.ae4j.AeEventLoop;
import org.ae4j.examples.http.Web;
import org.ae4j.net.AeServer;
import org.ae4j.netty.AeNetty;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "http",
        description = "Serves HTTP/1.1, HTTP/2 and WebSocket, with Netty's codecs.",
        footer = "%nWith TLS, ALPN picks the version. In the clear, a client asks for HTTP/2 by an upgrade"
                + " or by starting with it. A connection closes after an idle minute.")
final class HttpCommand implements Callable<Integer> {
    private static final Duration IDLE_TIMEOUT = Duration.ofMinutes(1);

    @Option(names = "--port", paramLabel = "N", description = "The port; 0 picks a free one (default: 7070).")
    int port = 7070;

    @Mixin
    ServerOptions options = new ServerOptions();

    @Override
    public Integer call() throws IOException {
        Web web = new Web();
        try (AeEventLoop loop = options.loops().build()) {
            AeServer server = AeServer.builder(loop)
                    .options(options.connections("h2", "http/1.1").withIdleTimeout(IDLE_TIMEOUT))
                    .listen(options.address(port), () -> AeNetty.handler(web));
            ServerOptions.announce("http", server.address(), loop.getApiName());
            loop.run();
        }
        return 0;
    }
}
