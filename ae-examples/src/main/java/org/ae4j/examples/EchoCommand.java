package org.ae4j.examples;

import java.io.IOException;
import java.util.concurrent.Callable;
import org.ae4j.AeEventLoop;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "echo", description = "Runs a TCP echo server.")
final class EchoCommand implements Callable<Integer> {
    @Option(names = "--port", required = true, paramLabel = "N", description = "The port; 0 picks a free one.")
    int port;

    @Mixin
    ServerOptions options = new ServerOptions();

    @Override
    public Integer call() throws IOException {
        try (AeEventLoop loop = options.loops().build()) {
            ServerOptions.announce("echo", new EchoServer(loop, options.address(port)).address(), loop.getApiName());
            loop.run();
        }
        return 0;
    }
}
