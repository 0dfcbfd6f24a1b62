package org.ae4j.examples;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Callable;
import org.ae4j.AeEventLoop;
import org.ae4j.examples.files.FileServer;
import org.ae4j.net.AeServer;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "files",
        description = "Serves a folder over a minimal HTTP/1.1: GET and HEAD.",
        footer = "%nA connection closes after an idle minute.")
final class FilesCommand implements Callable<Integer> {
    private static final Duration IDLE_TIMEOUT = Duration.ofMinutes(1);

    @Parameters(paramLabel = "DIR", description = "The folder. Nothing outside it is served.")
    Path folder = Path.of("");

    @Option(names = "--port", paramLabel = "N", description = "The port; 0 picks a free one (default: 7070).")
    int port = 7070;

    @Mixin
    ServerOptions options = new ServerOptions();

    @Override
    public Integer call() throws IOException {
        FileServer files = new FileServer(folder);
        try (AeEventLoop loop = options.loops().build()) {
            AeServer server = AeServer.builder(loop)
                    .options(options.connections().withIdleTimeout(IDLE_TIMEOUT))
                    .listen(options.address(port), () -> files);
            ServerOptions.announce("files", server.address(), loop.getApiName());
            loop.run();
        }
        return 0;
    }
}
