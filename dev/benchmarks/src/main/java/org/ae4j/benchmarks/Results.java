package org.ae4j.benchmarks;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** What a row's trials gave, and its Markdown. */
final class Results {
    static final String TARGETS_HEADER = header(List.of("Work", "Ours", "Peer", "Ratio", "Target", "Met"));

    private record Figure(String contender, Summary summary) {
        String format(Metric metric) {
            return contender + ": " + summary.format(metric);
        }
    }

    private final Row row;
    private final Map<String, List<Map<Metric, Double>>> trials = new HashMap<>();
    private final Map<String, String> failures = new HashMap<>();

    Results(Row row) {
        this.row = row;
    }

    void add(String contender, Map<Metric, Double> figures) {
        trials.computeIfAbsent(contender, any -> new ArrayList<>()).add(figures);
    }

    /** Drops the contender's figures too: a server that sometimes gives wrong replies has no speed. */
    void fail(String contender, String reason) {
        trials.remove(contender);
        failures.put(contender, reason);
    }

    boolean hasFailed(String contender) {
        return failures.containsKey(contender);
    }

    /** A line for each target and each of our contenders that it names. */
    String targets() {
        StringBuilder lines = new StringBuilder();
        for (Target target : row.targets) {
            figures(target.ours(), target.metric()).forEach(ours -> lines.append(judge(target, ours)));
        }
        return lines.toString();
    }

    private String judge(Target target, Figure ours) {
        Metric metric = target.metric();
        String peers = target.peers();
        Optional<Figure> best = peers == null
                ? Optional.empty()
                : figures(peers, metric).min(Comparator.comparingDouble(peer -> peer.summary.median()));
        boolean judged = peers == null || best.isPresent();
        double theirs = best.map(peer -> peer.summary.median()).orElse(Double.NaN);
        double median = ours.summary.median();
        return line(List.of(
                row.title + ": " + metric.label,
                ours.format(metric),
                best.map(peer -> peer.format(metric)).orElse(judged ? "" : "not run"),
                best.isEmpty() ? "" : String.format(Locale.ROOT, "%.2fx", theirs / median),
                target.goal(),
                !judged ? "unknown" : median <= target.limit().applyAsDouble(theirs) ? "yes" : "**no**"));
    }

    /** Every contender's figures, or why it has none. */
    String table() {
        List<String> columns = new ArrayList<>(List.of(row.title));
        row.metrics.forEach(metric -> columns.add(metric.label));
        StringBuilder table = new StringBuilder(header(columns));
        for (String contender : row.contenders.keySet()) {
            List<String> cells = new ArrayList<>(List.of(contender));
            if (hasFailed(contender)) {
                cells.add("cannot run: " + failures.get(contender));
            } else {
                row.metrics.forEach(metric -> cells.add(
                        summary(contender, metric).map(s -> s.format(metric)).orElse("")));
            }
            table.append(line(cells));
        }
        return table.toString();
    }

    private Stream<Figure> figures(String pattern, Metric metric) {
        return row.contenders.keySet().stream()
                .filter(contender -> contender.matches(pattern))
                .flatMap(contender -> summary(contender, metric).map(s -> new Figure(contender, s)).stream());
    }

    /** The best figure of those who match. There is none if one of them failed, since it might have been the best. */
    Optional<Summary> bestOfAll(String pattern, Metric metric) {
        return failures.keySet().stream().anyMatch(contender -> contender.matches(pattern))
                ? Optional.empty()
                : figures(pattern, metric).map(Figure::summary).min(Comparator.comparingDouble(Summary::median));
    }

    Optional<Summary> summary(String contender, Metric metric) {
        double[] values = trials.getOrDefault(contender, List.of()).stream()
                .mapToDouble(figures -> figures.getOrDefault(metric, Double.NaN))
                .filter(Double::isFinite)
                .toArray();
        return values.length == 0 ? Optional.empty() : Optional.of(Summary.of(values));
    }

    private static String header(List<String> columns) {
        return line(columns) + "|" + "---|".repeat(columns.size()) + "\n";
    }

    private static String line(List<String> cells) {
        return "| "
                + String.join(
                        " | ",
                        cells.stream().map(cell -> cell.replace("|", "\\|")).toList()) + " |\n";
    }
}
