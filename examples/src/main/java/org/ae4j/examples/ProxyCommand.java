package org.ae4j.examples;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.concurrent.Callable;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.ae4j.AeEventLoop;
import org.ae4j.net.AeServer;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "proxy",
        description = "Runs a TCP proxy.",
        footer = "%nTLS is for its clients only. It speaks plain text to the target.")
final class ProxyCommand implements Callable<Integer> {
    private static final Pattern HOST_AND_PORT = Pattern.compile("([^:]+|\\[.+]):([1-9]\\d{0,4})");

    @Option(names = "--port", required = true, paramLabel = "N", description = "The port; 0 picks a free one.")
    int port;

    @Option(names = "--to", required = true, paramLabel = "HOST:PORT", description = "Where to send each client.")
    String to = "";

    @Mixin
    ServerOptions options = new ServerOptions();

    @Override
    public Integer call() throws IOException {
        Proxy proxy = new Proxy(target());
        try (AeEventLoop loop = options.loops().build()) {
            AeServer server =
                    AeServer.builder(loop).options(options.connections()).listen(options.address(port), () -> proxy);
            ServerOptions.announce("proxy", server.address(), loop.getApiName());
            loop.run();
        }
        return 0;
    }

    /** The target is left unresolved, so that its name is looked up again for each client, off the loop. */
    private SocketAddress target() {
        Matcher parts = HOST_AND_PORT.matcher(to);
        if (!parts.matches()) {
            throw new IllegalArgumentException("--to takes HOST:PORT or [IPV6]:PORT, not '" + to + "'");
        }
        return InetSocketAddress.createUnresolved(parts.group(1), Integer.parseInt(parts.group(2)));
    }
}
