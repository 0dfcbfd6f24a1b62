package org.ae4j.benchmarks;

import static java.util.stream.Collectors.toSet;
import static org.ae4j.benchmarks.Metric.CPU;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The published page is complete, and made-up figures reach the right cells and bars of a scratch page. */
class PageTest {
    private static final Page REAL = new Page(Path.of("../../docs/performance.md"));
    private static final String SAMPLE = """
            |Job|Peer|outside the markers|
            <!-- comparisons -->

            |Work|Peer|Peer's figure|ae4j|Ratio|Spread|
            |---|---|---|---|---|---|
            | Job | Other | 1 ns | 2 ns | 0.50 | ±1% |
            |Job|Peer|old|old|9|old|

            <!-- /comparisons -->
            <!-- sweep -->
            |Work|1,000 B|300,000 B|10,000,000 B|
            |---|---|---|---|
            |Job|1|2|3|
            <!-- /sweep -->
            """;
    private static final Comparison LINE =
            new Comparison("Job", "row", "ae", new Comparison.Peer("Peer", "peer .*"), CPU);

    @TempDir
    Path folder;

    private Page scratch(String text) throws IOException {
        return new Page(Files.writeString(folder.resolve("page.md"), text));
    }

    private static void assertHolds(String text, Page page) throws IOException {
        assertEquals(text.lines().toList(), Files.readAllLines(page.file()));
    }

    private static Results results() {
        Results results =
                new Results(new Row("row", "Work", CPU).with(name -> null, List.of("ae", "peer a", "peer b")));
        results.add("ae", Map.of(CPU, 900.0));
        results.add("ae", Map.of(CPU, 1100.0));
        results.add("peer a", Map.of(CPU, 3000.0));
        results.add("peer b", Map.of(CPU, 2000.0));
        return results;
    }

    @Test
    void onlyTheComparisonsOwnCellsChange() throws IOException {
        Page page = scratch(SAMPLE);
        page.write(LINE, results());
        page.writeSweep(LINE, 300_000, results());
        assertHolds(
                SAMPLE.replace("old|old|9|old", "2.00 µs|1.00 µs|2.00|±10%").replace("|1|2|3|", "|1|2.00|3|"), page);
    }

    @Test
    void aMissingLineIsAdded() throws IOException {
        Page page = scratch(SAMPLE.replace("|Job|1|2|3|\n", ""));
        page.writeSweep(LINE, 300_000, results());
        assertHolds(SAMPLE.replace("|1|2|3|", "||2.00||"), page);
    }

    @Test
    void aFailureLeavesNeitherAnOldFigureNorAWeakerPeers() throws IOException {
        Page page = scratch(SAMPLE);
        Results results = results();
        results.fail("peer b", "it crashed");
        page.write(LINE, results);
        assertHolds(SAMPLE.replace("old|old|9|old", "|||"), page);
    }

    @Test
    void aPageWithoutAMarkerOrAColumnIsRefused() throws IOException {
        for (String needed : List.of("<!-- comparisons -->", "<!-- /sweep -->", "Spread", "300,000 B")) {
            assertThrows(IOException.class, scratch(SAMPLE.replace(needed, ""))::check, needed);
        }
    }

    @Test
    void barsAreLogarithmicAndEndWithTheScale() throws IOException {
        String svg = scratch(SAMPLE.replace("Other", "A<B & C")).chart();
        assertTrue(svg.contains("M640 55H540.0L540.0 "), svg);
        assertTrue(svg.contains("M640 72H840.0L848.0 "), svg);
        assertTrue(svg.contains(">9<") && svg.contains(">A&lt;B &amp; C<"), svg);
    }

    @Test
    void aStoppedRunKeepsItsRows() throws IOException {
        Page page = scratch(SAMPLE);
        List<String> ran = new ArrayList<>();
        Publisher publisher = new Publisher(page, (row, rounds, seconds, warmUp) -> {
            if (!row.name.equals("pool")) {
                throw new InterruptedException();
            }
            Results results = new Results(row);
            ran.addAll(row.contenders.keySet());
            ran.forEach(contender -> results.add(contender, Map.of(CPU, 50.0)));
            return results;
        });
        assertThrows(InterruptedException.class, () -> publisher.publish(List.of("pool", "udp")));
        assertEquals(List.of("ae-net epoll", "Netty epoll"), ran);
        assertTrue(Files.readString(page.file()).contains("|Netty|50.0 ns|50.0 ns|1.00|±0%|"));
        assertTrue(Files.readString(page.chartFile()).contains(">1.00<"));
    }

    @Test
    void everyRowHasALineThatNamesItsContendersAndMetric() {
        List<Comparison> all = Stream.concat(Comparisons.LINES.stream(), Comparisons.SWEEP.stream())
                .toList();
        List<Row> rows = Group.all(List.of(100)).stream()
                .flatMap(group -> group.rows().stream())
                .toList();
        assertEquals(
                rows.stream().map(row -> row.name).collect(toSet()),
                all.stream().map(Comparison::row).collect(toSet()));
        for (Comparison line : all) {
            Row row = rows.stream()
                    .filter(each -> each.name.equals(line.row()))
                    .findAny()
                    .orElseThrow();
            assertTrue(row.metrics.contains(line.metric()), line.label());
            assertFalse(line.ours().matches(line.peer().contenders()), line.label());
            assertTrue(
                    row.contenders.keySet().stream()
                            .anyMatch(name -> name.matches(line.peer().contenders())),
                    line.label());
            // That row's contenders depend on the backends that this system has.
            assertTrue(row.name.equals("backends") || row.contenders.containsKey(line.ours()), line.label());
        }
    }

    @Test
    void theRealPageHasTheseLinesAndItsChartIsCurrent() throws IOException {
        List<List<String>> keys =
                Comparisons.LINES.stream().map(Comparison::key).toList();
        assertEquals(keys.size(), keys.stream().distinct().count());
        assertEquals(
                keys,
                REAL.comparisons().read().stream()
                        .skip(1)
                        .map(cells -> cells.subList(0, 2))
                        .toList());
        assertEquals(
                Comparisons.SWEEP.stream().map(Comparison::label).toList(),
                REAL.sweep().read().stream().skip(1).map(cells -> cells.get(0)).toList());
        assertEquals(REAL.chart().lines().toList(), Files.readAllLines(REAL.chartFile()), "run ./bench --chart");
    }
}
