package org.ae4j.benchmarks;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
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
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** The benchmarks' command line. It runs on the main thread. */
@Command(
        name = "bench",
        sortOptions = false,
        description = "Runs ae4j and its peers in alternation, on Linux, and prints Markdown tables.",
        footer =
                "It needs cc, taskset, redis-server, redis-benchmark, nginx, haproxy, h2load, openssl and its headers, two cores, and 10,000 open files. "
                        + "The exit status is 1 if one of ours cannot run, or a peer that is to be published, whatever the ratios.")
public final class Bench implements Callable<Integer> {
    @Parameters(
            paramLabel = "NAME",
            description =
                    "Rows, or the groups headline (the default), bulk, tls, codecs, threads, datagrams, wide and sweep.")
    List<String> names = List.of();

    @Option(names = "--list", description = "Name the rows.")
    boolean list;

    @Option(
            names = "--publish",
            description =
                    "Run what the page compares (default: every row but streams), and write its tables and chart. "
                            + "It takes 2 or 3 rounds of 1 s, with shorter warm-ups, and about 25 minutes.")
    boolean publish;

    @Option(names = "--chart", description = "Only draw ratios.svg, beside the page, from its table.")
    boolean chart;

    @Option(names = "--page", paramLabel = "FILE", description = "The page (default: docs/performance.md).")
    Path page = realPage();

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
    @Nullable
    Double warmUp;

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

    @Spec
    @Nullable
    CommandSpec spec;

    private boolean failed;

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
        List<Group> groups = Group.all(sizes);
        check(groups);
        if (list) {
            for (Group group : groups) {
                System.out.println(group.name());
                group.rows().forEach(row -> System.out.printf("  %-17s %s%n", row.name, row.title));
            }
        } else if (publish) {
            publish();
        } else if (chart) {
            new Page(existingPage()).drawChart();
        } else {
            compare(groups, names.isEmpty() ? List.of("headline") : names);
        }
        return failed ? 1 : 0;
    }

    private void publish() throws IOException, InterruptedException {
        for (String option : List.of("--only", "--against", "--sizes")) {
            require(
                    !requireNonNull(spec).commandLine().getParseResult().hasMatchedOption(option),
                    "the page says what is compared, so --publish takes no " + option);
        }
        Path file = existingPage();
        require(
                !smoke || !Files.isSameFile(file.resolveSibling("."), realPage().resolveSibling(".")),
                "a smoke run's figures mean nothing; give --page a copy of the page, in another folder");
        Lab lab = newLab();
        System.out.println(lab.describe() + ".");
        new Publisher(new Page(file), (row, times, length, longestWarmUp) -> {
                    Results results = alternate(
                            lab.warmingUpFor(requireNonNullElse(warmUp, longestWarmUp)),
                            row,
                            rounds(times),
                            seconds(length));
                    System.out.print("\n" + results.table());
                    return results;
                })
                .publish(names);
    }

    private void compare(List<Group> groups, List<String> chosen) throws IOException, InterruptedException {
        Baseline baseline = against == null ? null : Baseline.build(Lab.root(), against);
        Lab lab = newLab().warmingUpFor(requireNonNullElse(warmUp, 20.0));
        StringBuilder method = new StringBuilder(lab.describe() + ".\n");
        List<Results> results = new ArrayList<>();
        for (Group group : groups) {
            int times = rounds(group.rounds());
            double length = seconds(group.seconds());
            int before = results.size();
            for (Row row : group.rows()) {
                row.contenders.keySet().removeIf(only.asPredicate().negate());
                if ((chosen.contains(group.name()) || chosen.contains(row.name)) && !row.contenders.isEmpty()) {
                    if (baseline != null) {
                        baseline.addTo(row);
                    }
                    results.add(alternate(lab, row, times, length));
                }
            }
            if (results.size() > before) {
                method.append("Rounds of the %s rows: %d, of %s s each.\n".formatted(group.name(), times, length));
            }
        }
        require(!results.isEmpty(), "no contender in these rows matches " + only);
        print(method, results);
    }

    private Lab newLab() throws IOException {
        return new Lab(java, jvmFlags, List.of(cores.split(",", -1)), smoke);
    }

    private int rounds(int usual) {
        return requireNonNullElse(rounds, smoke ? 1 : usual);
    }

    private double seconds(double usual) {
        return requireNonNullElse(seconds, smoke ? 0.5 : usual);
    }

    private static Path realPage() {
        return Lab.root().resolve("docs/performance.md");
    }

    private Path existingPage() throws IOException {
        require(Files.isRegularFile(page), "there is no page " + page);
        return page.toRealPath();
    }

    private void check(List<Group> groups) {
        List<String> known = groups.stream()
                .flatMap(group -> Stream.concat(
                        Stream.of(group.name()), group.rows().stream().map(row -> row.name)))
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
                    failed |= publish || Rows.isOurs(contender.getKey());
                    System.err.print("cannot run: " + e.getMessage());
                }
                System.err.printf(" (%.1f s)%n", (System.nanoTime() - start) / 1e9);
                // Warming a new process up for each round would double the time that the page takes.
                if (!publish) {
                    lab.servers.stop();
                }
            }
            order.removeIf(contender -> results.hasFailed(contender.getKey()));
            Collections.reverse(order);
        }
        lab.servers.stop();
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
