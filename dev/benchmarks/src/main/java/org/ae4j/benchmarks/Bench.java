package org.ae4j.benchmarks;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The benchmarks' command line. It runs on the main thread. */
@Command(
        name = "bench",
        sortOptions = false,
        description = "Runs ae4j and its peers in alternation, on Linux, and prints Markdown tables.",
        footer =
                "It needs cc, taskset, redis-server, redis-benchmark, nginx, haproxy, h2load, openssl and its headers, two cores, and 10,000 open files. "
                        + "The exit status is 1 if one of ours cannot run, whatever the ratios.")
public final class Bench implements Callable<Integer> {
    @Parameters(
            paramLabel = "NAME",
            description =
                    "Rows, or the groups headline (the default), bulk, tls, codecs, threads, datagrams, wide and sweep.")
    List<String> names = List.of("headline");

    @Option(names = "--list", description = "Name the rows.")
    boolean list;

    @Option(
            names = "--rounds",
            paramLabel = "N",
            description = "Trials of each contender (default: 3; wide: 2; sweep: 1).")
    @Nullable
    Integer rounds;

    @Option(
            names = "--seconds",
            paramLabel = "S",
            description = "Measured time of a trial (default: 2; wide and sweep: 1).")
    @Nullable
    Double seconds;

    @Option(names = "--warm-up", paramLabel = "S", description = "The longest wait for a server's JIT (default: 20).")
    double warmUp = 20;

    @Option(
            names = "--sizes",
            split = ",",
            paramLabel = "BYTES",
            description = "For the sweep (default: 100 B to 100 MiB).")
    List<Integer> sizes = List.of(100, 1000, 10_000, 100_000, 1 << 20, 10 << 20, 100 << 20);

    @Option(names = "--smoke", description = "One short, cold round: shows only that everything runs.")
    boolean smoke;

    @Option(names = "--only", paramLabel = "REGEX", description = "Only contenders whose names contain a match.")
    Pattern only = Pattern.compile("");

    @Option(
            names = "--against",
            paramLabel = "COMMIT",
            description = "Build this commit too, and run each of our contenders from it as a peer.")
    @Nullable
    String against;

    @Option(names = "--java", paramLabel = "PATH", description = "The java to measure (default: this one).")
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();

    @Option(names = "--jvm-flag", paramLabel = "FLAG", description = "One more flag for every measured JVM.")
    List<String> jvmFlags = List.of();

    @Option(names = "--cores", paramLabel = "A,B", description = "The server's core and the load's (default: 0,1).")
    String cores = "0,1";

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Show this help.")
    boolean help;

    private record Group(String name, List<Row> rows, int rounds, double seconds) {}

    private boolean oursFailed;

    private Bench() {}

    /** Runs the rows that are named. */
    public static void main(String[] args) {
        System.exit(new CommandLine(new Bench())
                .setExecutionExceptionHandler((error, command, parsed) -> {
                    if (error instanceof IOException || error instanceof IllegalArgumentException) {
                        command.getErr().println("bench: " + error.getMessage());
                        return 2;
                    }
                    throw error;
                })
                .execute(args));
    }

    @Override
    public Integer call() throws IOException, InterruptedException {
        require(sizes.stream().allMatch(size -> size >= 1 && size <= 128 << 20), "--sizes must be from 1 B to 128 MiB");
        List<Group> groups = List.of(
                new Group("headline", Rows.headline(), 3, 2),
                new Group("bulk", BulkRows.bulk(), 3, 2),
                new Group("tls", TlsRows.tls(), 3, 2),
                new Group("threads", ThreadRows.threads(), 3, 2),
                new Group("codecs", CodecRows.codecs(), 3, 2),
                new Group("datagrams", DatagramRows.datagrams(), 3, 2),
                new Group("wide", Rows.wide(), 2, 1),
                new Group("sweep", BulkRows.sweep(sizes), 1, 1));
        if (list) {
            for (Group group : groups) {
                System.out.println(group.name);
                group.rows.forEach(row -> System.out.printf("  %-17s %s%n", row.name, row.title));
            }
            return 0;
        }
        check(groups);
        Baseline baseline = against == null ? null : Baseline.build(Lab.root(), against);
        Lab lab = new Lab(
                java,
                jvmFlags,
                List.of(cores.split(",", -1)),
                smoke,
                Duration.ofMillis(smoke ? 0 : (long) (warmUp * 1000)));
        StringBuilder method = new StringBuilder(lab.describe() + ".\n");
        List<Results> results = new ArrayList<>();
        for (Group group : groups) {
            int times = rounds != null ? rounds : smoke ? 1 : group.rounds;
            double length = seconds != null ? seconds : smoke ? 0.5 : group.seconds;
            int before = results.size();
            for (Row row : group.rows) {
                row.contenders.keySet().removeIf(only.asPredicate().negate());
                if ((names.contains(group.name) || names.contains(row.name)) && !row.contenders.isEmpty()) {
                    if (baseline != null) {
                        baseline.addTo(row);
                    }
                    results.add(alternate(lab, row, times, length));
                }
            }
            if (results.size() > before) {
                method.append("Rounds of the %s rows: %d, of %s s each.\n".formatted(group.name, times, length));
            }
        }
        if (results.isEmpty()) {
            throw new IllegalArgumentException("no contender in these rows matches " + only);
        }
        print(method, results);
        return oursFailed ? 1 : 0;
    }

    private void check(List<Group> groups) {
        List<String> known = groups.stream()
                .flatMap(group ->
                        Stream.concat(Stream.of(group.name), group.rows.stream().map(row -> row.name)))
                .toList();
        for (String name : names) {
            require(known.contains(name), "there is no row '" + name + "'; --list names them");
        }
        require(rounds == null || rounds > 0, "--rounds must be 1 or more");
        require(seconds == null || (seconds >= 0.1 && seconds <= 30), "--seconds must be from 0.1 to 30");
        require(cores.matches("\\d+,\\d+"), "--cores takes two numbers, such as 0,1");
    }

    private static void require(boolean condition, String message) {
        if (!condition) {
            throw new IllegalArgumentException(message);
        }
    }

    /** Each round runs everybody once, in the reverse order of the last, so that drift favours nobody. */
    private Results alternate(Lab lab, Row row, int times, double length) throws InterruptedException {
        System.err.println(row.title);
        Results results = new Results(row);
        List<Map.Entry<String, Trial>> order = new ArrayList<>(row.contenders.entrySet());
        for (int round = 1; round <= times; round++) {
            for (Map.Entry<String, Trial> contender : order) {
                System.err.printf("%s %d/%d  %s: ", row.name, round, times, contender.getKey());
                long start = System.nanoTime();
                try {
                    Map<Metric, Double> figures = contender.getValue().run(lab, length);
                    results.add(contender.getKey(), figures);
                    System.err.print(row.metrics.stream()
                            .filter(metric -> Double.isFinite(figures.getOrDefault(metric, Double.NaN)))
                            .map(metric -> metric.label + " " + metric.format(figures.getOrDefault(metric, Double.NaN)))
                            .collect(joining(", ")));
                } catch (IOException e) {
                    results.fail(contender.getKey(), String.valueOf(e.getMessage()));
                    oursFailed |= Rows.isOurs(contender.getKey());
                    System.err.print("cannot run: " + e.getMessage());
                }
                System.err.printf(" (%.1f s)%n", (System.nanoTime() - start) / 1e9);
            }
            order.removeIf(contender -> results.hasFailed(contender.getKey()));
            Collections.reverse(order);
        }
        return results;
    }

    private void print(CharSequence method, List<Results> results) {
        if (smoke) {
            System.out.println("**A smoke run: these figures mean nothing.**\n");
        }
        System.out.print(method);
        if (!jvmFlags.isEmpty()) {
            System.out.println("Added JVM flags: `" + String.join(" ", jvmFlags) + "`.");
        }
        System.out.println("Each figure is the median of the rounds, +- half their range; less is better.");
        System.out.println("A ratio is the peer's figure over ours; of several peers, the best one's.");
        String targets = results.stream().map(Results::targets).collect(joining());
        if (!targets.isEmpty()) {
            System.out.print("\n" + Results.TARGETS_HEADER + targets);
        }
        results.forEach(each -> System.out.print("\n" + each.table()));
    }
}
