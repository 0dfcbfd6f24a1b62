package org.ae4j.tests.manual;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Compiles each example in the published modules' Javadoc as the body of a method, as CONTRIBUTING.md describes. */
final class JavadocExamples {
    private static final Pattern EXAMPLE = Pattern.compile("(?s)<pre>\\s*\\{@code\\b(.*?)}\\s*</pre>");
    private static final Pattern MARGIN = Pattern.compile("(?m)^ *\\*");

    private static final String IMPORTS =
            Stream.of("""
                    java.io java.net java.nio java.nio.channels java.nio.charset java.nio.file java.time java.util
                    java.util.concurrent java.util.function javax.net.ssl
                    org.ae4j org.ae4j.net org.ae4j.netty org.ae4j.posix org.ae4j.spi org.ae4j.testkit org.ae4j.timers
                    """.split("\\s+")).map(name -> "import " + name + ".*;").collect(joining());

    /** What an example may use without declaring it. */
    private static final String GIVEN = """
            AeEventLoop loop;
            AeConnection connection;
            SocketAddress address;
            Supplier<AeHandler> handlers;
            SimBackend sim;
            AePoller poller;

            class MyBackend implements AeBackend {
                public String name() { return "mine"; }
                public int priority() { return 0; }
                public void checkAvailable() {}
                public AePoller openPoller() { return poller; }
            }
            """.replace('\n', ' ');

    private JavadocExamples() {}

    static List<String> faults(Path root, Path scratch) throws IOException {
        List<Snippet> examples = new ArrayList<>();
        try (DirectoryStream<Path> modules = Files.newDirectoryStream(root, "ae-*")) {
            for (Path module : modules) {
                for (Path file : sourcesIn(module.resolve("src/main/java"))) {
                    addExamples(file, examples);
                }
            }
        }
        return examples.isEmpty()
                ? List.of("there is no Javadoc example under " + root)
                : Snippet.compile(examples, scratch).stream().toList();
    }

    private static List<Path> sourcesIn(Path directory) throws IOException {
        try (Stream<Path> files = Files.exists(directory) ? Files.walk(directory) : Stream.empty()) {
            return files.filter(file -> file.toString().endsWith(".java")).toList();
        }
    }

    /** All that comes before an example goes on the line of its opening tag, so that errors name the right lines. */
    private static void addExamples(Path file, List<Snippet> examples) throws IOException {
        String source = Files.readString(file);
        Matcher example = EXAMPLE.matcher(source);
        while (example.find()) {
            int line = (int) source.substring(0, example.start(1)).lines().count();
            String body = MARGIN.matcher(example.group(1)).replaceAll("");
            String code = "%s class Example%d { %s void run() throws Exception {%s}}"
                    .formatted(IMPORTS, examples.size(), GIVEN, body);
            examples.add(new Snippet(file, line, "", code));
        }
    }
}
