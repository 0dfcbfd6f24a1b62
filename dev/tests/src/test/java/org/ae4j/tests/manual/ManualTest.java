package org.ae4j.tests.manual;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertLinesMatch;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * The code in the manual compiles and runs, its links lead somewhere, and the Javadoc's examples compile. The other
 * tests show that a fault is noticed.
 */
class ManualTest {
    private static final Path ROOT = Path.of("").toAbsolutePath().getParent().getParent();

    @TempDir
    Path scratch;

    @TempDir
    Path sample;

    @Test
    void theManualHasNoFaults() throws Exception {
        assertTrue(Files.isDirectory(ROOT.resolve("ae-api")), ROOT + " is not the project's root");
        assertEquals("", String.join("\n", Manual.faults(ROOT, scratch)));
    }

    @Test
    void theJavadocsExamplesCompile() throws Exception {
        assertEquals("", String.join("\n", JavadocExamples.faults(ROOT, scratch)));
    }

    @Test
    void aJavadocWithNoExampleOrABrokenOneIsAFault() throws Exception {
        assertLinesMatch(List.of("there is no Javadoc example.*"), JavadocExamples.faults(sample, scratch));
        Path sources = Files.createDirectories(sample.resolve("ae-sample/src/main/java"));
        Files.writeString(sources.resolve("A.java"), """
                /**
                 * <pre>{@code
                 * loop.run();
                 * loop.walk();
                 * }</pre>
                 */
                class A {}
                """);
        assertLinesMatch(List.of("(?s)A.java:4: error.*walk.*"), JavadocExamples.faults(sample, scratch));
    }

    @Test
    void aFragmentAndAStaleExcerptAreFaults() throws Exception {
        Files.writeString(sample.resolve("A.java"), "class A {\n    int one;\n    int two;\n}\n");
        assertLinesMatch(List.of("README.md:2: declares no type.*", "README.md:11: not whole lines.*"), faultsOf("""
                ```java
                loop.run();
                ```
                <!-- from: A.java -->
                ```java
                int one;
                int two;
                ```
                <!-- from: A.java -->
                ```java
                int three;
                ```
                """));
    }

    @Test
    void aCompileErrorNamesItsLineInThePage() throws Exception {
        assertLinesMatch(List.of("(?s)README.md:5: error.*Missing.*"), faultsOf("""
                ```java
                public class Fine {}
                ```
                ```java
                public class Broken extends Missing {}
                ```
                """));
    }

    @Test
    void aProgramThatFailsIsAFault() throws Exception {
        assertLinesMatch(List.of("README.md:6: ended with status 3\\s*"), faultsOf("""
                ```java
                interface Status { int BAD = 3; }
                ```
                <!-- run -->
                ```java
                public class Fails {
                    public static void main(String[] args) { System.exit(Status.BAD); }
                }
                ```
                """));
    }

    @Test
    void aLinkToAMissingFileOrHeadingIsAFault() throws Exception {
        assertEquals(List.of("README.md: broken link gone.md", "README.md: broken link #gone"), faultsOf("""
                # The `ae` loop, in short
                [a](README.md#the-ae-loop-in-short) [b](gone.md) [c](#gone) [d](https://example.org/) `procs[fd](x)`
                """));
    }

    @Test
    void thePagesInDocsAndDevAreReadToo() throws Exception {
        Files.writeString(Files.createDirectory(sample.resolve("docs")).resolve("a.md"), "[a](gone.md)");
        Files.writeString(Files.createDirectory(sample.resolve("dev")).resolve("b.md"), "[b](gone.md)");
        assertEquals(List.of("a.md: broken link gone.md", "b.md: broken link gone.md"), faultsOf(""));
    }

    private List<String> faultsOf(String readme) throws Exception {
        Files.writeString(sample.resolve("README.md"), readme);
        return Manual.faults(sample, scratch);
    }
}
