package org.ae4j.benchmarks;

import static org.ae4j.benchmarks.Metric.CPU;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The arithmetic behind the published table, on made-up figures. */
class ResultsTest {
    private final Row row = new Row("row", "Work", CPU).with(name -> null, List.of("ae", "peer a", "peer b"));
    private final Results results = new Results(row);

    private void add(String contender, double... rounds) {
        for (double nanos : rounds) {
            results.add(contender, Map.of(CPU, nanos));
        }
    }

    @Test
    void ourMedianIsHeldAgainstTheBestPeers() {
        row.expect(Target.times(2, CPU, "ae", "peer.*"), Target.times(2.5, CPU, "ae", "peer.*"));
        add("ae", 130, 90, 100);
        add("peer a", 900);
        add("peer b", 210, 190);
        assertEquals("""
                | Work: server CPU | ae: 100 ns +-20% | peer b: 200 ns +-5% | 2.00x | 2x | yes |
                | Work: server CPU | ae: 100 ns +-20% | peer b: 200 ns +-5% | 2.00x | 2.5x | **no** |
                """, results.targets());
    }

    @Test
    void aTieIsWithinButNotAhead() {
        row.expect(Target.within(5, CPU, "ae", "peer a"), Target.ahead(CPU, "ae", "peer a"));
        add("ae", 1500);
        add("peer a", 1500);
        assertEquals("""
                | Work: server CPU | ae: 1.50 us | peer a: 1.50 us | 1.00x | within 5% | yes |
                | Work: server CPU | ae: 1.50 us | peer a: 1.50 us | 1.00x | ahead | **no** |
                """, results.targets());
    }

    @Test
    void aPeerThatCannotRunIsNotBeaten() {
        row.expect(Target.ahead(CPU, "ae", "peer a"));
        add("ae", 100);
        add("peer a", 900);
        results.fail("peer a", "no io_uring");
        assertEquals("| Work: server CPU | ae: 100 ns | not run |  | ahead | unknown |\n", results.targets());
        assertTrue(results.table().contains("| peer a | cannot run: no io_uring |"));
    }

    @Test
    void aBaselineGivesEachOfOursATwinAndARatio() {
        Row mixed = new Row("row", "Work", CPU).with(name -> (lab, seconds) -> Map.of(), List.of("ae", "peer"));
        new Baseline("ae12345", "old.jar").addTo(mixed);
        assertEquals(List.of("ae", "@ae12345 ae", "peer"), List.copyOf(mixed.contenders.keySet()));
        assertFalse(Rows.isOurs("@ae12345 ae"));
        Results both = new Results(mixed);
        both.add("ae", Map.of(CPU, 200.0));
        both.add("@ae12345 ae", Map.of(CPU, 100.0));
        assertEquals(
                "| Work: server CPU | ae: 200 ns | @ae12345 ae: 100 ns | 0.50x | within 5% | **no** |\n",
                both.targets());
    }

    @Test
    void everyTargetNamesContendersAndAMetricOfItsRow() {
        for (Row each : Group.all(List.of(100)).stream()
                .flatMap(group -> group.rows().stream())
                .toList()) {
            for (Target target : each.targets) {
                assertTrue(each.metrics.contains(target.metric()), each.name);
                Stream.of(target.ours(), target.peers())
                        .filter(pattern -> pattern != null)
                        .forEach(pattern -> assertTrue(
                                each.contenders.keySet().stream().anyMatch(name -> name.matches(pattern)), pattern));
            }
        }
    }
}
