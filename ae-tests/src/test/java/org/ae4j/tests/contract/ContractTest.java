package org.ae4j.tests.contract;

import static java.util.stream.Collectors.toCollection;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** The rules in the contract and the tests named after them must match. */
class ContractTest {
    private static final Path CONTRACT = Path.of("../docs/contract.md");
    private static final Path DISCOVERY_TEST = Path.of("../ae-api/src/test/java/org/ae4j/DiscoveryTest.java");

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

    /** Discovery is the same for every backend, so its tests alone may stand outside the suite. */
    private static List<String> testedRules() throws IOException {
        List<String> discoveryTests = find("@Test\\s+void (d\\w+)", Files.readString(DISCOVERY_TEST));
        String names = String.join("\n", Specimen.testNames()) + "\n" + String.join("\n", discoveryTests);
        return find("(?m)^([A-Z]\\d+)_", names.toUpperCase(Locale.ROOT));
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
