package org.ae4j.tests.contract;

import static java.util.stream.Collectors.toCollection;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** The rules in the contract and the tests named after them must match. */
class ContractTest {
    private static final Path CONTRACT = Path.of("../../docs/contract.md");
    private static final Path DISCOVERY_TEST = Path.of("../../ae-api/src/test/java/org/ae4j/DiscoveryTest.java");
    private static final Path SCHEDULER_TEST = Path.of("src/test/java/org/ae4j/tests/contract/SchedulerTest.java");
    private static final Path BATCH_TEST = Path.of("src/test/java/org/ae4j/tests/DatagramBatchTest.java");
    private static final Path CONNECTION_TESTS = Path.of("../../ae-net/src/test/java/org/ae4j/net");

    @Test
    void eachRuleHasATest() throws IOException {
        assertEquals(Set.of(), without(rules(), testedRules()), "rules that no test is named after");
    }

    @Test
    void eachTestNamesARuleThatIsThere() throws IOException {
        assertEquals(Set.of(), without(testedRules(), rules()), "rules that tests name and the contract lacks");
    }

    @Test
    void noTwoRulesShareANumber() throws IOException {
        assertEquals(rules().stream().distinct().toList(), rules());
    }

    private static List<String> rules() throws IOException {
        return find("(?m)^- \\*\\*([A-Z]\\d+)\\*\\*", Files.readString(CONTRACT));
    }

    /** The suite is for backends, so the tests of discovery, the scheduler and connections stand outside it. */
    private static List<String> testedRules() throws IOException {
        List<String> names = new ArrayList<>(Specimen.testNames());
        names.addAll(testsIn(DISCOVERY_TEST, 'd'));
        names.addAll(testsIn(SCHEDULER_TEST, 'e'));
        names.addAll(testsIn(BATCH_TEST, 'g'));
        try (DirectoryStream<Path> files = Files.newDirectoryStream(CONNECTION_TESTS, "*Test.java")) {
            for (Path file : files) {
                names.addAll(testsIn(file, 'c'));
                names.addAll(testsIn(file, 'g'));
            }
        }
        return find("(?m)^([A-Z]\\d+)_", String.join("\n", names).toUpperCase(Locale.ROOT));
    }

    private static List<String> testsIn(Path source, char section) throws IOException {
        return find("@(?:Parameterized)?Test\\s[^;]*?void (\\w+)", Files.readString(source)).stream()
                .filter(name -> name.charAt(0) == section)
                .toList();
    }

    private static List<String> find(String regex, String text) {
        return Pattern.compile(regex)
                .matcher(text)
                .results()
                .map(match -> match.group(1))
                .toList();
    }

    private static Set<String> without(List<String> all, List<String> removed) {
        return all.stream().filter(rule -> !removed.contains(rule)).collect(toCollection(TreeSet::new));
    }
}
