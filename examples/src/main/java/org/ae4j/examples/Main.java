package org.ae4j.examples;

import java.io.IOException;
import java.io.UncheckedIOException;
import org.ae4j.examples.log.LogCommand;
import org.ae4j.examples.soak.SoakCommand;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ScopeType;

/** The examples' command line. It runs on the main thread. */
@Command(
        name = "demo",
        description = "Example programs for ae4j.",
        subcommands = {
            RespCommand.class,
            EchoCommand.class,
            ProxyCommand.class,
            FilesCommand.class,
            HttpCommand.class,
            LogCommand.class,
            SoakCommand.class,
            BackendsCommand.class
        })
public final class Main {
    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            scope = ScopeType.INHERIT,
            description = "Show this help.")
    boolean help;

    private Main() {}

    /** Runs one command. A failure that the user can mend is one line, with no stack trace. */
    public static void main(String[] args) {
        System.exit(new CommandLine(new Main())
                .setExecutionExceptionHandler((error, command, parsed) -> {
                    if (!(error instanceof IOException
                            || error instanceof UncheckedIOException
                            || error instanceof IllegalStateException
                            || error instanceof IllegalArgumentException)) {
                        throw error;
                    }
                    command.getErr().println(command.getCommandName() + ": " + error.getMessage());
                    return 1;
                })
                .execute(args.length == 0 ? new String[] {"resp"} : args));
    }
}
