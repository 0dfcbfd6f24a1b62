package org.ae4j.tests.manual;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Checks the Markdown files in a project's root and in its {@code docs} and {@code dev}, as CONTRIBUTING.md describes. */
final class Manual {
    private static final int RUN_SECONDS = 60;

    private final Path root;
    private final Path scratch;
    private final List<String> faults = new ArrayList<>();
    private final List<Snippet> units = new ArrayList<>();

    private Manual(Path root, Path scratch) {
        this.root = root;
        this.scratch = scratch;
    }

    static List<String> faults(Path root, Path scratch) throws IOException, InterruptedException {
        Manual manual = new Manual(root, scratch);
        manual.readPages(root);
        manual.readPages(root.resolve("docs"));
        manual.readPages(root.resolve("dev"));
        if (!manual.units.isEmpty() && manual.compile()) {
            for (Snippet unit : manual.units) {
                if (unit.isRun()) {
                    manual.run(unit);
                }
            }
        }
        return manual.faults;
    }

    private void readPages(Path directory) throws IOException {
        try (Stream<Path> files = Files.exists(directory) ? Files.list(directory) : Stream.empty()) {
            for (Path file :
                    files.filter(f -> f.toString().endsWith(".md")).sorted().toList()) {
                Page page = Page.read(file);
                faults.addAll(page.brokenLinks());
                for (Snippet snippet : page.snippets()) {
                    classify(snippet);
                }
            }
        }
    }

    private void classify(Snippet snippet) throws IOException {
        if (snippet.isExcerpt()) {
            if (!snippet.matchesItsSource(root)) {
                faults.add(snippet + ": not whole lines of the file in " + snippet.marker());
            }
        } else if (snippet.typeName().isPresent()) {
            units.add(snippet);
        } else {
            faults.add(snippet + ": declares no type, and the line before it is not <!-- from: path -->");
        }
    }

    private boolean compile() {
        Optional<String> errors = Snippet.compile(units, scratch);
        errors.ifPresent(faults::add);
        return errors.isEmpty();
    }

    private void run(Snippet unit) throws IOException, InterruptedException {
        Path output = scratch.resolve("output.txt");
        Process process = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:TieredStopAtLevel=1",
                        "-cp",
                        scratch + File.pathSeparator + Snippet.CLASS_PATH,
                        unit.typeName().orElseThrow())
                .directory(scratch.toFile())
                .redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
        try {
            process.getOutputStream().close();
            if (!process.waitFor(RUN_SECONDS, SECONDS)) {
                faults.add(unit + ": still running after " + RUN_SECONDS + " s\n" + Files.readString(output));
            } else if (process.exitValue() != 0) {
                faults.add(unit + ": ended with status " + process.exitValue() + "\n" + Files.readString(output));
            }
        } finally {
            process.destroyForcibly().waitFor();
        }
    }
}
