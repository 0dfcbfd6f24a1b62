package org.ae4j.examples.log;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.ae4j.Ae;
import org.ae4j.AeCallbackException;
import org.ae4j.AeEventLoop;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/**
 * Runs one replica as a real process, on the main thread.
 *
 * <pre>
 * ./demo log --id 0 --file 0.log --members 127.0.0.1:7100,127.0.0.1:7101,127.0.0.1:7102
 * </pre>
 */
@Command(name = "log", description = "Runs one member of a replicated log.")
public final class LogCommand implements Callable<Integer> {
    private static final Pattern HOST_AND_PORT = Pattern.compile("([^:]+|\\[.+]):([1-9]\\d{0,4})");

    @Option(
            names = "--members",
            required = true,
            split = ",",
            paramLabel = "HOST:PORT",
            description = "Every member, in the same order for all.")
    private List<String> members = List.of();

    @Option(names = "--id", required = true, paramLabel = "N", description = "Which member this is, from 0.")
    private int id;

    @Option(
            names = "--file",
            required = true,
            paramLabel = "PATH",
            description = "Where this member keeps its journal. Its snapshot goes beside it.")
    private Path path = Path.of("");

    @Option(
            names = "--snapshot-every",
            paramLabel = "N",
            description = "Entries between two snapshots (default: ${DEFAULT-VALUE}).")
    private int snapshotEvery = 10_000;

    @Override
    public Integer call() throws IOException {
        List<InetSocketAddress> addresses =
                members.stream().map(LogCommand::address).toList();
        if (id < 0 || id >= addresses.size()) {
            throw new IllegalArgumentException("--id is not from 0 to " + (addresses.size() - 1) + ": " + id);
        }
        if (snapshotEvery < 1) {
            throw new IllegalArgumentException("--snapshot-every is less than 1: " + snapshotEvery);
        }
        InetSocketAddress own = addresses.get(id);
        ExecutorService background = Executors.newSingleThreadExecutor();
        try (FileChannel lock = openLock()) {
            if (lock.tryLock() == null) {
                throw new IOException("another process is using " + path);
            }
            // The loop runs until the process ends, or until a sync fails.
            AeEventLoop loop = Ae.createEventLoop();
            new Replica(
                            loop,
                            new Journal(new JournalFiles(path), new Journal.Settings(loop, background, snapshotEvery)),
                            new Lease(loop::nanoTime, addresses.size()),
                            new Replica.Seat(addresses, id),
                            new Random(),
                            term -> System.out.println("leading in term " + term))
                    .start(new InetSocketAddress(own.getHostString(), own.getPort()));
            System.out.println("log server listening on " + members.get(id) + " (backend " + loop.getApiName() + ")");
            loop.run();
        } catch (AeCallbackException e) {
            if (e.getCause() instanceof UncheckedIOException cause) {
                throw new IOException("cannot write " + path + ": " + cause.getMessage(), e);
            }
            throw e;
        } finally {
            background.shutdown();
        }
        return 0;
    }

    /** The lock has a file of its own, since compaction replaces the journal's. */
    private FileChannel openLock() throws IOException {
        try {
            return FileChannel.open(JournalFiles.beside(path, ".lock"), CREATE, WRITE);
        } catch (IOException e) {
            throw new IOException("cannot open the journal: " + e, e);
        }
    }

    private static InetSocketAddress address(String member) {
        Matcher parts = HOST_AND_PORT.matcher(member);
        if (!parts.matches()) {
            throw new IllegalArgumentException("--members takes HOST:PORT or [IPV6]:PORT, not '" + member + "'");
        }
        return InetSocketAddress.createUnresolved(parts.group(1), Integer.parseInt(parts.group(2)));
    }
}
