package org.ae4j.tests.manual;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.ToolProvider;

/** A Java block that starts at {@code line} of a page or a source file. The marker is the line before its fence. */
record Snippet(Path page, int line, String marker, String code) {
    static final String CLASS_PATH = System.getProperty("java.class.path");

    private static final Pattern FROM = Pattern.compile("<!-- from: (\\S+) -->");
    private static final Pattern PACKAGE = Pattern.compile("(?m)^\\s*package ([\\w.]+);");
    private static final Pattern TYPE = Pattern.compile("(?m)^\\s*(?:[\\w-]+ )*(?:class|interface|enum|record) (\\w+)");

    /** Compiles the snippets in one run of the compiler, and returns its output if that fails. */
    static Optional<String> compile(List<Snippet> snippets, Path classes) {
        List<String> options = List.of("--release", "17", "-proc:none", "-cp", CLASS_PATH, "-d", classes.toString());
        List<JavaFileObject> sources = snippets.stream().map(Snippet::asSource).toList();
        StringWriter output = new StringWriter();
        boolean compiled = ToolProvider.getSystemJavaCompiler()
                .getTask(output, null, null, options, null, sources)
                .call();
        return compiled ? Optional.empty() : Optional.of(output.toString());
    }

    boolean isExcerpt() {
        return FROM.matcher(marker).matches();
    }

    boolean isRun() {
        return marker.equals("<!-- run -->");
    }

    boolean matchesItsSource(Path root) throws IOException {
        Path source = root.resolve(find(FROM, marker).orElseThrow());
        return Files.isRegularFile(source)
                && unindented(Files.readString(source)).contains(unindented(code));
    }

    /** The full name of the first type declared. */
    Optional<String> typeName() {
        return find(TYPE, code).map(type -> find(PACKAGE, code).orElse(pagePackage()) + "." + type);
    }

    /** The code at the page's own line numbers. */
    private JavaFileObject asSource() {
        String header = find(PACKAGE, code).isPresent() ? "" : "package " + pagePackage() + ";";
        return new SimpleJavaFileObject(page.toUri(), JavaFileObject.Kind.SOURCE) {
            @Override
            public CharSequence getCharContent(boolean ignoreEncodingErrors) {
                return header + "\n".repeat(line - 1) + code;
            }

            @Override
            public boolean isNameCompatible(String simpleName, Kind kind) {
                return !simpleName.endsWith("-info");
            }

            @Override
            public String getName() {
                return page.getFileName().toString();
            }
        };
    }

    @Override
    public String toString() {
        return page.getFileName() + ":" + line;
    }

    /** Blocks of one page may use each other, and two pages may use one name. */
    private String pagePackage() {
        return "page_" + page.getFileName().toString().replaceAll("\\W", "_");
    }

    private static String unindented(String text) {
        return text.lines().map(String::strip).collect(joining("\n", "\n", "\n"));
    }

    private static Optional<String> find(Pattern pattern, String text) {
        Matcher matcher = pattern.matcher(text);
        return matcher.find() ? Optional.of(matcher.group(1)) : Optional.empty();
    }
}
