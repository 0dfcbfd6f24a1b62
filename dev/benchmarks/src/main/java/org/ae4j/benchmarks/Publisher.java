package org.ae4j.benchmarks;

import java.io.IOException;
import java.util.List;

/** Runs the contenders that the page compares, and saves each row's figures as soon as it has them. */
record Publisher(Page page, Runner runner) {
    /** They keep the whole page under half an hour. The JDK's TLS has far more code to compile than the rest. */
    private static final double SECONDS = 1, WARM_UP = 4.4, TLS_WARM_UP = 11;

    interface Runner {
        Results run(Row row, int rounds, double seconds, double longestWarmUp) throws InterruptedException;
    }

    /** Takes the names of rows and groups; none means all. */
    void publish(List<String> names) throws IOException, InterruptedException {
        page.check();
        for (Group group : Group.all(List.of())) {
            for (Row row : group.rows()) {
                if (isChosen(names, group.name(), row)) {
                    List<Comparison> lines = of(row, Comparisons.LINES);
                    Results results = run(row, lines);
                    for (Comparison line : lines) {
                        page.write(line, results);
                    }
                    page.drawChart();
                }
            }
        }
        for (int bytes : Comparisons.SWEEP_SIZES) {
            for (Row row : BulkRows.sweep(List.of(bytes))) {
                if (isChosen(names, Group.SWEEP, row)) {
                    List<Comparison> ways = of(row, Comparisons.SWEEP);
                    page.writeSweep(ways.get(0), bytes, run(row, ways));
                }
            }
        }
    }

    private static boolean isChosen(List<String> names, String group, Row row) {
        return names.contains(row.name)
                || (!row.name.equals(Comparisons.ON_REQUEST) && (names.isEmpty() || names.contains(group)));
    }

    private static List<Comparison> of(Row row, List<Comparison> all) {
        return all.stream().filter(each -> each.row().equals(row.name)).toList();
    }

    private Results run(Row row, List<Comparison> comparisons) throws InterruptedException {
        row.contenders.keySet().removeIf(contender -> comparisons.stream().noneMatch(each -> each.needs(contender)));
        int rounds = Comparisons.THREE_ROUNDS.contains(row.name) ? 3 : 2;
        return runner.run(row, rounds, SECONDS, row.name.startsWith("tls") ? TLS_WARM_UP : WARM_UP);
    }
}
