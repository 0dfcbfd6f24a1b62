package org.ae4j.benchmarks;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/**
 * The page of figures, with its two tables and the chart beside it. A comparison that could not be made empties its cells,
 * so that no older figure passes for a new one.
 */
record Page(Path file) {
    private static final List<String> HEADER = List.of("Work", "Peer", "Peer's figure", "ae4j", "Ratio", "Spread");
    private static final int FIRST_FIGURE = 2;

    Table comparisons() {
        return new Table(file, "comparisons");
    }

    Table sweep() {
        return new Table(file, "sweep");
    }

    Path chartFile() {
        return file.resolveSibling("ratios.svg");
    }

    /** Fails unless the page has both tables, with the columns that are written. */
    void check() throws IOException {
        List<String> sizes = Comparisons.SWEEP_SIZES.stream().map(Page::column).toList();
        if (!comparisons().read().get(0).equals(HEADER)
                || !sweep().read().get(0).containsAll(sizes)) {
            throw new IOException("the tables of " + file + " must have the columns " + HEADER + " and " + sizes);
        }
    }

    void write(Comparison line, Results results) throws IOException {
        List<String> cells = Pair.of(line, results)
                .map(pair -> List.of(
                        figure(line.metric(), pair.peer),
                        figure(line.metric(), pair.ours),
                        pair.ratio(),
                        "±" + Math.max(pair.ours.spreadPercent(), pair.peer.spreadPercent()) + "%"))
                .orElse(Collections.nCopies(HEADER.size() - FIRST_FIGURE, ""));
        comparisons().set(line.key(), HEADER.get(FIRST_FIGURE), cells);
    }

    void writeSweep(Comparison way, int bytes, Results results) throws IOException {
        String ratio = Pair.of(way, results).map(Pair::ratio).orElse("");
        sweep().set(List.of(way.label()), column(bytes), List.of(ratio));
    }

    String chart() throws IOException {
        check();
        int ratio = HEADER.indexOf("Ratio");
        return Chart.draw(comparisons().read().stream()
                .skip(1)
                .map(cells -> new Chart.Bar(cells.get(0), cells.get(1), cells.get(ratio)))
                .toList());
    }

    void drawChart() throws IOException {
        Files.writeString(chartFile(), chart());
    }

    private static String column(int bytes) {
        return String.format(Locale.ROOT, "%,d B", bytes);
    }

    private static String figure(Metric metric, Summary summary) {
        return metric.format(summary.median()).replace(" us", " µs");
    }

    private record Pair(Summary ours, Summary peer) {
        static Optional<Pair> of(Comparison line, Results results) {
            return results.summary(line.ours(), line.metric())
                    .flatMap(ours -> results.bestOfAll(line.peer().contenders(), line.metric())
                            .map(peer -> new Pair(ours, peer)));
        }

        String ratio() {
            double ratio = peer.median() / ours.median();
            return String.format(Locale.ROOT, ratio < 10 ? "%.2f" : "%.1f", ratio);
        }
    }
}
